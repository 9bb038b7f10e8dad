#include "replication/server/kept_spawns.hpp"

#include "base/recycle.hpp"
#include "replication/network_index.hpp"

namespace tandem::replication {

// Slots cost memory for each client, so one that gets few spawns goes round only a few.
unsigned KeptSpawns::begin_run(Tick now) {
  constexpr unsigned least_slots = 4;
  constexpr Tick least_ticks = 16;
  if (std::exchange(tick_, now) != now) {
    count_ = 0;
    if (next_ >= least_slots && slots_[0].tick + least_ticks <= now) next_ = 0;
    if (next_ == 0) drop_idle_slots();
  }
  return next_;
}

// Those that a burst added, and that no round has reached since.
void KeptSpawns::drop_idle_slots() {
  constexpr std::size_t always_kept = 8;
  constexpr Tick idle_ticks = 256;
  std::size_t count = slots_.size();
  while (count > always_kept && slots_[count - 1].tick + idle_ticks <= tick_) --count;
  if (count == slots_.size()) return;
  slots_.resize(count);
  slots_.shrink_to_fit();
  in_flight_ &= (Slots{1} << count) - 1;
  arrived_ &= (Slots{1} << count) - 1;
}

KeptSpawns::Slots KeptSpawns::keep(const wire::RecordParts& spawn) {
  const unsigned slot = std::exchange(next_, (next_ + 1) % wire::kept_slots);
  if (slot == slots_.size()) grow(slots_, slot + 1);
  slots_[slot].parts = spawn;
  slots_[slot].tick = tick_;
  ++count_;
  const Slots bit = Slots{1} << slot;
  in_flight_ &= ~bit;
  arrived_ &= ~bit;
  return bit;
}

std::optional<unsigned> KeptSpawns::best_base(const wire::RecordParts& spawn, std::size_t bits) const {
  std::optional<unsigned> best;
  for_each_index(0, arrived_, [&](std::uint32_t slot) {
    const wire::RecordParts& base = slots_[slot].parts;
    if (slots_[slot].tick == tick_ || base.shape != spawn.shape) return;
    const std::size_t cost = wire::kept_slot_bits + wire::RunWriter::bits_of(spawn.numbers, base.numbers.data(), bits);
    if (cost >= bits) return;
    bits = cost;
    best = slot;
  });
  return best;
}

std::optional<unsigned> KeptSpawns::find(EntityId id, Tick tick) const {
  for (unsigned slot = 0; slot < slots_.size(); ++slot) {
    const bool was_sent = ((in_flight_ | arrived_) >> slot & 1) != 0;
    if (was_sent && slots_[slot].tick == tick && slots_[slot].parts.id == id) return slot;
  }
  return {};
}

void KeptSpawns::sent(Slots slots, std::uint64_t item) {
  in_flight_ |= slots;
  for_each_index(0, slots, [&](std::uint32_t slot) { slots_[slot].item = item; });
}

void KeptSpawns::delivered(const wire::SentItems& sent_items) {
  for_each_index(0, in_flight_, [&](std::uint32_t slot) {
    if (sent_items.first <= slots_[slot].item && slots_[slot].item < sent_items.end) arrived_ |= Slots{1} << slot;
  });
  in_flight_ &= ~arrived_;
}

}  // namespace tandem::replication
