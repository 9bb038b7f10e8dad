#pragma once

#include <unordered_map>

#include "replication/viewer.hpp"

namespace tandem::replication {

/// What the scheduler must know about a client, beyond its viewer.
class Surroundings {
 public:
  struct Distance {
    float absolute = 0;  ///< To the closest of its watches; 0 if it has none.
    float relative = 0;  ///< As a share of that watch's radius.
  };

  virtual ~Surroundings() = default;
  virtual Distance distance_to(std::uint32_t slot) const = 0;
  /// Slots.
  virtual const SlotSet& owned() const = 0;
};

/// Chooses which of a client's changed entities go out this tick when not all can. See Pacing.
class Scheduler {
 public:
  explicit Scheduler(const Journal& journal) : journal_(journal) {}

  void set_type_importance(std::uint32_t type, float importance) { rules_for(type).importance = importance; }
  void set_type_interval(std::uint32_t type, unsigned ticks);
  void set_importance(EntityId entity, float importance);
  void set_interval_beyond(float distance, unsigned ticks);
  void forget_destroyed();

  bool has_intervals() const { return has_intervals_; }

  /// Picks about `most` due seats that the client has, and any that it owns and lacks. Gives how many must wait.
  std::size_t choose(Viewer& viewer, const Surroundings& client, std::size_t most, Tick now);
  /// The same, but only of what the client owns. Gives how many it picked of those that the client has.
  std::size_t choose_owned(const Viewer& viewer, const Surroundings& client, std::size_t most);
  Seats chosen(Side side, std::size_t page) const { return chosen_[static_cast<std::size_t>(side)][page]; }

 private:
  struct TypeRules {
    float importance = 1;
    unsigned interval = 1;
  };
  struct Band {
    float distance;
    unsigned interval;
  };

  TypeRules& rules_for(std::uint32_t type);
  TypeRules rules_of(const Entity& entity) const;
  Seats& chosen_in(Side side, std::size_t page) { return chosen_[static_cast<std::size_t>(side)][page]; }
  void nominate(Viewer& viewer, const Surroundings& client, Side side, std::size_t page, Tick now);
  unsigned interval(const Subject& subject, const Surroundings& client) const;
  float importance(const Subject& subject, const Surroundings& client) const;

  const Journal& journal_;
  bool has_intervals_ = false;
  std::vector<TypeRules> types_;
  std::vector<Band> bands_;
  std::unordered_map<EntityId, float> importance_;
  std::array<std::vector<Seats>, 2> chosen_;
  std::vector<std::uint64_t> nominees_;  // Urgency, then side and seat.
};

}  // namespace tandem::replication
