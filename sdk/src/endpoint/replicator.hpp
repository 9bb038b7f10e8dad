#pragma once

#include "base/logger.hpp"
#include "endpoint/protocol.hpp"
#include "replication/audit.hpp"
#include "replication/courier.hpp"
#include "replication/interest/views.hpp"

namespace tandem::endpoint {

/// The parts of a server's replication that all its sessions share.
struct Replicator {
  Replicator(const EntityManager& entities, const Logger& logger)
      : journal(entities), views(entities, journal, logger) {}

  /// The message that takes a client from that book to the newest. Most clients need the same one.
  const std::string& codes_since(const std::shared_ptr<const wire::Codebook>& book) {
    if (last_codes.from != book || last_codes.to != encoder.book()) {
      last_codes = {book, encoder.book(),
                    compose(Topic::codes, [&](auto& out) { encoder.book()->save_changes(out, *book); })};
    }
    return last_codes.message;
  }

  replication::Journal journal;
  replication::Views views;
  replication::Scheduler scheduler{journal};
  replication::Encoder encoder{journal};
  replication::Auditor auditor{journal};
  /// At the end of each tick, while the world is still frozen.
  Signal<> ticked;
  /// The codes that every client starts with.
  std::shared_ptr<const wire::Codebook> first_book = encoder.book();
  struct {
    std::shared_ptr<const wire::Codebook> from, to;
    std::string message;
  } last_codes;
};

}  // namespace tandem::endpoint
