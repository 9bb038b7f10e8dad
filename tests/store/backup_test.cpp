#include <csignal>
#include <filesystem>

#include "store/support/bank.hpp"
#include "store/support/samples.hpp"

namespace {

int gold_in(const Bank& bank, Host& host) {
  int total = 0;
  for (const Entity& entity : host.entities()) total += entity.get(bank.gold);
  return total;
}

}  // namespace

TEST_CASE_FIXTURE(Scene, "a restore brings back the backup's world and users, keeps the later one, and reuses no ID") {
  const StoreOptions options{any_store(folder)};
  const std::string backup = folder / "backup.db";
  Host& first = start(options);
  const EntityId chest = (*first.entities().create("", {{"gold", 1}}))->id();
  first.entities().create("hero").set_owner(join(first, 7).id());
  save(first);
  CHECK(*back_up_store(options.location, backup) == 2);
  CHECK(std::filesystem::status(backup).permissions() == std::filesystem::perms(0600));
  CHECK_FAILS(back_up_store(options.location, backup), "exists");
  CHECK_FAILS(restore_store(options.location, backup), "stop");
  stop(first);

  Host& second = start(options);
  second.entities().find(chest)->set(gold, 2);
  Entity& later = second.entities().create("hero");
  const EntityId later_id = later.id();
  later.set_owner(join(second, 8).id());
  stop(second);
  sql(options.location, "CREATE TABLE scores AS SELECT 5 AS points");

  const std::string bytes = folder.read("backup.db");
  const auto restored = restore_store(options.location, backup);
  REQUIRE_OK(restored);
  CHECK(restored->entities == 2);
  CHECK((folder.read("backup.db") == bytes));
  CHECK(sql(options.location, "SELECT points FROM scores") == 5);
  Host& third = start(options);
  CHECK(third.entities().find(chest)->get(gold) == 1);
  CHECK(third.joined[join(third, 7).id()].size() == 1);
  CHECK(third.joined[join(third, 8).id()].empty());
  CHECK(third.entities().create().id() > later_id);
  stop(third);

  REQUIRE_OK(restore_store(options.location, restored->replaced));
  CHECK(start(options).entities().find(chest)->get(gold) == 2);
}

TEST_CASE_FIXTURE(Scene, "a backup of a busy or crashed store is whole, and can be restored over the crash") {
  const Bank bank;
  const std::string location = any_store(folder);
  Program server(folder, TANDEM_BANK, location);
  server.await("durable");
  for (const char* file : {"0.db", "1.db", "2.db"}) REQUIRE_OK(back_up_store(location, folder / file));
  server.signal(SIGKILL);
  server.expect_exit(-SIGKILL);
  if (store::is_shared(location)) {
    CHECK(*back_up_store(location, folder / "3.db") == Bank::accounts + 1);
  } else {  // From a twin, so that the restore below still meets the crash's log.
    for (const std::string suffix : {"", "-wal"}) folder.write("twin.db" + suffix, folder.read("world.db" + suffix));
    CHECK(*back_up_store(folder / "twin.db", folder / "3.db") == Bank::accounts + 1);
  }

  wait_until([&] { return static_cast<bool>(restore_store(location, folder / "0.db")); });  // For the lease.
  REQUIRE_OK(export_store(location, folder / "restored.json"));
  REQUIRE_OK(export_store(folder / "0.db", folder / "0.json"));
  CHECK((folder.read("restored.json") == folder.read("0.json")));
  for (const std::string& store : {location, folder / "1.db", folder / "2.db"})
    CHECK(gold_in(bank, start({store}, bank.schema)) == Bank::total);
}

TEST_CASE_FIXTURE(Scene, "a restore replaces a damaged or missing file, but never with a damaged backup") {
  const StoreOptions options{folder / "world.db"};
  const std::string backup = folder / "backup.db";
  std::filesystem::copy_file(TANDEM_SOURCE_DIR "/tests/store/fixtures/format-1.db", folder / "old.db");
  REQUIRE_OK(back_up_store(folder / "old.db", backup));
  CHECK(restore_store(options.location, backup)->replaced.empty());

  folder.write("world.db", std::string(9000, 'x'));
  CHECK_FAILS(open(options), "tandem-server restore");
  CHECK_FAILS(restore_store(options.location, folder / "absent.db"), "the backup cannot be used");
  CHECK_FAILS(restore_store(backup, backup), "not the store itself");
  const auto restored = restore_store(options.location, backup);
  REQUIRE_OK(restored);
  CHECK(folder.read(restored->replaced) == std::string(9000, 'x'));

  sql(backup, "UPDATE tandem_entities SET checksum = checksum + 1");
  CHECK_FAILS(restore_store(options.location, backup), "the backup cannot be used: entity 1 is damaged");
  CHECK_FAILS(back_up_store(backup, folder / "second.db"), "entity 1 is damaged");
  CHECK_FALSE(std::filesystem::exists(folder / "second.db"));
  CHECK(start(options, Samples().schema).entities().size() == 1);
}
