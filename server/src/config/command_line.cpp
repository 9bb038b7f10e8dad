#include "config/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include <tandem/ticket.hpp>

#include "config/layers.hpp"
#include "config/settings.hpp"
#include "log.hpp"

namespace tandem::dedicated {
namespace {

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

/// Whether "-" stands for the standard input or output.
enum class Dash : std::uint8_t { refused, pipe };

/// An empty path, as from a script's unset variable, must not pass for a flag that was left out.
CLI::Option* add_path(CLI::App& app, const std::string& name, std::string& path, const std::string& help,
                      Dash dash = Dash::refused) {
  const auto named = [dash](const std::string& text) {
    if (text == "-" && dash == Dash::refused) return "\"-\" is not a file; name one";
    return text.empty() ? "the path is empty" : "";
  };
  return app.add_option(name, path, help)->type_name("FILE")->check(named);
}

void add_serving(CLI::App& app, CommandLine& given) {
  app.add_flag("--check", given.check_only, "Check the settings, the world and any store, change nothing, and exit");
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

void add_subcommands(CLI::App& app, Subcommand& given, CommandLine& settings) {
  const auto add = [&](const char* name, const char* help, decltype(Subcommand::run) run) {
    return app.add_subcommand(name, help)->callback([&given, run] { given.run = run; });
  };
  const auto add_for_store = [&](const char* name, const char* help, decltype(Subcommand::run) run, const char* file,
                                 Dash dash = Dash::refused) {
    CLI::App* command = add(name, help, run)->parse_complete_callback([&settings] { settings.for_store = true; });
    const auto note = [&settings](const std::string& text) { settings.flags["store"] = text; };
    command->add_option_function<std::string>("--store", note, "By default, TANDEM_STORE or the world file's store")
        ->type_name("PATH|URL");
    if (file != nullptr) add_path(*command, "file", given.file, file, dash)->required();
    return command;
  };
  const auto add_signing = [&](CLI::App& command) {
    add_path(command, "--signing-key", given.signing_key_file, "The secret ticket key")->required();
    command.add_option("--user", given.user, "The user's ID")->transform(from_one_to(UINT64_MAX))->required();
  };

  CLI::App* keygen = add("keygen", "Make a key pair", make_keys);
  keygen->add_option("use", given.key_use, "A server key proves a server; a ticket key signs tickets")
      ->check(CLI::IsMember({"server", "ticket"}))
      ->required();
  add_path(*keygen, "file", given.file, "For the secret key; the public one goes to FILE.pub")->required();

  CLI::App* ticket = add("ticket", "Make a ticket that lets one user join one server, once", make_ticket);
  add_path(*ticket, "file", given.file, "Where to write it")->required();
  add_signing(*ticket);
  add_path(*ticket, "--server-key", given.server_key_file, "The server's public key")->required();
  ticket->add_option("--lifetime", given.lifetime_seconds, "Seconds until it expires")
      ->transform(from_one_to(std::chrono::seconds(max_ticket_lifetime).count()))
      ->capture_default_str();
  ticket->add_option("--data", given.ticket_data, "Text for the game. The player can read it");

  add_for_store("export", "Write a saved world as JSON", export_world, "A new file, or - for the standard output",
                Dash::pipe);
  add_for_store("import", "Fill an empty store from JSON", import_world,
                "What export wrote, or - for the standard input", Dash::pipe);
  add_for_store("backup", "Copy a saved world, even a running one", back_up_world, "A new file");
  add_for_store("restore", "Replace a saved world with a backup", restore_world, "What backup wrote");
  add_for_store("zones", "Print the zones and their load, as JSON", print_zones, nullptr);
  CLI::App* pass =
      add_for_store("pass", "Print a user's zone's address, and write a ticket", write_pass, "For the ticket");
  add_signing(*pass);
  pass->add_option("--zone", given.zone, "For a new user. By default, the emptiest");
}

/// CLI11 would quote every argument that it does not know, and a mistyped flag's value may be a password.
std::string usage_error(const CLI::App* app, const CLI::Error& error) {
  if (dynamic_cast<const CLI::ExtrasError*>(&error) == nullptr)
    return without_passwords(CLI::FailureMessage::simple(app, error));
  std::string message = "There are too many arguments, or an unknown command. A world file goes before the command.";
  for (const std::string& argument : app->remaining(true)) {
    if (!argument.starts_with('-')) continue;
    const std::size_t length = argument.starts_with("--") ? argument.find_first_of("=: ") : 2;
    message = "There is no flag " + argument.substr(0, length);
    break;
  }
  return message + "\nRun with --help for more information.\n";
}

Exit refuse(const std::string& message) {
  log(LogLevel::error, message);
  return {bad_usage};
}

}  // namespace

Command parse_command_line(int argc, const char* const* argv) {
  CommandLine given;
  Subcommand subcommand;

  CLI::App app("Runs a world and keeps its clients' mirrors up to date.");
  app.failure_message(usage_error);
  add_serving(app, given);
  const std::vector<CLI::Option*> serving = app.get_options();
  add_path(app, "file", given.file, "TOML: settings under [server], and a world to run instead of the built-in one");
  app.set_version_flag("--version", "Tandem " TANDEM_VERSION);
  add_subcommands(app, subcommand, given);
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
    for (const CLI::Option* option : serving) {
      const bool applies = app.get_subcommands().empty() || (given.for_store && option->get_name() == "--store");
      if (*option && !applies) throw CLI::ExcludesError(app.get_subcommands()[0]->get_name(), option->get_name());
    }
  } catch (const CLI::ParseError& error) {
    return Exit{app.exit(error) == 0 ? 0 : bad_usage};
  }
  if (subcommand.run != nullptr && !given.for_store) return subcommand;

  if (const char* file = std::getenv(world_file_variable); file != nullptr && given.file.empty()) given.file = file;
  const Result<Config> config = layer_config(given);
  if (!config) return refuse(config.error().message);
  if (!given.for_store) return *config;
  subcommand.store = config->store;
  if (!subcommand.store.empty()) return subcommand;
  return refuse("name the store with --store, or put the world file that names it before the subcommand");
}

}  // namespace tandem::dedicated
