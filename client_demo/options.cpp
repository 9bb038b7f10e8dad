#include "options.hpp"

#include <filesystem>

#include <CLI/CLI.hpp>

namespace demo {
namespace {

/// CLI::Range would let NaN through.
CLI::Validator within(double least, double most) {
  const std::string range = "from " + CLI::detail::to_string(least) + " to " + CLI::detail::to_string(most);
  const auto complain = [=](const std::string& text) {
    const double number = std::strtod(text.c_str(), nullptr);
    return !text.empty() && number >= least && number <= most ? "" : text + " is not a number " + range;
  };
  return {complain, range};
}

std::chrono::microseconds from_ms(double ms) { return std::chrono::microseconds(static_cast<std::int64_t>(ms * 1000)); }

/// The dump replaces its file, which must therefore be none of the others.
void protect_files(const Options& options) {
  if (options.dump_file.empty()) return;
  std::vector<std::string> others = options.ticket_files;
  others.insert(others.end(), {options.script_file, options.record_file, options.replay_file, options.server_key_file});
  std::error_code ignored;
  const auto place = [&](const std::string& file) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(file, ignored), ignored);
  };
  for (const std::string& other : others) {
    if (other.empty()) continue;
    if (std::filesystem::equivalent(options.dump_file, other, ignored) || place(options.dump_file) == place(other))
      throw CLI::ValidationError("--dump", "it would overwrite " + other);
  }
}

}  // namespace

std::variant<Options, int> parse_command_line(int argc, const char* const* argv) {
  Options options;
  double loss = 0;
  double latency_ms = 0;
  double jitter_ms = 0;

  CLI::App app(
      "Plays a sample game, or mirrors any Tandem server's world. "
      "Exits 0 only if every client synced and stayed correct.");
  app.add_flag("--headless", options.headless, "Run without a window");
  app.add_option("--seconds", options.seconds, "Leave after this long, instead of when the server closes")
      ->check(within(0.01, 999'999));
  app.add_option("--dump", options.dump_file, "Write the first client's mirror as JSON at exit")->type_name("FILE");
  app.add_flag("--json", options.json, "Print the report as JSON");

  const auto short_name = [](const std::string& name) {
    return name.empty() || name.size() > 24 ? "a name has 1 to 24 bytes" : "";
  };
  const std::vector<CLI::Option*> for_a_server{
      app.add_option("--connect", options.address, "The server")->type_name("HOST:PORT")->capture_default_str(),
      app.add_option("--clients", options.clients, "How many to run")->check(within(1, 4000))->capture_default_str(),
      app.add_option("--name", options.name, "Yours, in a sample game")->check(short_name)->capture_default_str(),
      app.add_flag("--watch", options.watch, "Do not join a sample game"),
      app.add_option("--loss", loss, "The share of datagrams to drop, each way")->check(within(0, 1)),
      app.add_option("--latency", latency_ms, "Milliseconds to add, each way")->check(within(0, 60'000)),
      app.add_option("--jitter", jitter_ms, "Milliseconds by which each delay may differ")->check(within(0, 60'000)),
      app.add_option("--script", options.script_file, "Run the steps of this TOML file in each client, headless")
          ->check(CLI::ExistingFile),
      app.add_option("--record", options.record_file, "Record the first client's mirror in a new file")
          ->type_name("FILE"),
      app.add_option("--server-key", options.server_key_file, "Refuse any server but the one with this public key")
          ->check(CLI::ExistingFile),
      app.add_option("--ticket", options.ticket_files, "Show this ticket; give one for each client")
          ->check(CLI::ExistingFile)};
  CLI::Option* replay = app.add_option("--replay", options.replay_file, "Play a recording instead of connecting")
                            ->check(CLI::ExistingFile);
  for (CLI::Option* other : for_a_server) replay->excludes(other);
  app.add_option("--tick", options.tick, "Show this tick of the recording")->check(within(1, 1e18))->needs(replay);
  try {
    app.parse(argc, argv);
    if (!options.ticket_files.empty() && options.ticket_files.size() != options.clients)
      throw CLI::ValidationError("--ticket", "a ticket admits one client once, so give one for each of --clients");
    protect_files(options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  if (loss > 0 || latency_ms > 0 || jitter_ms > 0) options.link = {from_ms(latency_ms), from_ms(jitter_ms), loss};
  if (!options.script_file.empty()) options.headless = options.watch = true;
  return options;
}

}  // namespace demo
