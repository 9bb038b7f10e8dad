#include "model/action_runner.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/scope_exit.hpp"
#include "model/access.hpp"
#include "model/errors.hpp"

namespace tandem::detail {
namespace {

Status has_needs(const Entity& entity, const Action& action) {
  for (const PropertyId need : action.needs()) {
    const PropertyInfo* info = entity.schema().find(need);
    if (info == nullptr) return foreign_key();
    if (!entity.has(need)) {
      return Error{ErrorCode::not_found, "the action needs the property " + in_quotes(info->name) + ", which " +
                                             describe(entity.id()) + " lacks"};
    }
  }
  return {};
}

}  // namespace

auto ActionRunner::count_call() {
  ++calls_;
  return ScopeExit([this] {
    if (--calls_ == 0) drop_ended();
  });
}

Result<ActionId> ActionRunner::run(Entity& entity, std::unique_ptr<Action> action) {
  if (!action) return Error{ErrorCode::invalid_argument, "the action is null"};
  if (const Status ready = has_needs(entity, *action); !ready) return ready.error();
  const ActionId id(++last_id_);
  const Running& running =
      running_.emplace_back(Running{id, &entity, std::move(action), Access::layout(entity).serial});
  by_entity_.emplace(&entity, id);
  const auto call = count_call();
  running.action->start(entity);
  return id;
}

ActionRunner::Running* ActionRunner::find(ActionId id) {
  const auto found = std::ranges::lower_bound(running_, id, {}, &Running::id);
  return found != running_.end() && found->id == id ? &*found : nullptr;
}

std::vector<ActionId> ActionRunner::ids_of(const Entity& entity) const {
  std::vector<ActionId> ids;
  for (auto [entry, last] = by_entity_.equal_range(&entity); entry != last; ++entry) ids.push_back(entry->second);
  std::ranges::sort(ids);
  return ids;
}

Entity& ActionRunner::end(Running& running) {
  const auto [first, last] = by_entity_.equal_range(running.entity);
  by_entity_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == running.id; }));
  ended_.push_back(std::move(running.action));
  return *std::exchange(running.entity, nullptr);
}

bool ActionRunner::stop(const Entity& entity, ActionId id) {
  Running* running = find(id);
  if (running == nullptr || running->entity != &entity) return false;
  const auto call = count_call();
  Action& action = *running->action;
  action.stop(end(*running));
  return true;
}

void ActionRunner::stop_all(const Entity& entity) {
  for (const ActionId id : ids_of(entity)) stop(entity, id);
}

void ActionRunner::forget_all(const Entity& entity) {
  const auto call = count_call();
  for (const ActionId id : ids_of(entity)) end(*find(id));
}

void ActionRunner::update(double seconds) {
  if (updating_ || !std::isfinite(seconds) || seconds < 0) {
    logger_.write(LogLevel::error, "update takes a finite time of 0 or more, and cannot be called from an action");
    return;
  }
  const auto call = count_call();
  updating_ = true;
  const ScopeExit done([this] { updating_ = false; });
  // NOLINTNEXTLINE(modernize-loop-convert): actions append to running_, which invalidates its iterators.
  for (std::size_t i = 0, count = running_.size(); i < count; ++i) {
    if (running_[i].entity != nullptr) advance(running_[i], seconds);
  }
}

void ActionRunner::advance(Running& running, double seconds) {
  Entity& entity = *running.entity;
  const std::uint64_t layout = Access::layout(entity).serial;
  if (std::exchange(running.checked_layout, layout) != layout) {
    if (const Status ready = has_needs(entity, *running.action); !ready) {
      logger_.write(LogLevel::warning, ready.error().message + " now, so it is stopped");
      stop(entity, running.id);
      return;
    }
  }
  if (running.action->update(entity, seconds).finished && running.entity != nullptr) end(running);
}

void ActionRunner::drop_ended() {
  if (running_.size() > 2 * by_entity_.size()) {
    std::erase_if(running_, [](const Running& running) { return running.entity == nullptr; });
  }
  std::exchange(ended_, {}).clear();  // Their destructors may call back.
}

}  // namespace tandem::detail
