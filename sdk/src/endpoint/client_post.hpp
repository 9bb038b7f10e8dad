#pragma once

#include "endpoint/uplink.hpp"

namespace tandem::endpoint {

/// A client's messages. It outlives sessions, as the game's handlers do.
class ClientPost final : public ClientMessages {
 public:
  ClientPost(const ClientState& state, const std::unique_ptr<Uplink>& uplink, const ClientOptions& options,
             const Logger& logger)
      : state_(state), uplink_(uplink), options_(options), logger_(logger) {}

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
  using OnReply = std::function<void(const Result<Row>&)>;
  struct Outgoing {
    messaging::Mail mail;
    Delivery delivery;
    OnReply on_reply;
  };

  Subscription handle(const std::string& name, std::function<Status(const Row&, EntityId)> handler) override;
  Status post(const std::string& name, Delivery delivery, Row values, EntityId target, OnReply on_reply) override;
  std::optional<messaging::Opened> open_next();
  void tell(std::string_view name, const Row& values, EntityId subject);
  std::size_t most_bytes() const;

  const ClientState& state_;
  const std::unique_ptr<Uplink>& uplink_;
  const ClientOptions& options_;
  const Logger& logger_;
  std::map<std::string, Signal<const Row&, EntityId>, std::less<>> handlers_;
  std::vector<Outgoing> outgoing_;
  std::size_t outgoing_bytes_ = 0;
  std::deque<OnReply> asked_;                         // Replies come in order.
  std::deque<std::pair<OnReply, Error>> unanswered_;  // To be told in the next deliver().
};

}  // namespace tandem::endpoint
