#include "config/settings.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include <tandem/address.hpp>

#include "base/native_path.hpp"
#include "store/tables.hpp"
#include "text.hpp"
#include "websocket/networks.hpp"

namespace tandem::dedicated {
namespace {

using Apply = decltype(Setting::apply);

constexpr std::uint32_t seconds_in_a_day = 86'400;

Error bad_value(std::string message) { return {ErrorCode::invalid_argument, std::move(message)}; }

template <class Value, class Owner>
Value& field_of(Config& config, Value Owner::*member) {
  if constexpr (std::is_same_v<Owner, ConnectionLimits>)
    return config.server.limits.*member;
  else if constexpr (std::is_same_v<Owner, ServerOptions>)
    return config.server.*member;
  else if constexpr (std::is_same_v<Owner, AdminLimits>)
    return config.admin_limits.*member;
  else
    return config.*member;
}

template <class Unit, class Value, class Owner>
Apply number(Value Owner::*member, std::uint64_t least, std::uint64_t most) {
  return [=](Config& config, const std::string& text, const std::string&) -> Status {
    const Result<std::uint64_t> read = whole_number(text, least, most);
    if (!read) return read.error();
    field_of(config, member) = static_cast<Unit>(*read);
    return {};
  };
}

/// A count, or a duration in whole seconds, whose help ends with its default.
template <class Value, class Owner>
Setting limit(const char* key, Value Owner::*member, std::uint32_t least, const std::string& help,
              std::uint32_t most = std::is_integral_v<Value> ? UINT32_MAX : seconds_in_a_day) {
  using Unit = std::conditional_t<std::is_integral_v<Value>, Value, std::chrono::seconds>;
  Config usual;
  return {key, "N", help + "; " + std::to_string(field_of(usual, member) / Unit(1)) + " by default",
          number<Unit>(member, least, most)};
}

/// An enum or a bool: the first word stands for 0, the next for 1, and so on.
template <class Member>
Apply one_of(Member Config::*member, const std::vector<std::string>& words) {
  return [=](Config& config, const std::string& text, const std::string&) -> Status {
    if (const auto word = std::ranges::find(words, text); word != words.end()) {
      config.*member = static_cast<Member>(word - words.begin());
      return {};
    }
    std::string message = "\"" + text + "\" is not one of";
    for (const std::string& word : words) message += (&word == words.data() ? " " : ", ") + word;
    return bad_value(message);
  };
}

/// An empty value, as from a script's unset variable, must not pass for a setting that was left out.
Apply word(std::string Config::*member, bool is_path = false) {
  return [=](Config& config, const std::string& text, const std::string& folder) -> Status {
    if (text.empty() || text.find('\0') != std::string::npos) return bad_value("the value is empty, or holds a NUL");
    if (is_path && text == "-") return bad_value("\"-\" is not a file; name one");
    config.*member = is_path ? locate(folder, text) : text;
    return {};
  };
}

Apply path(std::string Config::*member) { return word(member, true); }

/// Runs one of the store's own checks now, so that the error names the setting.
Apply validated(const std::function<void(const std::string&)>& require, const Apply& apply) {
  return [=](Config& config, const std::string& text, const std::string& folder) -> Status {
    const Status applied = apply(config, text, folder);
    return applied ? Status(store::attempt("", [&] { require(text); })) : applied;
  };
}

/// A port alone means loopback.
Apply address(std::string Config::*member) {
  return [=](Config& config, const std::string& text, const std::string&) -> Status {
    const std::string whole = parse_number<std::uint16_t>(text) ? "127.0.0.1:" + text : text;
    if (!Address::parse(whole))
      return bad_value("\"" + text + "\" is not HOST:PORT, with a port from 0 to 65535 and any IPv6 host in brackets");
    config.*member = whole;
    return {};
  };
}

Status apply_proxies(Config& config, const std::string& text, const std::string& folder) {
  if (const Result<TrustedProxies> proxies = TrustedProxies::parse(text); !proxies) return proxies.error();
  return word(&Config::websocket_proxy)(config, text, folder);
}

Status apply_drop(Config& config, const std::string& text, const std::string& /*folder*/) {
  config.drop.clear();
  std::istringstream names(text);
  for (std::string name; std::getline(names, name, ',');) config.drop.push_back(name);
  return config.drop.empty() ? bad_value("the value is empty") : Status();
}

}  // namespace

const std::vector<Setting>& all_settings() {
  static const std::vector<Setting> settings = {
      {"listen", "HOST:PORT", "For clients; 127.0.0.1:7777 by default. Port 0 picks a free one",
       address(&Config::listen)},
      {"websocket", "[HOST:]PORT", "Also serve browsers, over WebSockets", address(&Config::websocket)},
      {"websocket_proxy", "ADDRESSES", "Believe X-Forwarded-For from these, as in 127.0.0.1,10.0.0.0/8", apply_proxies},
      limit("tick_rate", &Config::tick_rate, 1, "Ticks each second", 1000),
      {"send_rate", "N", "Snapshots each second to each client; one a tick by default",
       number<int>(&Config::send_rate, 1, 1000)},
      limit("max_clients", &Config::max_clients, 1, "At one time", 4000),
      {"threads", "N", "For replication and sockets; by default, one for each core up to 8",
       number<int>(&Config::threads, 1, max_threads)},
      {"ticks", "N", "Simulate this many ticks, let clients catch up, and close",
       number<std::uint64_t>(&Config::ticks, 1, UINT64_MAX)},
      {"close_when_empty_seconds", "N", "End a match that has had no players for this long",
       number<std::chrono::seconds>(&Config::close_when_empty, 1, seconds_in_a_day)},
      {"dump", "FILE", "Write the world as JSON at exit", path(&Config::dump_file)},
      {"record", "FILE", "Record every tick to a new file, for replay", path(&Config::record_file)},
      {"key", "FILE", "The server's secret key, so that clients can pin it", path(&Config::key_file)},
      {"ticket_key", "FILE", "Admit only tickets that this public key verifies", path(&Config::ticket_key_file)},
      {"allow_anonymous", "", "Admit anyone, on any address", one_of(&Config::allow_anonymous, {"false", "true"})},
      {"store", "PATH|URL", "Save the world in a SQLite file or at a postgresql:// URL",
       validated(store::require_location, path(&Config::store))},
      limit("save_interval_ms", &Config::save_interval_ms, 0, "From one save to the next", 3'600'000),
      {"zone", "NAME", "The part of the store's world to hold; main by default",
       validated(store::require_zone_name, word(&Config::zone))},
      limit("lease_seconds", &Config::lease_seconds, 1, "How long play goes on without PostgreSQL", 3600),
      limit("close_timeout_seconds", &Config::close_timeout, 1, "How long the last save may take"),
      {"drop", "NAMES", "Delete what is saved of these removed properties and types, as in mana,wolf", apply_drop},
      {"reset_content", "", "Undo what play has done to the world file's own entities",
       one_of(&Config::reset_content, {"false", "true"})},
      {"signing_key", "FILE", "The secret ticket key, for sending clients to zones", path(&Config::signing_key_file)},
      {"advertise", "HOST:PORT", "Where the directory sends clients; by default, the address listened on",
       address(&Config::advertise)},
      {"admin", "[HOST:]PORT", "Serve health, metrics, the API and the inspector over HTTP", address(&Config::admin)},
      {"admin_token", "FILE", "The admin port's token, made if absent; admin.token by default",
       path(&Config::admin_token_file)},
      limit("admin_connections", &AdminLimits::connections, 16, "Open at one time on the admin port"),
      limit("admin_body_bytes", &AdminLimits::body_bytes, 1024, "Of one request to the admin port"),
      limit("admin_request_seconds", &AdminLimits::request_time, 1, "To send a request to the admin port"),
      limit("admin_reply_seconds", &AdminLimits::reply_time, 1, "To read a reply from the admin port"),
      {"log_format", "text|json", "text by default", one_of(&Config::log_json, {"text", "json"})},
      {"log_level", "LEVEL", "debug, info (the default), warning or error",
       one_of(&Config::log_level, {"debug", "info", "warning", "error"})},
      limit("bytes_per_second", &ServerOptions::bytes_per_second, 1000, "The most that one client is sent"),
      limit("max_message_bytes", &ServerOptions::max_message_bytes, 1024, "Of one message from a client"),
      limit("max_queued_bytes", &ServerOptions::max_queued_bytes, 1024, "Of messages waiting for or from one client"),
      limit("commands_per_tick", &ServerOptions::commands_per_tick, 1, "Handled of one client"),
      limit("view_changes_per_tick", &ServerOptions::view_changes_per_tick, 1, "Entities entering all clients' views"),
      limit("checks_per_second", &ServerOptions::checks_per_second, 0, "Entities of each mirror that are verified"),
      limit("timeout_seconds", &ServerOptions::timeout, 1, "The silence after which a link counts as dropped"),
      limit("resume_grace_seconds", &ServerOptions::resume_grace, 0, "How long a dropped client's session is kept"),
      limit("admission_timeout_seconds", &ServerOptions::admission_timeout, 1, "From connecting to being accepted"),
      limit("connections_per_address", &ConnectionLimits::connections_per_address, 1, "From one address or IPv6 /64"),
      limit("half_open_connections", &ConnectionLimits::half_open_connections, 1, "Handshakes under way"),
      limit("handshakes_per_poll", &ConnectionLimits::handshakes_per_poll, 1,
            "Key exchanges in one poll of the sockets"),
      limit("datagrams_per_second", &ConnectionLimits::datagrams_per_second, 1, "From one client"),
  };
  return settings;
}

std::string flag_of(const Setting& setting) {
  std::string flag = "--" + setting.key;
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::string variable_of(const Setting& setting) {
  std::string name = "TANDEM_";
  for (const char letter : setting.key) name += letter == '_' ? letter : static_cast<char>(letter - 'a' + 'A');
  return name;
}

Result<std::uint64_t> whole_number(const std::string& text, std::uint64_t least, std::uint64_t most) {
  const std::optional<std::uint64_t> read = parse_number<std::uint64_t>(text);
  if (read && *read >= least && *read <= most) return *read;
  return bad_value("\"" + text + "\" is not a whole number from " + std::to_string(least) + " to " +
                   std::to_string(most));
}

std::string locate(const std::string& folder, const std::string& path_or_url) {
  if (path_or_url.find("://") != std::string::npos) return path_or_url;
  return (native_path(folder) / native_path(path_or_url)).string();
}

}  // namespace tandem::dedicated
