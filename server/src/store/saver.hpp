#pragma once

#include <atomic>
#include <map>

#include "store/change_tracker.hpp"
#include "store/save.hpp"
#include "store/worker.hpp"

namespace tandem::store {

/// Entities that a save unloads from this server. With a `zone` they are handed to it, and otherwise they stay stored.
struct Departure {
  std::vector<EntityId> entities;
  UserId user;
  std::string zone{};
};

/// Loads the world, and then saves it. One save is under way at a time, and is tried until it succeeds; what changes
/// meanwhile goes into the next. So the database always holds the world as of one tick's end.
class Saver {
 public:
  Saver(Server& server, const dedicated::StoreOptions& options, Lease& lease, Worker& worker);

  /// Refuses a saved zone whose server has entities to save already.
  void require_empty_world();
  /// Before load(): writes `save` and waits for it. `additions` go into the first save of the running world.
  void update(Save save, std::vector<SavedEntry> additions);
  /// Gives the number of entities. `complete` may add to each before it is restored.
  std::size_t load(Database& database, const std::function<void(LoadedEntity&)>& complete);

  void follow_tick();
  /// Brings the next save forward, but only so far that a busy zone does not save all the time.
  void save_soon() { next_save_ = std::min(next_save_, saving_time_ + std::chrono::milliseconds(250)); }
  bool idle() const { return !save_; }
  bool due() const { return idle() && Clock::now() >= next_save_; }
  /// Takes entities out of the world, for the save that must begin at the end of the next tick. Only when due.
  Status unload(const std::vector<Departure>& departures);
  /// Begins a save. Only when idle, and straight after follow_tick().
  void begin(const std::function<UserId(ClientId)>& user_of);
  /// Tries a failed save again, and runs the callbacks that are due.
  void poll();

  Tick durable_tick() const { return durable_tick_; }
  void when_durable(Tick tick, std::function<void()> callback);
  /// The outcome of the last attempt to write a save.
  const Status& last_attempt() const { return last_attempt_; }
  dedicated::StoreStats stats() const;
  /// How far the save that is under way has got.
  std::uint64_t rows_written() const { return rows_written_; }

  Records& records() { return records_; }
  ChangeTracker& tracker() { return tracker_; }
  const ChangeTracker& tracker() const { return tracker_; }

 private:
  bool is_stored(EntityId id) const;
  /// Runs on the worker's thread.
  Written write(Database& database, const Save& save);
  void send();
  void succeed();
  void reserve_more_ids();

  Handle<Server> server_;
  std::chrono::milliseconds interval_;
  LogCallback log_;
  Lease& lease_;
  Worker& worker_;
  Records records_{server_->entities()};
  ChangeTracker tracker_{server_->entities(), records_};

  std::vector<std::pair<EntityId, std::int64_t>> loaded_;  ///< Until the first save; see Save::stored.
  EntityId first_new_id_;  ///< IDs from this one on were issued since the last save began.
  bool awaits_ids_ = false;

  std::map<EntityId, UserId> departed_;  ///< Unloaded since the last save began, with their users.
  Save next_;                            ///< The next save. Until begin(), it holds only hand-offs and content.
  std::shared_ptr<Save> save_;
  std::string spare_bytes_;  ///< The last save's buffer, reused to avoid page faults.
  std::atomic<std::uint64_t> rows_written_ = 0;
  std::int64_t last_number_;
  Tick saving_tick_ = 0, durable_tick_ = 0;
  Clock::time_point next_save_, saving_time_, durable_time_ = Clock::now();
  std::optional<Clock::time_point> retry_time_;
  Status last_attempt_;
  std::multimap<Tick, std::function<void()>> waiting_;
  dedicated::StoreStats stats_;
};

}  // namespace tandem::store
