#include "transport/reasons.hpp"

#include <algorithm>
#include <string>

#include "transport/crypto/little_endian.hpp"

namespace tandem::transport {
namespace {

constexpr std::size_t code_size = 2;
constexpr std::size_t max_text_size = 512;

std::string in_milliseconds(Time time) { return std::to_string(time.count() / 1000) + " ms"; }

}  // namespace

Reason client_left() { return {ReasonCode::client_left, "the client left"}; }

Reason timed_out(Time timeout) { return {ReasonCode::timed_out, "nothing was heard for " + in_milliseconds(timeout)}; }

Reason unreachable(std::string_view address, Time connect_timeout) {
  const std::string within = " within " + in_milliseconds(connect_timeout);
  if (address.empty()) return {ReasonCode::unreachable, "no server answered on the game's transport" + within};
  return {ReasonCode::unreachable, "no server answered at " + std::string(address) + within +
                                       "; check the address, that the server runs, and that UDP can reach it"};
}

Reason server_full(std::size_t max_connections) {
  return {ReasonCode::server_full, "the server is full, at its limit of " + std::to_string(max_connections)};
}

Reason limit_exceeded(std::string_view what, std::size_t limit) {
  return {ReasonCode::limit_exceeded, std::string(what) + " of " + std::to_string(limit)};
}

Reason wrong_server_key(const ServerPublicKey& found, const ServerPublicKey& expected) {
  return {ReasonCode::wrong_server_key, "the server's key is " + found.text() + ", not the expected " +
                                            expected.text() + "; check the address and the key"};
}

std::vector<std::uint8_t> encode_reason(const Reason& reason) {
  const std::string& text = reason.text;
  std::size_t size = std::min(text.size(), max_text_size);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;

  std::vector<std::uint8_t> bytes(code_size + size);
  store(static_cast<std::uint16_t>(reason.code), std::span(bytes).first(code_size));
  std::copy_n(text.begin(), size, bytes.begin() + code_size);
  return bytes;
}

Reason decode_reason(Bytes bytes) {
  if (bytes.size() < code_size || bytes.size() > code_size + max_text_size) {
    return {ReasonCode::malformed, "the other side closed with a reason that cannot be read"};
  }
  return {static_cast<ReasonCode>(number_in(bytes.first(code_size))),
          std::string(bytes.begin() + code_size, bytes.end())};
}

}  // namespace tandem::transport
