#include "motion/timeline.hpp"

#include <algorithm>

#include "base/scope_exit.hpp"

namespace tandem::motion {

void Timeline::add_spawn(const Entity& entity, Tick tick) {
  std::list<Life>& lives = lives_[entity.id()];
  if (!lives.empty()) tick = std::max(tick, lives.back().tick);
  lives.push_back({&entity, false, tick});
  pending_.push_back({Pending::Kind::spawn, tick, entity.id()});
}

const Entity& Timeline::add_removal(const Entity& entity, Removal removal, Tick tick) {
  std::list<Life>& lives = lives_[entity.id()];
  if (lives.empty()) lives.push_back({&entity, true});
  Life& life = lives.back();
  life.copy = entity.copy();
  life.entity = life.copy.get();
  life.tick = std::max(life.tick, tick);
  pending_.push_back({Pending::Kind::removal, life.tick, entity.id(), removal});
  return *life.entity;
}

void Timeline::add_event(Tick tick, std::string_view name, const Row& values, EntityId subject) {
  if (handlers.has(name))
    pending_.push_back({Pending::Kind::event, tick, subject, Removal::destroyed, std::string(name), values});
}

void Timeline::skip() {
  for (Pending& pending : pending_) pending.tick = 0;
  for (auto& [id, lives] : lives_) {
    for (Life& life : lives) life.tick = 0;
  }
}

bool Timeline::skip_spawn(EntityId id) {
  const auto found = lives_.find(id);
  // An earlier life of the ID has to be shown out first.
  if (found == lives_.end() || found->second.size() > 1 || found->second.front().has_spawned) return false;
  found->second.front().has_spawned = true;
  if (!found->second.front().copy) lives_.erase(found);
  for (auto* list : {&pending_, &due_})
    list->remove_if([&](const Pending& each) { return each.kind == Pending::Kind::spawn && each.id == id; });
  return true;
}

void Timeline::show(const InterpolationSource& source) {
  std::list<Pending> fresh;
  for (auto next = pending_.begin(); next != pending_.end();) {
    const auto each = next++;
    if (each->tick == 0 || source.moment_of(each->id) >= static_cast<Moment>(each->tick))
      fresh.splice(fresh.end(), pending_, each);
  }
  fresh.sort([](const Pending& a, const Pending& b) { return a.tick < b.tick; });
  due_.splice(due_.end(), fresh);
  while (!due_.empty()) {
    const Pending pending = std::move(due_.front());
    due_.pop_front();
    run(pending);
  }
}

void Timeline::run(const Pending& pending) {
  if (pending.kind == Pending::Kind::event) return handlers.run(pending.name, pending.values, pending.id);
  std::list<Life>& lives = lives_.at(pending.id);
  lives.front().has_spawned = true;
  const Life life = lives.front();
  if (pending.kind == Pending::Kind::removal || !life.copy) lives.pop_front();
  if (lives.empty()) lives_.erase(pending.id);
  if (pending.kind == Pending::Kind::spawn) return created(*life.entity);
  const detail::ScopeExit done([&] { released(*life.entity); });
  if (!unhide(pending.id)) destroyed(*life.entity, pending.removal);
}

const Entity* Timeline::find(EntityId id, const EntityManager& mirror) const {
  if (hides(id)) return nullptr;
  const auto found = lives_.find(id);
  if (found == lives_.end()) return mirror.find(id);
  const Life& life = found->second.front();
  return life.has_spawned ? life.entity : nullptr;
}

std::vector<const Entity*> Timeline::entities(const EntityManager& mirror) const {
  std::vector<const Entity*> shown;
  shown.reserve(mirror.size());
  for (const Entity& entity : mirror) {
    if (!lives_.contains(entity.id())) shown.push_back(&entity);
  }
  for (const auto& [id, lives] : lives_) {
    if (lives.front().has_spawned) shown.push_back(lives.front().entity);
  }
  if (!hidden_.empty()) std::erase_if(shown, [&](const Entity* entity) { return hides(entity->id()); });
  return shown;
}

}  // namespace tandem::motion
