#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include <tandem/interpolation_source.hpp>

#include "motion/early_lives.hpp"
#include "motion/handover.hpp"
#include "motion/property_history.hpp"

namespace tandem::motion {

/// What all of an Interpolation's histories read.
struct Viewpoint {
  /// The prediction that shows the entity, if any does.
  const detail::Predicted* prediction_of(EntityId id) const;
  /// And its copy there.
  const Entity* predicted(EntityId id) const {
    const detail::Predicted* prediction = prediction_of(id);
    return prediction != nullptr ? prediction->find(id) : nullptr;
  }
  /// Whether the viewer writes this property itself, and so sees it with no delay.
  bool writes(const Entity& entity, const PropertyInfo& info) const {
    return info.options.owner_writes && owns(entity);
  }
  bool owns(const Entity& entity) const { return entity.owner() && entity.owner() == source->viewer(); }

  Handle<InterpolationSource> source;
  std::list<EarlyLives> predictions;
  std::vector<Tick> previous_news;  ///< By slot: the tick of each entity's update before the one being recorded.
  double longest_extra_delay = 0;   ///< In ticks.
};

/// What passed between two updates.
struct Frame {
  double ticks = 0;
  double handover_share = 0;     ///< Of InterpolationOptions::handover.
  Moment newest_tick = 0;        ///< That has been heard of.
  double most_extrapolated = 0;  ///< In ticks.
};

/// One blended property of every entity, as a viewer is shown it.
///
/// A server says nothing of an entity at rest, so a gap between samples may be either a rest or a lost packet.
class InterpolationHistory final : public PropertyHistory {
 public:
  InterpolationHistory(EntityManager& entities, const PropertyInfo& info, const Teleports& jumps,
                       const Viewpoint& viewpoint);

  /// The entity is gone as of the tick, and the copy stands for it until it is released.
  void move(const Entity& entity, const Entity& copy, Tick tick);
  void release(const Entity& copy) { removed_.erase(&copy); }
  /// Time has jumped.
  void restart();

  void update(const Frame& frame);
  /// `stored` holds the entity's own value, and gets the one to draw.
  void show(const Entity& entity, void* stored);
  /// Keeps up with who drives an entity of the viewer's, even while nobody looks at it.
  void follow(const Entity& entity);
  bool can_be_driven_here() const { return info_.options.owner_writes || !viewpoint_.predictions.empty(); }
  bool is_driven_here(const Entity& entity) const;
  /// Ends a handover that is under way, or that begins in this frame.
  void cut_handover(const Entity& entity);
  /// Shows the entity's present value until it has a newer one.
  void skip_to_newest(const Entity& entity);

  const Teleports teleports;

 private:
  bool fill_gap(const Entity& entity, SampleBuffer& buffer, const Sample& next) const override;
  bool is_teleport(const SampleBuffer& buffer, const Components& change, double ticks, bool is_third_alike) const;
  /// False if no prediction shows the entity.
  bool read_predicted(EntityId id, void* stored) const;
  void extrapolate(const Frame& frame);
  void continue_from_owner(const Entity& entity, const Handover& handover, Moment moment);

  const PropertyInfo& info_;
  const Viewpoint& viewpoint_;
  bool extrapolating_ = false;
  double frame_ticks_ = 0;
  std::unordered_map<const Entity*, SampleBuffer> removed_;
  std::map<const Entity*, Handover> handovers_;
  ScopedSubscription counted_;
};

}  // namespace tandem::motion
