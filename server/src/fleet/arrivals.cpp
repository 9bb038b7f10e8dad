#include "fleet/arrivals.hpp"

#include <algorithm>

namespace tandem::fleet {

void Arrivals::poll() {
  if (!query_at_ || Clock::now() < *query_at_ || context_.saver.durable_tick() < saved_by_ ||
      !context_.database_works())
    return;
  query_at_.reset();
  context_.worker.query(
      [zone = context_.lease.zone()](store::Database& database) {
        return fetch(database, "zone = ?1 AND arriving = 1", {zone});
      },
      [this](const Result<Fetched>& fetched) {
        query_at_ = Clock::now() + store::Worker::heartbeat_interval;
        if (fetched) return receive(*fetched);
        if (fetched.error().code == ErrorCode::malformed && reported_.insert(EntityId()).second)
          context_.log(LogLevel::error, "nothing can arrive from other zones: " + fetched.error().message);
      });
}

void Arrivals::receive(const Fetched& entities) {
  // If an entity is back before the tick in which it left has ended, the whole set waits for the next query.
  const auto just_left = [&](const auto& entity) { return context_.saver.tracker().is_unloading(entity.first); };
  if (std::ranges::any_of(entities, just_left)) return;

  store::Records& records = context_.saver.records();
  const Batch batch(context_.server->entities());
  for (const auto& entity : entities) {
    auto loaded = store::attempt("", [&] { return records.prepare(entity.first, entity.second); });
    if (loaded && !loaded->transient) {
      records.restore(*std::move(loaded));
      saved_by_ = context_.server->current_tick() + 1;
      context_.saver.save_soon();
    } else if (reported_.insert(entity.first).second) {
      context_.log(LogLevel::error, store::label_of(entity.first) + " from another zone stays in the store: " +
                                        (loaded ? "its type is transient here" : loaded.error().message));
    }
  }
}

}  // namespace tandem::fleet
