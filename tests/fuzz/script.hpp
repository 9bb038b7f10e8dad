#pragma once

// The input of the client's and the server's fuzz targets: what the other side does, step by step.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "transport/open.hpp"

namespace tandem::fuzz {

constexpr const char* address = "127.0.0.1:7777";

enum class Move : std::uint8_t {
  send,           ///< The bytes, as one datagram.
  send_and_tick,  ///< The same; then the side under test runs for one tick.
  send_and_wait,  ///< The same, but the tick takes a second.
  lose_link,      ///< The connection drops, and the client comes back to resume.
  close,          ///< The connection is closed, with the bytes as the reason.
  count,
};

struct Step {
  Move move = Move::send;
  std::string bytes;
};

struct Script {
  std::uint8_t variant = 0;  ///< Picks the options of the side under test.
  std::vector<Step> steps;

  /// Any bytes are a script: the variant, then for each step its move, a size in two bytes, and that many bytes.
  static Script read(std::string_view input);
  std::string write() const;
};

/// Sends the step's bytes, unless there are none.
void send(transport::Connections& transport, transport::Peer peer, const Step& step);
/// How long the step's tick takes.
transport::Time duration_of(const Step& step);

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Makes a broken promise a finding.
inline void expect(bool condition, const char* promise) {
  if (condition) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

}  // namespace tandem::fuzz
