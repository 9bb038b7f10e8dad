#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include <tandem/callbacks.hpp>
#include <tandem/property.hpp>

#include "base/describe.hpp"
#include "base/logger.hpp"

namespace tandem {

/// A game's handlers of events, whether those come from a client, a replay or an Interpolation.
class EventHandlers {
 public:
  explicit EventHandlers(const Logger& logger) : logger_(logger) {}
  EventHandlers(const EventHandlers&) = delete;
  EventHandlers& operator=(const EventHandlers&) = delete;

  /// `handler` fails if it cannot unpack the values, which is logged.
  Subscription add(const std::string& name, std::function<Status(const Row&, EntityId)> handler) {
    return by_name_[name].add([this, name, handler = std::move(handler)](const Row& values, EntityId subject) {
      if (const Status read = handler(values, subject); !read)
        logger_.write(LogLevel::error, "event " + detail::in_quotes(name) + " cannot be read: " + read.error().message);
    });
  }
  bool has(std::string_view name) const { return by_name_.contains(name); }

  void run(std::string_view name, const Row& values, EntityId subject) const {
    any(name, values, subject);
    if (const auto found = by_name_.find(name); found != by_name_.end()) found->second(values, subject);
  }

  /// Hears of every event, before its own handlers.
  Signal<std::string_view, const Row&, EntityId> any;

 private:
  const Logger& logger_;
  std::map<std::string, Signal<const Row&, EntityId>, std::less<>> by_name_;
};

}  // namespace tandem
