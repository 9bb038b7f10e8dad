#pragma once

// A record is an entity as it is stored: its type, and then names and values to the end, as tandem/cereal.hpp writes
// them. An empty value marks a property that the type has a default for, but that was removed from the entity.

#include <string>
#include <string_view>
#include <unordered_map>

#include <tandem/entity_manager.hpp>

namespace tandem {
class OutputArchive;
}

namespace tandem::store {

struct Record {
  std::string type;
  Row values;
};

std::string encode(const Record& record);
Record decode(std::string_view bytes);

/// The property whose former name this is, or null.
const PropertyInfo* find_renamed(const Schema& schema, std::string_view former);
/// `kind` is "type" or "property".
using OnRename = std::function<void(const char* kind, const std::string& from, const std::string& to)>;
/// Replaces former names with the present ones. A value keeps its name if the row has one under the present name too.
void rename(const Schema& schema, std::string& type, Row& values, const OnRename& on_rename = {});

/// A record that has been decoded and converted to the current schema, ready to be restored.
struct LoadedEntity {
  EntityId id;
  std::string type;
  bool transient = false;  ///< Its type is transient now, so it is not restored.
  Row values;
  Row unknown;  ///< Saved properties that the schema lacks.
};

/// Converts one world's entities to records and back. It keeps the saved properties that the schema lacks, such as
/// those from a zone with a newer one, and writes them back with each save.
class Records {
 public:
  explicit Records(EntityManager& entities) : entities_(entities) {}

  /// Neither local nor of a transient type.
  bool is_saved(const Entity& entity) { return !is_local(entity.id()) && !type_of(entity).transient; }
  /// Whether it is saved and unloaded with the user whose client owns it.
  bool goes_with_owner(const Entity& entity) { return entity.owner() && is_saved(entity) && !type_of(entity).shared; }
  void append(std::span<const Entity* const> entities, std::string& bytes,
              const std::function<void(const Entity&)>& after_each);

  /// Fails if a value does not fit its property, or the ID is in use. Otherwise restore() will succeed.
  LoadedEntity prepare(EntityId id, std::string_view bytes) const;
  Entity& restore(LoadedEntity loaded);
  void forget(EntityId id) { unknown_.erase(id); }

 private:
  const TypeInfo& type_of(const Entity& entity);
  void write(const Entity& entity, OutputArchive& archive);

  EntityManager& entities_;
  const TypeInfo* last_type_ = nullptr;
  std::unordered_map<EntityId, Row> unknown_;
};

}  // namespace tandem::store
