// The implementation of Store: one zone of a world. It owns the parts and sets the order in which they run.

#include <tandem/store.hpp>

#include "content/transient_values.hpp"
#include "content/update.hpp"
#include "fleet/arrivals.hpp"
#include "fleet/hand_offs.hpp"
#include "fleet/offline_users.hpp"
#include "fleet/users.hpp"
#include "store/progress.hpp"

namespace tandem::fleet {
namespace {

using namespace std::chrono_literals;
using dedicated::StoreOptions;
using store::Failure;

const StoreOptions& checked(const StoreOptions& options, const Server& server) {
  const auto require = [](bool holds, const char* otherwise) {
    if (!holds) throw Failure(ErrorCode::invalid_argument, otherwise);
  };
  store::require_zone_name(options.zone);
  require(options.save_interval >= 0s && options.save_interval <= 1h, "save_interval must be from 0 to an hour");
  require(options.lease >= 1s && options.lease <= 1h, "lease must be from a second to an hour");
  require(options.close_timeout > 0s && options.close_timeout <= 24h,
          "close_timeout must be above 0 and at most a day");
  require(server.current_tick() == 0 && server.entities().free_ids().first == EntityId(1),
          "a store must be opened before the server has entities or ticks, because it supplies the IDs");
  return options;
}

/// A connection that goes silent, as in a failover, must time out while the lease leaves time to make another.
std::chrono::milliseconds database_timeout(const StoreOptions& options) {
  return std::max<std::chrono::milliseconds>(options.lease / 3, 1s);
}

class Zone final : public dedicated::Store {
 public:
  Zone(Server& server, const StoreOptions& options) : server_(server.handle()), options_(checked(options, server)) {
    store::value_of(server.entities().use_ids(store::reserve_ids(*first_connection_)));
  }
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;
  ~Zone() override { release(); }

  bool fresh() const override { return lease_.saves_at_start() == 0; }
  const std::string& zone() const override { return options_.zone; }

  Result<void> load(dedicated::Content* content) override {
    if (!server_) return can_save();
    if (!first_connection_ || server_->current_tick() != 0)
      return Error{ErrorCode::invalid_state, "a store is loaded once, before the first tick"};
    const auto database = std::move(first_connection_);
    const auto count = store::attempt("cannot load " + name_ + ": ", [&] {
      saver_.require_empty_world();
      update(*database, content);
      content::TransientValues transient(server_->entities().schema(), content);
      return saver_.load(*database, [&](store::LoadedEntity& entity) { transient.add_to(entity); });
    });
    if (!count) return fault_ = count.error();  // Part of a world must never be saved.
    context_.log(LogLevel::info, fresh() ? "saving a new world to " + name_
                                         : "loaded " + std::to_string(*count) + " entities from " + name_);
    if (const Result<void> created = content != nullptr ? content->create(options_.log) : Result<void>(); !created)
      return fault_ = created.error();
    return {};
  }

  void announce(const std::string& address) override {
    if (!server_) return;
    zone_status_.address = address;
    zone_status_.key = server_->public_key().text();
    report();
  }

  void poll() override {
    if (!status()) return;
    unload_departures();
    report();
    worker_.deliver();
    saver_.poll();
    hand_offs_.poll();
    users_.poll();
    offline_users_.poll();
    arrivals_.poll();
    log_database_state();
  }

  void after_tick() override {
    if (status()) unload_departures();
  }

  Result<void> close() override {
    if (released_) return {};
    const Clock::time_point deadline = Clock::now() + options_.close_timeout;
    announce("");
    hand_offs_.close();
    Status saved = finish_save(deadline);
    if (saved) saved = save_last_tick(deadline);
    release();
    if (!saved) {
      return Error{saved.error().code, "what happened after tick " + std::to_string(durable_tick()) +
                                           " was not saved to " + name_ + ": " + saved.error().message};
    }
    context_.log(LogLevel::info, "saved the world to " + name_);
    return {};
  }

  Status status() const override {
    if (released_) return Error{ErrorCode::invalid_state, "the store is closed"};
    const Status saving = can_save();
    return saving ? lease_.status() : saving;
  }

  Status ready() const override {
    if (Status serving = status(); !serving) return serving;
    const Status works = context_.database_works();
    if (!works) return Error{works.error().code, "cannot save to " + name_ + ": " + works.error().message};
    if (!saver_.idle() &&
        saver_.stats().unsaved_seconds > std::chrono::duration<double>(options_.save_interval + 5s).count())
      return Error{ErrorCode::io, "saving to " + name_ + " is more than 5 s behind"};
    return {};
  }

  dedicated::StoreStats stats() const override {
    dedicated::StoreStats stats = saver_.stats();
    stats.hand_offs = hand_offs_.completed();
    stats.refused_hand_offs = hand_offs_.refused();
    return stats;
  }

  Tick durable_tick() const override { return saver_.durable_tick(); }
  // Whatever the game has done so far is committed by the next tick.
  void when_durable(std::function<void()> callback) override {
    saver_.when_durable(followed_ + 1, std::move(callback));
  }
  Subscription on_joined(Users::Joined callback) override { return users_.on_joined(std::move(callback)); }
  bool is_unloading(EntityId entity) const override { return saver_.tracker().is_unloading(entity); }
  Status hand_off(dedicated::HandOff order) override {
    const Status serving = status();
    return serving ? hand_offs_.begin(std::move(order)) : serving;
  }
  void read_user(UserId user, OfflineUsers::OnUser done) override { offline_users_.read(user, std::move(done)); }
  void edit_offline(dedicated::OfflineEdit edit, OfflineUsers::OnEdited done) override {
    offline_users_.edit(std::move(edit), std::move(done));
  }

 private:
  enum class Step : std::uint8_t { wait, unload, save };

  void update(Database& database, dedicated::Content* content) {
    content::Update update =
        content::plan_update(database, options_, server_->entities().schema(), content, content::Purpose::start);
    content::require_no_refusal(update.report);
    saver_.update(std::move(update.save), std::move(update.additions));
    if (!fresh()) content::log_changes(update.report, options_.log, "update: ");
  }

  /// An expired lease does not stop a save, because the database checks that no other server has taken the zone.
  Status can_save() const {
    if (!fault_) return fault_;
    if (!server_) return Error{ErrorCode::invalid_state, "the server was destroyed before its store was closed"};
    if (lease_.taken_over()) return lease_.status();
    const Status& last = saver_.last_attempt();
    return !last && last.error().code != ErrorCode::io ? last : Status();
  }

  // Runs at the end of each tick. A save's data is copied here, where the world cannot be changed, and so nothing can
  // be unloaded here. When entities are leaving, the save waits one tick and unload_departures() removes them in
  // between.
  void follow_tick() {
    if (released_ || !can_save()) return;
    if (first_connection_ || server_->current_tick() != ++followed_) {
      fault_ = Error{ErrorCode::invalid_state, first_connection_ ? "a store needs load() before the first tick"
                                                                 : "a tick was cut short, so its changes are unknown"};
      return;
    }
    saver_.follow_tick();
    if (!saver_.due()) return;
    const bool has_departures = users_.has_departures() || hand_offs_.has_departures();
    if (has_departures && next_step_ != Step::save) {
      saver_.tracker().watch_owners();
      next_step_ = Step::unload;
    }
    if (next_step_ == Step::unload) return;
    next_step_ = Step::wait;
    saver_.begin([this](ClientId client) { return users_.user_of(client); });
    if (has_departures) saver_.save_soon();
  }

  void unload_departures() {
    if (next_step_ != Step::unload) return;
    next_step_ = Step::save;
    std::vector<store::Departure> departures;
    hand_offs_.add_departures(departures);
    users_.add_departures(departures);
    if (Status unloaded = saver_.unload(departures); !unloaded) fault_ = std::move(unloaded);
  }

  /// Users' entities are saved under their user, so they need not be unloaded first.
  Status save_last_tick(Clock::time_point deadline) {
    const Tick last = followed_ + 1;
    next_step_ = Step::save;
    saver_.when_durable(last, {});
    server_->tick();
    if (Status saved = finish_save(deadline); !saved || durable_tick() >= last) return saved;
    return Error{ErrorCode::invalid_state, "close() cannot tick from inside a callback of the server"};
  }

  Status finish_save(Clock::time_point deadline) {
    store::Progress progress({.log = options_.log}, "saving the world");
    while (can_save()) {
      saver_.poll();
      if (saver_.idle()) return {};
      if (Clock::now() > deadline)
        return saver_.last_attempt() ? Error{ErrorCode::io, "the database is too slow; raise close_timeout"}
                                     : saver_.last_attempt();
      progress.reach(saver_.rows_written());
      worker_.deliver(10ms);
    }
    return can_save();
  }

  void report() {
    zone_status_.clients = users_.clients();
    zone_status_.entities = server_->entities().size();
    lease_.report(zone_status_);
  }

  void log_database_state() {
    const bool works = static_cast<bool>(context_.database_works());
    if (works == std::exchange(worked_, works)) return;
    if (works) return context_.log(LogLevel::info, "saving to " + name_ + " works again");
    if (const Status state = ready(); !state && status())
      context_.log(LogLevel::error, state.error().message + "; play goes on, and changes are kept until it works");
  }

  /// Lets the next server start at once. If it fails, the lease runs out by itself.
  void release() {
    if (std::exchange(released_, true)) return;
    worker_.stop([this](Database& database) { lease_.release(database); });
    first_connection_.reset();
    lock_.release();
  }

  Handle<Server> server_;
  StoreOptions options_;
  std::string name_ = "zone '" + options_.zone + "' of " + store::describe(options_.location);
  store::FileLock lock_{options_.location};
  std::unique_ptr<Database> first_connection_ = store::open_store(options_.location);  ///< Until load().
  store::Lease lease_{*first_connection_, options_};
  store::Worker worker_{options_.location, database_timeout(options_),
                        [this](Database& database) { lease_.renew(database); }};
  store::Saver saver_{*server_, options_, lease_, worker_};
  Context context_{server_, options_, lease_, worker_, saver_};
  Users users_{context_};
  HandOffs hand_offs_{context_, users_};
  OfflineUsers offline_users_{context_, users_};
  Arrivals arrivals_{context_};

  store::ZoneStatus zone_status_;
  Tick followed_ = 0;
  Step next_step_ = Step::wait;
  Status fault_;
  bool worked_ = true;
  bool released_ = false;
  ScopedSubscription ticks_ = server_->on_ticked([this](const ChangeSet&) { follow_tick(); });
};

}  // namespace
}  // namespace tandem::fleet

namespace tandem::dedicated {

Result<std::unique_ptr<Store>> Store::open(Server& server, const StoreOptions& options) {
  return store::attempt("cannot open " + store::describe(options.location) + ": ",
                        [&]() -> std::unique_ptr<Store> { return std::make_unique<fleet::Zone>(server, options); });
}

}  // namespace tandem::dedicated
