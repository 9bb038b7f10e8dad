#pragma once

// A script's values, and what a server sends, are both compared as a dump spells them.

#include <map>

#include <nlohmann/json.hpp>

#include <tandem/collection.hpp>

namespace demo {

using Json = nlohmann::ordered_json;

/// On one line, with any control character escaped.
std::string text_of(const Json& json);
Json json_of(const tandem::Row& row);

/// The entities that steps have named with `as`.
using Names = std::map<std::string, tandem::EntityId>;

/// An ID, or a name that `names` has.
tandem::EntityId entity_of(const Json& reference, const Names& names);
/// What a script's value means, to be sent.
tandem::Property property_of(const Json& value, const Names& names);

/// Whether each key of a table, or any other value as a whole, is as expected. Numbers may be off by `tolerance`.
bool matches(const Json& expected, const Json& actual, double tolerance, const Names& names);
/// Whether any value of the same sort as `sample` could match: a number cannot match text, for one.
bool could_match(const Json& expected, const Json& sample);
/// As matches(), for a table whose keys are only names, even `entity` or `at_least`.
bool has_all(const Json& expected, const Json& actual, double tolerance, const Names& names);

}  // namespace demo
