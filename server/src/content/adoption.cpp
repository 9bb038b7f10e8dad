#include "content/adoption.hpp"

#include <algorithm>

#include <tandem/action.hpp>

#include "content/matching.hpp"
#include "store/tables.hpp"

namespace tandem::content {
namespace {

/// The entry with only the values that its entities should still have.
Entry lasting_part(const Schema& schema, Entry entry) {
  if (entry.scatter != Vec3()) entry.values.pop_back();
  std::erase_if(entry.values, [&](const NamedValue& value) { return is_driven(schema, entry.type, value.name); });
  entry.part = Entry::Part::entity;
  return entry;
}

class Adopter {
 public:
  Adopter(const Schema& schema, const std::vector<Item>& items, const std::vector<Saved>& candidates,
          const std::vector<EntityId>& ids)
      : items_(items), candidates_(candidates), ids_(ids) {
    for (const Item& item : items) wanted_.push_back(lasting_part(schema, item.entry));
    for (const Saved& saved : candidates) found_.push_back({.type = saved.record.type, .values = saved.record.values});
  }

  Adoption run() {
    adopt_by_id();
    find_turns();
    adopt_by_turn(true);
    adopt_by_values();
    adopt_by_turn(false);
    adopt_spawns();
    for (const auto& [item, id] : turns_) {
      const Entry& entry = items_[item].entry;
      const bool is_taken = is_saved(id) && (is_single(item) || !find_candidate(id, entry.type));
      if (is_taken && !placed_.contains(item) && !entry.transient) adoption_.added.insert(item);
    }
    return std::move(adoption_);
  }

 private:
  bool is_free(std::size_t candidate) const { return !adoption_.items.contains(candidates_[candidate].id); }
  bool is_single(std::size_t item) const { return items_[item].entry.part == Entry::Part::entity; }
  bool is_saved(EntityId id) const { return std::ranges::binary_search(ids_, id); }
  void give(std::size_t candidate, std::size_t item) {
    adoption_.items[candidates_[candidate].id] = item;
    placed_.insert(item);
  }

  std::optional<std::size_t> find_candidate(EntityId id, const std::string& type) const {
    const auto saved = std::ranges::lower_bound(candidates_, id, {}, &Saved::id);
    if (saved == candidates_.end() || saved->id != id || saved->record.type != type) return std::nullopt;
    return saved - candidates_.begin();
  }

  // A new world handed out IDs only above those that its content named. So an ID above one of those was named later.
  void adopt_by_id() {
    std::unordered_set<EntityId> named;
    for (const Item& item : items_) named.insert(item.entry.id);
    const auto handed_out = std::ranges::find_if(ids_, [&](EntityId id) { return !named.contains(id); });
    for (std::size_t item = 0; item < items_.size(); ++item) {
      const EntityId id = items_[item].entry.id;
      if (!id) continue;
      const bool is_above = handed_out != ids_.end() && *handed_out < id && id.value() <= store::ids_at_a_time;
      if (const auto candidate = find_candidate(id, items_[item].entry.type))
        give(*candidate, item);
      else if (is_above || is_saved(id))
        adoption_.added.insert(item);
    }
  }

  /// Works out the first ID that each item with none was given, if the files are those that filled the world.
  void find_turns() {
    std::uint64_t next = 1;
    for (std::size_t item = 0; item < items_.size(); ++item) {
      const std::uint64_t id = items_[item].entry.id.value();
      if (!adoption_.added.contains(item) && id <= store::ids_at_a_time) next = std::max(next, id + 1);
    }
    for (std::size_t item = 0; item < items_.size(); ++item) {
      if (items_[item].entry.id || items_[item].entry.count == 0) continue;
      turns_.emplace_back(item, EntityId(next));
      next += items_[item].entry.count;
    }
  }

  void adopt_by_turn(bool only_if_alike) {
    for (const auto& [item, id] : turns_) {
      const auto candidate = find_candidate(id, items_[item].entry.type);
      if (!candidate || !is_free(*candidate) || !is_single(item) || placed_.contains(item)) continue;
      if (!only_if_alike || score(found_[*candidate], wanted_[item], Likeness::close)) give(*candidate, item);
    }
  }

  void adopt_by_values() {
    std::vector<const Entry*> free;
    std::vector<const Entry*> wanted;
    for (std::size_t i = 0; i < found_.size(); ++i) {
      if (is_free(i)) free.push_back(&found_[i]);
    }
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (is_single(i) && !wanted_[i].id && !placed_.contains(i)) wanted.push_back(&wanted_[i]);
    }
    const std::vector<const Entry*> pairs = match(free, wanted, Likeness::close);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (pairs[i] != nullptr)
        give(static_cast<std::size_t>(pairs[i] - found_.data()), static_cast<std::size_t>(wanted[i] - wanted_.data()));
    }
  }

  /// Each entity that is left goes to the spawn with room that it is most like, and of those to the nearest.
  void adopt_spawns() {
    std::map<std::size_t, std::uint32_t> room;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (!is_single(i)) room[i] = items_[i].entry.count;
    }
    for (std::size_t i = 0; i < found_.size(); ++i) {
      if (!is_free(i) || candidates_[i].user) continue;
      std::optional<std::tuple<int, double, std::size_t>> best;
      for (const auto& [spawn, left] : room) {
        const std::optional<int> points = left > 0 ? score(found_[i], wanted_[spawn], Likeness::close) : std::nullopt;
        if (!points) continue;
        const std::tuple rank(-*points, distance(items_[spawn].entry.values, found_[i].values), spawn);
        if (!best || rank < *best) best = rank;
      }
      if (!best) continue;
      give(i, std::get<2>(*best));
      --room[std::get<2>(*best)];
    }
  }

  const std::vector<Item>& items_;
  const std::vector<Saved>& candidates_;
  const std::vector<EntityId>& ids_;
  std::vector<Entry> wanted_, found_;  ///< Of the items and of the candidates.
  std::vector<std::pair<std::size_t, EntityId>> turns_;
  std::unordered_set<std::size_t> placed_;  ///< The items that have an entity.
  Adoption adoption_;
};

}  // namespace

bool is_driven(const Schema& schema, const std::string& type, const std::string& property) {
  const PropertyId id = schema.find(property)->id;
  return std::ranges::any_of(schema.find_type(type)->actions, [&](const ActionMaker& make) {
    const std::unique_ptr<Action> action = make ? make() : nullptr;
    return action && std::ranges::count(action->needs(), id) > 0;
  });
}

Adoption adopt(const Schema& schema, const std::vector<Item>& items, const std::vector<Saved>& candidates,
               const std::vector<EntityId>& ids) {
  return Adopter(schema, items, candidates, ids).run();
}

}  // namespace tandem::content
