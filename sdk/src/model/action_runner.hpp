#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include <tandem/entity.hpp>

#include "base/logger.hpp"

namespace tandem::detail {

/// Runs one manager's actions in the order they started. The caller keeps destroyed entities alive during each call.
class ActionRunner {
 public:
  explicit ActionRunner(const Logger& logger) : logger_(logger) {}

  Result<ActionId> run(Entity& entity, std::unique_ptr<Action> action);
  bool stop(const Entity& entity, ActionId id);
  void stop_all(const Entity& entity);
  /// Ends them without calling them.
  void forget_all(const Entity& entity);
  /// Actions that start meanwhile wait for the next update.
  void update(double seconds);

 private:
  struct Running {
    ActionId id;
    Entity* entity;  ///< Null once it has ended.
    std::unique_ptr<Action> action;
    std::uint64_t checked_layout;  ///< The serial of a layout known to have what it needs.
  };

  Running* find(ActionId id);
  std::vector<ActionId> ids_of(const Entity& entity) const;
  Entity& end(Running& running);
  void advance(Running& running, double seconds);
  /// Counts a call into actions while the result lives.
  auto count_call();
  void drop_ended();

  const Logger& logger_;
  std::deque<Running> running_;  ///< By ascending ID. Appending keeps references valid.
  std::unordered_multimap<const Entity*, ActionId> by_entity_;
  std::vector<std::unique_ptr<Action>> ended_;  ///< Kept while they may be on the stack.
  std::uint64_t last_id_ = 0;
  int calls_ = 0;  ///< Into actions, now on the stack.
  bool updating_ = false;
};

}  // namespace tandem::detail
