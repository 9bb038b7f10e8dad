#include "replication/client/record_reader.hpp"

#include "model/weight.hpp"

namespace tandem::replication {

bool RecordReader::read(InputArchive& in, Record& record) {
  record.header.read(in);
  if (!remote_schema_.catalog().describes(record.header)) return false;
  read_values(in, {}, record);
  return true;
}

void RecordReader::read_values(InputArchive& in, std::optional<std::span<const wire::Number>> numbers, Record& record) {
  const wire::Catalog& catalog = remote_schema_.catalog();
  auto& [header, tuple, changes, edits] = record;
  wire::require(header.life.id && !is_local(header.life.id), "a record has an impossible ID");
  numbers_ = numbers;
  weight_ = 0;
  tuple.clear();
  changes.clear();
  edits.clear();
  for (const std::uint32_t property : header.tuple) {
    const wire::Format& format = catalog[property];
    const std::size_t first = tuple.size();
    tuple.resize(first + wire::words_in(format.type.kind));
    wire::require(is_fixed(format.type.kind) && tuple.size() <= wire::max_tuple_words,
                  "a tuple holds what no tuple can");
    changes.push_back({remote_schema_.local_property(property), read_fixed(in, format, &tuple[first])});
  }
  for (const std::uint32_t property : header.valued) {
    if (is_fixed(catalog[property].type.kind)) {
      std::array<wire::Word, wire::max_value_words> words{};
      changes.push_back({remote_schema_.local_property(property), read_fixed(in, catalog[property], words.data())});
    } else {
      read_other(in, property, record);
    }
  }
  if (header.kind == wire::ItemKind::spawn) {
    for (const std::uint32_t property : header.bare)
      changes.push_back({remote_schema_.local_property(property), Property::zero(catalog[property].type.kind)});
  }
  std::erase_if(changes, [](const Record::Change& change) { return !change.local; });
  require_memory_(weight_);
}

Property RecordReader::read_fixed(InputArchive& in, const wire::Format& format, wire::Word* words) {
  if (numbers_) {
    wire::words_of(format, numbers_->data(), words);
    numbers_ = numbers_->subspan(wire::numbers_in(format));
  } else {
    wire::read_words(in, format, format.type.kind, words);
  }
  return wire::value_of(format, format.type.kind, words);
}

void RecordReader::read_other(InputArchive& in, std::uint32_t property, Record& record) {
  const wire::Format& format = remote_schema_.catalog()[property];
  const Kind kind = format.type.kind;
  wire::require(kind != Kind::none, "a record holds a server-only property");
  Record::Change change{remote_schema_.local_property(property), {}, record.edits.size()};
  if (is_collection(kind)) {
    change.edits = in.read_size();
    wire::require(change.edits == 0 || record.header.kind != wire::ItemKind::spawn, "a spawn holds edits");
    const std::size_t count = change.edits != 0 ? change.edits : InputArchive(in.rest()).read_size();
    require_memory_(weight_ += detail::weight_of_items(change.edits != 0 ? Kind::map : kind, count));
  }
  for (std::size_t i = 0; i < change.edits; ++i) record.edits.push_back(wire::read_edit(in, format));
  if (change.edits == 0) change.value = wire::read_value(in, format);
  remote_schema_.require_readable(record.header.life.id, property, change.value);
  for (const auto& [edit, age] : record.edits_of(change))
    remote_schema_.require_readable(record.header.life.id, property, edit.value);
  record.changes.push_back(std::move(change));
}

}  // namespace tandem::replication
