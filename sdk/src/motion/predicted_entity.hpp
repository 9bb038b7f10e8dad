#pragma once

#include <deque>
#include <optional>

#include "motion/entity_state.hpp"
#include "motion/input_sequence.hpp"
#include "motion/smoothed_property.hpp"

namespace tandem::motion {

/// One entity of a prediction. Its time is counted in the player's inputs: step N is the tick that took input N.
struct PredictedEntity {
  /// What is known of it after one step.
  struct Record {
    EntityState predicted;
    std::optional<EntityState> told;
    std::vector<PropertyValue> exact;
  };
  /// Of a predicted spawn.
  struct Origin {
    std::uint32_t tag = 0;
    EntityId source;
    std::uint32_t count = 0;  ///< Of the source's spawns, with this one.
    InputNumber step = 0;
  };

  EntityId id;  ///< Local until the server has confirmed its spawn.
  const TypeInfo* type = nullptr;
  bool is_simulated = false;
  std::optional<Origin> origin;
  Entity* copy = nullptr;  ///< After the newest step. Null if it does not exist then.
  std::deque<Record> history;

  Tick heard = 0;                            ///< The tick of its last news that was taken in.
  bool has_left_mirror = false;              ///< It is dropped at the next update.
  std::optional<InputNumber> doubted_since;  ///< The prediction has it change, and the server has said nothing.
  std::optional<InputNumber> rounded_at;     ///< It took a rounded value, and has had no exact one since.

  // What the player is shown.
  std::optional<bool> is_announced;  ///< Whether it was last announced as there, or as gone.
  std::vector<SmoothedProperty> smoothed;
  std::shared_ptr<const Entity> remains;  ///< The last copy of a spawn that went unconfirmed.
};

}  // namespace tandem::motion
