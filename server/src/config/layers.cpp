#include "config/layers.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <tandem/data/rules.hpp>

#include "base/native_path.hpp"
#include "config/settings.hpp"
#include "log.hpp"
#include "store/database.hpp"
#include "store/files.hpp"

namespace tandem::dedicated {
namespace {

namespace fs = std::filesystem;

Error misconfigured(const std::string& place, const std::string& message) {
  return {ErrorCode::invalid_argument, place + ": " + message};
}

std::optional<std::string> as_text(const Property& value) {
  if (value.kind() == Kind::boolean) return value.stored<bool>() ? "true" : "false";
  if (value.kind() == Kind::int64) return std::to_string(value.stored<std::int64_t>());
  return value.as<std::string>();
}

/// An image or a service's unit gives its values in these, so that the operator's world file still overrides them.
std::string default_variable_of(const Setting& setting) {
  return variable_of(setting).replace(0, std::string_view("TANDEM").size(), "TANDEM_DEFAULT");
}

/// Why the file cannot be written, if it cannot. It leaves the file as it was.
std::error_code fault_in_writing(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(native_path(path), ignored)) return std::make_error_code(std::errc::is_a_directory);
  const bool works = fs::exists(native_path(path), ignored)
                         ? access(path.c_str(), W_OK) == 0
                         : store::create_private(path) && std::remove(path.c_str()) == 0;
  return {works ? 0 : errno, std::generic_category()};
}

class Layers {
 public:
  explicit Layers(const CommandLine& given) : given_(given) { config_.check_only = given.check_only; }

  Result<Config> config() {
    for (const auto step :
         {&Layers::read_defaults, &Layers::read_file, &Layers::read_environment, &Layers::read_flags}) {
      if (const Status done = (this->*step)(); !done) return done.error();
    }
    for (const auto check : {&Layers::check_needs, &Layers::check_folders, &Layers::check_outputs}) {
      if (const Status done = given_.for_store ? Status() : (this->*check)(); !done) return done.error();
    }
    configure_log(config_);
    for (const std::string& name : unknown_variables_)
      log(LogLevel::warning, name + " is not a setting, and is ignored");
    return config_;
  }

 private:
  Status set(const Setting& setting, const std::string& text, const std::string& place,
             const std::string& folder = "") {
    places_[setting.key] = place;
    const Status applied = setting.apply(config_, text, folder);
    return applied ? applied : misconfigured(place, applied.error().message);
  }

  /// An empty variable gives no default, since a container cannot unset what its image has set.
  Status read_defaults() {
    for (const Setting& setting : all_settings()) {
      const std::string name = default_variable_of(setting);
      const char* text = std::getenv(name.c_str());
      if (text == nullptr || *text == '\0') continue;
      if (Status done = set(setting, text, name); !done) return done;
    }
    return {};
  }

  Status read_file() {
    if (given_.file.empty()) return {};
    const Result<data::Settings> file = data::load_settings(
        given_.file, "server",
        {"properties", "attachment", "types", "entities", "spawns", "sql", "csv", "player", "interest", "game"});
    if (!file) return file.error();
    if (!file->alone) config_.world_file = given_.file;
    for (const auto& [key, value, place] : file->values) {
      const auto setting = std::ranges::find(all_settings(), key, &Setting::key);
      if (setting == all_settings().end()) {
        std::string message = "unknown key; the keys here are";
        for (const Setting& known : all_settings())
          message += (&known == all_settings().data() ? " " : ", ") + known.key;
        return misconfigured(place, message);
      }
      const std::optional<std::string> text = as_text(value);
      if (!text) return misconfigured(place, "expected a string, a whole number, true or false");
      if (Status done = set(*setting, *text, place, native_path(given_.file).parent_path().string()); !done)
        return done;
    }
    return {};
  }

  Status read_environment() {
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view variable = *entry;
      if (!variable.starts_with("TANDEM_")) continue;
      const std::string name(variable.substr(0, variable.find('=')));
      if (name == world_file_variable || std::ranges::count(all_settings(), name, default_variable_of) > 0) continue;
      const auto setting = std::ranges::find(all_settings(), name, variable_of);
      // Not an error, since Kubernetes sets such variables for a service whose name begins with "tandem".
      if (setting == all_settings().end())
        unknown_variables_.push_back(name);
      else if (Status done = set(*setting, std::string(variable.substr(variable.find('=') + 1)), name); !done)
        return done;
    }
    if (const char* text = std::getenv("AGONES_SDK_HTTP_PORT")) {
      const Result<std::uint64_t> port = whole_number(text, 1, 65535);
      if (!port) return misconfigured("AGONES_SDK_HTTP_PORT", port.error().message);
      config_.agones_port = static_cast<int>(*port);
    }
    return {};
  }

  Status read_flags() {
    for (const Setting& setting : all_settings()) {
      const auto flag = given_.flags.find(setting.key);
      if (flag == given_.flags.end()) continue;
      if (Status done = set(setting, flag->second, flag_of(setting)); !done) return done;
    }
    return {};
  }

  /// A setting that would do nothing is a mistake, such as a zone that the operator believes is being saved.
  Status check_needs() {
    constexpr std::pair<const char*, const char*> needs[] = {{"zone", "store"},
                                                             {"close_timeout_seconds", "store"},
                                                             {"save_interval_ms", "store"},
                                                             {"lease_seconds", "store"},
                                                             {"signing_key", "store"},
                                                             {"advertise", "store"},
                                                             {"drop", "store"},
                                                             {"reset_content", "store"},
                                                             {"admin_token", "admin"},
                                                             {"admin_connections", "admin"},
                                                             {"admin_body_bytes", "admin"},
                                                             {"admin_request_seconds", "admin"},
                                                             {"admin_reply_seconds", "admin"},
                                                             {"websocket_proxy", "websocket"}};
    for (const auto& [key, needed] : needs) {
      if (places_.contains(key) && !places_.contains(needed))
        return misconfigured(places_[key], std::string("it needs --") + needed + " too");
    }
    // Tickets name the server's key. Agones is told one that is made at the start, but no other login service is.
    if (places_.contains("ticket_key") && !places_.contains("key") && !config_.agones_port)
      return misconfigured(places_["ticket_key"], "it needs --key too");
    if (config_.allow_anonymous && places_.contains("ticket_key"))
      return misconfigured(places_["allow_anonymous"], "it contradicts " + places_["ticket_key"]);
    return {};
  }

  /// These files are made if they are absent. Found later, the failure would pass for one that is worth a restart.
  Status check_folders() {
    const std::string store_file = store::is_shared(config_.store) ? "" : config_.store;
    const std::string token_file = config_.admin.empty() ? "" : config_.admin_token_file;
    for (const auto& [key, path] : {std::pair{"store", store_file}, {"admin_token", token_file}}) {
      if (const std::error_code fault = path.empty() ? std::error_code() : store::fault_in_making(path))
        return misconfigured(places_.contains(key) ? places_[key] : key,
                             "cannot make " + path + ": " + fault.message());
    }
    return {};
  }

  /// Finds now what would otherwise fail, or overwrite another file, only after the world has loaded or at its end.
  Status check_outputs() {
    for (const auto& [key, path] : {std::pair{"dump", config_.dump_file}, {"record", config_.record_file}}) {
      if (const std::error_code fault = path.empty() ? std::error_code() : fault_in_writing(path))
        return misconfigured(places_[key], "cannot write " + path + ": " + fault.message());
    }
    std::error_code absent;
    if (fs::exists(native_path(config_.record_file), absent))
      return misconfigured(places_["record"], config_.record_file + " exists; remove it, or choose another name");
    if (config_.dump_file.empty()) return {};
    const fs::path dump = fs::weakly_canonical(fs::absolute(native_path(config_.dump_file)), absent);
    for (const std::string& other : {given_.file, config_.key_file, config_.ticket_key_file, config_.signing_key_file,
                                     config_.admin_token_file, config_.store, config_.record_file}) {
      if (other.empty()) continue;
      if (fs::equivalent(native_path(other), dump, absent) ||
          fs::weakly_canonical(fs::absolute(native_path(other)), absent) == dump)
        return misconfigured(places_["dump"], "it would overwrite " + other + "; name another file");
    }
    return {};
  }

  const CommandLine& given_;
  Config config_;
  std::map<std::string, std::string> places_;  ///< Where each setting was last given.
  std::vector<std::string> unknown_variables_;
};

}  // namespace

Result<Config> layer_config(const CommandLine& given) { return Layers(given).config(); }

}  // namespace tandem::dedicated
