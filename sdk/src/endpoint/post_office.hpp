#pragma once

#include "endpoint/handlers.hpp"
#include "endpoint/lobby.hpp"

namespace tandem::endpoint {

/// The server's messages: it hands commands to the game, and finds the sessions that events and links concern.
class PostOffice final : public ServerMessages {
 public:
  PostOffice(EntityManager& entities, Replicator& replicator, Lobby& lobby, const ServerOptions& options,
             const Logger& logger);

  /// Runs the handlers of the commands that have come.
  void handle_commands();
  /// In a tick, after the views have followed it and before the sessions do.
  void dispatch();
  bool settled() const { return outgoing_.empty(); }

  Status link(const std::vector<EntityId>& entities);
  Status redirect(ClientId client, std::string_view address, std::string_view ticket);

 private:
  struct Handler {
    bool open;
    RawHandler run;
  };
  using Check = std::function<bool(const Entity&, const Property&)>;

  Subscription handle(const std::string& name, bool open, RawHandler handler) override;
  Status post(To to, const std::string& name, Delivery delivery, detail::Parcel parcel) override;
  Subscription guard(PropertyId id, Check accepts) override;

  void answer(ClientId client, const messaging::Opened& command, Result<detail::Parcel> reply);
  Result<detail::Parcel> carry_out(ClientId client, const messaging::Opened& command);
  Result<detail::Parcel> write_properties(const Request& request, const Row& values);
  Status require_session(ClientId client);
  Status enqueue(To to, messaging::Purpose purpose, std::string_view name, Delivery delivery, detail::Parcel parcel);

  void route(To to, const std::shared_ptr<Dispatch>& dispatch);
  void hand_over_early(ClientId client, Session& session);
  Named name(EntityId id) const;
  /// In the tick: completes what name() could not know yet. The slot becomes `none` if no client can know of it.
  void resolve(Named& named);
  /// `none` unless an entity with this ID was destroyed in this tick.
  std::uint32_t slot_of_destroyed(EntityId id);
  Entity* target_of(wire::Life life) const;

  EntityManager& entities_;
  Replicator& replicator_;
  Lobby& lobby_;
  const ServerOptions& options_;
  const Logger& logger_;
  Handlers<std::string, Handler> handlers_;
  Handlers<std::uint32_t, Check> checks_;  // By property.
  std::vector<std::pair<To, std::shared_ptr<Dispatch>>> outgoing_;
  std::vector<std::vector<EntityId>> links_;
  std::vector<std::pair<EntityId, std::uint32_t>> destroyed_;  // This tick's slots, sorted, once needed.
  std::vector<ClientId> recipients_;
};

}  // namespace tandem::endpoint
