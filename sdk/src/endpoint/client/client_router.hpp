#pragma once

#include <deque>
#include <map>

#include "base/event_handlers.hpp"
#include "endpoint/client/client_session.hpp"

namespace tandem::endpoint {

/// The client's messages: it queues commands, and hands events and replies to the game. It outlives sessions, as the
/// game's handlers do.
class ClientRouter final : public ClientMessages {
 public:
  ClientRouter(const ClientState& state, const std::unique_ptr<ClientSession>& session, const ClientOptions& options,
               const Logger& logger)
      : state_(state), session_(session), options_(options), logger_(logger) {}

  Subscription on_any(std::function<void(std::string_view, const Row&, EntityId)> callback) override {
    return handlers_.any.add(std::move(callback));
  }
  Tick tick() const override { return tick_; }

  struct Redirect {
    std::string address, ticket;
  };
  /// Runs the handlers of what has come and waits for no state, up to a redirect.
  std::optional<Redirect> deliver(const std::function<void(const wire::Malformed&)>& give_up);
  /// Hands the commands to the session.
  void flush();
  /// No reply will come to what was sent, and what waits will not be sent. At a redirect, the commands that are aimed
  /// at no entity go on to the next server.
  void end_session(bool is_redirect = false);

  /// Posts whatever the game has said by other means, which must not be overtaken.
  std::function<void()> before_post;

 private:
  using Message = messaging::Message;
  using OnReply = std::function<void(const Result<Row>&)>;

  Subscription handle(const std::string& name, std::function<Status(const Row&, EntityId)> handler) override;
  Status post(const std::string& name, Delivery delivery, Row values, EntityId target, OnReply on_reply) override;
  void run_handler(const Message& message, const Row& values);
  /// The callback of an ask that has just left `outgoing_`, and nothing for any other command.
  OnReply take_on_reply(const Message& command);
  std::size_t most_bytes() const;

  const ClientState& state_;
  const std::unique_ptr<ClientSession>& session_;
  const ClientOptions& options_;
  const Logger& logger_;
  EventHandlers handlers_{logger_};
  Tick tick_ = 0;
  messaging::MessageQueue outgoing_;
  std::deque<OnReply> unsent_asks_;
  std::map<std::uint64_t, OnReply> sent_asks_;  // By their numbers in the session.
  std::uint64_t asks_ = 0;
  std::deque<std::pair<OnReply, Error>> unanswered_;  // To be told in the next deliver().
};

}  // namespace tandem::endpoint
