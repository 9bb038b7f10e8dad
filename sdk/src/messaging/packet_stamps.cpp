#include "messaging/packet_stamps.hpp"

#include <algorithm>

#include "wire/tuple.hpp"

namespace tandem::messaging {

std::optional<PacketStamp> PacketStamps::read(std::uint64_t sequence, PacketStamp::Bits bits, Tick newest) {
  constexpr unsigned period = PacketStamp::short_ticks;
  const auto next = std::ranges::upper_bound(entries_, sequence, {}, &Entry::sequence);
  const PacketStamp* before = next != entries_.begin() ? &next[-1].stamp : nullptr;
  if (bits.is_short && before == nullptr) return {};
  const PacketStamp stamp =
      bits.is_short ? PacketStamp{before->tick + (bits.tick + period - before->tick % period) % period, before->epoch}
                    : PacketStamp{expand(bits.tick, newest), bits.epoch};

  if (before != nullptr && *before == stamp) return stamp;
  if (next != entries_.end() && next->stamp == stamp) {
    next->sequence = sequence;
  } else {
    entries_.insert(next, {sequence, stamp});
    if (entries_.size() > wire::history_ticks + 1) entries_.erase(entries_.begin());
  }
  return stamp;
}

}  // namespace tandem::messaging
