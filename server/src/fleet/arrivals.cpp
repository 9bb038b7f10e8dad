#include "fleet/arrivals.hpp"

#include <algorithm>

namespace tandem::fleet {

void Arrivals::poll() {
  if (!ask_at_ || Clock::now() < *ask_at_ || context_.saver.durable_tick() < saved_by_ || !context_.database_works())
    return;
  ask_at_.reset();
  context_.worker.ask(
      [zone = context_.lease.zone()](store::Database& database) {
        return fetch(database, "zone = ?1 AND arriving = 1", {zone});
      },
      [this](const Result<Fetched>& fetched) {
        ask_at_ = Clock::now() + store::Worker::pulse_interval;
        if (fetched) return receive(*fetched);
        if (fetched.error().code == ErrorCode::malformed && reported_.insert(EntityId()).second)
          context_.log(LogLevel::error, "nothing can arrive from other zones: " + fetched.error().message);
      });
}

void Arrivals::receive(const Fetched& entities) {
  // One that is back within the tick in which it left waits for the next look, with those that came with it.
  const auto just_left = [&](const auto& entity) { return context_.saver.tracker().is_unloading(entity.first); };
  if (std::ranges::any_of(entities, just_left)) return;

  store::Records& records = context_.saver.records();
  const Batch batch(context_.server->entities());
  for (const auto& entity : entities) {
    auto revival = store::attempt("", [&] { return records.fit(entity.first, entity.second); });
    if (revival && !revival->transient) {
      records.restore(*std::move(revival));
      saved_by_ = context_.server->current_tick() + 1;
      context_.saver.hurry();
    } else if (reported_.insert(entity.first).second) {
      context_.log(LogLevel::error, "entity " + std::to_string(entity.first.value()) +
                                        " from another zone stays in the store: " +
                                        (revival ? "its type is transient here" : revival.error().message));
    }
  }
}

}  // namespace tandem::fleet
