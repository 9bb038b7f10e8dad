// How records build on what is still in flight, so that it need not be sent again. A young entity's changes build on
// its spawn, and a removal on the entity's last change. Such a record is tentative: if the client has to skip it, it
// counts as lost.

#include <iterator>

#include "replication/server/snapshot_sender.hpp"

namespace tandem::replication {

// What earlier ticks sent of the page's due entities that need records, the oldest first.
std::span<const InFlight::NumberedPage> SnapshotSender::sent_of_page(IndexSpace space, std::size_t page) {
  if (!std::exchange(has_listed_in_flight_, true)) in_flight_.list_for_records(state_, now(), listed_in_flight_);
  const auto sent = std::ranges::equal_range(
      listed_in_flight_, std::pair(space, page), {},
      [](const InFlight::Page& each) { return std::pair<IndexSpace, std::size_t>(each.space, each.number); });
  return {sent.data(), sent.size()};
}

IndexMask SnapshotSender::records_in_flight(IndexSpace space, std::size_t page) {
  IndexMask indexes = 0;
  for (const InFlight::Page& sent : sent_of_page(space, page)) indexes |= sent.is_open ? sent.indexes : 0;
  return indexes;
}

// Gives the indexes that are left for other records.
IndexMask SnapshotSender::send_tentative(const Params& params, IndexSpace space, std::size_t page, IndexMask indexes) {
  const IndexMask offered = indexes & ~state_.baselines(space).unheard_of(page);
  IndexMask destroyed = offered & state_.destroyed(space, page);
  IndexMask young = offered & state_.baselines(space).page(page).absent & ~destroyed;
  for (const InFlight::Page& repeated : repeated_) {
    if (repeated.space != space || repeated.number != page) continue;
    destroyed &= ~repeated.indexes;
    if (!repeated.is_tentative) young &= ~repeated.indexes;
  }
  if ((young | destroyed) == 0) return indexes;

  const std::span<const InFlight::NumberedPage> sent = sent_of_page(space, page);
  const auto build_on = [&](const InFlight::NumberedPage& base, IndexMask part, IndexMask may_move) {
    if (part != 0) indexes &= ~part | send_records(params, {space, page, part, base.tick, true, may_move}, base.item);
  };

  // The oldest spawn, since any later one will do in its place. A move needs that very spawn, though, and a client
  // that interpolates is sent two.
  for (const InFlight::NumberedPage& spawns : sent) {
    const IndexMask part = spawns.is_open && !spawns.is_tentative ? spawns.indexes & young : 0;
    young &= ~part;
    build_on(spawns, part, rates_.is_following() ? 0 : part & spawns.tuples);
  }
  for (auto last = std::reverse_iterator(sent.end()); last.base() != sent.begin() && destroyed != 0; ++last) {
    const IndexMask open = last->is_open ? last->indexes & destroyed : 0;
    destroyed &= ~last->indexes;
    IndexMask removed = 0;
    for_each_index(page, open, [&](std::uint32_t number) {
      removed |= last->tick >= state_.changed_at({space, number}) ? bit_of(number) : 0;
    });
    build_on(*last, open & ~removed, 0);
    // These are due only because an older item was lost, and the removal under way makes up for that.
    state_.baselines(space).sent(page, removed);
    indexes &= ~removed;
  }
  return indexes;
}

}  // namespace tandem::replication
