#pragma once

// A store of format 1 does not say which entities came from the content. This works it out, once.

#include <unordered_map>
#include <unordered_set>

#include "content/migration.hpp"
#include "content/state.hpp"

namespace tandem::content {

struct Adoption {
  /// The index of each saved entity's item.
  std::unordered_map<EntityId, std::size_t> items;
  /// The items that cannot have been in the files when the world was first filled. Any other that has no entities may
  /// have been destroyed in play.
  std::unordered_set<std::size_t> added;
};

/// `candidates` are the saved entities of the content's types, and `ids` those of all that are saved, both in order.
Adoption adopt(const Schema& schema, const std::vector<Item>& items, const std::vector<Saved>& candidates,
               const std::vector<EntityId>& ids);

/// Whether one of the type's actions changes the property, so that a saved value says nothing about the file's.
bool is_driven(const Schema& schema, const std::string& type, const std::string& property);

}  // namespace tandem::content
