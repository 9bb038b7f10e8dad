#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "store/support/scene.hpp"

namespace {

/// While it lasts, no file of this process can grow past `bytes`.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
  }
  ~FullDisk() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

}  // namespace

TEST_CASE_FIXTURE(Scene, "a full disk is reported, play goes on, and saving catches up") {
  const StoreOptions options{.location = folder / "world.db", .close_timeout = 300ms};
  Host& host = start(options);
  Entity& chest = host.entities().create();
  const EntityId id = chest.id();
  chest.set(gold, 1);
  save(host);

  std::optional<FullDisk> full(1 << 20);
  bool durable = false;
  chest.set(gold, 2);
  chest.set(name, std::string(2 << 20, 'x'));
  host.store->when_durable([&] { durable = true; });
  until([&] { return host.store->stats().failed_saves >= 2; });
  CHECK_FAILS(host.store->ready(), "disk");
  CHECK(host.store->status());
  CHECK(host.has_logged("cannot save"));
  CHECK_FALSE(durable);
  chest.set(gold, 3);

  int expected = 3;
  SUBCASE("when there is room again") {
    full.reset();
    save(host);
    CHECK(durable);
    until([&] { return host.store->ready() && host.has_logged("works again"); });
  }
  SUBCASE("or else the last save stands") {
    CHECK_FAILS(host.store->close(), "was not saved");
    full.reset();
    expected = 1;
  }
  crash(host);
  CHECK(start(options).entities().find(id)->get(gold) == expected);
}

TEST_CASE_FIXTURE(Scene, "a second server on the same world is refused, and the first goes on") {
  const StoreOptions options{.location = any_store(folder), .lease = 3s};
  Host& host = start(options);
  CHECK_FAILS(open(options), "another server is");
  if (!store::is_shared(options.location)) {
    std::filesystem::create_symlink(options.location, folder / "link");
    CHECK_FAILS(open({.location = folder / "link", .zone = "other"}), "another server is");
  }
  host.entities().create();
  stop(host);
  CHECK(start(options).entities().size() == 1);
}

TEST_CASE_FIXTURE(Scene, "a newer format is refused and left alone") {
  const StoreOptions options{any_store(folder)};
  stop(start(options));
  sql(options.location, "UPDATE tandem_world SET format = 3");
  const std::string before = folder.read("world.db");
  const std::int64_t epoch = sql(options.location, "SELECT epoch FROM tandem_zones");
  CHECK_FAILS(open(options), "it has format 3");
  CHECK_FAILS(export_store(options.location, folder / "world.json"), "it has format 3");
  CHECK(folder.read("world.db") == before);
  CHECK(sql(options.location, "SELECT epoch FROM tandem_zones") == epoch);
}

TEST_CASE_FIXTURE(Scene, "a damaged file is refused, or else gives the world that was saved") {
  constexpr int count = 400;
  const StoreOptions options{folder / "world.db"};
  Host& first = start(options);
  for (int i = 1; i <= count; ++i) first.entities().create().set(gold, i);
  stop(first);
  const std::string sound = folder.read("world.db");

  for (const std::string& bytes : {sound.substr(0, sound.size() / 2), sound.substr(0, 50), std::string(9000, 'x')}) {
    folder.write("world.db", bytes);
    CHECK_FAILS(open(options), "damaged");
    CHECK(folder.read("world.db") == bytes);
  }

  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 60; ++round) {
    std::string bytes = sound;
    std::size_t place = 0;
    while (bytes[place = random() % bytes.size()] == 0) continue;  // Zeros are mostly free space.
    bytes[place] ^= static_cast<char>(1 << random() % 8);
    folder.write("world.db", bytes);
    INFO("at byte ", place);
    const Result<Host*> host = open(options);
    if (host && (*host)->store->load()) {
      CHECK((*host)->entities().size() == count);
      const auto is_right = [&](const Entity& entity) { return entity.id() == EntityId(entity.get(gold)); };
      CHECK(std::all_of((*host)->entities().begin(), (*host)->entities().end(), is_right));
    } else {
      ++refused;
    }
    if (host) crash(**host);
  }
  CHECK(refused > 30);
}

TEST_CASE_FIXTURE(Scene, "a file that is moved away is reported, and saving goes on once it is back") {
  const StoreOptions options{folder / "world.db"};
  Host& host = start(options);
  host.entities().create();
  save(host);
  std::filesystem::rename(options.location, folder / "elsewhere");
  host.entities().create();
  until([&] { return host.store->stats().failed_saves >= 2; });
  CHECK(host.has_logged("moved or deleted"));
  std::filesystem::rename(folder / "elsewhere", options.location);
  stop(host);
  CHECK(start(options).entities().size() == 2);
}

TEST_CASE_FIXTURE(Scene, "a database that has gone back in time is not written to") {
  const StoreOptions options{any_store(folder)};
  Host& host = start(options);
  host.entities().create();
  save(host);
  sql(options.location, "UPDATE tandem_zones SET saves = 0");
  host.entities().create();
  until([&] { return !host.store->status(); });
  CHECK_FAILS(host.store->status(), "has lost saves");
  CHECK(sql(options.location, "SELECT count(*) FROM tandem_entities") == 1);
}
