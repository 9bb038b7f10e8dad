#include "replication/audit.hpp"

#include "wire/value.hpp"

namespace tandem::replication {
namespace {

using detail::Access;

// A wider entity is checked a part at a time.
constexpr std::size_t most_properties = 32;

void fingerprint(wire::Check& check, const Entity& entity, Reach reach, const Journal& journal) {
  const std::vector<detail::Column>& columns = Access::layout(entity).columns;
  const std::size_t parts = columns.size() / most_properties + 1;
  const std::size_t first = (journal.now() * 0x9e3779b97f4a7c15 >> 32) % parts * most_properties;
  check.id = entity.id();
  check.owner = entity.owner();
  check.complete = parts == 1;
  check.properties.clear();
  check.fingerprints.clear();
  for (const detail::Column& column :
       std::span(columns).subspan(first, std::min(most_properties, columns.size() - first))) {
    const wire::Format& format = journal.catalog()[column.index];
    if ((format.audience & reach) == 0) continue;
    check.properties.push_back(column.index);
    check.fingerprints.push_back(static_cast<char>(
        wire::fingerprint(&format, column.kind, Access::values(entity) + column.offset, journal.now())));
  }
}

}  // namespace

void Auditor::send(std::size_t entities, Viewer& viewer, wire::Outbox& outbox) {
  wire::Check& check = check_;
  const auto send = [&] {
    bytes_.clear();
    OutputArchive out(bytes_);
    check.write(out);
    outbox.add(bytes_, 0);
  };
  const std::size_t in_view = viewer.size();
  if (viewer.holds_exactly_its_view()) {
    check.id = {};
    check.entities = in_view;
    send();
  }
  for (std::size_t i = 0; i < std::min(entities, in_view) && (i == 0 || outbox.allowance() > 0); ++i) {
    const std::uint32_t slot = viewer.next_visible();
    if (slot == none || viewer.is_waiting(slot)) continue;
    const auto [side, seat] = viewer.seat_of(slot);
    check.acknowledged = seat == none || (viewer.ledger(side).current(page_of(seat)) & bit_of(seat)) != 0;
    fingerprint(check, journal_.entity(slot), viewer.reach(slot), journal_);
    send();
    i += check.properties.size() / 16;  // A wide entity counts for more.
  }
}

std::string describe_mismatch(const Entity& entity, const std::string& property, const char* how) {
  return "property '" + property + "' of entity " + std::to_string(entity.id().value()) + " " + how;
}

std::string find_mismatch(const wire::Check& check, const EntityManager& mirror, const Dictionary& dictionary,
                          Tick tick) {
  const Entity* entity = mirror.find(check.id);
  if (entity == nullptr) return "entity " + std::to_string(check.id.value()) + " is missing";
  if (entity->owner() != check.owner) return "entity " + std::to_string(check.id.value()) + " has the wrong owner";
  if (!check.properties.empty() && check.properties.back() >= dictionary.catalog().size().properties) return {};
  const detail::Layout& layout = Access::layout(*entity);
  std::size_t found = 0;
  for (std::size_t i = 0; i < check.properties.size(); ++i) {
    const PropertyId local = dictionary.local_property(check.properties[i]);
    if (!local) continue;
    const std::string& name = dictionary.catalog()[check.properties[i]].name;
    const detail::Column* column = layout.find(local);
    if (column == nullptr) return describe_mismatch(*entity, name, "is missing");
    const std::uint8_t own = wire::fingerprint(nullptr, column->kind, Access::values(*entity) + column->offset, tick);
    if (own != static_cast<std::uint8_t>(check.fingerprints[i]))
      return describe_mismatch(*entity, name, "has the wrong value");
    ++found;
  }
  for (std::size_t i = 0; check.complete && found != layout.columns.size() && i < layout.columns.size(); ++i) {
    const PropertyInfo& info = *layout.columns[i].info;
    const auto is_it = [&](std::uint32_t property) { return dictionary.local_property(property) == info.id; };
    if (std::ranges::none_of(check.properties, is_it))
      return describe_mismatch(*entity, info.name, "should not be there");
  }
  return {};
}

}  // namespace tandem::replication
