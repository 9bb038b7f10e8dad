#include "replication/client/mismatch.hpp"

#include "base/describe.hpp"
#include "model/access.hpp"
#include "wire/value.hpp"

namespace tandem::replication {

using detail::Access;

std::string describe_mismatch(const Entity& entity, const std::string& property, const char* how) {
  return "property '" + property + "' of " + detail::describe(entity.id()) + " " + how;
}

std::string find_mismatch(const wire::Check& check, const EntityManager& mirror, const RemoteSchema& remote_schema,
                          Tick tick) {
  const Entity* entity = mirror.find(check.id);
  if (entity == nullptr) return detail::describe(check.id) + " is missing";
  if (entity->owner() != check.owner) return detail::describe(check.id) + " has the wrong owner";
  if (!check.properties.empty() && check.properties.back() >= remote_schema.catalog().size().properties) return {};
  const detail::Layout& layout = Access::layout(*entity);
  std::size_t found = 0;
  for (std::size_t i = 0; i < check.properties.size(); ++i) {
    const PropertyId local = remote_schema.local_property(check.properties[i]);
    if (!local) continue;
    const std::string& name = remote_schema.catalog()[check.properties[i]].name;
    const detail::Column* column = layout.find(local);
    if (column == nullptr) return describe_mismatch(*entity, name, "is missing");
    const std::uint8_t own = wire::fingerprint(nullptr, column->kind, Access::values(*entity) + column->offset, tick);
    if (own != static_cast<std::uint8_t>(check.fingerprints[i]))
      return describe_mismatch(*entity, name, "has the wrong value");
    ++found;
  }
  for (std::size_t i = 0; check.complete && found != layout.columns.size() && i < layout.columns.size(); ++i) {
    const PropertyInfo& info = *layout.columns[i].info;
    const auto is_it = [&](std::uint32_t property) { return remote_schema.local_property(property) == info.id; };
    if (std::ranges::none_of(check.properties, is_it))
      return describe_mismatch(*entity, info.name, "should not be there");
  }
  return {};
}

}  // namespace tandem::replication
