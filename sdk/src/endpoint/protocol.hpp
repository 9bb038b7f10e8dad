#pragma once

// What the two ends of a session say to each other besides state, and what both need to hear it.

#include <array>
#include <chrono>
#include <string>

#include <tandem/callbacks.hpp>
#include <tandem/ids.hpp>
#include <tandem/keys.hpp>
#include <tandem/stats.hpp>

#include "base/describe.hpp"
#include "base/printable.hpp"
#include "messaging/channel.hpp"
#include "messaging/topic.hpp"
#include "transport/connections.hpp"
#include "transport/poll_clock.hpp"
#include "transport/reasons.hpp"
#include "wire/malformed.hpp"

namespace tandem::endpoint {

using detail::describe;
using messaging::compose;
using messaging::read_topic;
using messaging::Topic;
using transport::as_bytes;
using transport::as_text;
using transport::Time;
static_assert(messaging::max_packet_size == Transport::largest_payload_size - transport::datagram_overhead);
static_assert(messaging::least_packet_size == Transport::least_payload_size - transport::datagram_overhead);

constexpr std::uint32_t protocol_version = 2;
constexpr std::uint64_t least_message_bytes = 1024;

/// A session's secret, or what is derived from it.
using Token = std::array<std::uint8_t, 16>;
Token random_token();
/// Shows knowledge of a token to one server. An impostor, who has another key, can do nothing with it.
Token prove(const Token& token, const ServerPublicKey& server);
bool same_token(const Token& a, const Token& b);

/// Whether the datagram is a Hello or a Welcome, rather than a channel's packet.
inline bool is_greeting(std::string_view datagram) { return datagram.empty() || datagram.front() == 0; }

/// A client repeats this until it is welcomed.
struct Hello {
  ClientId resumes;
  Token proof{};
  std::string ticket;

  std::string write() const;
  /// Throws Refusal for another version of the protocol.
  static Hello read(std::string_view datagram);
};

struct Welcome {
  ClientId client;
  Token token{};
  Tick tick = 0;
  int tick_rate = 0;
  std::uint64_t max_message_bytes = least_message_bytes;

  std::string write() const;
  static Welcome read(std::string_view datagram);
};

/// A server tells this when it differs from a snapshot each tick at normal speed, and whenever it changes.
struct Timing {
  std::uint64_t send_rate = 0;
  double time_scale = 1;

  bool operator==(const Timing&) const = default;
};
constexpr bool is_time_scale(double scale) { return scale >= 0 && scale <= 100; }

/// What to tell a peer whose bytes could not be used.
Reason reason_for(const wire::Malformed& error);

/// Gives the error for the first of an options struct's fields that is out of range.
class OptionsCheck {
 public:
  explicit OptionsCheck(const char* name) : name_(name) {}

  OptionsCheck& range(const char* field, std::int64_t value, std::int64_t least, std::int64_t most);
  OptionsCheck& duration(const char* field, std::chrono::milliseconds value, std::int64_t least_ms = 1);
  const Status& status() const { return status_; }

 private:
  const char* name_;
  Status status_;
};

}  // namespace tandem::endpoint
