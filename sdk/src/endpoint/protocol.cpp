#include "endpoint/protocol.hpp"

#include <sodium.h>

#include <cereal/types/array.hpp>
#include <cereal/types/string.hpp>

#include <tandem/server.hpp>

namespace tandem::endpoint {

Token random_token() {
  Token token;
  randombytes_buf(token.data(), token.size());
  return token;
}

Token prove(const Token& token, const ServerPublicKey& server) {
  Token proof;
  crypto_generichash(proof.data(), proof.size(), server.bytes.data(), server.bytes.size(), token.data(), token.size());
  return proof;
}

bool same_token(const Token& a, const Token& b) { return sodium_memcmp(a.data(), b.data(), a.size()) == 0; }

std::string Hello::write() const {
  std::string bytes(1, '\0');
  OutputArchive out(bytes);
  out(protocol_version, resumes.value(), ticket);
  if (resumes) out(proof);
  return bytes;
}

Hello Hello::read(std::string_view datagram) {
  InputArchive in(datagram);
  in.take(1);
  const std::uint64_t version = in.read_varint();
  if (version != protocol_version) {
    throw wire::Refusal(ReasonCode::protocol_mismatch, "the client speaks protocol " + std::to_string(version) +
                                                           " and the server " + std::to_string(protocol_version) +
                                                           "; update the older one");
  }
  Hello hello;
  std::uint32_t client = 0;
  in(client, hello.ticket);
  hello.resumes = ClientId(client);
  if (hello.resumes) in(hello.proof);
  wire::require(in.rest().empty(), "a greeting goes on past its end");
  return hello;
}

std::string Welcome::write() const {
  std::string bytes(1, '\0');
  OutputArchive out(bytes);
  out(client.value(), token, tick, tick_rate, max_message_bytes);
  return bytes;
}

Welcome Welcome::read(std::string_view datagram) {
  InputArchive in(datagram);
  in.take(1);
  Welcome welcome;
  std::uint32_t client = 0;
  in(client, welcome.token, welcome.tick, welcome.tick_rate, welcome.max_message_bytes);
  welcome.client = ClientId(client);
  wire::require(in.rest().empty() && client != 0 && welcome.tick >> 62 == 0, "a greeting makes no sense");
  wire::require(
      welcome.tick_rate >= 1 && welcome.tick_rate <= max_tick_rate && welcome.max_message_bytes >= least_message_bytes,
      "a greeting has impossible settings");
  return welcome;
}

Reason reason_for(const wire::Malformed& error) {
  const auto* refusal = dynamic_cast<const wire::Refusal*>(&error);
  if (refusal != nullptr) return {refusal->code, error.what()};
  return {ReasonCode::malformed, std::string("unreadable bytes: ") + error.what()};
}

OptionsCheck& OptionsCheck::range(const char* field, std::int64_t value, std::int64_t least, std::int64_t most) {
  if (!status_ || (least <= value && value <= most)) return *this;
  status_ = Error{ErrorCode::invalid_argument, std::string(name_) + "::" + field + " is " + std::to_string(value) +
                                                   "; it must be from " + std::to_string(least) + " to " +
                                                   std::to_string(most)};
  return *this;
}

OptionsCheck& OptionsCheck::duration(const char* field, std::chrono::milliseconds value, std::int64_t least_ms) {
  return range(field, value.count(), least_ms, std::chrono::milliseconds(std::chrono::years(1)).count());
}

}  // namespace tandem::endpoint
