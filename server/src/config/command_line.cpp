#include "config/command_line.hpp"

#include <CLI/CLI.hpp>

#include <tandem/ticket.hpp>

#include "config/layers.hpp"
#include "config/settings.hpp"
#include "passwords.hpp"

namespace tandem::dedicated {
namespace {

constexpr int bad_usage = 2;

/// CLI11 alone would read 010 as 8, and -1 or too many digits as the largest number.
CLI::Validator from_one_to(std::uint64_t most) {
  const auto normalise = [most](std::string& text) -> std::string {
    const Result<std::uint64_t> number = whole_number(text, 1, most);
    if (!number) return number.error().message;
    text = std::to_string(*number);
    return {};
  };
  return {normalise, ""};
}

/// An empty path, as from a script's unset variable, must not pass for a flag that was left out.
CLI::Option* add_path(CLI::App& app, const std::string& name, std::string& path, const std::string& help) {
  const auto named = [](const std::string& text) { return text.empty() ? "the path is empty" : ""; };
  return app.add_option(name, path, help)->type_name("FILE")->check(named);
}

void add_serving(CLI::App& app, Given& given) {
  add_path(app, "file", given.file, "TOML: settings under [server], and a world to run instead of the built-in one");
  app.add_flag("--check", given.check_only, "Check the settings and the world, and exit. No port or store is opened");
  for (const Setting& setting : all_settings()) {
    const auto note = [&given, &setting](const std::string& text) { given.flags[setting.key] = text; };
    if (setting.value_name.empty())
      app.add_flag_function(
          flag_of(setting), [note](std::int64_t on) { note(on > 0 ? "true" : "false"); }, setting.help);
    else
      app.add_option_function<std::string>(flag_of(setting), note, setting.help)->type_name(setting.value_name);
  }
  app.footer("A flag such as --tick-rate overrides TANDEM_TICK_RATE, which overrides tick_rate under [server].");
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

CLI::App* add_store_command(CLI::App& app, StoreOrder& order, const std::string& name, const std::string& help,
                            decltype(StoreOrder::obey) obey) {
  CLI::App* command = app.add_subcommand(name, help)->callback([&order, obey] { order.obey = obey; });
  add_path(*command, "--store", order.store, "The store")->type_name("PATH|URL")->envname("TANDEM_STORE")->required();
  return command;
}

void add_store_commands(CLI::App& app, StoreOrder& order) {
  CLI::App* to_json = add_store_command(app, order, "export", "Write a saved world as JSON", export_world);
  add_path(*to_json, "file", order.file, "A new file")->required();
  CLI::App* from_json = add_store_command(app, order, "import", "Fill an empty store from JSON", import_world);
  add_path(*from_json, "file", order.file, "What export wrote")->required();
  CLI::App* backup = add_store_command(app, order, "backup", "Copy a saved world, even a running one", back_up_world);
  add_path(*backup, "file", order.file, "A new file")->required();
  CLI::App* restore = add_store_command(app, order, "restore", "Replace a saved world with a backup", restore_world);
  add_path(*restore, "file", order.file, "What backup wrote")->required();
  add_store_command(app, order, "zones", "Print the zones and their load, as JSON", print_zones);

  CLI::App* pass =
      add_store_command(app, order, "pass", "Print a user's zone's address, and write a ticket", write_pass);
  add_path(*pass, "file", order.file, "For the ticket")->required();
  add_path(*pass, "--signing-key", order.signing_key_file, "The secret ticket key")->required();
  pass->add_option("--user", order.user, "The user's ID")->transform(from_one_to(UINT64_MAX))->required();
  pass->add_option("--zone", order.zone, "For a new user. By default, the emptiest");
}

/// CLI11 would quote every argument that it does not know, and a mistyped flag's value may be a password.
std::string complaint(const CLI::App* app, const CLI::Error& error) {
  if (dynamic_cast<const CLI::ExtrasError*>(&error) == nullptr)
    return without_passwords(CLI::FailureMessage::simple(app, error));
  std::string message = "There are too many arguments";
  for (const std::string& argument : app->remaining(true)) {
    if (!argument.starts_with('-')) continue;
    const std::size_t length = argument.starts_with("--") ? argument.find_first_of("=: ") : 2;
    message = "There is no flag " + argument.substr(0, length);
    break;
  }
  return message + "\nRun with --help for more information.\n";
}

}  // namespace

Command parse_command_line(int argc, const char* const* argv) {
  Given given;
  KeyOrder key_order;
  TicketOrder ticket_order;
  StoreOrder store_order;

  CLI::App app("Runs a world and keeps its clients' mirrors up to date.");
  app.failure_message(complaint);
  add_serving(app, given);
  const std::vector<CLI::Option*> serving = app.get_options();
  CLI::App* keygen = add_keygen(app, key_order);
  CLI::App* ticket = add_ticket(app, ticket_order);
  add_store_commands(app, store_order);
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
    for (const CLI::Option* option : serving)
      if (*option && !app.get_subcommands().empty())
        throw CLI::ExcludesError(app.get_subcommands()[0]->get_name(), option->get_name());
  } catch (const CLI::ParseError& error) {
    return Exit{app.exit(error) == 0 ? 0 : bad_usage};
  }
  if (*keygen) return key_order;
  if (*ticket) return ticket_order;
  if (store_order.obey != nullptr) return store_order;

  const Result<Config> config = layer_config(given);
  if (config) return *config;
  log(LogLevel::error, config.error().message);
  return Exit{config.error().code == ErrorCode::invalid_argument ? bad_usage : 1};
}

}  // namespace tandem::dedicated
