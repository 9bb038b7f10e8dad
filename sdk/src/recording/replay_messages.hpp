#pragma once

#include <tandem/callbacks.hpp>
#include <tandem/messages.hpp>

#include "base/describe.hpp"
#include "base/event_handlers.hpp"
#include "base/logger.hpp"
#include "recording/notes.hpp"

namespace tandem::recording {

/// Runs a client's handlers for a recording's events. There is nobody to send a command to.
class ReplayMessages final : public ClientMessages {
 public:
  explicit ReplayMessages(LogCallback log) : logger_(std::move(log)) {}

  Subscription on_any(std::function<void(std::string_view, const Row&, EntityId)> callback) override {
    return handlers_.any.add(std::move(callback));
  }
  Tick tick() const override { return tick_; }

  void deliver(const Notes::Event& event) {
    tick_ = event.tick;
    handlers_.run(event.name, event.values, event.subject);
  }

 private:
  Subscription handle(const std::string& name, std::function<Status(const Row&, EntityId)> handler) override {
    return handlers_.add(name, std::move(handler));
  }

  Status post(const std::string& name, Delivery /*delivery*/, Row /*values*/, EntityId /*target*/,
              std::function<void(const Result<Row>&)> /*on_reply*/) override {
    return logger_.fail(ErrorCode::invalid_state, "command " + detail::in_quotes(name) + " cannot be sent to a replay");
  }

  Logger logger_;
  EventHandlers handlers_{logger_};
  Tick tick_ = 0;
};

}  // namespace tandem::recording
