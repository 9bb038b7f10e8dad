#include <tandem/dedicated.hpp>

#include <csignal>

#include <tandem/memory_network.hpp>

#include "config/command_line.hpp"
#include "config/server_options.hpp"
#include "fleet/agones.hpp"
#include "game_runner.hpp"

namespace tandem::dedicated {
namespace {

std::atomic<bool> signalled = false;

/// Logs any error, and gives the exit status.
int report(const Result<void>& outcome, int status_of_failure = 1) {
  if (outcome) return 0;
  log(LogLevel::error, outcome.error().message);
  return status_of_failure;
}

/// A supervisor should try again if a port, a lock or a database was not to be had, but not for a mistake in the world.
int report_start(const Result<void>& outcome) {
  return report(outcome, !outcome && outcome.error().code == ErrorCode::io ? 1 : bad_usage);
}

Result<void> check(const Config& config, const GameMaker& make_game, ServerOptions options) {
  MemoryNetwork network;  // Listening checks the schema and the options, and here it takes no port.
  options.network = &network;
  Health health;
  return GameRunner(config, make_game(config), options, health).open();
}

int play(const Config& config, const GameMaker& make_game, const ServerOptions& options) {
  Health health;
  // It outlives the runner, so that it reports a shutdown only once the world is saved.
  std::optional<AgonesReporter> agones;
  if (config.agones_port) agones.emplace(*config.agones_port, health);
  GameRunner runner(config, make_game(config), options, health);
  if (const Result<void> opened = runner.open(); !opened) return report_start(opened);
  return report(runner.run([] { return signalled.load(); }));
}

/// Agones may count a container as unhealthy if it ends before Agones has got round to deleting its pod.
void await_deletion() {
  const Clock::time_point limit = Clock::now() + std::chrono::seconds(30);
  while (!signalled && Clock::now() < limit) std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

int serve(const Config& config, const GameMaker& make_game) {
  const Result<ServerOptions> options = server_options(config);
  if (!options) return report(options.error(), bad_usage);
  if (const Result<StoreOptions> saving = store_options(config); !saving) return report(saving.error(), bad_usage);
  if (config.check_only) return report_start(check(config, make_game, *options));

  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { signalled = true; });
#ifdef SIGPIPE
  std::signal(SIGPIPE, SIG_IGN);
#endif
  const int status = play(config, make_game, *options);
  if (status == 0 && config.agones_port) await_deletion();
  return status;
}

}  // namespace

int run(int argc, const char* const* argv, const GameMaker& make_game) {
  const Command command = parse_command_line(argc, argv);
  if (const auto* exit = std::get_if<Exit>(&command)) return exit->status;
  const auto* subcommand = std::get_if<Subcommand>(&command);
  return subcommand != nullptr ? report(subcommand->run(*subcommand)) : serve(std::get<Config>(command), make_game);
}

}  // namespace tandem::dedicated
