#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <tandem/ids.hpp>

namespace tandem::messaging {

/// The number nearest to `expected` that has these low 16 bits.
inline std::uint64_t expand(std::uint16_t low, std::uint64_t expected) {
  return expected + static_cast<std::int16_t>(low - expected);
}

/// The tick of a packet's items, and the epoch of their codes.
struct PacketStamp {
  /// A short header holds the tick modulo this, and no epoch. It is used only while the peer has acknowledged a packet
  /// of the same epoch that is fewer ticks old.
  static constexpr unsigned short_ticks = 31;

  /// What a header holds of it.
  struct Bits {
    bool is_short;
    std::uint16_t tick;
    unsigned epoch;
  };

  Tick tick;
  unsigned epoch;

  bool operator==(const PacketStamp&) const = default;
};

/// Works out the stamps of one peer's packets. A short header is read against the last packet before it in number,
/// not against the newest, so no delay can make it mean another tick.
class PacketStamps {
 public:
  /// `newest` is the latest tick that is known. Gives nothing for a packet that is too late to be of use.
  std::optional<PacketStamp> read(std::uint64_t sequence, PacketStamp::Bits bits, Tick newest);

 private:
  struct Entry {
    std::uint64_t sequence;
    PacketStamp stamp;
  };
  std::vector<Entry> entries_;  // The first packet of each recent stamp, in order.
};

}  // namespace tandem::messaging
