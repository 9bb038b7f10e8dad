#pragma once

#include "endpoint/server/message_router.hpp"

namespace tandem::endpoint {

/// Takes a tick's changes to the clients, in three steps. Only the plan runs the game's predicate, and only the plan
/// and the merge write what clients share, so each client's work is independent of the others'.
class Replicator {
 public:
  Replicator(SharedState& shared, SessionManager& sessions, MessageRouter& router)
      : shared_(shared), sessions_(sessions), router_(router), worker_(shared) {}

  void tick(const ChangeSet& changes);
  replication::Itemizer& itemizer() { return worker_.encoder.itemizer(); }

 private:
  struct Job {
    ClientEntry* client;
    ServerSession::Quota quota;
  };

  void plan(const ChangeSet& changes);
  std::size_t evaluate_views();
  void share_pages_in_crowds();
  void work();
  void merge(const ChangeSet& changes);

  SharedState& shared_;
  SessionManager& sessions_;
  MessageRouter& router_;
  Worker worker_;
  std::vector<Job> jobs_;
};

}  // namespace tandem::endpoint
