#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "transport/crypto/noise.hpp"

namespace tandem::transport {
namespace {

noise::Message from_hex(const nlohmann::json& field) {
  const auto text = field.get<std::string>();
  noise::Message bytes;
  for (std::size_t i = 0; i < text.size(); i += 2) {
    bytes.push_back(static_cast<std::uint8_t>(std::stoi(text.substr(i, 2), nullptr, 16)));
  }
  return bytes;
}

noise::KeyPair key_pair(const nlohmann::json& field) {
  KeyBytes bytes{};
  std::ranges::copy(from_hex(field), bytes.begin());
  return noise::KeyPair(bytes);
}

noise::Message initiation_from(const noise::KeyPair& ephemeral, noise::Message payload = {}) {
  payload.insert(payload.begin(), ephemeral.public_key().bytes.begin(), ephemeral.public_key().bytes.end());
  return payload;
}

#ifdef _WIN32
constexpr bool can_run_reference = false;
#else
constexpr bool can_run_reference = true;
#endif

// Needs python3-dissononce, and fails without it.
nlohmann::json reference_session(int seed) {
  const std::string command = "'" TANDEM_SOURCE_DIR "/tests/security/noise_reference.py' " + std::to_string(seed);
  FILE* output = popen(command.c_str(), "r");  // NOLINT(cert-env33-c): the command is the test's own
  REQUIRE(output != nullptr);
  auto session = nlohmann::json::parse(output, nullptr, false);
  REQUIRE(pclose(output) == 0);
  return session;
}

TEST_CASE("the handshake and the cipher give the same bytes as an independent implementation of Noise" *
          doctest::skip(!can_run_reference)) {
  int seed = 0;
  SUBCASE("with no prologue and empty payloads") {}
  SUBCASE("with random ones") { seed = 1; }
  const nlohmann::json session = reference_session(seed);
  const auto payload = [&](std::size_t i) { return from_hex(session.at("messages").at(i).at("payload")); };
  const auto ciphertext = [&](std::size_t i) { return from_hex(session.at("messages").at(i).at("ciphertext")); };

  const auto ephemeral = key_pair(session.at("init_ephemeral"));
  const auto identity = key_pair(session.at("resp_static"));
  const auto initiation = initiation_from(ephemeral, payload(0));
  CHECK(initiation == ciphertext(0));

  const auto answer = noise::answer(from_hex(session.at("prologue")), initiation, identity,
                                    key_pair(session.at("resp_ephemeral")), payload(1));
  REQUIRE(answer);
  CHECK(answer->response == ciphertext(1));

  const auto outcome = noise::finish(from_hex(session.at("prologue")), initiation, ephemeral, ciphertext(1));
  REQUIRE(outcome);
  CHECK(outcome->server_key == identity.public_key());
  CHECK(outcome->payload == payload(1));

  for (std::size_t i = 2; i < 6; ++i) {
    const noise::Keys& sender = i % 2 == 0 ? outcome->keys : answer->keys;
    const noise::Keys& receiver = i % 2 == 0 ? answer->keys : outcome->keys;
    noise::Message sealed(payload(i).size() + tag_size);
    seal(sender.sending, i / 2 - 1, {}, payload(i), sealed.data());
    CHECK(sealed == ciphertext(i));
    noise::Message plain(payload(i).size());
    CHECK(unseal(receiver.receiving, i / 2 - 1, {}, sealed, plain.data()));
    CHECK(plain == payload(i));
  }
}

TEST_CASE("a response is refused after any change or cut, and a weak key gets none") {
  const auto ephemeral = noise::KeyPair::generate();
  const auto identity = noise::KeyPair::generate();
  const auto initiation = initiation_from(ephemeral);
  const auto answer = noise::answer({}, initiation, identity, noise::KeyPair::generate(), {});
  REQUIRE(answer);
  CHECK(noise::finish({}, initiation, ephemeral, answer->response));
  CHECK_FALSE(noise::finish(noise::Message{1}, initiation, ephemeral, answer->response));
  for (std::size_t i = 0; i < answer->response.size(); ++i) {
    noise::Message changed = answer->response;
    changed[i] ^= 0x80;
    CHECK_FALSE(noise::finish({}, initiation, ephemeral, changed));
    CHECK_FALSE(noise::finish({}, initiation, ephemeral, Bytes(answer->response).first(i)));
  }
  CHECK_FALSE(noise::answer({}, KeyBytes{}, identity, ephemeral, {}));
}

TEST_CASE("the replay window passes each nonce once, late or not, across the wrap of its low half") {
  ReplayWindow window;
  const auto pass = [&](std::uint64_t nonce) {
    REQUIRE(window.widen(static_cast<std::uint32_t>(nonce)) == nonce);
    const bool fresh = window.is_fresh(nonce);
    if (fresh) window.mark(nonce);
    return fresh;
  };
  for (std::uint64_t top = 1ULL << 30; top < 1ULL << 34; top += 1ULL << 30) {
    CHECK(pass(top));
    CHECK(pass(top - 1));
    CHECK_FALSE(pass(top - 1));
    CHECK(pass(top - ReplayWindow::size + 1));
    CHECK_FALSE(pass(top - ReplayWindow::size - 1));
    CHECK(pass(top + 2));
    CHECK(pass(top + 1));
    CHECK_FALSE(pass(top));
  }
}

}  // namespace
}  // namespace tandem::transport
