#pragma once

#include <optional>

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
  void set_importance(std::uint32_t slot, float importance) { importance_[slot] = importance; }
  void set_interval_beyond(float distance, unsigned ticks);
  void forget_destroyed(const ChangeSet& changes);

  bool has_intervals() const { return has_intervals_; }

  /// Picks about `most` due seats that the client has, and any that it owns and lacks. Gives how many must wait.
  std::size_t choose(Viewer& viewer, const Surroundings& client, std::size_t most, Tick now);
  /// The same, but only of what the client owns. Gives how many it picked of those that the client has.
  std::size_t choose_owned(const Viewer& viewer, const Surroundings& client, std::size_t most);
  Seats chosen(Side side, std::size_t page) const { return chosen_[static_cast<std::size_t>(side)][page]; }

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
  Seats& chosen_in(Side side, std::size_t page) { return chosen_[static_cast<std::size_t>(side)][page]; }
  void nominate(Viewer& viewer, const Surroundings& client, Side side, std::size_t page, Tick now);
  unsigned interval(const Subject& subject, const Surroundings& client) const;
  float importance(const Subject& subject, const Surroundings& client) const;

  const Journal& journal_;
  bool has_intervals_ = false;
  std::vector<TypeRules> types_;
  std::vector<Band> bands_;
  SlotMap<float> importance_;
  std::array<std::vector<Seats>, 2> chosen_;
  std::vector<std::uint64_t> nominees_;  // Urgency, then side and seat.
};

}  // namespace tandem::replication
