// How the courier sends linked changes: as records that share a packet, or else as one transfer.

#include "replication/courier.hpp"

namespace tandem::replication {

void Courier::link(std::span<const Life> entities, Tick tick) {
  if (!knots_) knots_ = std::make_unique<Knots>();
  knots_->tie(entities, tick);
}

TANDEM_SELDOM void Courier::send_with_bundles(wire::Outbox& outbox, const Terms& terms) {
  const std::vector<Knots::Bundle> bundles = knots_->bundles(viewer_);
  if (knots_->empty()) knots_.reset();
  // Bundles go first, but leave half of the room to the rest.
  const std::ptrdiff_t reserve = std::max<std::ptrdiff_t>(outbox.allowance() / 2, 0);
  Knots::Bundle held;
  for (const Knots::Bundle& bundle : bundles) {
    bool is_due = false;
    bool must_wait = !terms.knows_catalog || outbox.allowance() <= reserve;
    for (const auto [side, seat] : bundle) {
      if (side == Side::own && viewer_.own().is_pinned(seat)) must_wait |= !transfers_.withdraw(seat, viewer_);
      is_due |= (viewer_.ledger(side).page(page_of(seat)).due & bit_of(seat)) != 0;
    }
    if (!is_due) continue;
    if (!must_wait) {
      send_bundle(outbox, bundle);
      continue;
    }
    for (const auto [side, seat] : bundle) {
      if (viewer_.ledger(side).hold(page_of(seat), bit_of(seat)) != 0) held.push_back({side, seat});
    }
  }
  send_singly(outbox, terms);
  for (const auto [side, seat] : held) viewer_.ledger(side).lost(page_of(seat), bit_of(seat));
  updates_deferred_ += held.size();
}

void Courier::send_bundle(wire::Outbox& outbox, const Knots::Bundle& bundle) {
  std::string bytes;
  std::vector<InFlight::Page> pages;
  for (const auto [side, seat] : bundle) {
    const Tick since = viewer_.known_at({side, seat});
    const Encoder::Records record = encoder_.records(viewer_, side, page_of(seat), bit_of(seat), since);
    if (record.oversized != 0 || bytes.size() + record.ends[0] > wire::max_item_size) break;
    bytes.append(record.bytes, record.ends[0]);
    pages.push_back({side, page_of(seat), bit_of(seat), record.with_rows});
  }
  if (pages.size() == bundle.size()) {
    outbox.add(bytes, pages.size());
    for (const InFlight::Page& page : pages) note_sent(page);
    updates_sent_ += pages.size();
    return;
  }
  std::vector<std::uint32_t> pinned;
  for (const Viewer::Seat seat : bundle) pinned.push_back(viewer_.pin(seat));
  transfers_.add(std::move(pinned));
  redact();
}

}  // namespace tandem::replication
