#pragma once

#include "base/logger.hpp"
#include "replication/audit.hpp"
#include "replication/interest/views.hpp"

namespace tandem::endpoint {

/// The parts of a server's replication that all its sessions share.
struct Replicator {
  Replicator(const EntityManager& entities, const Logger& logger)
      : journal(entities), views(entities, journal, logger) {}

  replication::Journal journal;
  replication::Views views;
  replication::Scheduler scheduler{journal};
  replication::Encoder encoder{journal};
  replication::Auditor auditor{journal};
  /// The codes that every client starts with.
  std::shared_ptr<const wire::Codebook> first_book = encoder.book();
};

}  // namespace tandem::endpoint
