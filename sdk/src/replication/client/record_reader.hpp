#pragma once

#include <functional>
#include <optional>
#include <span>

#include <tandem/entity_manager.hpp>

#include "replication/client/remote_schema.hpp"
#include "wire/record.hpp"
#include "wire/value.hpp"

namespace tandem::replication {

/// One record, in the terms of the client's schema, however it travelled.
struct Record {
  /// The value of one property that the client mirrors: whole, or as a stretch of `edits`.
  struct Change {
    PropertyId local;
    Property value;
    std::size_t first_edit = 0;
    std::size_t edits = 0;
  };

  std::span<const std::pair<Edit, Tick>> edits_of(const Change& change) const {
    return std::span(edits).subspan(change.first_edit, change.edits);
  }

  wire::RecordHeader header;
  std::vector<wire::Word> tuple;
  std::vector<Change> changes;
  std::vector<std::pair<Edit, Tick>> edits;  ///< Each with its age.
};

/// Reads records and checks their values. Any call may throw Malformed.
class RecordReader {
 public:
  /// `require_memory` throws unless there is room for so many more bytes.
  RecordReader(const RemoteSchema& remote_schema, std::function<void(std::size_t)> require_memory)
      : remote_schema_(remote_schema), require_memory_(std::move(require_memory)) {}

  /// False if the record overtook the announcement of its type or of a property, so that its end cannot be found.
  bool read(InputArchive& in, Record& record);
  /// Reads the values that follow the record's header. In a run, the fixed-size ones are given as `numbers`.
  void read_values(InputArchive& in, std::optional<std::span<const wire::Number>> numbers, Record& record);

 private:
  Property read_fixed(InputArchive& in, const wire::Format& format, wire::Word* words);
  void read_other(InputArchive& in, std::uint32_t property, Record& record);

  const RemoteSchema& remote_schema_;
  std::function<void(std::size_t)> require_memory_;
  std::optional<std::span<const wire::Number>> numbers_;  // Those yet to be taken.
  std::size_t weight_ = 0;  // Collections take far more memory than bytes, so it is checked before they are read.
};

}  // namespace tandem::replication
