#pragma once

#include <cstdint>
#include <span>

#include "model/audience_mask.hpp"

namespace tandem::replication {

/// What one tick changed in one client's view: all that interest tells replication. It lasts for the tick.
struct ViewUpdate {
  struct Entry {
    std::uint32_t slot;
    AudienceMask audience_mask;
  };

  /// The client sees, as a non-owner, every entity that it has no entry for. Otherwise it does not see those.
  bool is_global = true;
  /// All earlier entries are void. It is set whenever `is_global` changes.
  bool replaces = false;
  std::span<const Entry> entries;
  /// Unless the view is global, replaced or paused: at least the slots in it whose entities became active or were
  /// destroyed. Some may come twice.
  std::span<const std::uint32_t> activated_or_destroyed;
  /// The view lacks entities that later ticks will bring.
  bool is_partial = false;
  /// Also, it may hold some that the client must no longer see. Only this tick's entries are sure to be right. They
  /// include what the client owns and what was destroyed. The first update after a pause replaces the view.
  bool is_paused = false;
};

}  // namespace tandem::replication
