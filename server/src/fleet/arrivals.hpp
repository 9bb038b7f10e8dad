#pragma once

#include <unordered_set>

#include "fleet/context.hpp"

namespace tandem::fleet {

/// Fetches the entities with no user that other zones have handed to this one. A row stays marked as arriving until
/// this zone has saved it, so a crash on the way loses nothing.
class Arrivals {
 public:
  explicit Arrivals(Context context) : context_(std::move(context)) {}
  void poll();

 private:
  void receive(const Fetched& entities);

  Context context_;
  std::optional<Clock::time_point> query_at_ = Clock::time_point();  ///< Empty while a query is running.
  Tick saved_by_ = 1;  ///< The last arrivals stay marked as arriving until this tick is durable.
  std::unordered_set<EntityId> reported_;
};

}  // namespace tandem::fleet
