#pragma once

#include <string>
#include <vector>

#include <tandem/property.hpp>

namespace tandem::recording {

/// What a frame tells besides the snapshot stream. Its ticks are the recording's, and none is later than the frame's.
struct Notes {
  struct Update {
    EntityId entity;
    Tick tick = 0;
    Tick interval = 1;  ///< The ticks between the entity's updates, from now until the next key.
  };
  struct Event {
    Tick tick = 0;
    std::string name;
    Row values;
    EntityId subject;
    Tick until_snapshot = 0;  ///< The ticks from its own to the snapshot with which it is shown.
  };

  /// No bytes if there is nothing to tell.
  std::string encode(Tick frame_tick) const;
  /// Throws Malformed.
  static Notes decode(std::string_view bytes, Tick frame_tick);

  /// The entities whose news is older than the frame, because a client got it late, or whose interval is new.
  std::vector<Update> updates;
  /// Whether `updates` has the others too. A key repeats every entity, and that must not pass for news of it.
  bool lists_all_updates = false;
  std::vector<Event> events;
};

}  // namespace tandem::recording
