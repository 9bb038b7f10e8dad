#include "store/saver.hpp"

#include <algorithm>

#include "store/progress.hpp"

namespace tandem::store {

constexpr std::size_t usual_record_bytes = 128;

Saver::Saver(Server& server, const dedicated::StoreOptions& options, Lease& lease, Worker& worker)
    : server_(server.handle()),
      interval_(options.save_interval),
      log_(options.log),
      lease_(lease),
      worker_(worker),
      last_number_(lease.saves_at_start()) {}

void Saver::require_empty_world() {
  const auto is_saved = [&](const Entity& entity) { return records_.is_saved(entity); };
  if (last_number_ > 0 && std::any_of(server_->entities().begin(), server_->entities().end(), is_saved)) {
    throw Failure(ErrorCode::invalid_state,
                  "the game created entities before the saved ones were loaded, so each start would add more; create "
                  "them only when the store is fresh, or give them a transient type");
  }
}

void Saver::update(Save save, std::vector<SavedEntry> additions) {
  next_.content = std::move(additions);
  if (save.empty()) return;
  save.number = ++last_number_;
  // On the worker's connection, since its heartbeats would time out behind a long transaction on another.
  std::optional<Status> outcome;
  worker_.post([&](Database& database) { write(database, save); }, [&](const Status& written) { outcome = written; });
  for (Progress progress({.log = log_}, "saving the update"); !outcome; progress.reach(rows_written_))
    worker_.deliver(Worker::heartbeat_interval);
  if (!*outcome) throw Failure(outcome->error());
}

std::size_t Saver::load(Database& database, const std::function<void(LoadedEntity&)>& complete) {
  Progress progress({.log = log_}, "loading entities");
  const Batch batch(server_->entities());  // So that on_created finds the targets of references.
  read_entities(database, "zone = ?1 AND user_id = 0 AND arriving = 0", {lease_.zone()}, [&](const StoredEntity& row) {
    progress.step();
    LoadedEntity loaded = records_.prepare(row.id, row.record);
    if (loaded.transient) return;
    complete(loaded);
    records_.restore(std::move(loaded));
    loaded_.emplace_back(row.id, row.checksum());
  });
  std::ranges::sort(loaded_);
  durable_time_ = Clock::now();
  return loaded_.size();
}

bool Saver::is_stored(EntityId id) const {
  // Before the first save, the game may have made and dropped an entity under the ID of one that is not loaded.
  if (saving_tick_ == 0) return std::ranges::binary_search(loaded_, id, {}, &std::pair<EntityId, std::int64_t>::first);
  return id < first_new_id_ || id >= server_->entities().free_ids().first;
}

void Saver::follow_tick() {
  tracker_.follow(server_->changes(), [this](EntityId id) { return is_stored(id); });
  reserve_more_ids();
}

void Saver::reserve_more_ids() {
  if (server_->entities().free_ids().count > ids_at_a_time / 2 || std::exchange(awaits_ids_, true)) return;
  worker_.query(reserve_ids, [this](const Result<IdRange>& range) {
    awaits_ids_ = false;
    if (range && server_->entities().use_ids(*range)) first_new_id_ = range->first;
  });
}

Status Saver::unload(const std::vector<Departure>& departures) {
  for (const auto& [ids, user, zone] : departures) {
    for (const EntityId id : ids) departed_[id] = server_->entities().find(id)->owner() ? user : UserId();
    if (zone.empty()) continue;
    if (user) next_.new_homes[user] = zone;
    for (const EntityId id : ids) next_.new_zones[id] = zone;
  }
  std::vector<EntityId> ids;
  ids.reserve(departed_.size());
  for (const auto& [id, user] : departed_) ids.push_back(id);
  if (tracker_.unload(ids)) return {};
  return Error{ErrorCode::invalid_state, "a store cannot unload entities inside Server::tick(); call it after that"};
}

void Saver::begin(const std::function<UserId(ClientId)>& user_of) {
  auto save = std::make_shared<Save>(std::exchange(next_, {}));
  std::vector<const Entity*> changed = tracker_.take_changed();
  std::map<EntityId, const Entity*> unloaded;  // Each ID once, even if the game restored and destroyed it again.
  const auto remains = tracker_.take_unloaded();
  for (const auto& entity : remains) unloaded.emplace(entity->id(), entity.get());
  const std::size_t staying = changed.size();
  for (const auto& [id, entity] : unloaded) changed.push_back(entity);
  std::erase_if(save->new_zones, [&](const auto& moved) { return !unloaded.contains(moved.first); });

  save->bytes = std::move(spare_bytes_);
  if (save->bytes.capacity() > 4 * usual_record_bytes * changed.size()) std::string().swap(save->bytes);
  save->bytes.clear();
  save->bytes.reserve(usual_record_bytes * changed.size());
  save->entries.reserve(changed.size());
  records_.append(changed, save->bytes, [&](const Entity& entity) {
    const bool stays = save->entries.size() < staying;
    const ClientId owner = records_.goes_with_owner(entity) ? entity.owner() : ClientId();
    const UserId user = !stays ? departed_[entity.id()] : owner ? user_of(owner) : UserId();
    save->entries.push_back({entity.id(), user, save->bytes.size()});
  });
  for (const auto& [id, entity] : unloaded) records_.forget(id);
  departed_.clear();
  save->destroyed = tracker_.take_destroyed();
  save->stored = std::exchange(loaded_, {});

  first_new_id_ = server_->entities().free_ids().first;
  saving_tick_ = server_->current_tick();
  saving_time_ = Clock::now();
  next_save_ = saving_time_ + interval_;
  if (last_number_ == 0 && !save->has_entities()) next_.content.swap(save->content);  // So that the zone stays fresh.
  if (save->empty()) return succeed();
  save->number = ++last_number_;
  save_ = std::move(save);
  send();
}

Written Saver::write(Database& database, const Save& save) {
  rows_written_ = 0;
  return write_save(database, lease_, save, [this](std::size_t rows) { rows_written_ += rows; });
}

void Saver::send() {
  retry_time_.reset();
  worker_.query([this, save = save_](Database& database) { return write(database, *save); },
                [this](const Result<Written>& written) {
                  if (!written) {
                    ++stats_.failed_saves;
                    last_attempt_ = written.error();
                    retry_time_ = Clock::now() + Worker::heartbeat_interval;
                    return;
                  }
                  ++stats_.saves;
                  stats_.entities_written += written->entities;
                  stats_.bytes_written += written->bytes;
                  stats_.last_save_seconds = written->seconds;
                  succeed();
                });
}

void Saver::succeed() {
  if (save_) spare_bytes_ = std::move(save_->bytes);
  save_.reset();
  last_attempt_ = {};
  durable_tick_ = saving_tick_;
  durable_time_ = saving_time_;
}

void Saver::poll() {
  if (retry_time_ && Clock::now() >= *retry_time_) send();
  while (!waiting_.empty() && waiting_.begin()->first <= durable_tick_) waiting_.extract(waiting_.begin()).mapped()();
}

void Saver::when_durable(Tick tick, std::function<void()> callback) {
  if (callback) waiting_.emplace(tick, std::move(callback));
  if (tick > saving_tick_) next_save_ = {};
}

dedicated::StoreStats Saver::stats() const {
  dedicated::StoreStats stats = stats_;
  stats.unsaved_seconds = std::chrono::duration<double>(Clock::now() - durable_time_).count();
  return stats;
}

}  // namespace tandem::store
