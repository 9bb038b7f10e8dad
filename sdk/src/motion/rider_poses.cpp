#include "motion/rider_poses.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace tandem::motion {
namespace {

using detail::plus;
using detail::Pose;

/// A gap's position is along the world's axes, so that it does not swing round as the entity turns.
Pose with_gap(const Pose& pose, const Pose& gap, double share) {
  const Quat& q = gap.rotation;
  const auto part = static_cast<float>(q.w < 0 ? -share : share);
  const Quat turn = detail::normalized({q.x * part, q.y * part, q.z * part, q.w * part + 1 - std::abs(part)});
  return detail::compose({plus(pose.position, gap.position, share), pose.rotation}, {{}, turn});
}

}  // namespace

template <class Visit>
void RiderPoses::for_each_history(Visit visit) const {
  for (const PropertyInfo* property : {attachment_.position, attachment_.rotation}) {
    if (property != nullptr) visit(*histories_.find(property->id));
  }
}

void RiderPoses::change_parent(const Entity& entity, Tick tick, const Property& old) {
  if (const auto found = tracks_.find(&entity); found != tracks_.end() && found->second.was_ahead) {
    // It is past this tick on screen, and must not go back to the old parent if the viewer stops moving it.
    parents_.forget(entity);
    return for_each_history([&](InterpolationHistory& history) { history.skip_to_newest(entity); });
  }
  parents_.record(entity, tick, old);
  // Late news shows in the next frame, so this is the last chance to see where the entity was. Its place in the world
  // must wait, since callbacks for its parents may be still to come.
  if (!tracks_.contains(&entity) && !entity.is_destroyed() && !is_ahead(entity))
    track(entity).first_local = local_pose(entity);
  for_each_history([&](InterpolationHistory& history) { history.record(entity, tick, true); });
}

void RiderPoses::move(const Entity& entity, const Entity& copy) {
  parents_.move(entity, copy);
  teleports_.erase(&entity);
  if (auto node = tracks_.extract(&entity)) tracks_[&copy] = node.mapped();
  // Its parent's removal may show first.
  if (parent_of(copy)) track(copy);
}

void RiderPoses::release(const Entity& copy) {
  parents_.forget(copy);
  tracks_.erase(&copy);
}

void RiderPoses::restart() {
  parents_.forget_all();
  tracks_.clear();
  teleports_.clear();
}

void RiderPoses::update(const Frame& frame) {
  // Twice as fast as a handover, whose gap is wider.
  const double share = 2 * frame.handover_share;
  for (auto next = tracks_.begin(); next != tracks_.end();) {
    const Entity& entity = *next->first;
    Track& each = next->second;
    each.step = each.drawn && each.before ? plus(each.drawn->position, each.before->position, -1) : DVec3{};
    each.before = each.drawn;
    each.left = std::max(each.left - share, 0.0);
    const bool is_needed = std::exchange(each.is_kept, false) || each.left > 0 || entity.is_destroyed() ||
                           parents_.find(entity) != nullptr || each.parent != parent_of(entity);
    next = is_needed ? std::next(next) : tracks_.erase(next);
  }
  // A moment can step back as the clock settles, and the parent must go back with the local pose.
  constexpr double kept_ticks = 32;
  parents_.update(*viewpoint_.source, kept_ticks);
  for (const auto& [entity, each] : tracks_) world_pose(*entity);
  std::erase_if(teleports_, [&](const auto& each) { return has_shown(*each.first, each.second); });
}

void RiderPoses::follow(const Entity& entity) {
  track(entity).is_kept = true;
  world_pose(entity);
}

std::optional<Pose> RiderPoses::show(const Entity& entity) {
  if (!parent_of(entity) && !tracks_.contains(&entity)) return std::nullopt;
  const Pose pose = world_pose(entity);
  return parent_of(entity) || tracks_.at(&entity).left > 0 ? std::optional(pose) : std::nullopt;
}

bool RiderPoses::has_shown(const Entity& entity, Tick tick) const {
  return viewpoint_.source->moment_of(entity.id()) >= static_cast<Moment>(tick);
}

bool RiderPoses::is_ahead(const Entity& entity) const {
  return !entity.is_destroyed() &&
         (viewpoint_.writes(entity, *attachment_.position) || viewpoint_.predicted(entity.id()));
}

EntityId RiderPoses::parent_of(const Entity& entity) const {
  if (is_ahead(entity)) {
    const bool is_written = viewpoint_.writes(entity, *attachment_.position);
    return (is_written ? entity : *viewpoint_.predicted(entity.id())).get(attachment_.parent);
  }
  const void* shown = parents_.find(entity, *viewpoint_.source);
  return shown != nullptr ? *static_cast<const EntityId*>(shown) : entity.get(attachment_.parent);
}

// A parent with a longer delay than its rider's has yet to spawn on screen.
const Entity* RiderPoses::find(EntityId id) const {
  const EntityManager& mirror = viewpoint_.source->entities();
  const Entity* shown = timeline_.find(id, mirror);
  if (shown == nullptr) shown = mirror.find(id);
  return shown != nullptr ? shown : viewpoint_.predicted(id);
}

Pose RiderPoses::local_pose(const Entity& entity) const {
  return detail::local_pose(entity, [&](PropertyId id, void* stored) { histories_.find(id)->show(entity, stored); });
}

Pose RiderPoses::world_pose(const Entity& entity) {
  std::vector<const Entity*> parents;
  std::optional<Pose> frame = Pose{};
  for (EntityId id = parent_of(entity); id; id = parent_of(*parents.back())) {
    const Entity* parent = find(id);
    // Entities that are shown at different moments can form a cycle.
    if (parent == nullptr || parent == &entity || std::ranges::count(parents, parent) != 0) {
      frame.reset();
      break;
    }
    parents.push_back(parent);
  }
  std::ranges::reverse(parents);
  for (const Entity* parent : parents) frame = place(*parent, frame);
  return place(entity, frame);
}

Pose RiderPoses::place(const Entity& entity, const std::optional<Pose>& frame) {
  const auto found = tracks_.find(&entity);
  if (found == tracks_.end())
    return frame ? detail::compose(*frame, local_pose(entity)) : detail::last_known_pose(entity);
  Track& its = found->second;
  its.was_ahead = is_ahead(entity);
  if (!frame) return its.drawn ? *its.drawn : detail::last_known_pose(entity);

  Pose pose = detail::compose(*frame, local_pose(entity));
  if (const EntityId old = std::exchange(its.parent, parent_of(entity)); old != its.parent) {
    if (const Entity* carrier = find(old); !its.before && its.first_local && (carrier != nullptr || !old))
      its.before = detail::compose(carrier != nullptr ? world_pose(*carrier) : Pose{}, *its.first_local);
    // A handover's gap is in the old parent's coordinates.
    for_each_history([&](InterpolationHistory& history) { history.cut_handover(entity); });
    pose = detail::compose(*frame, local_pose(entity));
    open_gap(its, pose);
  }
  const auto teleport = teleports_.find(&entity);
  if (teleport != teleports_.end() && (its.was_ahead || has_shown(entity, teleport->second))) its.left = 0;
  return *(its.drawn = its.left > 0 ? with_gap(pose, its.gap, its.left) : pose);
}

void RiderPoses::open_gap(Track& track, const Pose& pose) const {
  if (!track.before) return;
  const DVec3 gap = plus(plus(track.before->position, track.step), pose.position, -1);
  track.gap = {gap, detail::relative_to(pose, *track.before).rotation};
  const double size = std::hypot(gap.x, gap.y, gap.z);
  track.left = std::isfinite(size) && size <= histories_.find(attachment_.position->id)->teleports.beyond ? 1 : 0;
}

}  // namespace tandem::motion
