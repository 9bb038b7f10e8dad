#include <CLI/CLI.hpp>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include <tandem/server.hpp>

#include "measure.hpp"
#include "process.hpp"
#include "scenes/scenes.hpp"

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

// What a packet gains on its way to the wire: 20 for IPv4, 8 for UDP, 10 for ENet and 20 for the cipher.
constexpr std::uint64_t wire_overhead_bytes = 58;

double ratio(auto amount, auto count) {
  return count > 0 ? static_cast<double>(amount) / static_cast<double>(count) : 0;
}

Json report(const std::string& input, Workload& workload, const Plan& plan) {
  const Figures figures = measure(workload, plan);
  const std::size_t ticks = plan.trace ? workload.truth.tick() : figures.exchanges.size();
  const std::size_t client_ticks = ticks * workload.clients;
  std::uint64_t packets = 0;
  std::uint64_t upstream_packets = 0;
  std::uint64_t upstream_bytes = 0;
  for (const Exchange& exchange : figures.exchanges) {
    packets += exchange.sent.count;
    upstream_packets += exchange.received.count;
    upstream_bytes += exchange.received.bytes;
  }

  Json json{{"input", input},
            {"link", plan.internet ? "internet" : "ideal"},
            {"udp", plan.udp},
            {"threads", plan.threads},
            {"tick_rate", workload.tick_rate},
            {"entities", figures.peak_entities},
            {"clients", workload.clients},
            {"visible", figures.visible},
            {"ticks", ticks},
            {"server_ms", figures.server_ms.median()},
            {"game_thread_ms", figures.game_thread_ms.median()},
            {"wall_ms", figures.wall_ms.median()},
            {"set_ms", figures.set_ms.median()},
            {"poll_ms", figures.poll_ms.median()},
            {"tick_ms", figures.tick_ms.median()},
            {"mean_ms", figures.server_ms.mean()},
            {"worst_ms", figures.server_ms.worst()},
            {"client_ms", figures.client_ms},
            {"bytes_per_client_tick", ratio(figures.total_bytes, client_ticks)},
            {"total_bytes", figures.total_bytes},
            {"packets_per_client_tick", ratio(packets, client_ticks)},
            {"upstream_packets_per_client_tick", ratio(upstream_packets, client_ticks)},
            {"upstream_bytes_per_client_tick", ratio(upstream_bytes, client_ticks)},
            {"updates_deferred", figures.updates_deferred},
            {"sync_ticks", figures.sync_ticks},
            {"sync_bytes", figures.sync_bytes},
            {"memory_per_entity", ratio(figures.heap_bytes, figures.peak_entities)},
            {"allocations_per_tick", figures.allocations.mean()}};
  if (workload.updates_everything()) {
    const std::size_t updates = client_ticks * figures.peak_entities;
    json["bytes_per_update"] = ratio(figures.total_bytes, updates);
    json["wire_bytes_per_update"] = ratio(figures.total_bytes + packets * wire_overhead_bytes, updates);
    json["upstream_wire_bytes_per_update"] = ratio(upstream_bytes + upstream_packets * wire_overhead_bytes, updates);
  }
  if (plan.lockstep()) json["extra_ticks"] = figures.extra_ticks;
  if (plan.real_time()) {
    json["worst_wall_ms"] = figures.wall_ms.worst();
    json["late_ticks"] = figures.late_ticks;
    json["ticks_missed_by_clients"] = figures.missed_ticks;
    json["rate_held"] = figures.late_ticks == 0;
  }
  if (plan.udp && !plan.trace) {
    const double floor_ms = time_bare_enet(figures.exchanges, workload.clients, workload.tick_rate).median();
    json["bare_enet_ms"] = floor_ms;
    json["bare_enet_ratio"] = ratio(figures.server_ms.median(), floor_ms);
  }
  if (const auto digest = workload.digest()) json["world_digest"] = *digest;
  json["mirror_checks"] = figures.mirror_checks;
  json["mirror_ok"] = figures.mirror_ok;
  return json;
}

void print_for_people(const Json& json) {
  for (const auto& [name, value] : json.items()) {
    std::cout << std::left << std::setw(34) << name;
    if (value.is_number_float())
      std::cout << std::setprecision(5) << value.get<double>() << '\n';
    else
      std::cout << (value.is_string() ? value.get<std::string>() : value.dump()) << '\n';
  }
}

std::unique_ptr<Workload> make_workload(const std::string& name, double scale) {
  if (name == "bodies") return make_bodies(scale);
  if (name == "physics") return make_physics(scale);
  if (name == "objects") return make_objects(scale);
  return make_walkers(name, scale);
}

// The scenes are compared with a steady `world` tick of the same size, in memory.
int run_scenes(std::span<const Scene> scenes, ScenePlan scene_plan, const Plan& plan, bool as_json) {
  if (plan.udp || plan.internet) throw std::runtime_error("scenes choose their own link, in memory");
  const Figures steady = measure(*make_walkers("world", scene_plan.scale), plan);
  scene_plan.steady_ms = steady.server_ms.median();
  const Json rows = play_scenes(scenes, scene_plan);
  if (as_json)
    std::cout << rows << '\n';
  else
    print_scenes(rows);
  return steady.mirror_ok ? 0 : 1;
}

int run(int argc, char** argv) {
  std::string name;
  std::string csv;
  std::string link = "ideal";
  std::vector<std::string> scenes;
  double scale = 1;
  int tick_rate = 0;
  bool as_json = false;
  Plan plan;

  CLI::App app("Measures Tandem's bytes, time and memory, and checks the mirrors. Exits 1 if one was wrong.");
  app.add_option("workload", name, "What to run")
      ->required()
      ->check(CLI::IsMember({"arena", "world", "idle", "bodies", "physics", "objects", "trace", "scenes", "features"}));
  auto* file = app.add_option("file", csv, "A trace's NAME.csv, beside its NAME.json")->check(CLI::ExistingFile);
  app.add_option("--scale", scale, "Multiplies entities, clients and area")
      ->check(CLI::Range(0.01, 100.0))
      ->excludes(file);
  app.add_option("--warmup", plan.warmup, "Ticks before measuring")->check(CLI::Range(0, 300))->excludes(file);
  app.add_option("--ticks", plan.ticks, "Ticks to measure")->check(CLI::Range(1, 1'000'000))->excludes(file);
  app.add_option("--threads", plan.threads, "ServerOptions::threads")
      ->check(CLI::Range(1, tandem::max_threads))
      ->excludes(file);
  app.add_option("--tick-rate", tick_rate, "Plays the same ticks at another pace, so that more clients fit a machine")
      ->check(CLI::Range(1, tandem::max_tick_rate))
      ->excludes(file);
  app.add_option("--link", link, "internet loses 5% each way, with round trips of 30-200 ms")
      ->check(CLI::IsMember({"ideal", "internet"}));
  app.add_option("--scene", scenes, "Of scenes or features, only these");
  app.add_flag("--udp", plan.udp, "Use encrypted UDP on loopback, with the clients in a second process");
  app.add_flag("--json", as_json, "Print one line of JSON");
  CLI11_PARSE(app, argc, argv);

  plan.trace = name == "trace";
  plan.internet = link == "internet";
  if (plan.trace == csv.empty()) throw std::runtime_error("trace takes a file, and no other workload does");
  if (std::isnan(scale)) throw std::runtime_error("--scale must be from 0.01 to 100");
  if (name == "scenes" || name == "features") {
    if (plan.threads != 1 || tick_rate != 0) throw std::runtime_error("scenes run on one thread, at their own pace");
    return run_scenes(name == "scenes" ? cliff_scenes() : feature_scenes(), {scenes, scale}, plan, as_json);
  }
  if (!scenes.empty()) throw std::runtime_error("--scene is only for scenes and features");
  if (plan.udp) raise_descriptor_limit();

  const auto workload = plan.trace ? load_trace(csv) : make_workload(name, scale);
  if (tick_rate != 0) workload->tick_rate = tick_rate;
  const Json json = report(plan.trace ? csv : name, *workload, plan);
  if (as_json)
    std::cout << json.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
  else
    print_for_people(json);
  return json["mirror_ok"] == true ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try { return bench::run(argc, argv); } catch (const std::exception& error) {
  std::cerr << "tandem-bench: " << error.what() << '\n';
  return 1;
}
