#pragma once

#include "motion/blender.hpp"

namespace tandem::motion {

/// One predicted property as it is drawn. It trails the newest prediction by two offsets: the part of the last
/// step that has yet to be shown, and the error of past corrections, which fades.
class SmoothedProperty {
 public:
  SmoothedProperty(const PropertyInfo& info, const Teleports& teleports)
      : info_(&info), blender_(info, teleports), counter_(teleports.counter) {}

  PropertyId property() const { return info_->id; }
  Components value_of(const Entity& entity) const {
    const void* value = entity.find_value(info_->id);
    return blender_.read(value != nullptr ? value : info_->options.default_value.data());
  }

  void start(const Entity& entity) {
    target_ = value_of(entity);
    remaining_ = error_ = {};
    count_ = count_of(entity);
    parent_ = parent_of(entity);
  }

  /// After the entity has been stepped by an input.
  void follow_step(const Entity& entity) {
    const Components change = retarget(entity);
    remaining_ = add_scaled(remaining_, change);
  }

  /// After a misprediction. Returns the size of the error, or 0 for a teleport.
  double correct(const Entity& entity) {
    const Components change = retarget(entity);
    error_ = add_scaled(error_, change);
    return length(change);
  }

  /// Once a frame: shows a share of the rest of the step, and keeps a share of the error.
  void advance(double share_gone, double share_kept) {
    constexpr double invisible = 1e-5;
    remaining_ = add_scaled({}, remaining_, 1 - share_gone);
    error_ = add_scaled({}, error_, length(error_) > invisible ? share_kept : 0);
  }

  void read(void* stored) const {
    const Components behind = add_scaled(remaining_, error_);
    if (behind != Components{}) blender_.write(add_scaled(target_, behind, -1), stored);
  }

 private:
  Property count_of(const Entity& entity) const { return entity.has(counter_) ? entity.get(counter_) : Property(); }

  /// The entity in whose coordinates the value is.
  EntityId parent_of(const Entity& entity) const {
    const AttachmentInfo* attachment = entity.schema().attachment();
    return attachment != nullptr && attachment->is_relative(info_->id) ? entity.get(attachment->parent) : EntityId();
  }

  Components retarget(const Entity& entity) {
    const Components value = value_of(entity);
    const Components change = blender_.difference(target_, value);
    if (blender_.is_jump(change) || count_of(entity) != count_ || parent_of(entity) != parent_) {
      start(entity);
      return {};
    }
    // q and -q are the same rotation, but the offsets hold for only one of them, so keep the sign.
    target_ = info_->kind == Kind::quat ? add_scaled(target_, change) : value;
    return change;
  }

  const PropertyInfo* info_;
  Blender blender_;
  PropertyId counter_;
  Property count_;
  EntityId parent_;
  Components target_{}, remaining_{}, error_{};
};

}  // namespace tandem::motion
