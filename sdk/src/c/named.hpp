#pragma once

// Options that C passes by name.

#include <chrono>
#include <utility>

#include "c/values.hpp"

namespace tandem::c {

class NamedOptions {
 public:
  NamedOptions(const tandem_field* fields, std::size_t count) : unread_(from_c(fields, count)) {}

  /// Leaves the option as it is unless it was given. A duration is in milliseconds.
  template <class T>
  NamedOptions& read(const char* name, T& option) {
    if constexpr (std::same_as<T, bool>) {
      if (const Property given = take(name, Kind::boolean); !given.empty()) option = given.stored<bool>();
    } else if (const Property given = take(name, Kind::int64); !given.empty()) {
      const auto number = given.stored<std::int64_t>();
      if (number < 0 || std::cmp_greater(number, largest<T>())) fail_as_outside(name, largest<T>());
      option = static_cast<T>(number);
    }
    return *this;
  }
  /// Fails if one was given that nothing has read.
  void finish() const;

 private:
  template <class T>
  static constexpr std::uint64_t largest() {
    if constexpr (std::integral<T>) return std::numeric_limits<T>::max();
    return std::numeric_limits<std::int32_t>::max();
  }

  Property take(const char* name, Kind kind);
  [[noreturn]] static void fail_as_outside(const char* name, std::uint64_t largest);

  Row unread_;
  std::string known_;
};

}  // namespace tandem::c
