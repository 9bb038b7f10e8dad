#pragma once

#include "replication/itemizer.hpp"
#include "replication/subject.hpp"
#include "wire/catalog.hpp"

namespace tandem::replication {

/// Works out what a client lacks of an entity, and writes that as a record.
class RecordWriter {
 public:
  RecordWriter(const wire::Catalog& catalog, Itemizer& itemizer) : catalog_(catalog), itemizer_(itemizer) {}

  struct Terms {
    Tick now;
    Tick since;          ///< The client has the entity as of this tick or later; 0 if it lacks it.
    std::uint32_t seat;  ///< To bind if the entity has a row; or `none`.
    std::size_t most_bytes;
  };
  /// False, quickly, if it would be too large. Part of it may have been written.
  bool write(OutputArchive& out, const Subject& subject, const Terms& terms);

 private:
  void list_properties(const Subject& subject, const Terms& terms);
  bool write_value(OutputArchive& out, const detail::Column& column, const Entity& entity, const Terms& terms);

  const wire::Catalog& catalog_;
  Itemizer& itemizer_;
  wire::RecordHeader header_;
  std::vector<const detail::Column*> in_row_, valued_;
  std::vector<std::pair<std::uint32_t, std::size_t>> sizes_;  // By property, for the itemizer.
};

}  // namespace tandem::replication
