#pragma once

#include <map>

#include "motion/own_properties.hpp"

namespace tandem::motion {

/// Gives the spawns of one step their tags, which come out the same on the server and on a client.
class SpawnTagger {
 public:
  explicit SpawnTagger(Schema& schema) : keys(schema) {}

  /// A player's step is known by its input, since that may be applied in another tick than was predicted.
  void begin_input(std::uint64_t number) { begin(2 * number); }
  void begin_tick(Tick tick) { begin(2 * tick + 1); }

  /// Also counts the spawn on its source.
  std::uint32_t next(Entity& source) {
    source.set(keys.count, source.get(keys.count) + 1);
    const std::uint64_t identity = keys.identity_of(source);
    const std::uint64_t earlier = spawned_by_[identity]++;
    std::uint64_t hash = 0;
    for (const std::uint64_t part : {identity, stamp_, earlier})
      hash = (hash ^ hash >> 32 ^ part) * 0x9e3779b97f4a7c15U;
    return static_cast<std::uint32_t>(hash >> 32);
  }

  const SpawnKeys keys;

 private:
  void begin(std::uint64_t stamp) {
    stamp_ = stamp;
    spawned_by_.clear();
  }

  std::uint64_t stamp_ = 0;
  std::map<std::uint64_t, std::uint64_t> spawned_by_;  // How many in this step, by the identity of their source.
};

}  // namespace tandem::motion
