#pragma once

#include <tandem/values.hpp>

namespace tandem {

/// A field of an input for something that happens once, such as a shot. Make it true in the frame of the click. Exactly
/// one tick then sees it true, whatever the frame rate, and even if that tick's input is late.
class Click {
 public:
  constexpr Click(bool happened = false) : happened_(happened) {}
  constexpr operator bool() const { return happened_; }

 private:
  bool happened_;
};

template <>
struct ValueTraits<Click> {
  using Stored = bool;
  static constexpr ValueType type{Kind::boolean};
  static bool store(Click click) { return click; }
  static Click load(bool happened) { return happened; }
};

}  // namespace tandem
