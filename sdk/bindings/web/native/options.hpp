#pragma once

#include <chrono>
#include <cmath>
#include <limits>
#include <optional>

#include "values.hpp"

namespace tandem::web {

/// Reads an object of options into a struct's members. Those that it lacks keep their defaults.
class Options {
 public:
  explicit Options(Js object) : object_(std::move(object)) {}

  bool has(const char* name) const { return !object_[name].isUndefined(); }

  template <Value T>
  Options& read(const char* name, T& member) {
    if (!has(name)) return *this;
    const Result<Property> value = from_js(object_[name], ValueTraits<T>::type);
    value ? void(member = *value->as<T>()) : fail(name, value.error());
    return *this;
  }

  /// JavaScript gives every time in milliseconds.
  template <class Count, class Unit>
  Options& read(const char* name, std::chrono::duration<Count, Unit>& member) {
    using Milliseconds = std::chrono::duration<double, std::milli>;
    double count = Milliseconds(member).count();
    read(name, count);
    if (std::abs(count) <= std::numeric_limits<std::int32_t>::max())
      member = std::chrono::round<std::chrono::duration<Count, Unit>>(Milliseconds(count));
    else
      fail(name, {ErrorCode::out_of_range, "expected a time of under 24 days"});
    return *this;
  }

  void fail(const char* name, const Error& error) {
    if (status_) status_ = Error{error.code, name + (": " + error.message)};
  }
  /// The first failure.
  const Status& status() const { return status_; }

 private:
  Js object_;
  Status status_;
};

}  // namespace tandem::web
