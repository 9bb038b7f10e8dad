#pragma once

// A saved world, in a SQLite file or in a PostgreSQL database that several servers share.

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tandem/entity_row.hpp>
#include <tandem/server.hpp>
#include <tandem/subscription.hpp>

namespace tandem::dedicated {

class Content;

struct StoreOptions {
  /// The path of a SQLite file, which is made if there is none, or a postgresql:// URL.
  std::string location;
  /// The part of the database's world that this server holds.
  std::string zone = "main";
  /// From the start of one save to the start of the next. From 0, for every tick, to an hour.
  std::chrono::milliseconds save_interval{500};
  /// On PostgreSQL: how long play goes on without the database, and how long a dead server's zone stays locked.
  /// From 1 s to an hour.
  std::chrono::milliseconds lease{15'000};
  /// How long close() keeps trying to save.
  std::chrono::milliseconds close_timeout{20'000};
  /// The number of clients at which the zone counts as full.
  std::size_t capacity = 4000;
  /// Signs the tickets with which clients go to other zones. Without it, only entities with no owner can go.
  std::optional<TicketSecretKey> signing_key;
  LogCallback log;
  /// Properties and types whose saved values load() is to delete, where it would otherwise refuse to lose them.
  std::vector<std::string> drop{};
  /// Whether load() makes the content's entities as the files describe them, whatever play has done to them.
  bool reset_content = false;
};

struct StoreStats {
  std::uint64_t saves = 0;
  std::uint64_t failed_saves = 0;  ///< Each is tried again.
  std::uint64_t entities_written = 0;
  std::uint64_t bytes_written = 0;
  std::uint64_t hand_offs = 0;
  std::uint64_t refused_hand_offs = 0;
  double last_save_seconds = 0;  ///< How long its transaction took.
  double unsaved_seconds = 0;    ///< The play that a crash would lose now.
};

struct HandOff {
  EntityId entity;
  std::string zone;
  /// These go too, besides all else that the entity's owner owns and that is not of a shared type. Any that are gone
  /// by then are passed over.
  std::vector<EntityId> with{};
  /// Runs once. After a failure nothing has moved, and the error says why.
  std::function<void(const Status&)> done{};
};

struct SavedEntity {
  EntityId id;
  std::string type;
  Row properties;
};

struct SavedUser {
  std::string zone;     ///< The one that holds the user's entities.
  bool online = false;  ///< Connected to this server, or logging in to it.
  ClientId client{};    ///< The client that owns the entities, if they are in play here.
  /// By ID. As they are now if they are in play here, and otherwise as a login would load them.
  std::vector<SavedEntity> entities{};
};

struct OfflineEdit {
  UserId user{};
  EntityId entity{};
  Row properties{};  ///< An empty value removes its property.
  bool destroy = false;
};

/// Saves one server's world. It belongs to the server's thread, runs callbacks only in poll() and close(), and writes
/// from a thread of its own. It follows each Server::tick() by itself. Only open(), load() and close() wait for the
/// database.
class Store {
 public:
  /// Takes the zone, and gives the server IDs that were never used. Call it before any entity is created. On PostgreSQL
  /// it waits for an earlier holder's lease to run out. The server may be moved. If it is destroyed first, saving
  /// stops and status() says so.
  static Result<std::unique_ptr<Store>> open(Server& server, const StoreOptions& options);
  /// Saves nothing; see close().
  virtual ~Store() = default;

  /// The zone was never saved, so the game should create its first entities.
  virtual bool fresh() const = 0;
  virtual const std::string& zone() const = 0;
  /// Brings back the saved entities, but for those of users. Call it once, when the schema is complete and before the
  /// first tick. Unless fresh(), it refuses a world that already has entities to save, since each start would add more.
  ///
  /// First it brings the zone, with its offline users, up to the present schema and content in one transaction. If that
  /// would lose saved values, it fails with `refused`, names them and changes nothing. Last it creates what the saved
  /// world lacks of the content, which may be null.
  virtual Result<void> load(Content* content = nullptr) = 0;
  /// Lists the zone as open to clients at HOST:PORT, or with "" as closed to new ones.
  virtual void announce(const std::string& address) = 0;

  /// Call it after each Server::poll().
  virtual void poll() = 0;
  /// Optional, after Server::tick(). Unloads the entities that are leaving now, instead of in the next poll().
  virtual void after_tick() = 0;
  /// Call it after Server::close(). Ticks once more, saves and gives up the zone. An error says what was not saved.
  virtual Result<void> close() = 0;

  /// An error means that the server must stop serving now, as when it has lost its lease.
  virtual Status status() const = 0;
  /// Also an error while the database fails, which play survives.
  virtual Status ready() const = 0;
  virtual StoreStats stats() const = 0;

  /// A crash now would bring back the world as of this tick's end, or of a later one's.
  virtual Tick durable_tick() const = 0;
  /// Saves at the end of this tick, or as soon after as it can, and calls back once all that was done so far is safe.
  virtual void when_durable(std::function<void()> callback) = 0;

  /// Follows Server::on_connected, once the user's entities are back and owned by the client. There are none for a new
  /// user or a client with no ticket. Create a player's first entities and its view here: it is sent nothing of the
  /// world before. There may be any number of callbacks, and they run in the order in which they were added.
  virtual Subscription on_joined(std::function<void(ClientId, const std::vector<EntityId>&)> callback) = 0;
  /// For on_destroyed: the entity lives on, in the store or in another zone.
  virtual bool is_unloading(EntityId entity) const = 0;

  /// Moves entities to another zone in one transaction, and sends their owner after them. They stay in play until that
  /// zone is known to be up and to have room. If it fails at once, as when they are already on their way, `done` never
  /// runs.
  virtual Status hand_off(HandOff order) = 0;

  /// Gives a user's entities, whether the user is online or not, or fails with not_found. `done` runs once, unless the
  /// store stops first.
  virtual void read_user(UserId user, std::function<void(const Result<SavedUser>&)> done) = 0;
  /// Changes an entity of an offline user in one transaction, and gives it. None of the game's callbacks run. Fails
  /// with refused if the user is online, logging in or in another zone. After an io error the change may have been
  /// made. `done` runs once, unless the store stops first.
  virtual void edit_offline(OfflineEdit edit, std::function<void(const Result<SavedEntity>&)> done) = 0;
};

/// Logs what Store::load would add, change and remove, and fails if it would. It writes nothing, and works while a
/// server runs.
Result<void> check_store(const StoreOptions& options, const Schema& schema, Content* content = nullptr);

/// For following a job that may take long. Both are called on the job's own thread.
struct JobOptions {
  LogCallback log{};                  ///< Hears how far the job has got, every two seconds.
  std::function<bool()> cancelled{};  ///< Asked for each entity. True makes the job fail, and undo what it has done.
};

/// Writes every zone as of one moment to a new JSON file, even while servers run. Gives the number of entities.
/// The file "-" is the standard output.
Result<std::uint64_t> export_store(const std::string& location, const std::string& json_file,
                                   const JobOptions& job = {});
/// Fills a store that has no world yet, wholly or not at all. Gives the number of entities.
/// The file "-" is the standard input.
Result<std::uint64_t> import_store(const std::string& location, const std::string& json_file,
                                   const JobOptions& job = {});

/// Copies every zone and user as of one moment to a new SQLite file, even while servers run or after one has crashed,
/// and checks the copy. Gives the number of entities.
Result<std::uint64_t> back_up_store(const std::string& location, const std::string& backup_file,
                                    const JobOptions& job = {});

struct Restored {
  std::uint64_t entities = 0;
  std::string replaced;  ///< The new file that holds what the store held before, unless it held nothing.
};

/// Puts a backup's world in place of the store's, wholly or not at all. The store may be missing or damaged, but no
/// server may be using it.
Result<Restored> restore_store(const std::string& location, const std::string& backup_file, const JobOptions& job = {});

/// The entities that the rows of a SELECT describe, with columns named as in <tandem/data/table.hpp>. `type` is that of
/// the rows that name none. It waits for the database, which need not be a store.
Result<std::vector<EntityRow>> read_rows(const Schema& schema, const std::string& location, const std::string& query,
                                         const std::optional<std::string>& type = {});

/// The entities of transient types are the ones that a save lacks.
enum class Rows : std::uint8_t { all, transient };

/// Reads the rows and creates their entities, or none if one is wrong.
Result<std::vector<EntityId>> spawn_rows(EntityManager& entities, const std::string& location, const std::string& query,
                                         Rows which = Rows::all);

}  // namespace tandem::dedicated
