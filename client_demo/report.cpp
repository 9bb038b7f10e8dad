#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <arena/arena.hpp>

#include "script/expectation.hpp"

namespace demo {
namespace {

double in_ms(Clock::duration time) { return std::round(std::chrono::duration<double>(time).count() * 1e4) / 10; }

Json spread(std::vector<double> samples) {
  if (samples.empty()) return nullptr;
  std::ranges::sort(samples);
  return {{"median", samples[samples.size() / 2]}, {"worst", samples.back()}};
}

Json summary(const Sessions& sessions, const Failures& failures, Clock::duration run) {
  std::vector<double> sync_times;
  std::vector<double> round_trips;
  for (const auto& session : sessions) {
    if (!session->has_synced()) continue;
    sync_times.push_back(in_ms(*session->sync_time()));
    round_trips.push_back(in_ms(session->client().stats().round_trip));
  }
  using tandem::LinkStats;
  const auto total = [&](std::uint64_t LinkStats::*count) {
    std::uint64_t sum = 0;
    for (const auto& session : sessions) sum += session->client().stats().*count;
    return sum;
  };
  Json problems = Json::array();
  for (const auto& [failure, count] : failures) problems.push_back({{"clients", count}, {"message", failure}});
  return {{"ok", failures.empty()},
          {"seconds", std::round(in_ms(run)) / 1000},
          {"clients", sessions.size()},
          {"synced", sync_times.size()},
          {"sync_ms", spread(sync_times)},
          {"round_trip_ms", spread(round_trips)},
          {"bytes_received", total(&LinkStats::bytes_received)},
          {"bytes_sent", total(&LinkStats::bytes_sent)},
          {"packets_received", total(&LinkStats::packets_received)},
          {"packets_sent", total(&LinkStats::packets_sent)},
          {"updates_deferred", total(&LinkStats::updates_deferred)},
          {"resumes", total(&LinkStats::resumes)},
          {"desyncs", total(&LinkStats::desyncs)},
          {"entities", sessions.front()->client().entities().size()},
          {"tick", sessions.front()->client().server_tick()},
          {"failures", problems}};
}

std::string describe(const tandem::EntityManager& entities, tandem::Tick tick) {
  const std::string census = arena::census(entities);
  return fmt::format("{} entities{} at tick {}", entities.size(), census.empty() ? "" : " (" + census + ")", tick);
}

}  // namespace

void report(const Sessions& sessions, const Failures& failures, Clock::duration run, bool as_json) {
  const Json all = summary(sessions, failures, run);
  if (as_json) {
    fmt::print("{}\n", text_of(all));
  } else {
    fmt::print("{} of {} clients synced, with {} desyncs\n", text_of(all["synced"]), sessions.size(),
               text_of(all["desyncs"]));
  }
  if (!as_json && sessions.front()->has_synced()) {
    const tandem::Client& first = sessions.front()->client();
    fmt::print("the first mirrors {}\n", describe(first.entities(), first.server_tick()));
    fmt::print("it received {} bytes in {} packets, with a round trip of {:.1f} ms\n", first.stats().bytes_received,
               first.stats().packets_received, in_ms(first.stats().round_trip));
  }
  std::fflush(stdout);
  for (const auto& [failure, count] : failures) fmt::print(stderr, "tandem-demo: {} failed: {}\n", count, failure);
}

void report(const tandem::Replay& replay, const tandem::Status& failure, bool as_json) {
  if (as_json) {
    Json problems = Json::array();
    if (!failure) problems.push_back(Json{{"message", failure.error().message}});
    fmt::print("{}\n", text_of({{"ok", static_cast<bool>(failure)},
                                {"first_tick", replay.first_tick()},
                                {"last_tick", replay.last_tick()},
                                {"tick_rate", replay.tick_rate()},
                                {"cut_off", replay.is_cut_off()},
                                {"entities", replay.entities().size()},
                                {"tick", replay.tick()},
                                {"failures", problems}}));
  } else if (replay.tick_rate() != 0) {
    fmt::print("the recording has ticks {} to {}, at {} a second{}\n", replay.first_tick(), replay.last_tick(),
               replay.tick_rate(), replay.is_cut_off() ? ", and is cut off there" : "");
    fmt::print("it shows {}\n", describe(replay.entities(), replay.tick()));
  }
  std::fflush(stdout);
  if (!failure) fmt::print(stderr, "tandem-demo: {}\n", failure.error().message);
}

}  // namespace demo
