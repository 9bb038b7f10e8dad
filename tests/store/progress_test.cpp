// How a long job shows its progress, and how it is cancelled.

#include <filesystem>
#include <future>
#include <thread>

#include "store/support/scene.hpp"

namespace {

struct SmallWorld : Scene {
  SmallWorld() {
    Host& host = start({location});
    for (int i = 0; i < 5; ++i) host.entities().create();
    stop(host);
    REQUIRE_OK(export_store(location, json, {.log = [](LogLevel, std::string_view line) { FAIL(line); }}));
    REQUIRE_OK(back_up_store(location, backup));
  }

  std::string location = folder / "world.db";
  std::string json = folder / "world.json";
  std::string backup = folder / "backup.db";
};

struct Sloth : Entity {
  explicit Sloth(Spawn spawn) : Entity(spawn) { std::this_thread::sleep_for(2s); }
};

/// What a job logs if its third row takes over two seconds.
template <class Job>
std::future<std::string> log_of_slow(Job job, const std::string& location, const std::string& file) {
  return std::async(std::launch::async, [=] {
    std::string lines;
    int rows = 0;
    const auto dawdle = [&] {
      if (++rows == 3) std::this_thread::sleep_for(2s);
      return false;
    };
    const auto outcome = job(location, file, {[&](LogLevel, std::string_view line) { lines += line; }, dawdle});
    return outcome ? lines : outcome.error().message;
  });
}

}  // namespace

TEST_CASE_FIXTURE(SmallWorld, "a job that takes long says how far it has got") {
  auto exporting = log_of_slow(export_store, location, folder / "slow.json");
  auto importing = log_of_slow(import_store, folder / "imported.db", json);
  auto copying = log_of_slow(back_up_store, location, folder / "slow.db");
  auto restoring = log_of_slow(restore_store, folder / "restored.db", backup);
  CHECK(exporting.get().ends_with("exporting entities: 3 so far"));
  CHECK(importing.get().ends_with("importing entities: 3 so far"));
  CHECK(copying.get().find(" so far") != std::string::npos);
  CHECK(restoring.get().find(" so far") != std::string::npos);
}

TEST_CASE_FIXTURE(Scene, "a server that is slow to create, close or update its world says how far it has got") {
  const StoreOptions options{.location = Postgres::instance().new_store(), .save_interval = 1h, .lease = 1min};
  schema.add_type<Sloth>("sloth");
  Host& host = **open(options);
  host.content = *Content::make(host.server, {{EntityId(1)}, {EntityId(2)}, {EntityId(3), "sloth"}});
  REQUIRE_OK(host.store->load(&*host.content));
  CHECK(host.has_logged("creating entities: 3 so far"));
  save(serve(host));

  // The last statement of a save waits, so all of its rows have been written by then.
  sql(options.location,
      "CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(3); RETURN NEW; END'");
  sql(options.location,
      "CREATE TRIGGER nap BEFORE UPDATE OF saves ON tandem_zones FOR EACH ROW EXECUTE FUNCTION nap()");
  host.entities().find(EntityId(1))->set(gold, 5);
  host.entities().destroy(EntityId(3));
  REQUIRE_OK(host.store->close());
  CHECK(host.has_logged("saving the world: 2 so far"));
  crash(host);

  schema.add<int>("silver");
  CHECK(start(options).has_logged("saving the update: 1 so far"));
}

TEST_CASE_FIXTURE(SmallWorld, "a job that is cancelled at any row leaves no file, and the store as it was") {
  const auto cancel_until_done = [&](auto job, const std::string& store, const std::string& file) {
    for (int last = 0;; ++last) {
      int rows = 0;
      const auto outcome = job(store, file, {.cancelled = [&] { return rows++ == last; }});
      if (outcome) return last;
      REQUIRE(outcome.error().message.ends_with("it was cancelled"));
      for (const auto& entry : std::filesystem::directory_iterator(folder / ""))
        CHECK_MESSAGE(entry.path().filename().string().find(".part") == std::string::npos, entry.path());
      CHECK(*export_store(location, folder / "now.json") == 5);
      std::filesystem::remove(folder / "now.json");
    }
  };
  CHECK(cancel_until_done(export_store, location, folder / "new.json") == 7);  // Two rows remember the schema.
  CHECK(cancel_until_done(import_store, folder / "imported.db", json) == 7);
  CHECK(cancel_until_done(back_up_store, location, folder / "new.db") >= 10);
  CHECK(cancel_until_done(restore_store, location, backup) >= 15);
}
