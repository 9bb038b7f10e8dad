#include "config/server_options.hpp"

#include <algorithm>

#include <tandem/address.hpp>

#include "config/cores.hpp"

namespace tandem::dedicated {
namespace {

template <class Key>
Result<void> load_if_named(const std::string& path, std::optional<Key>& key) {
  if (path.empty()) return {};
  const Result<Key> loaded = Key::load(path);
  if (!loaded) return loaded.error();
  key = *loaded;
  return {};
}

bool admits_outsiders(const Config& config) { return !config.ticket_key_file.empty() || config.allow_anonymous; }

/// Says what lets other machines reach the server. Empty if nothing does.
std::string way_in_from_outside(const Config& config) {
  const bool is_websocket_open = !config.websocket.empty() && !is_loopback(config.websocket);
  if (const std::string& address = is_websocket_open ? config.websocket : config.listen; !is_loopback(address))
    return "\"" + address + "\" is not a loopback address such as 127.0.0.1:7777";
  return config.websocket_proxy.empty() ? "" : "--websocket-proxy puts the server behind a proxy";
}

}  // namespace

bool is_loopback(const std::string& address) {
  const Result<Address> parsed = Address::parse(address);
  // No name but localhost counts, since any other could resolve to anything.
  return parsed && (parsed->host == "localhost" || parsed->ip().value_or(IpAddress()).is_loopback());
}

Result<ServerOptions> server_options(const Config& config) {
  if (const std::string way_in = way_in_from_outside(config); !way_in.empty() && !admits_outsiders(config)) {
    return Error{ErrorCode::invalid_argument,
                 way_in + "; to let other machines in, give --ticket-key FILE, or --allow-anonymous to admit anyone"};
  }
  if (config.send_rate > config.tick_rate) {
    return Error{ErrorCode::invalid_argument, "send_rate is " + std::to_string(config.send_rate) +
                                                  ", which is more than the tick_rate of " +
                                                  std::to_string(config.tick_rate)};
  }
  ServerOptions options = config.server;
  options.tick_rate = config.tick_rate;
  options.send_rate = config.send_rate;
  options.max_clients = config.max_clients;
  options.log = log;
  // A tick's plan and the sockets each take one thread, so past a few, more only take cores from other servers.
  constexpr int most_threads_by_default = 8;
  options.threads = config.threads != 0 ? config.threads : std::min(usable_cores(), most_threads_by_default);
  if (const auto loaded = load_if_named(config.key_file, options.key); !loaded) return loaded.error();
  if (const auto loaded = load_if_named(config.ticket_key_file, options.ticket_key); !loaded) return loaded.error();
  // A key's file need not say what kind it is.
  if (options.key && options.ticket_key && options.ticket_key->bytes == options.key->public_key().bytes) {
    return Error{ErrorCode::invalid_argument,
                 config.ticket_key_file + ": expected a public ticket key, but found this server's own public key"};
  }
  return options;
}

Result<WebSocketOptions> websocket_options(const Config& config) {
  Result<TrustedProxies> proxies = TrustedProxies::parse(config.websocket_proxy);
  if (!proxies) return proxies.error();
  return WebSocketOptions{*std::move(proxies), !admits_outsiders(config), log};
}

Result<StoreOptions> store_options(const Config& config) {
  StoreOptions options{.location = config.store,
                       .zone = config.zone,
                       .save_interval = std::chrono::milliseconds(config.save_interval_ms),
                       .lease = std::chrono::seconds(config.lease_seconds),
                       .close_timeout = config.close_timeout,
                       .capacity = config.max_clients,
                       .log = log,
                       .drop = config.drop,
                       .reset_content = config.reset_content};
  if (const auto loaded = load_if_named(config.signing_key_file, options.signing_key); !loaded) return loaded.error();
  std::optional<TicketPublicKey> ticket_key;
  if (const auto loaded = load_if_named(config.ticket_key_file, ticket_key); !loaded) return loaded.error();
  if (options.signing_key && ticket_key && options.signing_key->public_key() != *ticket_key) {
    return Error{ErrorCode::invalid_argument, config.signing_key_file + " and " + config.ticket_key_file +
                                                  " are not a pair, so this server's tickets would be refused"};
  }
  return options;
}

}  // namespace tandem::dedicated
