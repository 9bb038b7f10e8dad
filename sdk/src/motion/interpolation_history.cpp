#include "motion/interpolation_history.hpp"

#include <cstring>

namespace tandem::motion {
namespace {

/// Room for any Blendable value, as it is stored.
Components copy_of_stored(const void* stored, Kind kind) {
  Components copy{};
  std::memcpy(copy.data(), stored, fixed_size(kind));
  return copy;
}

}  // namespace

const detail::Predicted* Viewpoint::prediction_of(EntityId id) const {
  const detail::Predicted* best = nullptr;
  int best_rank = 0;
  for (const EarlyLives& each : predictions) {
    const int rank = each.prediction() != nullptr ? each.prediction()->rank_for(id) : 0;
    if (rank <= best_rank) continue;
    best = each.prediction();
    best_rank = rank;
  }
  return best;
}

InterpolationHistory::InterpolationHistory(EntityManager& entities, const PropertyInfo& info, const Teleports& jumps,
                                           const Viewpoint& viewpoint)
    : PropertyHistory(entities, info, jumps), teleports(jumps), info_(info), viewpoint_(viewpoint) {
  if (!teleports.counter) return;
  counted_ = entities.on_changed(teleports.counter, [this](const Entity& entity, const Property&) {
    if (viewpoint_.source) record(entity, viewpoint_.source->tick_of(entity), true);
  });
}

void InterpolationHistory::move(const Entity& entity, const Entity& copy, Tick tick) {
  record(entity, tick, false);
  if (const SampleBuffer* buffer = buffer_of(entity); buffer != nullptr && tick != 0) removed_[&copy] = *buffer;
  handovers_.erase(&entity);
  forget(entity);
}

void InterpolationHistory::restart() {
  forget_samples();
  removed_.clear();
  handovers_.clear();
}

bool InterpolationHistory::fill_gap(const Entity& entity, SampleBuffer& buffer, const Sample& next) const {
  const InterpolationSource& source = *viewpoint_.source;
  const auto& news = viewpoint_.previous_news;
  // An update that left the value alone shows that it was at rest until then.
  if (const auto rested = static_cast<Moment>(entity.slot() < news.size() ? news[entity.slot()] : 0);
      buffer.samples.back().at < rested && rested < next.at) {
    buffer.samples.push_back({rested, buffer.samples.back().value});
    buffer.step = {};
  }
  const Sample last = buffer.samples.back();
  const double gap = next.at - last.at;
  const double interval = gap > 1 ? static_cast<double>(source.interval_of(entity.id())) : 1;
  const Components change = blender.difference(last.value, next.value);
  const bool was_steady =
      std::exchange(buffer.is_steady, length(add_scaled(change, buffer.step, -gap)) < length(change) / 2);
  const bool may_be_loss = gap <= interval || gap <= static_cast<double>(source.longest_loss(entity.id()));
  const bool was_moving = may_be_loss || buffer.is_steady;
  const double ticks = was_moving ? gap : interval;
  const bool is_jump =
      may_be_loss ? is_teleport(buffer, change, gap, was_steady && gap <= interval) : blender.is_jump(change);

  // Blend on from the value on screen, so that a late sample causes no jump.
  if (const Moment shown = last.at < source.moment() ? source.moment_of(entity.id()) : 0;
      last.at < shown && shown < next.at)
    buffer.samples.push_back({shown, value_at(buffer, shown)});
  if (!was_moving && buffer.samples.back().at < next.at - interval)
    buffer.samples.push_back({next.at - interval, last.value});
  buffer.step = add_scaled({}, change, 1 / ticks);
  buffer.extrapolated = 0;
  return is_jump;
}

// A change that is too large for one tick may have taken one, however long the gap. It counts as movement only if
// the entity was already going at about that velocity, or if it is the third alike in successive updates.
bool InterpolationHistory::is_teleport(const SampleBuffer& buffer, const Components& change, double ticks,
                                       bool is_third_alike) const {
  if (!blender.is_jump(change)) return false;
  if (!buffer.is_steady || blender.is_jump(change, ticks)) return true;
  if (buffer.jumped_at == buffer.samples.back().at && !is_third_alike) return true;
  return blender.is_jump(add_scaled(change, buffer.step, -ticks));
}

void InterpolationHistory::update(const Frame& frame) {
  const Moment moment = viewpoint_.source->moment();
  set_horizon(moment - viewpoint_.longest_extra_delay);
  if (extrapolating_ || (frame.most_extrapolated > 0 && moment > frame.newest_tick)) extrapolate(frame);
  frame_ticks_ = frame.ticks;
  std::erase_if(handovers_, [](const auto& each) {
    return each.second.driver() == Driver::interpolation && each.second.is_over();
  });
  for (auto& [entity, handover] : handovers_) {
    handover.advance(frame.handover_share);
    follow(*entity);
  }
}

// If updates end for one moving entity, it has probably stopped. If they end for several at once, packets were lost.
void InterpolationHistory::extrapolate(const Frame& frame) {
  const auto was_under_way = [&](const SampleBuffer& buffer) {
    return buffer.is_steady && buffer.samples.back().at == frame.newest_tick && !buffer.samples.back().is_jump;
  };
  const bool is_cut_off = std::ranges::count_if(buffers, was_under_way) > 1;
  const double extrapolated = std::clamp(viewpoint_.source->moment() - frame.newest_tick, 0.0, frame.most_extrapolated);
  extrapolating_ = false;
  for (SampleBuffer& buffer : buffers) {
    buffer.extrapolated =
        is_cut_off && was_under_way(buffer) ? extrapolated : std::max(buffer.extrapolated - frame.ticks, 0.0);
    extrapolating_ |= buffer.extrapolated > 0;
  }
}

void InterpolationHistory::follow(const Entity& entity) {
  const void* value = entity.find_value(info_.id);
  if (value == nullptr) return;
  Components stored = copy_of_stored(value, info_.kind);
  show(entity, stored.data());
}

bool InterpolationHistory::is_driven_here(const Entity& entity) const {
  const auto found = handovers_.find(&entity);
  return found != handovers_.end() && found->second.driver() != Driver::interpolation;
}

void InterpolationHistory::cut_handover(const Entity& entity) {
  follow(entity);
  if (const auto found = handovers_.find(&entity); found != handovers_.end()) found->second.cut_short();
}

void InterpolationHistory::skip_to_newest(const Entity& entity) {
  forget(entity);
  record(entity, 0, false);
}

bool InterpolationHistory::read_predicted(EntityId id, void* stored) const {
  const detail::Predicted* prediction = viewpoint_.prediction_of(id);
  if (prediction == nullptr) return false;
  if (const void* value = prediction->find(id)->find_value(info_.id))
    std::memcpy(stored, value, fixed_size(info_.kind));
  prediction->read(id, info_.id, stored);
  return true;
}

void InterpolationHistory::show(const Entity& entity, void* stored) {
  const Moment moment = viewpoint_.source->moment_of(entity.id());
  if (!is_here(entity)) {
    if (const auto found = removed_.find(&entity); found != removed_.end())
      blender.write(value_at(found->second, moment), stored);
    if (!entity.is_destroyed()) read_predicted(entity.id(), stored);
    return;
  }
  Driver driver = viewpoint_.writes(entity, info_) ? Driver::owner : Driver::interpolation;
  if (driver != Driver::owner && read_predicted(entity.id(), stored)) driver = Driver::prediction;
  if (driver == Driver::interpolation && !handovers_.contains(&entity)) return read(entity, moment, stored);

  Handover& handover = handovers_[&entity];
  if (handover.driver() != driver) {
    if (handover.driver() == Driver::owner) continue_from_owner(entity, handover, moment);
    Components interpolated = copy_of_stored(stored, info_.kind);
    read(entity, moment, interpolated.data());
    handover.begin(driver, blender.read(interpolated.data()), moment);
  }
  if (driver == Driver::interpolation) read(entity, moment, stored);
  if (const SampleBuffer* buffer = buffer_of(entity); buffer != nullptr && buffer->jumped_at > handover.began_at() &&
                                                      (driver != Driver::interpolation || buffer->jumped_at <= moment))
    handover.cut_short();
  const Components drawn = handover.draw(blender, blender.read(stored));
  if (!handover.is_over()) blender.write(drawn, stored);
}

// The samples so far are the owner's own writes, which were ahead of the server's values. They give way to a path
// that leads to the server's newest value at the speed that is on screen.
void InterpolationHistory::continue_from_owner(const Entity& entity, const Handover& handover, Moment moment) {
  SampleBuffer* buffer = buffer_of(entity);
  if (buffer == nullptr || buffer->samples.back().at <= moment || frame_ticks_ <= 0) return;
  const Sample last = buffer->samples.back();
  buffer->step = add_scaled({}, handover.step(), 1 / frame_ticks_);
  buffer->samples = {{moment, add_scaled(last.value, buffer->step, moment - last.at)}, last};
}

}  // namespace tandem::motion
