#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <tandem/subscription.hpp>

namespace tandem::endpoint {

/// The callbacks of one occasion. One that is added while they run waits for the next.
template <class... Args>
class Signal {
 public:
  Subscription add(std::function<void(Args...)> callback) {
    std::erase_if(entries_, [](const auto& entry) { return entry->cancelled; });
    const auto entry = entries_.emplace_back(std::make_shared<Entry>());
    entry->cancelled = !callback;
    entry->callback = std::move(callback);
    return Subscription(entry);
  }

  void operator()(const Args&... args) const {
    for (const auto& entry : std::vector(entries_)) {
      if (!entry->cancelled) entry->callback(args...);
    }
  }

 private:
  struct Entry final : detail::Listener {
    void cancel() override { cancelled = true; }
    bool cancelled = false;
    std::function<void(Args...)> callback;
  };

  std::vector<std::shared_ptr<Entry>> entries_;
};

}  // namespace tandem::endpoint
