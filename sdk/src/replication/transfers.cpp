#include "replication/transfers.hpp"

namespace tandem::replication {
namespace {

constexpr std::size_t most_transfers = 256;
// Once this much is under way, only small records start.
constexpr std::size_t most_transfer_bytes = 64 << 20;
constexpr std::size_t small_record_bytes = 64 << 10;

}  // namespace

void Transfers::add(std::uint32_t seat) {
  if (!state_) state_ = std::make_unique<State>();
  state_->queued.push_back(seat);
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
  return std::erase_if(state_->queued, [&](std::uint32_t seat) {
    if (state_->started.size() == most_transfers) return false;
    Seats seats = bit_of(seat);
    const Tick since = ledger.take_cohort(page_of(seat), seats).second;
    const Subject subject = viewer.subject({Side::own, seat});
    auto record = encoder.oversized_record(subject, since, bytes < most_transfer_bytes ? SIZE_MAX : small_record_bytes);
    if (!record) return false;
    ledger.sent(page_of(seat), bit_of(seat));
    bytes += record->size();
    Transfer& transfer = state_->started[next_number_++] = {seat, subject.id, now, std::move(record)};
    transfer.flow.extend(transfer.record->size());
    return true;
  });
}

void Transfers::cancel_unpinned(const Viewer& viewer) {
  if (empty()) return;
  std::erase_if(state_->queued, [&](std::uint32_t seat) { return !viewer.own().is_pinned(seat); });
  std::erase_if(state_->started, [&](const auto& entry) { return !viewer.own().is_pinned(entry.second.seat); });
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
    wire::Piece{transfer.id, now - transfer.tick, transfer.record->size(), segment.offset, bytes}.write(out);
    return Sent{next->first, segment, state_->piece};
  }
  return {};
}

std::optional<Transfers::Finished> Transfers::delivered(std::uint32_t transfer, wire::Segment segment) {
  if (empty() || !state_->started.contains(transfer)) return {};
  Transfer& found = state_->started[transfer];
  found.flow.delivered(segment);
  if (found.flow.arrived() < found.flow.end()) return {};
  const Finished finished{found.seat, found.tick};
  state_->started.erase(transfer);
  recount();
  return finished;
}

void Transfers::lost(std::uint32_t transfer, wire::Segment segment) {
  if (!empty() && state_->started.contains(transfer)) state_->started[transfer].flow.lost(segment);
}

}  // namespace tandem::replication
