#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace tandem::detail {

/// The range in which a precision, if there is one, must lie.
inline constexpr double min_precision = 1e-12;
inline constexpr double max_precision = 1e12;

/// Turns a float or double into a whole number of steps and back, keeping their order.
///
/// From 2^23 steps on, neighbouring floats are about a step apart anyway, so the count goes on through the bit
/// patterns: huge values, infinities and NaN travel exactly. A double switches at 2^50, past which rounding it twice
/// could give two results. With no precision it gives the raw bits.
template <class Real>
class BasicQuantizer {
 public:
  using Steps = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;

  BasicQuantizer() = default;
  explicit BasicQuantizer(double precision) {
    if (!(precision > 0)) return;
    precision = std::clamp(precision, min_precision, max_precision);
    // Dividing by a whole 100 rounds correctly, where multiplying by an inexact 0.01 does not.
    const double whole = std::round(1 / precision);
    const bool is_fraction = std::abs(whole * precision - 1) < 1e-7;
    steps_per_unit_ = is_fraction ? whole : 1 / precision;
    numerator_ = is_fraction ? 1 : precision;
    denominator_ = is_fraction ? whole : 1;
    step_ = numerator_ / denominator_;
    limit_bits_ = std::bit_cast<Bits>(scale(linear_steps));
  }

  /// Rounds half away from zero.
  Steps quantize(Real value) const {
    const auto bits = std::bit_cast<Bits>(value);
    const Bits magnitude = bits & ~sign_bit;
    if (magnitude < limit_bits_) [[likely]] {
      return static_cast<Steps>(value * steps_per_unit_ + std::copysign(just_under_half, double{value}));
    }
    if (limit_bits_ == 0) return static_cast<Steps>(bits);
    const auto steps = static_cast<Steps>(magnitude - limit_bits_ + linear_steps);
    return bits == magnitude ? steps : -steps;
  }

  /// Takes any number, also one that quantize() never gives.
  Real dequantize(Steps steps) const {
    if (limit_bits_ == 0) return std::bit_cast<Real>(steps);
    if (static_cast<Bits>(steps) + (linear_steps - 1) < 2 * linear_steps - 1) [[likely]] {
      return scale(static_cast<double>(steps));
    }
    const Bits magnitude = steps < 0 ? Bits{0} - static_cast<Bits>(steps) : static_cast<Bits>(steps);
    const Bits bits = std::min<Bits>(magnitude - linear_steps + limit_bits_, ~sign_bit);
    return std::bit_cast<Real>(steps < 0 ? bits | sign_bit : bits);
  }

  Real round(Real value) const { return dequantize(quantize(value)); }

 private:
  using Bits = std::make_unsigned_t<Steps>;
  static constexpr Bits sign_bit = Bits{1} << (sizeof(Bits) * 8 - 1);
  static constexpr Bits linear_steps = Bits{1} << (sizeof(Real) == 4 ? 23 : 50);
  static constexpr double just_under_half = 0.49999999999999994;  // Adding 0.5 would round this very number up.

  // A float has too few bits to show the error of multiplying instead.
  Real scale(double steps) const {
    return static_cast<Real>(sizeof(Real) == 4 ? steps * step_ : steps * numerator_ / denominator_);
  }

  double steps_per_unit_ = 0;
  Bits limit_bits_ = 0;  ///< Of the first value that travels exactly; 0 with no precision.
  double step_ = 1;
  double numerator_ = 1;
  double denominator_ = 1;
};

/// Both widths for one precision: float with int32 steps, and double with int64 steps.
class Quantizer : BasicQuantizer<float>, BasicQuantizer<double> {
 public:
  Quantizer() = default;
  explicit Quantizer(double precision) : BasicQuantizer<float>(precision), BasicQuantizer<double>(precision) {}

  using BasicQuantizer<float>::quantize, BasicQuantizer<double>::quantize;
  using BasicQuantizer<float>::dequantize, BasicQuantizer<double>::dequantize;
  using BasicQuantizer<float>::round, BasicQuantizer<double>::round;
};

}  // namespace tandem::detail
