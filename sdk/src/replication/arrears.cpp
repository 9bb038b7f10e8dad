#include "replication/arrears.hpp"

namespace tandem::replication {

std::optional<Viewer::Seat> Arrears::behind_on(Life life, Tick tick) {
  const Viewer::Seat seat = seat_of(life);
  return seat.number != none && viewer_.known_at(seat) < tick ? std::optional(seat) : std::nullopt;
}

Viewer::Seat Arrears::seat_of(Life life) {
  const Journal& journal = viewer_.journal();
  const std::uint32_t slot = journal.slot_of(life.id);
  if (journal.alive().contains(slot) && journal.born(slot) == life.born) return viewer_.hasten(slot);
  if (!departing_) {
    departing_ = viewer_.departing();
    std::ranges::sort(*departing_, std::greater{}, &Departing::first);
  }
  const bool is_any = life.born == Life::any;
  const auto found = std::ranges::lower_bound(*departing_, is_any ? Life{life.id, UINT64_MAX} : life, std::greater{},
                                              &Departing::first);
  const bool is_it = found != departing_->end() && (is_any ? found->first.id == life.id : found->first == life);
  return is_it ? found->second : Viewer::Seat{Side::own, none};
}

}  // namespace tandem::replication
