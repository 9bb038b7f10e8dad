#pragma once

#include <map>
#include <unordered_map>

#include <tandem/content.hpp>

#include "content/entry.hpp"

namespace tandem::content {

/// An entry of the content, with what only this run needs of it.
struct Item {
  Entry entry;
  std::uint32_t due = 0;  ///< How many entities create() is to make. A spawn that respawns is topped up instead.
  std::optional<double> respawn_seconds{};
};

/// The inside of a Content. Before create(), a store sets each item's key and `due`.
struct State {
  Handle<Server> server;
  std::vector<Item> items{};    ///< Single entities, and then spawns. After create(), only spawns that respawn.
  std::uint64_t spare_ids = 0;  ///< How many IDs create() leaves unused after those that the content names.
  bool created = false;
  /// Whether the game has no code of its own, so that only actions, owners and operators change values.
  bool is_world_file = false;

  std::mt19937 random{};  ///< Its seed is fixed, so a new world is the same every time.
  double now = 0;
  std::unordered_map<EntityId, const Item*> replaceable{};
  std::multimap<double, const Item*> respawns{};  ///< By the time at which they are due.
  ScopedSubscription destructions{};
};

}  // namespace tandem::content
