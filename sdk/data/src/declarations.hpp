#pragma once

#include <tandem/data/load.hpp>

#include "field.hpp"

namespace tandem::data {

/// Adds a world's `properties` and `types` to the schema.
void declare(Schema& schema, const Field& world, const LoadOptions& options);

/// An independent schema with the same properties and types in the same order, but no subclasses.
Schema copy_of(const Schema& schema);

/// The `properties` table of a type or entity, if it has one.
Row read_values(const Schema& schema, const Field& holder);

/// The type that a table's `type` names, or the plain one.
const TypeInfo& read_entity_type(const Schema& schema, const Field& holder);

/// What an entity of this type would start with, if it were given these values. Empty if it would lack the property.
Property first_value(const TypeInfo& type, const Row& values, const PropertyInfo& property);
/// Fails for an entity that would lack a property which one of its type's actions needs.
Status check_needs(const Schema& schema, const TypeInfo& type, const Row& values);
void require_needs(const Schema& schema, const Field& holder, const TypeInfo& type, const Row& values);

/// One table of a type's `actions`. It declares the properties in which the action keeps its state.
ActionMaker read_action(Schema& schema, const Field& world, const Field& action, const LoadOptions& options);

}  // namespace tandem::data
