#pragma once

// The properties that prediction declares for itself.

#include <string>

#include <tandem/controls.hpp>

namespace tandem::motion {

/// A client that adopted the server's schema has the property already.
template <class T>
Key<T> find_or_add(Schema& schema, const std::string& name, const PropertyOptions& options = {.transient = true}) {
  const Result<Key<T>> adopted = schema.find<T>(name);
  return adopted ? *adopted : schema.add<T>(name, options);
}

/// Whether it tells how some controls' inputs fare, and so is no part of an entity's state.
inline bool is_progress(const PropertyInfo& info) {
  const std::string_view name = info.name;
  return name.starts_with(detail::RawControls::prefix) &&
         (name.ends_with(".applied") || name.ends_with(".margin") || name.ends_with(".ahead"));
}

/// How a predicted spawn and the server's recognise each other.
struct SpawnKeys {
  explicit SpawnKeys(Schema& schema)
      : tag(find_or_add<std::uint32_t>(schema, "tandem.spawn")),
        count(find_or_add<std::uint32_t>(schema, "tandem.spawns")) {}

  /// The same on every machine, also before the entity has the server's ID.
  std::uint64_t identity_of(const Entity& entity) const {
    return entity.has(tag) ? std::uint64_t{1} << 63 | entity.get(tag) : entity.id().value();
  }

  Key<std::uint32_t> tag;    ///< Of an entity that a step spawned: a hash of its source, and of when.
  Key<std::uint32_t> count;  ///< Of a source. It tells a spawn that was refused from one that is still on its way.
};

}  // namespace tandem::motion
