#include "replication/scheduler.hpp"

#include <algorithm>
#include <functional>

namespace tandem::replication {
namespace {

// Importance is looked up again this often while an entity waits.
constexpr unsigned ticks_per_review = 16;

}  // namespace

Scheduler::TypeRules& Scheduler::rules_for(std::uint32_t type) {
  if (type >= types_.size()) types_.resize(type + 1);
  return types_[type];
}

template <class T>
T Scheduler::inherited(const Entity& entity, std::optional<T> TypeRules::*rule) const {
  for (const TypeInfo* type = detail::Access::layout(entity).family.type; type != nullptr; type = type->parent) {
    if (type->index < types_.size() && types_[type->index].*rule) return *(types_[type->index].*rule);
  }
  return 1;
}

void Scheduler::set_type_interval(std::uint32_t type, unsigned ticks) {
  rules_for(type).interval = ticks;
  review_intervals();
}

void Scheduler::set_interval_beyond(float distance, unsigned ticks) {
  std::erase_if(bands_, [&](const Band& band) { return band.distance == distance; });
  if (ticks > 1) bands_.push_back({distance, ticks});
  review_intervals();
}

void Scheduler::review_intervals() {
  has_intervals_ =
      !bands_.empty() || std::ranges::any_of(types_, [](const TypeRules& rules) { return rules.interval > 1U; });
}

void Scheduler::forget_destroyed(const ChangeSet& changes) {
  if (importance_.size() == 0 || !journal_.has_lifecycle_news()) return;
  for (const Change& change : changes) {
    if (change.destroyed()) importance_.erase(change.slot());
  }
}

std::size_t Scheduler::choose(Viewer& viewer, const Surroundings& client, std::size_t most, Tick now) {
  // Even a client that owns more than fits hears of the rest.
  const std::size_t owned = choose_owned(viewer, client, std::max<std::size_t>(most - most / 4, 1));
  const std::size_t others = most == 0 ? 0 : std::max<std::size_t>(most - owned, 1);
  nominees_.clear();
  for (const Side side : {Side::own, Side::shared}) {
    for (std::size_t page = 0; page < viewer.ledger(side).pages(); ++page) nominate(viewer, client, side, page, now);
  }
  const std::size_t taken = std::min(others, nominees_.size());
  std::ranges::nth_element(nominees_, nominees_.begin() + taken, std::greater{});
  for (const std::uint64_t nominee : std::span(nominees_).first(taken)) {
    const auto side = static_cast<Side>(~nominee >> 31 & 1);
    const auto seat = static_cast<std::uint32_t>(~nominee & wire::low_bits(31));
    chosen_in(side, page_of(seat)) |= bit_of(seat);
    viewer.ledger(side).urgency(page_of(seat)).accumulated[seat % page_seats] = 0;
  }
  return nominees_.size() - taken;
}

std::size_t Scheduler::choose_owned(const Viewer& viewer, const Surroundings& client, std::size_t most) {
  for (const Side side : {Side::own, Side::shared}) {
    chosen_[static_cast<std::size_t>(side)].assign(viewer.ledger(side).pages(), 0);
  }
  std::size_t count = 0;
  client.owned().for_each_slot([&](std::uint32_t slot) {
    if (count == most) return;
    const auto [side, seat] = viewer.seat_of(slot);
    if (seat == none || (viewer.due(side, page_of(seat)) & bit_of(seat)) == 0) return;
    chosen_in(side, page_of(seat)) |= bit_of(seat);
    count += (viewer.ledger(side).page(page_of(seat)).absent & bit_of(seat)) == 0 ? 1 : 0;
  });
  return count;
}

void Scheduler::nominate(Viewer& viewer, const Surroundings& client, Side side, std::size_t page, Tick now) {
  const Seats seats = viewer.due(side, page) & ~viewer.ledger(side).page(page).absent & ~chosen(side, page);
  if (seats == 0) return;
  Ledger::Urgency& urgency = viewer.ledger(side).urgency(page);
  const bool reviews = (now + page) % ticks_per_review == 0;
  for_each_seat(page, seats, [&](std::uint32_t seat) {
    float& accumulated = urgency.accumulated[seat % page_seats];
    float& per_tick = urgency.per_tick[seat % page_seats];
    // One that missed its turn for lack of room does not wait for the next.
    if (accumulated == 0 && has_intervals_ && (now + page) % interval(viewer.subject({side, seat}), client) != 0)
      return;
    if (accumulated == 0 || reviews) per_tick = importance(viewer.subject({side, seat}), client);
    accumulated += per_tick;
    // Ties go by seat, which keeps neighbours together and so their chunk small.
    const std::uint32_t place = static_cast<std::uint32_t>(side) << 31 | seat;
    nominees_.push_back(std::uint64_t{std::bit_cast<std::uint32_t>(accumulated)} << 32 | ~place);
  });
}

unsigned Scheduler::interval(const Subject& subject, const Surroundings& client) const {
  if (subject.slot == none) return 1;
  unsigned ticks = inherited(*subject.entity, &TypeRules::interval);
  const float distance = bands_.empty() ? 0 : client.distance_to(subject.slot).absolute;
  for (const Band& band : bands_) ticks = distance > band.distance ? std::max(ticks, band.interval) : ticks;
  return ticks;
}

float Scheduler::importance(const Subject& subject, const Surroundings& client) const {
  constexpr float of_a_removal = 4;
  if (subject.slot == none) return of_a_removal;
  const float distance = client.distance_to(subject.slot).relative;
  const float closeness = distance < 0.25F ? 2.0F : 1.0F + static_cast<float>(distance < 0.5F) / 2;
  const float* own = importance_.find(subject.slot);
  return closeness * inherited(*subject.entity, &TypeRules::importance) * (own != nullptr ? *own : 1);
}

}  // namespace tandem::replication
