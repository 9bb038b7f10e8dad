#pragma once

#include <tandem/server.hpp>

#include "replication/server/interest/interest_manager.hpp"
#include "wire/learner.hpp"

namespace tandem::endpoint {

/// What all of a server's sessions read. It changes only between ticks, and in a tick's plan and merge.
struct SharedState {
  SharedState(const EntityManager& entities, const ServerOptions& given, const Logger& log)
      : options(given), logger(log), history(entities), interest(entities, history, log) {}

  const ServerOptions& options;
  const Logger& logger;
  replication::SnapshotHistory history;
  replication::InterestManager interest;
  replication::PacingRules pacing;
  double time_scale = 1;
  wire::Learner learner;
  const std::shared_ptr<const wire::Codebook> first_book = learner.book();  ///< Every client starts with it.
};

}  // namespace tandem::endpoint
