#include "replication/knots.hpp"

namespace tandem::replication {

void Knots::tie(std::span<const Life> entities, Tick tick) {
  auto knot = knots_.try_emplace(++last_knot_).first;
  for (const Life life : entities) {
    const auto [member, is_new] = members_.try_emplace(life, Member{tick, tick, knot->first});
    member->second.last = std::max(member->second.last, tick);
    if (is_new) knot->second.push_back(life);
    if (member->second.knot == knot->first) continue;
    auto smaller = knots_.find(member->second.knot);
    if (smaller->second.size() >= knot->second.size()) std::swap(smaller, knot);
    for (const Life moved : smaller->second) members_.at(moved).knot = knot->first;
    knot->second.insert(knot->second.end(), smaller->second.begin(), smaller->second.end());
    knots_.erase(smaller);
  }
}

// A new life removes the old one from the mirror, so it must not overtake a change that is linked with the old one.
void Knots::tie_successors(Viewer& viewer, Arrears& arrears) {
  const Journal& journal = viewer.journal();
  for (const auto& [life, member] : members_) {
    const std::uint32_t slot = journal.slot_of(life.id);
    const Life successor{life.id, journal.born(slot)};
    if (successor > life && arrears.behind_on(life, member.last)) tie(std::array{life, successor}, member.last);
  }
}

std::vector<Knots::Bundle> Knots::bundles(Viewer& viewer) {
  Arrears arrears(viewer);
  tie_successors(viewer, arrears);
  std::vector<Bundle> bundles;
  for (auto knot = knots_.begin(); knot != knots_.end();) {
    Bundle bundle;
    Tick oldest_owed = UINT64_MAX;
    for (const Life life : knot->second) {
      Member& member = members_.at(life);
      const std::optional<Viewer::Seat> seat = arrears.behind_on(life, member.last);
      if (!seat) continue;
      bundle.push_back(*seat);
      member.first = std::max(member.first, viewer.known_at(*seat) + 1);
      oldest_owed = std::min(oldest_owed, member.first);
    }
    // One that is out of view stays, in case it comes into view while a partner's change is still owed.
    std::erase_if(knot->second,
                  [&](Life life) { return members_.at(life).last < oldest_owed && members_.erase(life); });
    knot = knot->second.empty() ? knots_.erase(knot) : std::next(knot);
    if (bundle.size() > 1) bundles.push_back(std::move(bundle));
  }
  return bundles;
}

}  // namespace tandem::replication
