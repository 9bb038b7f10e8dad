#pragma once

#include <nlohmann/json.hpp>

#include <tandem/collection.hpp>

namespace tandem::store {

using Json = nlohmann::ordered_json;

/// With its kind, so that it needs no schema to be read: `{"int32": 100}`, `{"list": [{"string": "axe"}]}`.
Json tagged_json(const Property& value);
Property from_tagged_json(const Json& json);

/// Maps JSON's own types to the nearest kinds of value. Pass the result to convert() to get a declared type.
Property from_plain_json(const Json& json);

}  // namespace tandem::store
