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
  /// Unless the view is global or replaced: at least the slots in it whose entities became active or were destroyed.
  /// Some may come twice.
  std::span<const std::uint32_t> activated_or_destroyed;
};

}  // namespace tandem::replication
