// SQLite's write-ahead log after a crash.

#include <csignal>

#include "store/support/bank.hpp"
#include "store/support/scene.hpp"

TEST_CASE_FIXTURE(Scene, "the log of a crashed store is never replayed onto a file that was copied over it") {
  const Bank bank;
  const StoreOptions options{folder / "world.db"};
  const auto found_bank = [&](const std::string& location) {
    Host& host = start({location}, bank.schema);
    bank.found(host.entities());
    stop(host);
  };
  found_bank(options.location);
  SUBCASE("a copy from just before the start") { folder.write("copy.db", folder.read("world.db")); }
  SUBCASE("a copy by SQLite") { sql(options.location, "VACUUM INTO '" + folder / "copy.db" + "'"); }
  SUBCASE("another store") { found_bank(folder / "copy.db"); }

  Program server(folder, TANDEM_BANK, options.location);
  server.await("durable");
  server.signal(SIGKILL);
  server.expect_exit(-SIGKILL);
  const std::string crashed = folder.read("world.db");
  const std::string log = folder.read("world.db-wal");

  folder.write("world.db", folder.read("copy.db"));
  CHECK_FAILS(open(options, bank.schema), "world.db-wal holds saves of the one before");
  CHECK_FAILS(export_store(options.location, folder / "world.json"), "tandem-server restore");
  REQUIRE((folder.read("world.db") == folder.read("copy.db")));
  REQUIRE((folder.read("world.db-wal") == log));

  folder.write("world.db", crashed);
  CHECK((*start(options, bank.schema).entities().of_type("ledger").begin()).get(bank.days) > 0);
}
