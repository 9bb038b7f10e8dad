#include "config/command_line.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <filesystem>

#include <tandem/ticket.hpp>

namespace tandem::dedicated {
namespace {

constexpr int bad_usage = 2;

/// CLI11 alone would read 010 as 8, and -1 or too many digits as the largest number.
CLI::Validator from_one_to(std::uint64_t most) {
  const auto normalise = [most](std::string& text) -> std::string {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || *end != '\0' || number < 1 || number > most)
      return text + " is not a whole number from 1 to " + std::to_string(most);
    text = std::to_string(number);
    return {};
  };
  return {normalise, ""};
}

/// An empty path, as from a script's unset variable, must not pass for a flag that was left out.
CLI::Option* add_path(CLI::App& app, const std::string& name, std::string& path, const std::string& help) {
  const auto named = [](const std::string& text) { return text.empty() ? "the path is empty" : ""; };
  return app.add_option(name, path, help)->type_name("FILE")->check(named);
}

/// Says at the start what would otherwise go wrong only at exit.
void check_dump_file(const Config& config) {
  if (config.dump_file.empty()) return;
  std::error_code absent;
  if (!std::filesystem::is_directory(std::filesystem::absolute(config.dump_file).parent_path(), absent))
    throw CLI::ValidationError("--dump", "there is no folder for " + config.dump_file);
  for (const std::string& input : {config.world_file, config.key_file, config.ticket_key_file})
    if (std::filesystem::equivalent(input, config.dump_file, absent))
      throw CLI::ValidationError("--dump", "it would overwrite " + input + "; name another file");
}

void add_serving(CLI::App& app, Config& config) {
  add_path(app, "world", config.world_file, "A TOML world to run instead of the built-in one");
  app.add_option("--listen", config.listen, "Port 0 picks a free one")->type_name("HOST:PORT")->capture_default_str();
  app.add_option("--tick-rate", config.tick_rate, "Ticks each second")
      ->transform(from_one_to(1000))
      ->capture_default_str();
  app.add_option("--ticks", config.ticks, "Simulate this many ticks, let clients catch up, and close")
      ->transform(from_one_to(UINT64_MAX));
  add_path(app, "--dump", config.dump_file, "Write the world as JSON at exit");
  auto* key = add_path(app, "--key", config.key_file, "The server's secret key, so that clients can pin it");
  auto* tickets =
      add_path(app, "--ticket-key", config.ticket_key_file, "Admit only tickets that this public key verifies");
  tickets->needs(key);
  app.add_flag("--allow-anonymous", config.allow_anonymous, "Admit anyone, on any address")->excludes(tickets);
}

CLI::App* add_keygen(CLI::App& app, KeyOrder& order) {
  CLI::App* keygen = app.add_subcommand("keygen", "Make a key pair");
  const auto choose = [&order](const std::string& use) {
    order.use = use == "server" ? KeyUse::server : KeyUse::ticket;
  };
  keygen->add_option_function<std::string>("use", choose, "A server key proves a server; a ticket key signs tickets")
      ->check(CLI::IsMember({"server", "ticket"}))
      ->required();
  add_path(*keygen, "file", order.file, "For the secret key; the public one goes to FILE.pub")->required();
  return keygen;
}

CLI::App* add_ticket(CLI::App& app, TicketOrder& order) {
  CLI::App* ticket = app.add_subcommand("ticket", "Make a ticket that lets one user join one server, once");
  add_path(*ticket, "file", order.file, "Where to write it")->required();
  add_path(*ticket, "--signing-key", order.signing_key_file, "The secret ticket key")->required();
  add_path(*ticket, "--server-key", order.server_key_file, "The server's public key")->required();
  ticket->add_option("--user", order.user, "The user's ID")->transform(from_one_to(UINT64_MAX))->required();
  ticket->add_option("--lifetime", order.lifetime_seconds, "Seconds until it expires")
      ->transform(from_one_to(std::chrono::seconds(max_ticket_lifetime).count()))
      ->capture_default_str();
  ticket->add_option("--data", order.data, "Text for the game. The player can read it");
  return ticket;
}

}  // namespace

Command parse_command_line(int argc, const char* const* argv) {
  Config config;
  KeyOrder key_order;
  TicketOrder ticket_order;

  CLI::App app("Runs a world and keeps its clients' mirrors up to date.");
  add_serving(app, config);
  const std::vector<CLI::Option*> serving = app.get_options();
  CLI::App* keygen = add_keygen(app, key_order);
  CLI::App* ticket = add_ticket(app, ticket_order);
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
    check_dump_file(config);
    for (const CLI::Option* option : serving)
      if (*option && (*keygen || *ticket))
        throw CLI::ExcludesError(app.get_subcommands()[0]->get_name(), option->get_name());
  } catch (const CLI::ParseError& error) {
    return Exit{app.exit(error) == 0 ? 0 : bad_usage};
  }
  if (*keygen) return key_order;
  if (*ticket) return ticket_order;
  return config;
}

}  // namespace tandem::dedicated
