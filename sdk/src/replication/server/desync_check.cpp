#include "replication/server/desync_check.hpp"

#include "wire/value.hpp"

namespace tandem::replication {
namespace {

using detail::Access;

// A wider entity is checked a part at a time.
constexpr std::size_t most_properties = 32;

void fingerprint(wire::Check& check, const Entity& entity, AudienceMask audience_mask, const SnapshotHistory& history) {
  const std::vector<detail::Column>& columns = Access::layout(entity).columns;
  const std::size_t parts = columns.size() / most_properties + 1;
  const std::size_t first = (history.now() * 0x9e3779b97f4a7c15 >> 32) % parts * most_properties;
  check.id = entity.id();
  check.owner = entity.owner();
  check.complete = parts == 1;
  check.properties.clear();
  check.fingerprints.clear();
  for (const detail::Column& column :
       std::span(columns).subspan(first, std::min(most_properties, columns.size() - first))) {
    const wire::Format& format = history.catalog()[column.index];
    if ((format.audience & audience_mask) == 0) continue;
    check.properties.push_back(column.index);
    check.fingerprints.push_back(static_cast<char>(
        wire::fingerprint(&format, column.kind, Access::values(entity) + column.offset, history.now())));
  }
}

}  // namespace

void CheckWriter::send(std::size_t entities, ReplicationState& state, wire::ItemWriter& writer) {
  const SnapshotHistory& history = state.history();
  wire::Check& check = check_;
  const auto send = [&] {
    bytes_.clear();
    OutputArchive out(bytes_);
    check.write(out);
    writer.add(bytes_, 0);
  };
  const std::size_t in_view = state.size();
  if (state.holds_exactly_its_view()) {
    // The flags travel here too, and would otherwise be those of the last client served.
    check.id = {};
    check.owner = {};
    check.acknowledged = check.complete = false;
    check.entities = in_view;
    send();
  }
  for (std::size_t i = 0; i < std::min(entities, in_view) && (i == 0 || writer.allowance() > 0); ++i) {
    const std::uint32_t slot = state.next_visible();
    if (slot == none || state.is_waiting(slot)) continue;
    const auto [space, net_index] = state.index_of(slot);
    check.acknowledged =
        net_index == none || (state.baselines(space).current(page_of(net_index)) & bit_of(net_index)) != 0;
    fingerprint(check, history.entity(slot), state.audience_mask(slot), history);
    send();
    i += check.properties.size() / 16;  // A wide entity counts for more.
  }
}

}  // namespace tandem::replication
