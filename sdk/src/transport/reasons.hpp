#pragma once

// The reasons that connections give, and how any reason travels.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "transport/connections.hpp"

namespace tandem::transport {

Reason client_left();
Reason timed_out(Time timeout);
Reason unreachable(std::string_view address, Time connect_timeout);
Reason server_full(std::size_t max_connections);
Reason limit_exceeded(std::string_view what, std::size_t limit);
Reason wrong_server_key(const ServerPublicKey& found, const ServerPublicKey& expected);

/// The code in two bytes, low first, then up to 512 bytes of text, cut between UTF-8 characters.
std::vector<std::uint8_t> encode_reason(const Reason& reason);
Reason decode_reason(Bytes bytes);

}  // namespace tandem::transport
