#pragma once

// What holds the callbacks behind a Subscription, in the SDK and in add-ons. An empty callback is never called, and one
// may be cancelled or replaced at any time, even while it runs.

#include <functional>
#include <memory>
#include <vector>

#include <tandem/subscription.hpp>

namespace tandem {

/// At most one callback. A new one replaces the old.
template <class Signature>
class Callback {
 public:
  Subscription set(std::function<Signature> function) {
    entry_ = std::make_shared<Entry>();
    if (function) entry_->function = std::make_shared<std::function<Signature>>(std::move(function));
    return Subscription(entry_);
  }

  explicit operator bool() const { return entry_ && entry_->function; }

  /// Only if there is one.
  template <class... Args>
  auto operator()(Args&&... args) const {
    const auto running = entry_->function;
    return (*running)(std::forward<Args>(args)...);
  }

 private:
  struct Entry final : detail::Cancellable {
    void cancel() override { function.reset(); }
    std::shared_ptr<std::function<Signature>> function;
  };

  std::shared_ptr<Entry> entry_;
};

/// Any number of callbacks, which run in the order in which they were added. One that is added while they run waits for
/// the next occasion.
template <class... Args>
class Signal {
 public:
  Subscription add(std::function<void(Args...)> function) {
    auto next = std::make_shared<List>();
    for (const auto& callback : *list_) {
      if (callback) next->push_back(callback);
    }
    Subscription subscription = next->emplace_back().set(std::move(function));
    list_ = std::move(next);
    return subscription;
  }

  void operator()(const Args&... args) const {
    const auto running = list_;
    for (const auto& callback : *running) {
      if (callback) callback(args...);
    }
  }

 private:
  using List = std::vector<Callback<void(Args...)>>;

  std::shared_ptr<const List> list_ = std::make_shared<List>();
};

}  // namespace tandem
