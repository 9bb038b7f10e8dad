// How the store reaches PostgreSQL, and who can read its files.

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <future>

#include "store/support/samples.hpp"

namespace {

/// Why a store does not go on with a database on loopback that answers its offer of TLS with `answer`. Empty if it
/// does. The `hostaddr` is all that is dialled, so `host` only names it.
std::string refusal(const char* answer, const std::string& host, const std::string& more) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(listener, reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(listen(listener, 4) == 0);
  REQUIRE(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size) == 0);
  auto heard = std::async(std::launch::async, [listener, answer] {
    pollfd waiting{listener, POLLIN, 0};
    const int peer = poll(&waiting, 1, 30'000) == 1 ? accept(listener, nullptr, nullptr) : -1;
    std::array<char, 512> bytes{};
    ssize_t count = 0;
    while ((count = read(peer, bytes.data(), bytes.size())) == 8 && write(peer, answer, 1) == 1) continue;
    close(peer);
    return count > 8;
  });
  const std::string url = "postgresql://game@" + host + ":" + std::to_string(ntohs(address.sin_port)) +
                          "/world?hostaddr=127.0.0.1&gssencmode=disable" + more;
  Server server{Schema()};
  const std::string message = message_of(Store::open(server, {url}));
  const bool went_on = heard.get();
  close(listener);
  return went_on ? "" : message;
}

bool talks_in_plain_text(const std::string& host, const std::string& more = "") {
  const std::string message = refusal("N", host, more);
  if (!message.empty()) CHECK_MESSAGE(message.find("SSL was required") != std::string::npos, message);
  return message.empty();
}

unsigned mode_of(const std::string& path) { return static_cast<unsigned>(std::filesystem::status(path).permissions()); }

}  // namespace

TEST_CASE_FIXTURE(Folder,
                  "a database on another machine is reached only over TLS, unless the operator says otherwise") {
  CHECK_FALSE(talks_in_plain_text("db.invalid"));
  CHECK(talks_in_plain_text("localhost"));
  CHECK(talks_in_plain_text("127.0.0.1"));
  CHECK(talks_in_plain_text("db.invalid", "&sslmode=disable"));
  CHECK(talks_in_plain_text("db.invalid", "&sslmode=prefer"));

  setenv("PGSSLMODE", "prefer", 1);
  CHECK(talks_in_plain_text("db.invalid"));
  unsetenv("PGSSLMODE");

  write("services", "[trusted]\nsslmode=disable\n[other]\nuser=game\n");
  setenv("PGSERVICEFILE", (*this / "services").c_str(), 1);
  CHECK(talks_in_plain_text("db.invalid", "&service=trusted"));
  CHECK_FALSE(talks_in_plain_text("db.invalid", "&service=other"));
  unsetenv("PGSERVICEFILE");
}

TEST_CASE_FIXTURE(Folder, "a database on another machine must prove its name, unless the operator says otherwise") {
  const std::string no_authority = std::string("&sslrootcert=") + *this / "absent.crt";
  CHECK(refusal("S", "db.invalid", no_authority).find("add sslrootcert=FILE") != std::string::npos);
  CHECK(refusal("S", "db.invalid", no_authority + "&sslmode=require").empty());
}

TEST_CASE_FIXTURE(Scene, "of several hosts, a store finds the primary") {
  const Folder standby;
  const std::string script = TANDEM_SOURCE_DIR "/server/examples/zones/postgres";
  const auto shut_down = [](Program& postgres) {
    postgres.signal(SIGINT);
    postgres.expect_exit(0);
  };
  Program initial(standby, script, standby / "");
  initial.await("ready to accept connections");
  shut_down(initial);
  standby.write("data/standby.signal", "");
  Program reading(standby, script, standby / "");
  reading.await("ready to accept read-only connections");

  std::string location = Postgres::instance().new_store();
  location.insert(location.find("host=") + 5, standby / "" + ",");
  Host& host = start({location});
  host.entities().create();
  stop(host);
  CHECK(*export_store(location, folder / "world.json") == 1);
  shut_down(reading);
}

TEST_CASE_FIXTURE(Scene, "a store's files and its exports are for their owner alone") {
  const mode_t mask = umask(0);
  const StoreOptions options{folder / "world.db"};
  SUBCASE("in a new store") {}
  SUBCASE("in one that an earlier release left open to all") {
    std::filesystem::copy_file(TANDEM_SOURCE_DIR "/tests/store/fixtures/format-1.db", options.location);
    folder.write("world.db.lock", "");
    chmod(options.location.c_str(), 0644);
  }
  save(start(options, Samples().schema));
  REQUIRE_OK(export_store(options.location, folder / "world.json"));
  REQUIRE_OK(import_store(folder / "imported.db", folder / "world.json"));
  for (const char* file : {"world.db", "world.db-wal", "world.db-shm", "world.db.lock", "world.json", "imported.db"})
    CHECK_MESSAGE(mode_of(folder / file) == 0600, file);
  umask(mask);
}
