#pragma once

#include <cstdint>
#include <memory>
#include <utility>

namespace tandem {

namespace detail {
struct Cancellable;
}

/// A handle to a callback. The callback lasts until it is cancelled, whether or not the handle is kept.
class Subscription {
 public:
  Subscription() = default;
  explicit Subscription(std::weak_ptr<detail::Cancellable> listener) : listener_(std::move(listener)) {}

  /// The callback never runs again. Safe at any time: twice, from the callback, or after its source is gone.
  void cancel();

 private:
  std::weak_ptr<detail::Cancellable> listener_;
};

/// Cancels its subscription when it goes out of scope.
class ScopedSubscription {
 public:
  ScopedSubscription() = default;
  ScopedSubscription(Subscription subscription) : subscription_(std::move(subscription)) {}
  ScopedSubscription(ScopedSubscription&&) noexcept = default;
  ScopedSubscription& operator=(ScopedSubscription&& other) noexcept {
    if (this != &other) {
      cancel();
      subscription_ = std::move(other.subscription_);
    }
    return *this;
  }
  ~ScopedSubscription() { cancel(); }

  void cancel() { subscription_.cancel(); }

 private:
  Subscription subscription_;
};

namespace detail {

/// What a Subscription points to. Any source of callbacks can own these.
struct Cancellable {
  virtual ~Cancellable() = default;
  virtual void cancel() = 0;
};

}  // namespace detail

inline void Subscription::cancel() {
  if (const auto listener = std::exchange(listener_, {}).lock()) listener->cancel();
}

}  // namespace tandem
