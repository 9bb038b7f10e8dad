#include "replication/transfers.hpp"

#include "replication/arrears.hpp"

namespace tandem::replication {
namespace {

constexpr std::size_t most_transfers = 256;
// Once this much is under way, only small records start.
constexpr std::size_t most_transfer_bytes = 64 << 20;
constexpr std::size_t small_record_bytes = 64 << 10;

std::shared_ptr<const std::string> records_of(const Transfers::PinnedSeats& seats, const Viewer& viewer,
                                              Encoder& encoder, std::size_t most_bytes) {
  std::string joined;
  for (const std::uint32_t seat : seats) {
    const Tick since = viewer.known_at({Side::own, seat});
    auto record = encoder.oversized_record(viewer.subject({Side::own, seat}), since, most_bytes - joined.size());
    if (!record || seats.size() == 1) return record;
    joined += *record;
  }
  return std::make_shared<const std::string>(std::move(joined));
}

}  // namespace

void Transfers::add(PinnedSeats seats) {
  if (!state_) state_ = std::make_unique<State>();
  state_->queued.push_back(std::move(seats));
  ++count_;
}

void Transfers::recount() {
  count_ = static_cast<std::uint32_t>(state_->queued.size() + state_->started.size());
  if (count_ == 0) state_.reset();
}

std::size_t Transfers::start(Viewer& viewer, Encoder& encoder, Tick now) {
  std::size_t bytes = 0;
  for (const auto& [number, transfer] : state_->started) bytes += transfer.record->size();
  Ledger& ledger = viewer.ledger(Side::own);
  std::size_t updates = 0;
  std::erase_if(state_->queued, [&](const PinnedSeats& seats) {
    if (state_->started.size() == most_transfers) return false;
    auto record = records_of(seats, viewer, encoder, bytes < most_transfer_bytes ? SIZE_MAX : small_record_bytes);
    if (!record) return false;
    for (const std::uint32_t seat : seats) ledger.sent(page_of(seat), bit_of(seat));
    bytes += record->size();
    updates += seats.size();
    Transfer& transfer = state_->started[next_number_++] = {{}, now, std::move(record)};
    for (const std::uint32_t seat : seats) transfer.members.push_back({viewer.subject({Side::own, seat}).life, seat});
    transfer.flow.extend(transfer.record->size());
    return true;
  });
  return updates;
}

bool Transfers::withdraw(std::uint32_t seat, Viewer& viewer) {
  const auto found = std::ranges::find_if(
      state_->queued, [&](const PinnedSeats& seats) { return std::ranges::count(seats, seat) != 0; });
  if (found == state_->queued.end()) return false;
  for (const std::uint32_t each : *found) viewer.unpin(each);
  state_->queued.erase(found);
  recount();
  return true;
}

void Transfers::follow(Viewer& viewer) {
  const auto is_pinned = [&](std::uint32_t seat) { return viewer.own().is_pinned(seat); };
  std::erase_if(state_->queued, [&](const PinnedSeats& seats) {
    if (std::ranges::all_of(seats, is_pinned)) return false;
    for (const std::uint32_t seat : seats) viewer.unpin(seat);
    return true;
  });
  for (auto& [number, transfer] : state_->started) {
    for (Member& member : transfer.members) {
      if (member.seat != none && !is_pinned(member.seat)) member = {member.life, none, true};
    }
  }
  std::erase_if(state_->started, [](const auto& entry) {
    return entry.second.members.size() == 1 && entry.second.members[0].has_moved;
  });
  // Later news of a member would make the client drop the pieces.
  Arrears arrears(viewer);
  for (auto& [number, transfer] : state_->started) {
    for (Member& member : transfer.members) {
      const auto seat = member.seat == none ? arrears.behind_on(member.life, viewer.journal().now()) : std::nullopt;
      if (seat) member.seat = viewer.pin(*seat);
    }
  }
  recount();
}

std::optional<Transfers::Sent> Transfers::next_piece(std::size_t most_bytes, Tick now) {
  auto& started = state_->started;
  auto next = started.lower_bound(state_->turn);
  for (std::size_t tried = 0; tried < started.size(); ++tried, ++next) {
    if (next == started.end()) next = started.begin();
    Transfer& transfer = next->second;
    if (!transfer.flow.due()) continue;
    state_->turn = next->first + 1;
    const wire::Segment segment = transfer.flow.take(most_bytes - wire::Piece::most_overhead);
    const std::string_view bytes = std::string_view(*transfer.record).substr(segment.offset, segment.size);
    state_->piece.clear();
    OutputArchive out(state_->piece);
    wire::Piece{transfer.members[0].life, now - transfer.tick, transfer.record->size(), segment.offset, bytes}.write(
        out);
    return Sent{next->first, segment, state_->piece};
  }
  return {};
}

std::optional<Transfers::Finished> Transfers::delivered(std::uint32_t transfer, wire::Segment segment) {
  if (empty() || !state_->started.contains(transfer)) return {};
  Transfer& found = state_->started[transfer];
  found.flow.delivered(segment);
  if (found.flow.arrived() < found.flow.end()) return {};
  Finished finished{std::move(found.members), found.tick};
  state_->started.erase(transfer);
  recount();
  return finished;
}

void Transfers::lost(std::uint32_t transfer, wire::Segment segment) {
  if (!empty() && state_->started.contains(transfer)) state_->started[transfer].flow.lost(segment);
}

}  // namespace tandem::replication
