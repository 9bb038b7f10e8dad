#pragma once

// The one definition of what a client may see of an entity. It only reads, so any thread may ask.

#include <functional>

#include "replication/server/interest/rule_set.hpp"

namespace tandem::replication {

/// Stands for the game's predicate. An empty one passes everything.
using PairTest = std::function<bool(const ClientRules& recipient, std::uint32_t slot)>;

/// By the rules and the anchors as they are now. 0 if the client may not see the entity.
AudienceMask audience_mask_of(const RuleSet& rules, const ClientRules& recipient, std::uint32_t slot,
                              const PairTest& passes);

/// What the client saw at the last tick, for a question that cannot be put again once the entity is destroyed. The
/// view of a paused client is too old to say.
inline AudienceMask last_audience_mask(const ClientRules& client, std::uint32_t slot) {
  return client.state.is_paused() && client.state.history().is_destroyed(slot) ? 0 : client.state.audience_mask(slot);
}

/// For questions from outside a client's work: the mask in its view of the last tick. If that view is behind the rules,
/// they are asked instead, with the view standing in for the predicate.
AudienceMask settled_audience_mask(const RuleSet& rules, const ClientRules& client, std::uint32_t slot);

}  // namespace tandem::replication
