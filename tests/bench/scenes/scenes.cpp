#include "scenes.hpp"

#include <cstdio>
#include <nlohmann/json.hpp>

#include "../workload.hpp"
#include "trial.hpp"

namespace bench {
namespace {

void require_known(const std::string& name, std::span<const Scene> scenes) {
  if (std::ranges::count(scenes, name, &Scene::name) != 0) return;
  std::string message = "there is no scene " + name + "; choose from:";
  for (const Scene& scene : scenes) message += std::string("\n  ") + scene.name + ": " + scene.description;
  throw std::runtime_error(message);
}

nlohmann::ordered_json row_of(const Scene& scene, const Measured& measured, double steady_ms) {
  nlohmann::ordered_json row{{"scene", measured.part != nullptr ? measured.part : scene.name},
                             {"description", measured.part != nullptr ? measured.description : scene.description},
                             {"median_ms", measured.server_ms.median()},
                             {"mean_ms", measured.server_ms.mean()},
                             {"worst_ms", measured.server_ms.worst()},
                             {"steady_world_ms", steady_ms},
                             {"worst_ratio", measured.server_ms.worst() / steady_ms},
                             {"allocations_per_tick", measured.allocations.median()},
                             {"client_ms", measured.client_ms.mean()},
                             {"bytes_per_client_tick", measured.bytes.mean()},
                             {"updates_deferred", measured.updates_deferred}};
  if (measured.whole_view_seconds) row["whole_view_seconds"] = *measured.whole_view_seconds;
  return row;
}

}  // namespace

nlohmann::ordered_json play_scenes(std::span<const Scene> scenes, const ScenePlan& plan) {
  for (const std::string& name : plan.names) require_known(name, scenes);
  auto rows = nlohmann::ordered_json::array();
  for (const Scene& scene : scenes) {
    if (!plan.names.empty() && std::ranges::count(plan.names, scene.name) == 0) continue;
    Trial trial(static_cast<int>(scaled(100, plan.scale)));
    scene.play(trial);
    trial.verify();
    for (const Measured& measured : trial.measured) rows.push_back(row_of(scene, measured, plan.steady_ms));
  }
  return rows;
}

void print_scenes(const nlohmann::ordered_json& rows) {
  std::printf("%-12s %9s %9s %9s %11s %11s %9s %9s %9s %12s\n", "scene", "median ms", "mean ms", "worst ms",
              "worst/world", "allocations", "client ms", "bytes", "deferred", "whole view s");
  for (const auto& row : rows) {
    const auto number = [&](const char* name) { return row[name].get<double>(); };
    std::printf("%-12s %9.3f %9.3f %9.3f %11.1f %11.0f %9.4f %9.0f %9.0f", row["scene"].get<std::string>().c_str(),
                number("median_ms"), number("mean_ms"), number("worst_ms"), number("worst_ratio"),
                number("allocations_per_tick"), number("client_ms"), number("bytes_per_client_tick"),
                number("updates_deferred"));
    if (row.contains("whole_view_seconds")) std::printf(" %12.2f", number("whole_view_seconds"));
    std::printf("\n");
  }
  std::printf("A steady world tick takes %.3f ms.\n", rows.front()["steady_world_ms"].get<double>());
}

}  // namespace bench
