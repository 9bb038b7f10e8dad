#pragma once

#include <optional>
#include <unordered_map>

#include <tandem/detail/pose.hpp>

#include "motion/interpolation_history.hpp"
#include "motion/step_history.hpp"
#include "motion/timeline.hpp"

namespace tandem::motion {

/// Where riders are drawn in the world: each at its own local pose on its parent's drawn one.
///
/// Local poses cannot be blended across a change of parent, so their histories jump there. The gap that this leaves in
/// the world is closed at an even speed.
class RiderPoses {
 public:
  /// `histories` holds those of the position and the rotation.
  RiderPoses(const AttachmentInfo& attachment, const Viewpoint& viewpoint, const Timeline& timeline,
             const HistorySet<InterpolationHistory>& histories)
      : attachment_(attachment), viewpoint_(viewpoint), timeline_(timeline), histories_(histories) {}

  // What the mirror tells, with the tick at which to show it.
  void change_parent(const Entity& entity, Tick tick, const Property& old);
  void teleport(const Entity& entity, Tick tick) { teleports_[&entity] = tick; }
  /// The entity is gone, and the copy stands for it until it is released.
  void move(const Entity& entity, const Entity& copy);
  void release(const Entity& copy);
  /// Time has jumped.
  void restart();

  /// Starts a frame, after the histories have.
  void update(const Frame& frame);
  /// For an entity of the viewer's in each frame, since its parent can change without notice.
  void follow(const Entity& entity);
  /// None if it rides on nothing and has not lately, so that its histories are right.
  std::optional<detail::Pose> show(const Entity& entity);

 private:
  /// An entity whose parent is about to change on screen, or just has.
  struct Track {
    EntityId parent;
    std::optional<detail::Pose> drawn, before;  // In this frame and the last.
    DVec3 step;                                 // From the frame before that.
    std::optional<detail::Pose> first_local;    // On the old parent, when the change was heard of.
    detail::Pose gap;
    double left = 0;  // The share of the gap.
    bool was_ahead = false;
    bool is_kept = true;  // Through the next update.
  };

  bool has_shown(const Entity& entity, Tick tick) const;
  /// Whether the viewer predicts or writes its pose.
  bool is_ahead(const Entity& entity) const;
  EntityId parent_of(const Entity& entity) const;
  const Entity* find(EntityId id) const;
  detail::Pose local_pose(const Entity& entity) const;
  detail::Pose world_pose(const Entity& entity);
  /// `frame` is the parent's pose, or none if that is missing.
  detail::Pose place(const Entity& entity, const std::optional<detail::Pose>& frame);
  void open_gap(Track& track, const detail::Pose& pose) const;
  Track& track(const Entity& entity) { return tracks_.try_emplace(&entity, Track{parent_of(entity)}).first->second; }
  template <class Visit>
  void for_each_history(Visit visit) const;

  const AttachmentInfo& attachment_;
  const Viewpoint& viewpoint_;
  const Timeline& timeline_;
  const HistorySet<InterpolationHistory>& histories_;
  StepHistory parents_;
  std::unordered_map<const Entity*, Track> tracks_;
  std::unordered_map<const Entity*, Tick> teleports_;  // That have yet to be shown.
};

}  // namespace tandem::motion
