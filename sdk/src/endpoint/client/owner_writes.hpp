#pragma once

#include <map>

#include <tandem/messages.hpp>

#include "endpoint/client/client_session.hpp"

namespace tandem::endpoint {

/// A client's writes to what it owns. Each replaces the server's value in the mirror until the server has answered.
class OwnerWrites {
 public:
  OwnerWrites(EntityManager& entities, ClientMessages& messages, const ClientState& state,
              const std::unique_ptr<ClientSession>& session);

  /// Packets are applied between these two, inside one Batch, so that the game never sees the server's values
  /// meanwhile.
  void undo();
  void redo();
  /// Sends what was written since the last call.
  void flush();
  /// The server's values show again.
  void clear();

 private:
  struct Write {
    PropertyId property;
    Tick born;  // Of the entity.
    Property server_value;
    Property own;
    bool unsent = true;
    std::uint64_t first = 0, last = 0;  // The commands that carried it since it was last settled.
  };
  using Writes = std::map<std::pair<EntityId, std::uint32_t>, Write>;

  bool permits(const Entity& entity, const PropertyInfo& property) const;
  void note(const Entity& entity, const PropertyInfo& property, const Property& value);
  void settle(EntityId id, std::uint64_t command, const Result<Row>& rejected);
  void show(EntityId id, PropertyId property, const Property& value);

  EntityManager& entities_;
  ClientMessages& messages_;
  const ClientState& state_;
  const std::unique_ptr<ClientSession>& session_;
  Writes writes_;
  std::vector<EntityId> unsent_;  // In order of their first writes.
  std::uint64_t commands_ = 0;
  bool is_undone_ = false;
};

}  // namespace tandem::endpoint
