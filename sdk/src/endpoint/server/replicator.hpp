#pragma once

#include "endpoint/server/message_router.hpp"

namespace tandem::endpoint {

/// Takes a tick's changes to the clients, in three steps. Only the plan runs the game's predicate, and only the plan
/// and the merge write what clients share, so each client's work is independent of the others', and
/// is shared among the pool's threads. The bytes do not depend on which of them served which client.
class Replicator {
 public:
  Replicator(SharedState& shared, SessionManager& sessions, MessageRouter& router, ThreadPool& pool);

  void tick(const ChangeSet& changes);
  replication::Itemizer& itemizer() { return workers_[0]->encoder.itemizer(); }

 private:
  struct Job {
    ClientEntry* client;
    std::uint16_t sparsest_shared = 0;  ///< See ServerSession::work().
  };
  /// Where a job's packets are.
  struct Output {
    const Worker* worker;
    std::size_t begin, end;
  };

  void plan(const ChangeSet& changes);
  void share_changes(std::size_t count, const RangeBody& body);
  void share_pages_in_crowds(std::size_t tuples);
  void work();
  void work_on(ThreadPool::Batch batch);
  void send();
  void merge(const ChangeSet& changes);

  SharedState& shared_;
  SessionManager& sessions_;
  MessageRouter& router_;
  ThreadPool& pool_;
  std::vector<std::unique_ptr<Worker>> workers_;  // One for each thread.
  std::vector<Job> jobs_;
  std::vector<Output> outputs_;  // By job.
  Time now_{};
  std::size_t first_job_ = 0;  // The work begins here, and goes round.
  std::size_t itemized_ = 0;   // How many of the first jobs are itemized.
};

}  // namespace tandem::endpoint
