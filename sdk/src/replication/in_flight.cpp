#include "replication/in_flight.hpp"

namespace tandem::replication {

void InFlight::void_all() {
  for (std::uint64_t number = entries_.first(); number < entries_.next(); ++number) entries_[number] = {};
  runs_since_ = 0;
}

TANDEM_SELDOM void InFlight::redact(Viewer& viewer) {
  for (std::uint64_t number = entries_.first(); number < entries_.next(); ++number) {
    Entry& entry = entries_[number];
    if (entry.kind == Kind::run) {
      std::uint64_t next = number;
      for_each_of_run(entry, viewer.changes(Side::shared), [&](const Page& page) { write(entries_[next++], page); });
    }
    if (entry.kind == Kind::piece || entry.first == 0) continue;
    const Ledger& ledger = viewer.ledger(static_cast<Side>(entry.kind));
    if (ledger.has_redactions()) ledger.redact(entry.index, entry.first, entry.second);
  }
  runs_since_ = 0;
  for (const Side side : {Side::own, Side::shared}) viewer.ledger(side).forget_redactions();
}

}  // namespace tandem::replication
