#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

namespace bench {

class Trial;

struct Scene {
  const char* name;
  const char* description;  ///< At full size.
  void (*play)(Trial&);
};

/// Bursts that could make one tick much longer than the others.
std::span<const Scene> cliff_scenes();
/// Each feature of replication in turn, in a world like `world`.
std::span<const Scene> feature_scenes();

struct ScenePlan {
  std::vector<std::string> names;  ///< None means all.
  double scale = 1;
  double steady_ms = 0;  ///< The `world` tick that the scenes are compared with.
};

/// Gives one row for each part of each scene. Throws if a name is unknown or a mirror is wrong.
nlohmann::ordered_json play_scenes(std::span<const Scene> scenes, const ScenePlan& plan);
void print_scenes(const nlohmann::ordered_json& rows);

}  // namespace bench
