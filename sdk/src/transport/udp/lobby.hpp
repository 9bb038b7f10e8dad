#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "transport/crypto/noise.hpp"
#include "transport/udp/enet.hpp"
#include "transport/udp/protocol.hpp"

namespace tandem::transport {

/// Counts something for each IP address.
class AddressCounts {
 public:
  std::size_t of(std::uint32_t ip) const {
    const auto found = counts_.find(ip);
    return found == counts_.end() ? 0 : found->second;
  }
  void add(std::uint32_t ip) { ++counts_[ip]; }
  void remove(std::uint32_t ip) {
    if (--counts_[ip] == 0) counts_.erase(ip);
  }

 private:
  std::unordered_map<std::uint32_t, std::size_t> counts_;
};

/// Makes a client prove its address before it takes a slot. A forged source costs one reply, smaller than the request.
class Cookies {
 public:
  Cookies();

  std::uint32_t issue(const ENetAddress& from, std::uint32_t connect_id, Time now) const;
  /// A cookie lasts 15 to 30 seconds.
  bool accepts(std::uint32_t cookie, const ENetAddress& from, std::uint32_t connect_id, Time now) const;

 private:
  std::array<std::uint8_t, crypto_shorthash_KEYBYTES> key_;
};

/// The half-open connections, oldest first.
class Lobby {
 public:
  struct Guest {
    Peer peer;
    std::uint32_t ip;
    Time arrived;
    std::optional<Hello> hello;
    noise::Message welcome;  ///< Empty until the hello is answered.
  };

  std::vector<Guest>& guests() { return guests_; }
  Guest* find(Peer peer);
  void add(Peer peer, std::uint32_t ip, Time now);
  void remove(Peer peer);

  /// Who should give way to a newcomer: a guest from an address with more than its share, or one that has stalled.
  std::optional<Peer> displaced_by(std::uint32_t ip, Time now) const;
  /// A guest whose time is up.
  std::optional<Peer> overdue(Time now) const;

 private:
  std::vector<Guest> guests_;
  AddressCounts counts_;
};

}  // namespace tandem::transport
