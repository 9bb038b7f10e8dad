#pragma once

#include "endpoint/server/session_manager.hpp"

namespace tandem::endpoint {

/// The server's messages: it hands commands to the game, and finds the sessions that events and links concern.
class MessageRouter final : public ServerMessages {
 public:
  MessageRouter(EntityManager& entities, SharedState& shared, SessionManager& sessions);
  MessageRouter(const MessageRouter&) = delete;
  MessageRouter& operator=(const MessageRouter&) = delete;
  ~MessageRouter() override { *self_ = nullptr; }

  Subscription on_sent(std::function<void(To, std::string_view, const Row&)> callback) override {
    return sent_.add(std::move(callback));
  }
  /// Runs the handlers of the commands that have come, up to each client's share of the tick.
  void handle_commands();
  /// In a tick's plan, once interest has followed it: hands the events and links so far to their sessions.
  void route_events();
  bool settled() const { return outgoing_.empty(); }

  Status link(const std::vector<EntityId>& entities);
  Status redirect(ClientId client, std::string_view address, std::string_view ticket);

 private:
  using Message = messaging::Message;
  struct Handler {
    CommandRules rules;
    Callback<void(const Request&, const Row&, const detail::Answer&)> run;
  };
  class OwedAnswer;
  /// An event that waits for the tick to end. Slots tell an entity from another life of its ID in the same tick.
  struct Outgoing {
    To to;
    Message message;
    std::uint32_t subject_slot;
    std::vector<std::uint32_t> awaited_slots;
  };

  Subscription handle(const std::string& name, CommandRules rules, RawHandler handler) override;
  Status post(To to, const Event<>& event, const detail::MessageBody& body) override;
  Subscription guard(PropertyId id, std::function<bool(const Entity&, const Property&)> accepts) override;

  void handle_command(ClientEntry& client, const Message& command);
  Result<Entity*> permit(ClientEntry& client, const Message& command, const CommandRules& rules);
  Entity* target_of(wire::Life life) const;
  Result<detail::MessageBody> write_properties(const Request& request, const Row& values);
  void answer(ClientId client, const Message& command, Result<detail::MessageBody> reply);
  Status enqueue(To to, Message::Kind kind, std::string_view name, Delivery delivery, const detail::MessageBody& body);

  void route(Outgoing& event);
  void route_early(ClientEntry& client);
  std::uint32_t resolve(wire::Life& life, std::uint32_t slot);
  std::uint32_t slot_of_destroyed(EntityId id);

  EntityManager& entities_;
  SharedState& shared_;
  const replication::SnapshotHistory& history_ = shared_.history;
  SessionManager& sessions_;
  std::map<std::string, Handler, std::less<>> handlers_;
  std::map<std::uint32_t, Callback<bool(const Entity&, const Property&)>> write_checks_;  // By property.
  Signal<To, std::string_view, const Row&> sent_;
  std::shared_ptr<MessageRouter*> self_ = std::make_shared<MessageRouter*>(this);  // For answers that outlive it.
  std::vector<ClientId> senders_;  // Those with commands to handle, in order of arrival.
  std::vector<Outgoing> outgoing_;
  std::vector<std::vector<EntityId>> links_;
  std::vector<std::pair<EntityId, std::uint32_t>> destroyed_;  // This tick's slots, sorted, once needed.
  std::vector<ClientId> recipients_;
};

}  // namespace tandem::endpoint
