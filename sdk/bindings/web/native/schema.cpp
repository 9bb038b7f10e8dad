#include <emscripten/bind.h>

#include "options.hpp"

namespace tandem::web {
namespace {

Js no_property(const std::string& name) {
  return to_js(Error{ErrorCode::not_found, "the schema has no property \"" + name + "\""});
}

Js add_property(Schema& schema, const std::string& name, const std::string& type_name, const Js& given) {
  const Result<ValueType> type = parse_type(type_name);
  if (!type) return to_js(type.error());
  PropertyOptions options;
  Options reader(given);
  reader.read("precision", options.precision).read("wrap", options.wrap).read("ownerWrites", options.owner_writes);
  if (!reader.status()) return to_js(reader.status());
  if (!given["default"].isUndefined()) {
    const Result<Property> value = from_js(given["default"], *type);
    if (!value) return to_js(value.error());
    options.default_value = *value;
  }
  const Result<PropertyId> id = schema.add(name, *type, options);
  return id ? to_js(*id) : to_js(id.error());
}

Js find_key(const Schema& schema, const std::string& name, const std::string& type) {
  const PropertyInfo* info = schema.find(name);
  if (info == nullptr) return no_property(name);
  if (name_of(*info) == type) return to_js(info->id);
  return to_js(Error{ErrorCode::wrong_type, "\"" + name + "\" is " + name_of(*info) + ", not " + type});
}

/// `defaults` holds pairs of a property's name and its value.
Js add_type(Schema& schema, const std::string& name, const std::string& parent, const Js& defaults) {
  TypeOptions options{.parent = parent};
  for (const Js& pair : defaults) {
    const auto property = pair[0].as<std::string>();
    const PropertyInfo* info = schema.find(property);
    if (info == nullptr) return no_property(property);
    const Result<Property> value = from_js(pair[1], *info);
    if (!value) return to_js(Error{value.error().code, property + ": " + value.error().message});
    options.defaults.push_back({property, *value});
  }
  return to_js(schema.add_type(name, std::move(options)));
}

Js allow_attachment(Schema& schema, std::uint64_t position, std::uint64_t rotation) {
  const auto place = find_property(schema, position);
  const auto facing = find_property(schema, rotation != 0 ? rotation : position);
  if (!place || !facing) return to_js((place ? facing : place).error());
  const PropertyId parent = schema.allow_attachment((*place)->id, rotation != 0 ? (*facing)->id : PropertyId());
  return parent ? to_js(parent) : to_js(schema.status());
}

}  // namespace

EMSCRIPTEN_BINDINGS(schema) {
  emscripten::class_<Schema>("Schema")
      .smart_ptr_constructor("Schema", &std::make_shared<Schema>)
      .function("add", add_property)
      .function("find", find_key)
      .function("addType", add_type)
      .function("allowAttachment", allow_attachment);
}

}  // namespace tandem::web
