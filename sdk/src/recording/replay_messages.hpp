#pragma once

#include <map>

#include <tandem/callbacks.hpp>
#include <tandem/messages.hpp>

#include "base/logger.hpp"
#include "model/messages.hpp"
#include "recording/notes.hpp"

namespace tandem::recording {

/// Runs a client's handlers for a recording's events. There is nobody to send a command to.
class ReplayMessages final : public ClientMessages {
 public:
  explicit ReplayMessages(LogCallback log) : logger_(std::move(log)) {}

  Subscription on_any(std::function<void(std::string_view, const Row&, EntityId)> callback) override {
    return any_event_.add(std::move(callback));
  }
  Tick tick() const override { return tick_; }

  void deliver(const Notes::Event& event) {
    tick_ = event.tick;
    any_event_(event.name, event.values, event.subject);
    if (const auto found = handlers_.find(event.name); found != handlers_.end())
      found->second(event.values, event.subject);
  }

 private:
  Subscription handle(const std::string& name, std::function<Status(const Row&, EntityId)> handler) override {
    return handlers_[name].add([this, name, handler = std::move(handler)](const Row& values, EntityId subject) {
      if (const Status read = handler(values, subject); !read)
        logger_.write(LogLevel::error, "event " + detail::in_quotes(name) + " cannot be read: " + read.error().message);
    });
  }

  Status post(const std::string& name, Delivery /*delivery*/, Row /*values*/, EntityId /*target*/,
              std::function<void(const Result<Row>&)> /*on_reply*/) override {
    return logger_.fail(ErrorCode::invalid_state, "command " + detail::in_quotes(name) + " cannot be sent to a replay");
  }

  Logger logger_;
  Signal<std::string_view, const Row&, EntityId> any_event_;
  std::map<std::string, Signal<const Row&, EntityId>> handlers_;
  Tick tick_ = 0;
};

}  // namespace tandem::recording
