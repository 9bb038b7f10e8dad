#include "content/matching.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <unordered_map>

namespace tandem::content {
namespace {

/// An entry is compared with no more than this many for each of its values, which keeps the time linear.
constexpr std::size_t most_candidates = 32;

std::size_t hash_of_kind(const Entry& entry) {
  return std::hash<std::string>()(entry.type) * 8 + static_cast<std::size_t>(entry.part);
}

std::size_t hash_of_value(const Entry& entry, const NamedValue& value) {
  const std::size_t name = hash_of_kind(entry) ^ std::hash<std::string>()(value.name);
  return name + (name | 1) * Property::Hash()(value.value);
}

/// The order of the values makes no difference.
std::size_t hash_of_all(const Entry& entry) {
  std::size_t hash = hash_of_kind(entry) + entry.count;
  for (const NamedValue& value : entry.values) hash += hash_of_value(entry, value);
  return hash;
}

/// Of its kind, and of each value.
std::vector<std::size_t> hashes_of(const Entry& entry) {
  std::vector<std::size_t> hashes{hash_of_kind(entry)};
  for (const NamedValue& value : entry.values) hashes.push_back(hash_of_value(entry, value));
  return hashes;
}

class Matcher {
 public:
  Matcher(std::span<const Entry* const> before, std::span<const Entry* const> now, Likeness likeness)
      : before_(before), now_(now), likeness_(likeness), taken_(before.size()), pairs_(now.size()) {}

  std::vector<const Entry*> run() {
    pair_by_id();
    pair_in_order(hash_of_all, [](const Entry& a, const Entry& b) {
      return a.part == b.part && a.type == b.type && a.scatter == b.scatter &&
             std::ranges::is_permutation(a.values, b.values);
    });
    pair_by_rare_values();
    pair_in_order(hash_of_kind, [&](const Entry& a, const Entry& b) { return score(a, b, likeness_).has_value(); });
    return std::move(pairs_);
  }

 private:
  void pair(std::size_t old, std::size_t next) {
    taken_[old] = true;
    pairs_[next] = before_[old];
  }

  void pair_by_id() {
    std::unordered_map<EntityId, std::size_t> ids;
    for (std::size_t old = 0; old < before_.size(); ++old) {
      if (before_[old]->id) ids[before_[old]->id] = old;
    }
    for (std::size_t next = 0; next < now_.size(); ++next) {
      if (const auto old = ids.find(now_[next]->id); old != ids.end()) pair(old->second, next);
    }
  }

  /// Pairs each with the next that is left in its group and passes the test.
  template <class Group, class Test>
  void pair_in_order(Group group_of, Test passes) {
    std::unordered_map<std::size_t, std::list<std::size_t>> groups;
    for (std::size_t old = 0; old < before_.size(); ++old) {
      if (!taken_[old]) groups[group_of(*before_[old])].push_back(old);
    }
    for (std::size_t next = 0; next < now_.size() && !groups.empty(); ++next) {
      const auto found = pairs_[next] == nullptr ? groups.find(group_of(*now_[next])) : groups.end();
      if (found == groups.end()) continue;
      std::list<std::size_t>& group = found->second;
      for (std::size_t tries = std::min(group.size(), most_candidates); tries > 0; --tries) {
        const Entry& candidate = *before_[group.front()];
        if (passes(candidate, *now_[next])) {
          pair(group.front(), next);
          group.pop_front();
          break;
        }
        group.splice(group.end(), group, group.begin());
      }
    }
  }

  /// Compares those that share a type or value which few others have, such as a name. Pairs the most alike first, and
  /// of those the nearest.
  void pair_by_rare_values() {
    std::unordered_map<std::size_t, std::vector<std::size_t>> holders;
    for (std::size_t old = 0; old < before_.size(); ++old) {
      if (taken_[old]) continue;
      for (const std::size_t hash : hashes_of(*before_[old])) holders[hash].push_back(old);
    }
    std::vector<std::tuple<int, double, std::size_t, std::size_t>> candidates;
    for (std::size_t next = 0; next < now_.size(); ++next) {
      if (pairs_[next] != nullptr) continue;
      for (const std::size_t hash : hashes_of(*now_[next])) {
        const auto found = holders.find(hash);
        if (found == holders.end() || found->second.size() > most_candidates) continue;
        for (const std::size_t old : found->second) {
          if (const auto points = score(*before_[old], *now_[next], likeness_))
            candidates.emplace_back(-*points, distance(now_[next]->values, before_[old]->values), next, old);
        }
      }
    }
    std::ranges::sort(candidates);
    for (const auto& [points, apart, next, old] : candidates) {
      if (!taken_[old] && pairs_[next] == nullptr) pair(old, next);
    }
  }

  std::span<const Entry* const> before_, now_;
  Likeness likeness_;
  std::vector<bool> taken_;
  std::vector<const Entry*> pairs_;
};

}  // namespace

std::optional<int> score(const Entry& before, const Entry& now, Likeness likeness) {
  if (before.part != now.part || before.type != now.type || (before.id && now.id)) return std::nullopt;
  int agreement = 0;
  int disagreement = 0;
  std::size_t shared = 0;
  std::size_t changed = 0;
  for (const auto& [name, value] : now.values) {
    const Property* old = find_value(before.values, name);
    if (old == nullptr) continue;
    const bool stays = is_same(old, &value);
    (stays ? agreement : disagreement) += is_text(value.kind()) ? 3 : 1;  // A name says more than a number does.
    changed += stays ? 0 : 1;
    ++shared;
  }
  const std::size_t unshared = before.values.size() + now.values.size() - 2 * shared;
  const bool is_slight = likeness == Likeness::close ? changed == 0 : changed + (agreement > 0 ? 0 : unshared) <= 1;
  return is_slight || agreement > disagreement ? std::optional(agreement - disagreement) : std::nullopt;
}

double distance(const Row& from, const Row& to) {
  const auto place = [](const Property& value) {
    if (value.kind() == Kind::vec2) return DVec3{value.stored<Vec2>().x, value.stored<Vec2>().y, 0};
    return value.as<DVec3>().value_or(DVec3());
  };
  double sum = 0;
  for (const auto& [name, value] : from) {
    const Property* other = is_position(value.kind()) ? find_value(to, name) : nullptr;
    if (other == nullptr) continue;
    const DVec3 a = place(value);
    const DVec3 b = place(*other);
    sum += std::hypot(b.x - a.x, b.y - a.y, b.z - a.z);
  }
  return std::isnan(sum) ? 0 : sum;
}

std::vector<const Entry*> match(std::span<const Entry* const> before, std::span<const Entry* const> now,
                                Likeness likeness) {
  return Matcher(before, now, likeness).run();
}

}  // namespace tandem::content
