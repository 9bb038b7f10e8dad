#pragma once

#include "replication/server/itemizer.hpp"
#include "replication/server/record_source.hpp"
#include "wire/catalog.hpp"
#include "wire/run.hpp"

namespace tandem::replication {

/// A record that is encoded as far as it is the same for all clients: all but its network index and its base.
struct RecordDraft {
  enum class Form : std::uint8_t {
    destroyed,  ///< Only the ID, for a list.
    left,       ///< The same.
    packed,
    plain,
    oversized
  };
  static constexpr std::size_t forms = 5;

  Form form = Form::oversized;
  bool binds = false;       ///< It carries a tuple, and so takes an index.
  bool only_tuple = false;  ///< It says nothing else.
  wire::RecordParts parts;
  std::string bytes;                      ///< If packed, the values that are not numbers. If plain, all but the index,
  std::size_t index_at = 0;               ///< which goes here.
  std::size_t bits = 0;                   ///< If packed: what its shape and numbers take with no base.
  std::vector<std::uint32_t> properties;  ///< Of each of its numbers, while the itemizer is on.
};

/// Works out what a client lacks of an entity, and writes that as a record.
class RecordWriter {
 public:
  RecordWriter(const wire::Catalog& catalog, Itemizer& itemizer) : catalog_(catalog), itemizer_(itemizer) {}

  struct Params {
    Tick now;
    Tick since;  ///< The client has the entity as of this tick or later; 0 if it lacks it.
    std::size_t most_bytes;
  };
  /// Writes a plain record that binds no index. False, quickly, if it would be too large. Part of it may have been
  /// written.
  bool write(OutputArchive& out, const RecordSource& source, const Params& params);
  /// Drafts a record for a packet. A tentative one is never plain.
  void draft(RecordDraft& draft, const RecordSource& source, Tick now, Tick since, bool is_tentative);

 private:
  void list_properties(const RecordSource& source, Tick since, bool may_bind);
  void leave_zeros_bare(const Entity& entity);
  bool draft_packed(RecordDraft& draft, const Entity& entity, const Params& params);
  bool write_values(OutputArchive& out, const Entity& entity, const Params& params, bool with_numbers);
  void itemize(const Entity& entity);
  bool write_value(OutputArchive& out, const detail::Column& column, const Entity& entity, const Params& params);

  const wire::Catalog& catalog_;
  Itemizer& itemizer_;
  wire::RecordHeader header_;
  std::vector<const detail::Column*> in_tuple_, valued_;
  std::vector<std::pair<std::uint32_t, std::size_t>> sizes_;  // By property, for the itemizer.
  std::string scratch_;
  OutputArchive out_{scratch_};
};

}  // namespace tandem::replication
