#pragma once

#include <tandem/client.hpp>

#include "view.hpp"

namespace tandem::web {

/// A Client for JavaScript. As a View, it is the mirror.
class ScriptClient final : public View {
 public:
  explicit ScriptClient(Client made) : View(made.schema()), client(std::move(made)) {}

  Js on(const std::string& name, const Js& body, const Js& callback);
  int on_created(const Js& callback);
  int on_destroyed(const Js& callback);
  int on_owner_changed(const Js& callback);
  Js on_changed(std::uint64_t key, const Js& callback);
  int on_synced(const Js& callback);
  int on_disconnected(const Js& callback);

  Client client;

 private:
  std::vector<const Entity*> all() const override;
  const Entity* find(EntityId id) const override { return client.entities().find(id); }
  Entity* find_writable(EntityId id) override { return client.entities().find(id); }
};

}  // namespace tandem::web
