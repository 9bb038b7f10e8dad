#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "motion/input_sequence.hpp"

namespace tandem::motion {

/// Remembers which sounds and flashes a prediction has played, so that a replay does not play them again.
class PlayedEffects {
 public:
  /// A replay may come to the same effect up to `slack` steps sooner or later.
  explicit PlayedEffects(InputNumber slack) : slack_(slack) {}

  /// True if it is a new one.
  bool play(std::string_view name, std::uint64_t entity, InputNumber now) {
    const auto distance = [&](const auto& entry) {
      const Effect& effect = entry.second;
      const bool may_be_it = effect.is_undone && effect.name == name;
      return may_be_it ? std::max(effect.at, now) - std::min(effect.at, now) : slack_ + 1;
    };
    const auto [first, last] = effects_.equal_range(entity);
    const auto nearest = std::ranges::min_element(first, last, {}, distance);
    if (nearest == last || distance(*nearest) > slack_) {
      effects_.emplace(entity, Effect{std::string(name), now});
      return true;
    }
    nearest->second.at = now;
    nearest->second.is_undone = false;
    return false;
  }

  /// Those just before count as undone too: the server may have put off what the client has already played.
  void begin_replay(InputNumber from) {
    for (auto& [entity, effect] : effects_) effect.is_undone |= effect.at + slack_ > from;
  }
  void end_replay(InputNumber from) {
    for (auto& [entity, effect] : effects_) effect.is_undone &= effect.at > from;
  }
  void forget_before(InputNumber oldest) {
    std::erase_if(effects_, [&](const auto& entry) { return entry.second.at + slack_ < oldest; });
  }

 private:
  struct Effect {
    std::string name;
    InputNumber at = 0;
    bool is_undone = false;  ///< By a rollback, and not yet met again.
  };

  InputNumber slack_;
  std::multimap<std::uint64_t, Effect> effects_;  // By entity.
};

}  // namespace tandem::motion
