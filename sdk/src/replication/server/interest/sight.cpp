#include "replication/server/interest/sight.hpp"

namespace tandem::replication {
namespace {

enum class Sight : std::uint8_t { unseen, seen, nearby };

// The rules of Interest that come before distance, rooms and the predicate.
Visibility overridden(const ClientRules& client, const RuleSet::EntityRules& rules, std::uint32_t slot) {
  if (const bool* shown = client.shown.find(slot)) return *shown ? Visibility::shown : Visibility::hidden;
  Visibility visibility = rules.for_everyone;
  for (const auto& [room, shown] : rules.for_rooms) {
    if (!client.is_in(room)) continue;
    if (!shown) return Visibility::hidden;
    visibility = Visibility::shown;
  }
  return visibility;
}

// As overridden(), but an entity in a room that the client is not in counts as hidden.
Visibility visibility_of(const RuleSet& rules, const ClientRules& client, std::uint32_t slot) {
  const RuleSet::EntityRules* its_rules = rules.find_rules(slot);
  if (its_rules == nullptr) return Visibility::by_rules;
  const Visibility visibility = overridden(client, *its_rules, slot);
  const bool is_elsewhere = its_rules->room && !client.is_in(its_rules->room);
  return visibility == Visibility::by_rules && is_elsewhere ? Visibility::hidden : visibility;
}

bool owns(const RuleSet& rules, const ClientRules& recipient, std::uint32_t slot) {
  const ClientId owner = rules.owner_of(slot);
  return owner == recipient.id || owner == recipient.viewpoint().id;
}

// Whoever sees a rider is sent its parents, so it would give away one that is hidden or that the predicate turns down.
// A parent that the client owns has done that already.
bool rides_on_hidden(const RuleSet& rules, const ClientRules& recipient, std::uint32_t slot, const PairTest& passes) {
  const Hierarchy& hierarchy = rules.hierarchy;
  if (rules.ruled.empty() && !passes) return false;
  if (hierarchy.was_destroyed_riding(slot)) return last_audience_mask(recipient, slot) == 0;
  for (slot = hierarchy.parent_of(slot); slot != none && !owns(rules, recipient, slot);
       slot = hierarchy.parent_of(slot)) {
    const Visibility visibility = visibility_of(rules, recipient.viewpoint(), slot);
    if (visibility == Visibility::hidden) return true;
    if (visibility == Visibility::by_rules && passes && !passes(recipient, slot)) return true;
  }
  return false;
}

// Leaving its riders aside.
Sight own_sight_of(const RuleSet& rules, const ClientRules& recipient, std::uint32_t slot, const PairTest& passes) {
  if (owns(rules, recipient, slot)) return Sight::nearby;
  const ClientRules& client = recipient.viewpoint();
  const Visibility visibility = visibility_of(rules, client, slot);
  if (visibility == Visibility::hidden) return Sight::unseen;
  const bool nearby = rules.watches.any_covers(client.watches, slot);
  if (visibility == Visibility::by_rules && !nearby && !rules.sees_everywhere(client)) return Sight::unseen;
  if (rides_on_hidden(rules, recipient, slot, passes)) return Sight::unseen;
  if (visibility == Visibility::by_rules && passes && !passes(recipient, slot)) return Sight::unseen;
  return nearby ? Sight::nearby : Sight::seen;
}

}  // namespace

AudienceMask audience_mask_of(const RuleSet& rules, const ClientRules& recipient, std::uint32_t slot,
                              const PairTest& passes) {
  Sight sight = own_sight_of(rules, recipient, slot, passes);
  const Sight enough = (rules.audiences & audience::nearby) != 0 ? Sight::nearby : Sight::seen;
  if (sight < enough) {
    rules.hierarchy.find_among_riders(slot, [&](std::uint32_t rider) {
      sight = std::max(sight, own_sight_of(rules, recipient, rider, passes));
      return sight >= enough;
    });
  }
  // Those who saw it for its riders' sake see its end too.
  if (sight == Sight::unseen) return rules.hierarchy.has_dropped_riders(slot) ? last_audience_mask(recipient, slot) : 0;
  const RuleSet::EntityRules* its_rules = rules.find_rules(slot);
  const ClientId owner = rules.owner_of(slot);
  const ClientRules& client = owner == recipient.id ? recipient : recipient.viewpoint();
  AudienceMask audience_mask = audience::everyone | (owner == client.id ? audience::owner : audience::others) |
                               (sight == Sight::nearby ? audience::nearby : 0);
  for (unsigned index = 0; its_rules != nullptr && index < its_rules->named.size(); ++index) {
    if (client.is_in(its_rules->named[index])) audience_mask |= audience::room(index);
  }
  // Audiences that no property has would only keep the client from sharing bytes with others.
  return (audience_mask & rules.audiences) | (audience::non_owner & ~rules.audiences);
}

AudienceMask settled_audience_mask(const RuleSet& rules, const ClientRules& client, std::uint32_t slot) {
  if (!client.state.is_partial()) return client.state.audience_mask(slot);
  const auto passed = [](const ClientRules& recipient, std::uint32_t asked) {
    return last_audience_mask(recipient, asked) != 0;
  };
  return audience_mask_of(rules, client, slot, rules.predicate ? PairTest(passed) : PairTest());
}

}  // namespace tandem::replication
