#pragma once

#include <functional>

#include "model/world.hpp"

namespace tandem::detail {

/// Tells when the entities that a property refers to come and go. Either callback may be empty.
Subscription watch_references(World& world, PropertyId property, std::function<void(Entity&, Entity&)> arrived,
                              std::function<void(Entity&, EntityId)> left);

}  // namespace tandem::detail
