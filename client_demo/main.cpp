#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>
#include <thread>

#include <arena/arena.hpp>
#include <tandem/data/dump.hpp>

#include "options.hpp"
#include "visitor.hpp"

namespace demo {
namespace {

using Clock = std::chrono::steady_clock;
using Visitors = std::vector<std::unique_ptr<Visitor>>;

constexpr std::chrono::milliseconds frame{4};

volatile std::sig_atomic_t told_to_stop = 0;

int fail(const std::string& message) {
  fmt::print(stderr, "tandem-demo: {}\n", message);
  return 1;
}

/// Polls until every visit has ended, the time is up or a signal arrives.
void watch(const Visitors& visitors, std::optional<double> seconds) {
  const Clock::time_point start = Clock::now();
  while (!told_to_stop && !std::ranges::all_of(visitors, &Visitor::has_ended)) {
    const Clock::time_point now = Clock::now();
    if (seconds && now - start > std::chrono::duration<double>(*seconds)) return;
    for (const auto& visitor : visitors) visitor->poll();
    std::this_thread::sleep_until(now + frame);
  }
}

/// Returns whether all went well.
bool summarise(const Visitors& visitors) {
  std::map<std::string, int> failures;
  std::uint64_t desyncs = 0;
  for (const auto& visitor : visitors) {
    if (const auto failure = visitor->failure()) ++failures[*failure];
    desyncs += visitor->client().stats().desyncs;
  }
  fmt::print("{} of {} clients synced, with {} desyncs\n", std::ranges::count_if(visitors, &Visitor::has_synced),
             visitors.size(), desyncs);

  if (visitors.front()->has_synced()) {
    const tandem::Client& first = visitors.front()->client();
    const std::string census = arena::census(first.entities());
    fmt::print("the first mirrors {} entities{} at tick {}\n", first.entities().size(),
               census.empty() ? "" : " (" + census + ")", first.server_tick());
    fmt::print("it received {} bytes in {} packets, with a round trip of {:.1f} ms\n", first.stats().bytes_received,
               first.stats().packets_received, static_cast<double>(first.stats().round_trip.count()) / 1000);
  }
  std::fflush(stdout);
  for (const auto& [failure, count] : failures) fmt::print(stderr, "tandem-demo: {} failed: {}\n", count, failure);
  return failures.empty();
}

int run(const Options& options) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { told_to_stop = 1; });

  Visitors visitors;
  while (visitors.size() < options.clients) {
    auto visitor = Visitor::connect(options, visitors.size());
    if (!visitor) return fail(visitor.error().message);
    visitors.push_back(*std::move(visitor));
  }
  watch(visitors, options.seconds);
  const bool all_well = summarise(visitors);

  if (!options.dump_file.empty() && visitors.front()->has_synced()) {
    const tandem::Client& first = visitors.front()->client();
    const std::string dump = tandem::data::dump(first.entities(), first.server_tick());
    if (!(std::ofstream(options.dump_file) << dump << std::flush))
      return fail("cannot write " + options.dump_file + ": " + std::generic_category().message(errno));
  }
  return all_well ? 0 : 1;
}

}  // namespace
}  // namespace demo

int main(int argc, char** argv) {
  const auto parsed = demo::parse_command_line(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  return demo::run(std::get<demo::Options>(parsed));
}
