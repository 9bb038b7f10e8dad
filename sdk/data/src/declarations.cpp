#include "declarations.hpp"

#include <algorithm>
#include <array>

namespace tandem::data {
namespace {

std::optional<ValueType> single_type(std::string_view name) {
  if (name == "int") return ValueType{Kind::int32};
  for (auto kind = Kind::boolean; kind <= last_kind; kind = static_cast<Kind>(static_cast<int>(kind) + 1)) {
    if (is_collection(kind)) continue;
    for (const int bits : {0, 8, 16}) {
      const ValueType type{.kind = kind, .bits = static_cast<std::uint8_t>(bits)};
      if ((bits == 0 || kind == Kind::int32 || kind == Kind::uint32) && name_of(type) == name) return type;
    }
  }
  return std::nullopt;
}

ValueType read_type(const Field& field) {
  auto name = field.as<std::string>();
  std::erase(name, ' ');
  const auto single = [&](std::size_t from, std::size_t to) {
    const std::optional<ValueType> type = single_type(std::string_view(name).substr(from, to - from));
    if (!type) {
      field.refuse("unknown type \"" + name +
                   "\"; use bool, int8 to int64, uint8 to uint64, float, double, vec2, vec3, dvec3, quat, entity, "
                   "string, bytes, struct, list<T> or map<K, V>");
    }
    return *type;
  };
  const std::size_t comma = name.find(',');
  if (name.starts_with("list<") && name.ends_with('>')) {
    const ValueType element = single(5, name.size() - 1);
    return {Kind::list, element.kind, Kind::none, element.bits};
  }
  if (name.starts_with("map<") && name.ends_with('>') && comma != std::string::npos) {
    const ValueType key = single(4, comma);
    const ValueType element = single(comma + 1, name.size() - 1);
    return {Kind::map, element.kind, key.kind, element.bits, key.bits};
  }
  return single(0, name.size());
}

Audience read_audience(const Field& field) {
  const auto index = std::ranges::find(audience_names, field.as<std::string>()) - audience_names.begin();
  if (index == std::ssize(audience_names))
    field.refuse("the audience must be everyone, owner, others, server, nearby or room");
  return static_cast<Audience>(index);
}

/// The keys that the table lacks keep their values in `options`.
PropertyOptions read_options(const Field& field, const ValueType& type, PropertyOptions options) {
  if (!field.is_table()) return options;
  field.allow_only({"type", "precision", "wrap", "audience", "default", "room", "owner_writes", "transient", "was"});
  options.precision = field.get_or("precision", options.precision);
  options.wrap = field.get_or("wrap", options.wrap);
  options.room = field.get_or("room", options.room);
  options.owner_writes = field.get_or("owner_writes", options.owner_writes);
  options.transient = field.get_or("transient", options.transient);
  options.was = field.get_or("was", options.was);
  if (const auto audience = field.find("audience")) options.audience = read_audience(*audience);
  if (const auto value = field.find("default")) options.default_value = value->value(type);
  return options;
}

void declare_property(Schema& schema, const Field& field) {
  const ValueType type = read_type(field.is_table() ? field["type"] : field);
  const PropertyInfo* known = schema.find(field.name());
  if (known == nullptr) {
    field.accept(schema.add(field.name(), type, read_options(field, type, {})));
  } else if (type != *known) {
    field.refuse({ErrorCode::wrong_type, "the schema has it already, as " + name_of(*known)});
  } else if (read_options(field, type, known->options) != known->options) {
    field.refuse({ErrorCode::already_exists, "the schema has it already, with other options; make them agree"});
  }
}

void declare_type(Schema& schema, const Field& world, const Field& field, const LoadOptions& options) {
  field.allow_only({"parent", "properties", "actions", "transient", "shared", "was"});
  TypeOptions type{field.get_or<std::string>("parent", ""), read_values(schema, field)};
  type.transient = field.get_or("transient", false);
  type.shared = field.get_or("shared", false);
  type.was = field.get_or("was", type.was);
  for (const Field& action : field.elements_of("actions"))
    type.actions.push_back(read_action(schema, world, action, options));
  if (const auto added = schema.add_type(field.name(), std::move(type)); !added) field.refuse(added.error());
}

void allow_attachment(Schema& schema, const Field& attachment) {
  attachment.allow_only({"position", "rotation"});
  const auto property = [&](const Field& name) {
    const PropertyInfo* info = schema.find(name.as<std::string>());
    if (info == nullptr) name.refuse({ErrorCode::not_found, "there is no such property"});
    return info->id;
  };
  const auto rotation = attachment.find("rotation");
  if (!schema.allow_attachment(property(attachment["position"]), rotation ? property(*rotation) : PropertyId()))
    attachment.refuse(schema.status().error());
}

}  // namespace

Row read_values(const Schema& schema, const Field& holder) {
  Row row;
  const std::optional<Field> table = holder.find("properties");
  for (const Field& field : table ? table->members() : std::vector<Field>()) {
    const PropertyInfo* info = schema.find(field.name());
    if (info == nullptr)
      field.refuse({ErrorCode::not_found, "unknown property; declare it under [properties] or in code"});
    row.push_back({field.name(), field.value(*info)});
  }
  return row;
}

const TypeInfo& read_entity_type(const Schema& schema, const Field& holder) {
  const auto name = holder.get_or<std::string>("type", "");
  const TypeInfo* type = schema.find_type(name);
  if (type == nullptr)
    holder["type"].refuse({ErrorCode::not_found, "unknown type; declare it as [types." + name + "] or in code"});
  return *type;
}

Property first_value(const TypeInfo& type, const Row& values, const PropertyInfo& property) {
  const auto given = std::ranges::find(values, property.name, &NamedValue::name);
  if (given != values.end()) return given->value;
  Property inherited;
  for (const auto& [id, value] : type.defaults) {
    if (id == property.id) inherited = value;
  }
  return inherited;
}

Status check_needs(const Schema& schema, const TypeInfo& type, const Row& values) {
  if (type.subclass != nullptr) return {};  // Its constructor may add what is missing.
  for (const ActionMaker& make : type.actions) {
    const std::unique_ptr<Action> action = make ? make() : nullptr;
    for (const PropertyId need : action ? action->needs() : std::vector<PropertyId>()) {
      if (need.index >= schema.property_count()) continue;
      const PropertyInfo& info = schema.property(need.index);
      if (!first_value(type, values, info).empty()) continue;
      return Error{ErrorCode::not_found, "an action of its type needs the property \"" + info.name + "\"; give it one"};
    }
  }
  return {};
}

void require_needs(const Schema& schema, const Field& holder, const TypeInfo& type, const Row& values) {
  if (const Status met = check_needs(schema, type, values); !met) holder.refuse(met.error());
}

void declare(Schema& schema, const Field& world, const LoadOptions& options) {
  if (const auto properties = world.find("properties")) {
    for (const Field& property : properties->members()) declare_property(schema, property);
  }
  if (const auto attachment = world.find("attachment")) allow_attachment(schema, *attachment);
  if (const auto types = world.find("types")) {
    for (const Field& type : types->members()) declare_type(schema, world, type, options);
  }
}

// Each call repeats one that has succeeded on the original.
Schema copy_of(const Schema& schema) {
  Schema copy;
  for (std::size_t i = 0; i < schema.property_count(); ++i) {
    const PropertyInfo& info = schema.property(i);
    (void)copy.add(info.name, info, info.options);
  }
  for (std::size_t i = 1; i < schema.type_count(); ++i) {
    const TypeInfo& type = schema.type(i);
    TypeOptions flattened{.actions = type.actions, .transient = type.transient, .shared = type.shared, .was = type.was};
    for (const auto& [id, value] : type.defaults) flattened.defaults.push_back({schema.find(id)->name, value});
    (void)copy.find_or_add_type(type.name);
    if (type.declared) (void)copy.add_type(type.name, std::move(flattened));
  }
  return copy;
}

}  // namespace tandem::data
