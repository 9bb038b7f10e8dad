#include "replication/server/baseline_table.hpp"

#include <algorithm>
#include <cassert>

namespace tandem::replication {

using wire::Baseline;
using wire::history_ticks;

namespace {

// Spans after the first gain too little to risk that a late packet finds them gone from the client's history.
constexpr unsigned safe_history_ticks = history_ticks - history_ticks / 4;

// Those of the indexes that can have a baseline of this age with the usual spans.
IndexMask with_usual_spans(const MaskLog& known, std::size_t page, IndexMask indexes, Tick now, unsigned age) {
  if (age + Baseline::usual_spans.back() >= safe_history_ticks) return 0;
  for (const unsigned span : Baseline::usual_spans) indexes &= known[now - age - span][page];
  return indexes & known[now - age][page];
}

}  // namespace

void BaselineTable::reallocate(std::size_t pages) {
  pages_.resize(pages);
  details_.resize(pages);
  known_.resize(pages);
  if (pages_.capacity() <= 3 * pages) return;
  pages_.shrink_to_fit();
  details_.shrink_to_fit();
}

void BaselineTable::set_since(std::size_t page, IndexMask indexes, Tick tick) {
  auto& since = details_[page].since;
  if (!since) since = std::make_unique<std::array<Tick, page_size>>();
  for_each_index(0, indexes,
                 [&](std::uint32_t net_index) { (*since)[net_index] = std::max((*since)[net_index], tick); });
}

void BaselineTable::put(std::size_t page, IndexMask indexes, AckState ack) {
  if (indexes == 0) return;
  assert((pages_[page].members & indexes) == 0);
  pages_[page].members |= indexes;
  if (ack.current) return still_current(page, indexes);
  pages_[page].due |= indexes;
  if (ack.initial) add_to_first_view(page, indexes);
  if (ack.absent) {
    pages_[page].absent |= indexes;
    if (ack.offered) details_[page].offered |= indexes;
  } else {
    set_since(page, indexes, ack.since);
  }
}

AckState BaselineTable::take(std::uint32_t net_index) {
  const std::size_t page = page_of(net_index);
  const IndexMask bit = bit_of(net_index);
  IndexMask rest = bit;
  const AckState ack{.since = take_group(page, rest).second,
                     .current = (current(page) & bit) != 0,
                     .absent = (pages_[page].absent & bit) != 0,
                     .offered = (unheard_of(page) & bit) == 0,
                     .initial = (details_[page].initial & bit) != 0};
  release(page, bit);
  return ack;
}

void BaselineTable::release(std::size_t page, IndexMask indexes) {
  if (indexes == 0) return;
  Page& masks = pages_[page];
  Details& details = details_[page];
  for (IndexMask* mask :
       {&masks.members, &masks.due, &masks.bound, &masks.absent, &details.offered, &details.initial}) {
    *mask &= ~indexes;
  }
  known_.erase(page, indexes);
  if (details.since) for_each_index(0, indexes, [&](std::uint32_t net_index) { (*details.since)[net_index] = 0; });
  if (details.priority)
    for_each_index(0, indexes, [&](std::uint32_t net_index) { details.priority->accumulated[net_index] = 0; });
  details.released |= indexes;
  has_stale_items_ = true;
}

void BaselineTable::unbind(std::size_t page, IndexMask indexes) {
  if (indexes == 0) return;
  pages_[page].bound &= ~indexes;
  details_[page].unbound |= indexes;
  has_stale_items_ = true;
}

void BaselineTable::sweep() {
  for (std::size_t page = 0; page < pages(); ++page) {
    Page& masks = pages_[page];
    if (page >= lasting_pages) unbind(page, masks.bound & ~std::exchange(masks.heard, 0));
    if (masks.members != current(page)) continue;
    details_[page].since.reset();
    details_[page].priority.reset();
  }
}

void BaselineTable::advance(Tick now, const MaskLog& changes) {
  assert(now == now_ + 1);
  if (now % idle_binding_ticks == 0) sweep();
  now_ = now;
  IndexMask* const known = known_[now];  // Still holds the tick that now leaves the log.
  const IndexMask* const before = known_[now - 1];
  const IndexMask* const changed = changes[now];
  const std::span<Page> all = pages_;
  IndexMask fading = 0;
  for (std::size_t page = 0; page < all.size(); ++page) fading |= known[page] & ~before[page];
  for (std::size_t page = 0; fading != 0 && page < all.size(); ++page) {
    if (const IndexMask indexes = known[page] & ~before[page]) remember_since(page, indexes);
  }
  for (std::size_t page = 0; page < all.size(); ++page) {
    const IndexMask indexes = changed[page];
    known[page] = before[page] & ~indexes;
    all[page].due |= indexes & all[page].members;
  }
}

// The indexes were known at the tick that is leaving the log. That must be noted, unless they are known at a later one.
void BaselineTable::remember_since(std::size_t page, IndexMask indexes) {
  for (unsigned back = 2; indexes != 0 && back < history_ticks; ++back) indexes &= ~known_[now_ - back][page];
  if (indexes != 0) set_since(page, indexes, now_ - history_ticks);
}

// Removes and gives those that are known that many ticks back; but none if the tick before serves them and more. So a
// lost packet moves the baseline of a whole page, and not only of the indexes that it carried.
IndexMask BaselineTable::take_known(std::size_t page, IndexMask& indexes, unsigned back) const {
  const IndexMask known = indexes & known_[now_ - back][page];
  if (known != indexes && back + 1 < history_ticks) {
    const IndexMask earlier = indexes & known_[now_ - back - 1][page];
    if (earlier != known && (known & ~earlier) == 0) return 0;
  }
  indexes &= ~known;
  return known;
}

// Adds spans to a baseline that has `depth` of them. Gives the end of the groups that it wrote.
BaselineGroup* BaselineTable::choose_spans(std::size_t page, BaselineGroup group, unsigned depth,
                                           BaselineGroup* groups) const {
  if (depth < Baseline::most_spans) {
    const unsigned limit = depth == 0 ? history_ticks : safe_history_ticks;
    Baseline deeper = group.baseline;
    unsigned span = std::max<unsigned>(Baseline::usual_spans[depth], deeper.span(depth) + 1);
    for (; group.indexes != 0 && deeper.age + span < limit; ++span) {
      deeper.spans[depth] = static_cast<std::uint8_t>(span);
      if (const IndexMask known = take_known(page, group.indexes, deeper.age + span))
        groups = choose_spans(page, {known, deeper}, depth + 1, groups);
    }
  }
  if (group.indexes != 0) *groups++ = group;
  return groups;
}

unsigned BaselineTable::age_of_usual_baseline(std::size_t page, IndexMask indexes, unsigned age) const {
  constexpr unsigned most_delay = 2;
  for (unsigned back = age; back <= age + most_delay; ++back) {
    const IndexMask known = with_usual_spans(known_, page, indexes, now_, back);
    if (known == indexes || 2 * count_of(known) > count_of(indexes)) return back;
  }
  return age;
}

std::size_t BaselineTable::choose_baselines(std::size_t page, IndexMask indexes, unsigned age,
                                            BaselineGroup* groups) const {
  if (with_usual_spans(known_, page, indexes, now_, age) == indexes) {
    groups[0] = {indexes, {static_cast<std::uint8_t>(age), Baseline::usual_spans}};
    return 1;
  }
  BaselineGroup* end = groups;
  const auto at_age = [&](unsigned back, IndexMask known) {
    if (known != 0) end = choose_spans(page, {known, {static_cast<std::uint8_t>(back), {}}}, 0, end);
  };
  for (unsigned back = age; back < history_ticks && indexes != 0; ++back) at_age(back, take_known(page, indexes, back));
  for (unsigned back = std::min(age, history_ticks) - 1; back > 0 && indexes != 0; --back)
    at_age(back, take_known(page, indexes, back));
  if (indexes != 0) *end++ = {indexes, {}};
  return end - groups;
}

std::pair<IndexMask, Tick> BaselineTable::take_group(std::size_t page, IndexMask& indexes) const {
  const auto take = [&](IndexMask taken, Tick since) {
    indexes &= ~taken;
    return std::pair(taken, since);
  };
  if (const IndexMask absent = indexes & pages_[page].absent) return take(absent, 0);
  for (unsigned back = 0; back < history_ticks; ++back) {
    if (const IndexMask known = indexes & known_[now_ - back][page]) return take(known, now_ - back);
  }
  const auto& since = *details_[page].since;
  const Tick first = since[std::countr_zero(indexes)];
  IndexMask alike = 0;
  for_each_index(0, indexes,
                 [&](std::uint32_t net_index) { alike |= since[net_index] == first ? bit_of(net_index) : 0; });
  return take(alike, first);
}

void BaselineTable::delivered(std::size_t page, IndexMask indexes, IndexMask tuples, Tick tick,
                              const MaskLog& changes) {
  Page& masks = pages_[page];
  assert(tick <= now_ && (indexes & ~masks.members) == 0 && (tuples & ~indexes) == 0);
  if (tick + idle_binding_ticks > now_) masks.heard |= tuples;
  // A bound index may be known only at ticks for which the client has its tuple.
  indexes &= ~masks.bound | tuples;
  if (const IndexMask newly_bound = tuples & ~masks.bound) {
    known_.erase(page, newly_bound);
    masks.bound |= newly_bound;
  }
  if ((masks.absent & indexes) != 0) {
    details_[page].initial &= ~(masks.absent & indexes);
    masks.absent &= ~indexes;
  }
  if (!remembers(tick)) return set_since(page, indexes, tick);
  known_[tick][page] |= indexes;
  while (++tick <= now_) {
    indexes &= ~changes[tick][page];
    known_[tick][page] |= indexes;
  }
  masks.due &= ~indexes;
}

void BaselineTable::strip(std::size_t page, IndexMask& indexes, IndexMask& tuples) const {
  const IndexMask released = page < pages() ? details_[page].released : ~IndexMask{0};
  indexes &= ~released;
  tuples &= indexes;
  if (tuples != 0) tuples &= ~details_[page].unbound;
}

void BaselineTable::forget_stale_items() {
  if (!has_stale_items_) return;
  for (Details& details : details_) details.released = details.unbound = 0;
  has_stale_items_ = false;
}

bool BaselineTable::is_consistent() const {
  for (std::size_t page = 0; page < pages(); ++page) {
    const Page& masks = pages_[page];
    const IndexMask mentioned = masks.due | masks.bound | masks.absent | current(page) | details_[page].initial;
    if ((mentioned & ~masks.members) != 0 || (masks.absent & (masks.bound | current(page))) != 0) return false;
  }
  return true;
}

bool BaselineTable::settled() const {
  for (std::size_t page = 0; page < pages(); ++page) {
    if (pages_[page].members != current(page)) return false;
  }
  return true;
}

bool BaselineTable::lacks_first_view() const {
  for (std::size_t page = 0; page < pages(); ++page) {
    if ((details_[page].initial & ~current(page)) != 0) return true;
  }
  return false;
}

BaselineTable::Priority& BaselineTable::priority(std::size_t page) {
  std::unique_ptr<Priority>& priority = details_[page].priority;
  if (!priority) priority = std::make_unique<Priority>();
  return *priority;
}

}  // namespace tandem::replication
