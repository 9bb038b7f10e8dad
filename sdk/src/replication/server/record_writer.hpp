#pragma once

#include "replication/server/itemizer.hpp"
#include "replication/server/record_source.hpp"
#include "wire/catalog.hpp"

namespace tandem::replication {

/// Works out what a client lacks of an entity, and writes that as a record.
class RecordWriter {
 public:
  RecordWriter(const wire::Catalog& catalog, Itemizer& itemizer) : catalog_(catalog), itemizer_(itemizer) {}

  struct Params {
    Tick now;
    Tick since;               ///< The client has the entity as of this tick or later; 0 if it lacks it.
    std::uint32_t net_index;  ///< To bind if the entity has a tuple; or `none`.
    std::size_t most_bytes;
  };
  /// False, quickly, if it would be too large. Part of it may have been written.
  bool write(OutputArchive& out, const RecordSource& source, const Params& params);

 private:
  void list_properties(const RecordSource& source, const Params& params);
  bool write_value(OutputArchive& out, const detail::Column& column, const Entity& entity, const Params& params);

  const wire::Catalog& catalog_;
  Itemizer& itemizer_;
  wire::RecordHeader header_;
  std::vector<const detail::Column*> in_tuple_, valued_;
  std::vector<std::pair<std::uint32_t, std::size_t>> sizes_;  // By property, for the itemizer.
};

}  // namespace tandem::replication
