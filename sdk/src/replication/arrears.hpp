#pragma once

#include <optional>

#include "replication/viewer.hpp"

namespace tandem::replication {

/// Tells by ID which entities one client is behind on. It lasts for one client's turn in a tick.
class Arrears {
 public:
  explicit Arrears(Viewer& viewer) : viewer_(viewer) {}

  /// The entity's seat, unless the client is sure to have its state of `tick` or later, or has nothing to learn of
  /// it. For an entity that is destroyed or left the view, that state is its removal. Life::any stands for the last
  /// life of an ID that was destroyed.
  std::optional<Viewer::Seat> behind_on(Life life, Tick tick);

 private:
  using Departing = std::pair<Life, Viewer::Seat>;

  Viewer::Seat seat_of(Life life);

  Viewer& viewer_;
  std::optional<std::vector<Departing>> departing_;  // Sorted, once needed.
};

}  // namespace tandem::replication
