#pragma once

#include <map>

#include "store/save.hpp"
#include "store/tracker.hpp"
#include "store/worker.hpp"

namespace tandem::store {

/// Entities that leave the server in a save: into the store, or with a `zone` into that one.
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

  /// Gives the number of entities.
  std::size_t load(Database& database);

  void follow_tick();
  /// Brings the next save forward, but only so far that a busy zone does not save all the time.
  void hurry() { next_save_ = std::min(next_save_, saving_time_ + std::chrono::milliseconds(250)); }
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
  /// Why the last try failed.
  const Status& trouble() const { return trouble_; }
  dedicated::StoreStats stats() const;

  Records& records() { return records_; }
  Tracker& tracker() { return tracker_; }
  const Tracker& tracker() const { return tracker_; }

 private:
  bool is_stored(EntityId id) const;
  void send();
  void succeed();
  void top_up_ids();

  Handle<Server> server_;
  std::chrono::milliseconds interval_;
  Lease& lease_;
  Worker& worker_;
  Records records_{server_->entities()};
  Tracker tracker_{server_->entities(), records_};

  std::vector<std::pair<EntityId, std::int64_t>> loaded_;  ///< Until the first save; see Save::stored.
  EntityId first_new_id_;                                  ///< From here on, IDs were issued since the last save began.
  bool awaits_ids_ = false;

  std::map<EntityId, UserId> departed_;  ///< Since the last save began, with whom they are to be loaded.
  Save next_;                            ///< So far, only where they went.
  std::shared_ptr<Save> save_;
  std::string spare_bytes_;  ///< The last save's buffer, whose pages need not be faulted in again.
  std::int64_t last_number_;
  Tick saving_tick_ = 0, durable_tick_ = 0;
  Clock::time_point next_save_, saving_time_, durable_time_ = Clock::now();
  std::optional<Clock::time_point> retry_time_;
  Status trouble_;
  std::multimap<Tick, std::function<void()>> waiting_;
  dedicated::StoreStats stats_;
};

}  // namespace tandem::store
