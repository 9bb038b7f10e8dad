#include "options.hpp"

#include <CLI/CLI.hpp>

namespace demo {
namespace {

constexpr int bad_usage = 2;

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

}  // namespace

std::variant<Options, int> parse_command_line(int argc, const char* const* argv) {
  Options options;
  bool headless = false;
  double loss = 0;
  double latency_ms = 0;
  double jitter_ms = 0;

  CLI::App app("Mirrors any Tandem server's world. Exits 0 only if every client synced and stayed correct.");
  app.add_option("--connect", options.address, "The server")->type_name("HOST:PORT")->capture_default_str();
  app.add_flag("--headless", headless, "Run without a window");
  app.add_option("--clients", options.clients, "How many to run")->check(within(1, 4000))->capture_default_str();
  app.add_option("--seconds", options.seconds, "Leave after this long, instead of when the server closes")
      ->check(within(0.01, 999'999));
  app.add_option("--loss", loss, "The share of datagrams to drop, each way")->check(within(0, 1));
  app.add_option("--latency", latency_ms, "Milliseconds to add, each way")->check(within(0, 60'000));
  app.add_option("--jitter", jitter_ms, "Milliseconds by which each delay may differ")->check(within(0, 60'000));
  app.add_option("--dump", options.dump_file, "Write the first client's mirror as JSON at exit")->type_name("FILE");
  app.add_option("--server-key", options.server_key_file, "Refuse any server but the one with this public key")
      ->check(CLI::ExistingFile);
  app.add_option("--ticket", options.ticket_files, "Show this ticket; give one for each client")
      ->check(CLI::ExistingFile);
  try {
    app.parse(argc, argv);
    if (!headless) throw CLI::ValidationError("tandem-demo has no window yet; run it with --headless");
    if (!options.ticket_files.empty() && options.ticket_files.size() != options.clients)
      throw CLI::ValidationError("--ticket", "a ticket admits one client once, so give one for each of --clients");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  if (loss > 0 || latency_ms > 0 || jitter_ms > 0) options.link = {from_ms(latency_ms), from_ms(jitter_ms), loss};
  return options;
}

}  // namespace demo
