#include "transport/open.hpp"

#include <initializer_list>
#include <string>
#include <utility>

#include "transport/address.hpp"
#include "transport/memory/endpoints.hpp"
#include "transport/udp/endpoints.hpp"

namespace tandem::transport {
namespace {

Status require(std::initializer_list<std::pair<bool, const char*>> rules) {
  for (const auto& [holds, rule] : rules) {
    if (!holds) return Error{ErrorCode::invalid_argument, rule};
  }
  return {};
}

bool is_chance(double number) { return number >= 0 && number <= 1; }

}  // namespace

Result<std::unique_ptr<Transport>> listen(std::string_view address, const ListenSettings& settings) {
  const auto parsed = Address::parse(address);
  if (!parsed) return parsed.error();
  const ConnectionLimits& limits = settings.limits;
  const Status valid = require({
      {settings.timeout > Time{0}, "timeout must be above zero"},
      {limits.connections_per_address > 0, "connections_per_address must be above zero"},
      {limits.half_open_connections > 0, "half_open_connections must be above zero"},
      {limits.handshakes_per_poll > 0, "handshakes_per_poll must be above zero"},
      {limits.datagrams_per_second > 0, "datagrams_per_second must be above zero"},
  });
  if (!valid) return valid.error();

  const ServerSecretKey key = settings.key ? *settings.key : ServerSecretKey::generate();
  return settings.network ? listen_in_memory(*parsed, settings, key) : listen_on_udp(*parsed, settings, key);
}

Result<std::unique_ptr<Transport>> connect(std::string_view address, const ConnectSettings& settings) {
  const auto parsed = Address::parse(address);
  if (!parsed) return parsed.error();
  const LinkConditions link = settings.simulate.value_or(LinkConditions{});
  const Status valid = require({
      {parsed->port != 0, "a client cannot connect to port 0; use the port that the server reports"},
      {settings.timeout > Time{0}, "timeout must be above zero"},
      {settings.connect_timeout > Time{0}, "connect_timeout must be above zero"},
      {link.latency >= Time{0} && link.jitter >= Time{0}, "latency and jitter cannot be negative"},
      {is_chance(link.loss) && is_chance(link.duplicate), "loss and duplicate must be from 0 to 1; 10% is 0.1"},
  });
  if (!valid) return valid.error();

  return settings.network ? connect_in_memory(*parsed, settings) : connect_on_udp(*parsed, settings);
}

}  // namespace tandem::transport
