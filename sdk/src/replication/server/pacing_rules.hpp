#pragma once

#include <optional>

#include "replication/server/snapshot_history.hpp"

namespace tandem::replication {

/// What pacing must know of one client's interest.
class ClientInterest {
 public:
  struct Distance {
    float absolute = 0;  ///< To the closest of its watches; 0 if it has none.
    float relative = 0;  ///< As a share of that watch's radius.
  };

  virtual ~ClientInterest() = default;
  virtual bool has_watches() const { return false; }
  virtual Distance distance_to(std::uint32_t /*slot*/) const { return {}; }

  std::uint32_t number = 0;  ///< In RuleSet::clients.
  SlotSet owned;
  bool is_thinned = false;  ///< Every second snapshot is to leave out the changes to what it does not own.
};

/// The importances and intervals that the game has set. See Pacing.
class PacingRules {
 public:
  void set_type_importance(std::uint32_t type, float importance) { rules_for(type).importance = importance; }
  void set_type_interval(std::uint32_t type, unsigned ticks);
  void set_importance(std::uint32_t slot, float importance) { importance_[slot] = importance; }
  void set_interval_beyond(float distance, unsigned ticks);
  void forget_destroyed(const ChangeSet& changes);

  bool has_intervals() const { return has_intervals_; }
  bool has_had_intervals() const { return has_had_intervals_; }
  /// Whether all live entities have the same importance to the client, and no interval.
  bool treats_all_alike(const ClientInterest& client) const;
  unsigned interval(const RecordSource& source, const ClientInterest& client) const;
  float importance(const RecordSource& source, const ClientInterest& client) const;

 private:
  /// What is not set is inherited.
  struct TypeRules {
    std::optional<float> importance;
    std::optional<unsigned> interval;
  };
  struct Band {
    float distance;
    unsigned interval;
  };

  TypeRules& rules_for(std::uint32_t type);
  template <class T>
  T inherited(const Entity& entity, std::optional<T> TypeRules::*rule) const;
  void review_intervals();

  bool has_intervals_ = false, has_had_intervals_ = false;
  std::vector<TypeRules> types_;
  std::vector<Band> bands_;
  SlotMap<float> importance_;
};

}  // namespace tandem::replication
