#pragma once

// Turns Tandem's values into JavaScript's and back.
//
// No JavaScript exception may pass through WebAssembly, whose stack it would not unwind. So a failure is returned to
// TypeScript as an Error, and TypeScript hands over only callbacks that do not throw.

#include <emscripten/val.h>

#include <string>
#include <vector>

#include <tandem/schema.hpp>

namespace tandem::web {

using Js = emscripten::val;

/// An Error with a `code`.
Js to_js(const Error& error);
/// Undefined, or an Error.
Js to_js(const Status& status);
Js to_js(const Property& value);
/// A bigint, which find_property() reads.
Js to_js(PropertyId id);

Result<Property> from_js(const Js& value, const ValueType& type);
/// Reads a type as name_of() spells it.
Result<ValueType> parse_type(std::string_view name);
Result<const PropertyInfo*> find_property(const Schema& schema, std::uint64_t key);

/// The type of a message's body or of an input. TypeScript writes it as a type's name, or as an object of these.
struct Shape {
  static Result<Shape> parse(const Js& shape);
  bool is_object() const { return type.kind == Kind::none; }

  std::string name;  ///< As a field.
  ValueType type;
  bool is_click = false;
  std::vector<Shape> fields;
};

Result<Row> to_row(const Js& body, const Shape& shape);
/// Fails unless the row has each of the shape's fields, in a type that converts.
Result<Js> from_row(const Row& row, const Shape& shape);

}  // namespace tandem::web
