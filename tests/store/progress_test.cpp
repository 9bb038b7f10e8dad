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
