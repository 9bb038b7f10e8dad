#include "endpoint/client/owner_writes.hpp"

#include "model/access.hpp"
#include "model/attachments.hpp"

namespace tandem::endpoint {

using detail::Access;

OwnerWrites::OwnerWrites(EntityManager& entities, ClientMessages& messages, const ClientState& state,
                         const std::unique_ptr<ClientSession>& session)
    : entities_(entities), messages_(messages), state_(state), session_(session) {
  Access::let_owner_write(entities,
                          {std::bind_front(&OwnerWrites::permits, this), std::bind_front(&OwnerWrites::note, this)});
}

bool OwnerWrites::permits(const Entity& entity, const PropertyInfo& property) const {
  if (detail::is_carried(entity, property.id)) return false;
  return !is_undone_ && state_ != ClientState::disconnected && session_ &&
         entity.owner() == session_->welcome().client && session_->mirror().remote_schema().owner_writes(property.id);
}

void OwnerWrites::note(const Entity& entity, const PropertyInfo& property, const Property& value) {
  const Property old = entity.get(property.id);
  if (old == value) return;
  const Write first{property.id, session_->mirror().life_of(entity.id()).born, old};
  const auto [entry, is_new] = writes_.try_emplace({entity.id(), property.id.index}, first);
  Write& write = entry->second;
  if (is_new || !write.unsent) unsent_.push_back(entity.id());
  write.own = value;
  write.unsent = true;
}

void OwnerWrites::show(EntityId id, PropertyId property, const Property& value) {
  Entity* entity = entities_.find(id);
  if (entity != nullptr) value.empty() ? Access::remove(*entity, property) : Access::assign(*entity, property, value);
}

void OwnerWrites::undo() {
  is_undone_ = true;
  for (const auto& [key, write] : writes_) show(key.first, write.property, write.server_value);
}

void OwnerWrites::redo() {
  is_undone_ = false;
  for (auto next = writes_.begin(); next != writes_.end();) {
    auto& [key, write] = *next;
    const Entity* entity = entities_.find(key.first);
    if (entity == nullptr || !permits(*entity, *entities_.schema().find(write.property)) ||
        session_->mirror().life_of(key.first).born != write.born) {
      next = writes_.erase(next);
      continue;
    }
    write.server_value = entity->get(write.property);
    show(key.first, write.property, write.own);
    ++next;
  }
}

void OwnerWrites::clear() {
  const Batch batch(entities_);
  unsent_.clear();
  for (const auto& [key, write] : std::exchange(writes_, {})) {
    if (!is_undone_) show(key.first, write.property, write.server_value);
  }
}

void OwnerWrites::flush() {
  for (const EntityId id : std::exchange(unsent_, {})) {
    Row values;
    for (auto next = writes_.lower_bound({id, 0}); next != writes_.end() && next->first.first == id; ++next) {
      Write& write = next->second;
      if (!std::exchange(write.unsent, false)) continue;
      values.push_back({entities_.schema().find(write.property)->name, write.own});
      write.last = commands_ + 1;
      if (write.first == 0) write.first = write.last;
    }
    if (values.empty()) continue;
    const auto on_reply = std::bind_front(&OwnerWrites::settle, this, id, ++commands_);
    if (const Status sent = messages_.ask(messaging::write_command, values, id, on_reply); !sent)
      on_reply(sent.error());
  }
}

// The reply follows the entity's state, so `server_value` is the server's verdict.
void OwnerWrites::settle(EntityId id, std::uint64_t command, const Result<Row>& rejected) {
  // A rejection takes back what shows, but a later write is still for the server to judge.
  if (rejected && !rejected->empty() && state_ == ClientState::connected) flush();
  const Batch batch(entities_);
  for (auto next = writes_.lower_bound({id, 0}); next != writes_.end() && next->first.first == id;) {
    const Write& write = next->second;
    const std::string& name = entities_.schema().find(write.property)->name;
    const bool is_rejected = !rejected || std::ranges::count(*rejected, name, &NamedValue::name) != 0;
    const bool is_over = is_rejected || (command == write.last && !write.unsent);
    if (write.first == 0 || command < write.first || !is_over) {
      ++next;
      continue;
    }
    show(id, write.property, write.server_value);
    next = writes_.erase(next);
  }
}

}  // namespace tandem::endpoint
