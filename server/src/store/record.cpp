#include "store/record.hpp"

#include <algorithm>

#include <tandem/cereal.hpp>

#include "base/hints.hpp"
#include "store/failure.hpp"

namespace tandem::store {

std::string encode(const Record& record) {
  std::string bytes;
  OutputArchive archive(bytes);
  archive(record.type);
  for (const NamedValue& value : record.values) archive(value);
  return bytes;
}

Record decode(std::string_view bytes) {
  try {
    Record record;
    record.values.reserve(8);
    InputArchive archive(bytes);
    archive(record.type);
    while (!archive.rest().empty()) archive(record.values.emplace_back());
    return record;
  } catch (const cereal::Exception& error) {
    throw Failure(ErrorCode::malformed, std::string("a saved entity cannot be read: ") + error.what());
  }
}

const PropertyInfo* find_renamed(const Schema& schema, std::string_view former) {
  for (std::size_t i = 0; i < schema.property_count() && !former.empty(); ++i) {
    if (schema.property(i).options.was == former) return &schema.property(i);
  }
  return nullptr;
}

void rename(const Schema& schema, std::string& type, Row& values, const OnRename& on_rename) {
  const auto replace = [&](const char* kind, std::string& name, const std::string& present) {
    if (on_rename) on_rename(kind, name, present);
    name = present;
  };
  if (const TypeInfo* known = schema.find_type(type); known == nullptr || (!known->declared && !type.empty())) {
    for (std::size_t i = 1; i < schema.type_count(); ++i) {
      if (schema.type(i).was == type) replace("type", type, schema.type(i).name);
    }
  }
  for (NamedValue& value : values) {
    const PropertyInfo* info = schema.find(value.name) == nullptr ? find_renamed(schema, value.name) : nullptr;
    if (info != nullptr && std::ranges::count(values, info->name, &NamedValue::name) == 0)
      replace("property", value.name, info->name);
  }
}

const TypeInfo& Records::type_of(const Entity& entity) {
  if (last_type_ == nullptr || &last_type_->name != &entity.type())
    last_type_ = entity.schema().find_type(entity.type());
  return *last_type_;
}

void Records::append(std::span<const Entity* const> entities, std::string& bytes,
                     const std::function<void(const Entity&)>& after_each) {
  constexpr std::size_t ahead = 8;
  OutputArchive archive(bytes);
  for (std::size_t i = 0; i < entities.size(); ++i) {
    // Changed entities are scattered in memory. With a tenth of a large world changed, this halves the time.
    if (i + 2 * ahead < entities.size()) {
      prefetch(entities[i + 2 * ahead]);
      entities[i + ahead]->for_each_value([](const PropertyInfo&, const void* stored) { prefetch(stored); });
    }
    write(*entities[i], archive);
    after_each(*entities[i]);
  }
}

void Records::write(const Entity& entity, OutputArchive& archive) {
  archive(entity.type());
  entity.for_each_value([&](const PropertyInfo& info, const void* stored) {
    if (info.options.transient) return;
    archive(info.name);
    save_value(archive, info.kind, stored);
  });
  for (const PropertyValue& preset : type_of(entity).defaults) {
    if (!entity.has(preset.id)) archive(entity.schema().find(preset.id)->name, Property());
  }
  if (const auto kept = unknown_.find(entity.id()); kept != unknown_.end()) {
    for (const NamedValue& value : kept->second) {
      if (!entity.has(value.name)) archive(value);
    }
  }
}

LoadedEntity Records::prepare(EntityId id, std::string_view bytes) const {
  const Schema& schema = entities_.schema();
  Record record = decode(bytes);
  rename(schema, record.type, record.values);  // It may come from a zone that was saved before the rename.
  const TypeInfo* type = schema.find_type(record.type);
  LoadedEntity loaded{id, std::move(record.type), type != nullptr && type->transient};
  if (loaded.transient) return loaded;
  if (entities_.find(id) != nullptr)
    throw Failure(ErrorCode::already_exists, label_of(id) + " is saved, but the game has created another under its ID");

  // The type's defaults fill in transient properties, and those that were added after the save.
  loaded.values.reserve(record.values.size());
  for (const auto& [property, value] : type != nullptr ? std::span(type->defaults) : std::span<const PropertyValue>()) {
    const PropertyInfo& info = *schema.find(property);
    if (info.options.transient || std::ranges::find(record.values, info.name, &NamedValue::name) == record.values.end())
      loaded.values.push_back({info.name, value});
  }
  for (NamedValue& saved : record.values) {
    const PropertyInfo* info = schema.find(saved.name);
    if (info == nullptr) loaded.unknown.push_back(saved);
    if (info == nullptr || info->options.transient || saved.value.empty()) continue;
    Result<Property> value = convert(saved.value, *info, Conversion::exact);
    if (!value) {
      throw Failure(ErrorCode::wrong_type, label_of(id) + " has a saved '" + saved.name +
                                               "' that no longer fits: " + value.error().message +
                                               "; restore the property's type, or give the new one another name");
    }
    loaded.values.push_back({std::move(saved.name), *std::move(value)});
  }
  return loaded;
}

Entity& Records::restore(LoadedEntity loaded) {
  if (!loaded.unknown.empty()) unknown_[loaded.id] = std::move(loaded.unknown);
  return *value_of(entities_.restore(loaded.id, loaded.type, loaded.values));
}

}  // namespace tandem::store
