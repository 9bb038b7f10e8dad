#pragma once

#include <algorithm>

#include "motion/blender.hpp"

namespace tandem::motion {

/// Where a drawn value comes from.
enum class Driver : std::uint8_t { interpolation, prediction, owner };

/// One property of one entity, as it is drawn across a change of driver. The drivers show different moments, so the
/// new one starts from where the old would have been, and makes up the difference at an even speed.
class Handover {
 public:
  /// Starts a frame, in which this share of a whole handover's time has passed.
  void advance(double share) {
    step_ = add_scaled(drawn_, before_, -1);
    before_ = drawn_;
    left_ = std::max(left_ - share, 0.0);
    has_just_begun_ = false;
  }

  /// `interpolated` is what this frame would show with no change, if that comes from interpolation.
  void begin(Driver driver, const Components& interpolated, Moment moment) {
    start_ = driver_ == Driver::interpolation ? add_scaled(interpolated, offset_, left_) : add_scaled(before_, step_);
    if (driver_ == Driver::interpolation) before_ = start_;
    driver_ = driver;
    began_at_ = moment;
    left_ = 1;
    has_just_begun_ = true;
  }
  /// For a teleport.
  void cut_short() { left_ = 0; }

  /// Gives what to draw for the driver's value. It may be called again as that changes within the frame.
  Components draw(const Blender& blender, const Components& value) {
    // The form nearest to the last, since an angle or a rotation has several.
    const Components change = blender.difference(value_, value);
    value_ = std::isfinite(length(change)) ? add_scaled(value_, change) : value;
    if (has_just_begun_) offset_ = blender.difference(value_, start_);
    if (!std::isfinite(length(offset_))) left_ = 0;
    if (left_ == 0) offset_ = {};
    return drawn_ = add_scaled(value_, offset_, left_);
  }

  Driver driver() const { return driver_; }
  Moment began_at() const { return began_at_; }
  bool is_over() const { return left_ == 0; }
  /// What was drawn moved by this in the last frame.
  const Components& step() const { return step_; }

 private:
  Driver driver_ = Driver::interpolation;
  Moment began_at_ = 0;
  double left_ = 0;
  bool has_just_begun_ = false;
  Components value_{}, start_{}, offset_{}, drawn_{}, before_{}, step_{};
};

}  // namespace tandem::motion
