#include "endpoint/server/replicator.hpp"

#include "replication/server/prefetch.hpp"

namespace tandem::endpoint {

Replicator::Replicator(SharedState& shared, SessionManager& sessions, MessageRouter& router, ThreadPool& pool)
    : shared_(shared), sessions_(sessions), router_(router), pool_(pool) {
  while (workers_.size() < pool.threads()) workers_.push_back(std::make_unique<Worker>(shared));
}

void Replicator::tick(const ChangeSet& changes) {
  plan(changes);
  work();
  merge(changes);
}

void Replicator::plan(const ChangeSet& changes) {
  const ParallelFor parallel_for = [this](std::size_t count, const RangeBody& body) { share_changes(count, body); };
  shared_.history.commit(changes, parallel_for);
  shared_.interest.follow(changes, parallel_for);
  router_.route_events();
  jobs_.clear();
  for (ClientEntry* client : sessions_.admitted()) {
    if (client->stage == ClientEntry::Stage::connected && client->session.has_lost_count())
      sessions_.drop(*client, {ReasonCode::timed_out, "the client fell too far behind"});
    jobs_.push_back({client});
    if (client->stage != ClientEntry::Stage::gone && (client->session.has_view() || !client->is_held()))
      client->session.plan(shared_.interest);
  }
  std::size_t per_client_tuples = 0;
  std::size_t in_partial_pages = 0;
  for (const auto& worker : workers_) {
    per_client_tuples += worker->encoder.report().per_client_tuples;
    in_partial_pages += std::exchange(worker->changes_in_partial_pages, 0);
  }
  shared_.interest.plan(shared_.options.view_changes_per_tick, per_client_tuples + in_partial_pages);
  // The predicate may have ended any of them.
  std::erase_if(jobs_, [](const Job& job) { return job.client->stage == ClientEntry::Stage::gone; });
  share_pages_in_crowds(per_client_tuples);
}

// A change takes nanoseconds, so it takes thousands to pay for waking a helper.
void Replicator::share_changes(std::size_t count, const RangeBody& body) {
  constexpr std::size_t block = 256;
  constexpr std::size_t worth_a_helper = 32;  // Blocks.
  const std::size_t blocks = (count + block - 1) / block;
  pool_.for_each(blocks, 0, blocks < worth_a_helper ? 0 : worth_a_helper,
                 [&](ThreadPool::Batch batch) { body(batch.begin * block, std::min(batch.end * block, count)); });
}

// In a crowd, the same deltas are encoded for client after client. A view that fills half of the shared pages loses
// little by moving to those. A sparser one pays in bytes, so it moves only when the tick is in danger.
void Replicator::share_pages_in_crowds(std::size_t tuples) {
  constexpr std::size_t tuples_in_danger = 100'000;
  if (tuples <= 4 * shared_.history.active_count()) return;
  const std::uint16_t sparsest = tuples > tuples_in_danger ? 16 : 2;
  std::ptrdiff_t moves_left = 16'384;
  for (auto& [client, sparsest_shared] : jobs_) {
    // A client that is short of room is sent a choice of its own, which nobody shares.
    if (client->session.was_short_of_room() || !client->session.state().could_share(sparsest)) continue;
    sparsest_shared = sparsest;
    moves_left -= static_cast<std::ptrdiff_t>(client->session.state().per_client().taken());
    if (moves_left <= 0) return;
  }
}

// What the codes' learner sees depends on a worker's cache, and so on which clients it served before. So only a few
// clients are sampled, different ones in each tick, and this thread serves them first.
void Replicator::work() {
  constexpr std::size_t worth_a_helper = 16;
  const std::size_t count = jobs_.size();
  const std::size_t sampled = std::min(count, std::max<std::size_t>(count / 16, 2));
  first_job_ = count > sampled ? (shared_.history.now() * 0x9e3779b97f4a7c15 >> 32) % count : 0;
  now_ = sessions_.now();
  outputs_.resize(count);
  for (const auto& worker : workers_) {
    worker->encoder.begin_tick(shared_.learner, count);
    worker->packets.clear();
  }
  // This thread keeps the itemized counts too.
  itemized_ =
      itemizer().is_wanted() ? replication::Itemizer::sample_size(count, sessions_.total_stats().entities_in_view) : 0;
  pool_.for_each(count, std::max(sampled, itemized_), worth_a_helper,
                 [this](ThreadPool::Batch batch) { work_on(batch); });
}

void Replicator::work_on(ThreadPool::Batch batch) {
  Worker& worker = *workers_[batch.thread];
  worker.encoder.set_sampling(batch.begin == 0);
  const auto job_at = [&](std::size_t turn) { return (first_job_ + turn) % jobs_.size(); };
  // Looking ahead reads those sessions, so it must stay within the batch.
  const auto session_at = [&](std::size_t turn) {
    return &jobs_[job_at(std::min(turn, batch.end - 1))].client->session;
  };
  for (std::size_t turn = batch.begin; turn < batch.end; ++turn) {
    prefetch(session_at(turn + 3), sizeof(ServerSession));
    session_at(turn + 2)->prefetch_tables();
    replication::Prefetch::active_entities(session_at(turn + 1)->state());
    worker.encoder.itemizer().set_weight(
        turn < itemized_ ? static_cast<double>(jobs_.size()) / static_cast<double>(itemized_) : 0);
    const std::size_t begin = worker.packets.size();
    session_at(turn)->work(now_, jobs_[job_at(turn)].sparsest_shared, worker);
    outputs_[job_at(turn)] = {&worker, begin, worker.packets.size()};
  }
}

void Replicator::send() {
  for (const Output& output : outputs_) {
    for (std::size_t position = output.begin; position < output.end;) {
      const auto packet = output.worker->packets.at(position);
      sessions_.send(packet.label, packet.bytes);
      position = packet.end;
    }
  }
  sessions_.flush();
}

void Replicator::merge(const ChangeSet& changes) {
  send();
  for (const auto& [client, sparsest_shared] : jobs_) {
    if (client->session.queued_bytes() <= shared_.options.max_queued_bytes) continue;
    sessions_.end(*client, {ReasonCode::limit_exceeded,
                            "more reliable data is waiting for the client than max_queued_bytes allows"});
  }
  for (const auto& worker : workers_) shared_.history.deepen(worker->encoder.report().history_wanted);
  shared_.learner.add(workers_[0]->encoder.report().sampler);
  shared_.learner.end_tick();
  shared_.interest.end_tick(changes);
  shared_.pacing.forget_destroyed(changes);
}

}  // namespace tandem::endpoint
