#include "transport/udp/lobby.hpp"

#include <algorithm>

#include "transport/crypto/little_endian.hpp"

namespace tandem::transport {
namespace {

using namespace std::chrono_literals;

constexpr Time cookie_period = 15s;
constexpr Time stalled_after = 3s;
constexpr Time handshake_deadline = 10s;

}  // namespace

Cookies::Cookies() {
  start_sodium();
  crypto_shorthash_keygen(key_.data());
}

std::uint32_t Cookies::issue(const ENetAddress& from, std::uint32_t connect_id, Time now) const {
  const std::array<std::uint32_t, 4> facts{from.host, from.port, connect_id,
                                           static_cast<std::uint32_t>(now / cookie_period)};
  std::array<std::uint8_t, crypto_shorthash_BYTES> hash;
  crypto_shorthash(hash.data(), reinterpret_cast<const std::uint8_t*>(facts.data()), sizeof facts, key_.data());
  return static_cast<std::uint32_t>(number_in(hash));
}

bool Cookies::accepts(std::uint32_t cookie, const ENetAddress& from, std::uint32_t connect_id, Time now) const {
  return cookie == issue(from, connect_id, now) || cookie == issue(from, connect_id, now - cookie_period);
}

Lobby::Guest* Lobby::find(Peer peer) {
  const auto found = std::ranges::find(guests_, peer, &Guest::peer);
  return found == guests_.end() ? nullptr : &*found;
}

void Lobby::add(Peer peer, std::uint32_t ip, Time now) {
  guests_.push_back({peer, ip, now});
  counts_.add(ip);
}

void Lobby::remove(Peer peer) {
  const auto found = std::ranges::find(guests_, peer, &Guest::peer);
  if (found == guests_.end()) return;
  counts_.remove(found->ip);
  guests_.erase(found);
}

std::optional<Peer> Lobby::displaced_by(std::uint32_t ip, Time now) const {
  if (guests_.empty()) return std::nullopt;
  const Guest& greediest =
      *std::ranges::max_element(guests_, {}, [&](const Guest& guest) { return counts_.of(guest.ip); });
  if (counts_.of(greediest.ip) > counts_.of(ip) + 1) return greediest.peer;
  if (now - guests_.front().arrived >= stalled_after) return guests_.front().peer;
  return std::nullopt;
}

std::optional<Peer> Lobby::overdue(Time now) const {
  if (guests_.empty() || now - guests_.front().arrived < handshake_deadline) return std::nullopt;
  return guests_.front().peer;
}

}  // namespace tandem::transport
