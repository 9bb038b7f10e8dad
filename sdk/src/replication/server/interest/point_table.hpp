#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/hints.hpp"
#include "base/recycle.hpp"

namespace tandem::replication {

/// In doubles, since far from the origin a float is coarser than a small radius.
using Point = std::array<double, 3>;
/// Every distance from it compares false.
constexpr Point nowhere{std::numeric_limits<double>::quiet_NaN(), 0, 0};
inline bool is_somewhere(const Point& point) { return std::isfinite(point[0] + point[1] + point[2]); }

inline double squared_distance(const Point& a, const Point& b) {
  return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
}

/// A point for each slot, kept exactly. Most games' positions are floats, so it holds floats until a point needs more.
class PointTable {
 public:
  /// In a `flat` one every third coordinate is 0.
  explicit PointTable(bool flat) : axes_(flat ? 2 : 3) {}

  bool is_flat() const { return axes_ == 2; }
  /// New slots are `nowhere`.
  void extend(std::size_t slots) {
    is_wide_ ? grow(doubles_, slots * axes_, nowhere[0]) : grow(floats_, slots * axes_, static_cast<float>(nowhere[0]));
  }

  Point operator[](std::uint32_t slot) const {
    const auto load = [&](const auto* at) { return Point{at[0], at[1], is_flat() ? 0 : at[2]}; };
    return is_wide_ ? load(&doubles_[slot * axes_]) : load(&floats_[slot * axes_]);
  }
  void warm(std::uint32_t slot) const {
    is_wide_ ? prefetch(&doubles_[slot * axes_]) : prefetch(&floats_[slot * axes_]);
  }

  void set(std::uint32_t slot, const Point& point) {
    if (!is_wide_ && !std::ranges::all_of(point, is_float)) {
      doubles_.assign(floats_.begin(), floats_.end());
      floats_ = std::vector<float>();
      is_wide_ = true;
    }
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      if (is_wide_) {
        doubles_[slot * axes_ + axis] = point[axis];
      } else {
        floats_[slot * axes_ + axis] = static_cast<float>(point[axis]);
      }
    }
  }

 private:
  static bool is_float(double number) {
    return std::isnan(number) ||
           (std::abs(number) <= std::numeric_limits<float>::max() && static_cast<float>(number) == number);
  }

  std::size_t axes_;
  bool is_wide_ = false;
  std::vector<float> floats_;
  std::vector<double> doubles_;
};

}  // namespace tandem::replication
