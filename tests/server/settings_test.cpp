#include <doctest/doctest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include <tandem/dedicated.hpp>
#include <tandem/recording.hpp>

#include "config/command_line.hpp"
#include "config/cores.hpp"
#include "config/server_options.hpp"
#include "config/settings.hpp"
#include "programs.hpp"

namespace settings_test {
namespace {

Program server_with(const Folder& folder, const std::string& variables, const std::string& arguments) {
  return {folder, "/usr/bin/env", variables + " " TANDEM_SERVER " " + arguments};
}

TEST_CASE_FIXTURE(Folder, "a flag beats the environment, which beats the file") {
  std::filesystem::create_directory(*this / "etc");
  write("etc/s.toml", "[server]\nlisten = 0\ntick_rate = 1000\nticks = 3\ndump = \"out.json\"\n");
  server_with(*this, "", "etc/s.toml").expect_exit(0, "closing after 3 ticks");
  CHECK(read("etc/out.json").find("goblin") != std::string::npos);
  server_with(*this, "TANDEM_TICKS=4", "etc/s.toml").expect_exit(0, "closing after 4 ticks");
  server_with(*this, "TANDEM_TICKS=4", "etc/s.toml --ticks 5").expect_exit(0, "closing after 5 ticks");
  server_with(*this, "TANDEM_TIKS=4", "etc/s.toml").expect_exit(0, "TANDEM_TIKS is not a setting");
  server_with(*this, "TANDEM_SEND_RATE=20", "etc/s.toml").expect_exit(0, "closing after 3 ticks");
  server_with(*this, "TANDEM_DEFAULT_TICKS=4", "etc/s.toml").expect_exit(0, "closing after 3 ticks");
  server_with(*this, "TANDEM_DEFAULT_TICKS=4", "--listen 0").expect_exit(0, "closing after 4 ticks");
}

TEST_CASE_FIXTURE(Folder, "each limit is a setting") {
  using namespace std::chrono_literals;
  using namespace tandem::dedicated;
  write("s.toml", R"([server]
      bytes_per_second = 1001
      max_message_bytes = 2002
      max_queued_bytes = 4003
      commands_per_tick = 4
      view_changes_per_tick = 5
      checks_per_second = 0
      timeout_seconds = 7
      resume_grace_seconds = 0
      admission_timeout_seconds = 9
      connections_per_address = 1
      half_open_connections = 11
      handshakes_per_poll = 12
      datagrams_per_second = 1300
      store = "w.db"
      close_timeout_seconds = 14)");
  const std::string file = *this / "s.toml";
  const std::array arguments = {"server", file.c_str()};
  const Config config = std::get<Config>(parse_command_line(arguments.size(), arguments.data()));
  const tandem::ServerOptions got = *server_options(config);
  CHECK(std::vector<std::size_t>{got.bytes_per_second, got.max_message_bytes, got.max_queued_bytes,
                                 got.commands_per_tick, got.view_changes_per_tick, got.checks_per_second,
                                 got.limits.connections_per_address, got.limits.half_open_connections,
                                 got.limits.handshakes_per_poll, got.limits.datagrams_per_second} ==
        std::vector<std::size_t>{1001, 2002, 4003, 4, 5, 0, 1, 11, 12, 1300});
  CHECK(std::tuple(got.timeout, got.resume_grace, got.admission_timeout, store_options(config)->close_timeout) ==
        std::tuple(7s, 0s, 9s, 14s));

  RunningServer server(*this, "--connections-per-address 1");
  const Program first = server.visit("");
  server.await("joined");
  server.visit("").expect_exit(1, "connections_per_address");
}

TEST_CASE_FIXTURE(Folder, "the manual has every setting, and the program knows its version") {
  const std::string manual = read(TANDEM_SOURCE_DIR "/docs/server.md");
  for (const auto& setting : tandem::dedicated::all_settings())
    CHECK_MESSAGE(manual.find('`' + setting.key + '`') != std::string::npos, setting.key);
  const std::string version = tandem_server(*this, "--version").await("Tandem ");
  CHECK(read(TANDEM_SOURCE_DIR "/CMakeLists.txt").find("Tandem VERSION " + version + " ") != std::string::npos);
}

TEST_CASE_FIXTURE(Folder, "a file that cannot be written is refused before the world is opened") {
  std::filesystem::create_directory(*this / "folder");
  for (const std::string flag : {"--dump ", "--record "}) {
    for (const std::string& path : std::vector<std::string>{"folder", "absent/file", std::string(300, 'x')})
      tandem_server(*this, flag + path + " --listen 0 --store w.db").expect_exit(2, "cannot write " + path);
  }
  CHECK_FALSE(std::filesystem::exists(*this / "w.db"));
}

TEST_CASE_FIXTURE(Folder, "the server has a thread for each core that it can use, unless it is told a number") {
  using tandem::dedicated::usable_cores;
  const auto threads = [](int count) { return "replication and sockets: " + std::to_string(count) + "\n"; };
  const std::string arguments = "--listen 0 --ticks 1 --log-level debug";
  server_with(*this, "", arguments).expect_exit(0, threads(std::min(usable_cores(), 8)));
  server_with(*this, "TANDEM_THREADS=11", arguments).expect_exit(0, threads(11));

  const int unlimited = usable_cores(*this / "");
  std::filesystem::create_directory(*this / "cpu");
  write("cpu/cpu.cfs_period_us", "100000\n");
  for (const auto& [file, quota, cores] : {std::tuple{"cpu/cpu.cfs_quota_us", "-1\n", unlimited},
                                           {"cpu/cpu.cfs_quota_us", "100000\n", 1},
                                           {"cpu.max", "max 100000\n", unlimited},
                                           {"cpu.max", "50000 100000\n", 1},
                                           {"cpu.max", "190000 100000\n", 1},
                                           {"cpu.max", "200000 100000\n", std::min(unlimited, 2)},
                                           {"cpu.max", "900000000 100000\n", unlimited}}) {
    write(file, quota);
    CHECK(usable_cores(*this / "") == cores);
  }
}

TEST_CASE_FIXTURE(Folder, "a bad setting is refused with its key and its place") {
  for (const auto& [line, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"tickrate = 30", "s.toml:3: server.tickrate: unknown key"},
           {"tick_rate = 0", "s.toml:3: server.tick_rate: \"0\" is not a whole number from 1 to 1000"},
           {"threads = 65", "s.toml:3: server.threads: \"65\" is not a whole number from 1 to 64"},
           {"tick_rate = 1.5", "s.toml:3: server.tick_rate: expected"},
           {"log_format = \"xml\"", "server.log_format: \"xml\" is not one of text, json"},
           {"admin = \"localhost\"", "server.admin: \"localhost\" is not HOST:PORT"},
           {"zone = \"a b\"", "s.toml:3: server.zone: a zone's name is"},
           {"store = \"mysql://db\"", "s.toml:3: server.store: a store is the path of a file"},
           {"zone = \"north\"", "s.toml:3: server.zone: it needs --store"},
           {"store = \"w.db\"\ndump = \"./w.db\"", "s.toml:4: server.dump: it would overwrite w.db"}}) {
    write("s.toml", "[server]\n\n" + line);
    tandem_server(*this, "s.toml --check").expect_exit(2, complaint);
  }
  write("s.toml", "[sever]\n");
  tandem_server(*this, "s.toml --check").expect_exit(2, "s.toml:1: sever: unknown key");
  server_with(*this, "TANDEM_STORE=", "--check").expect_exit(2, "TANDEM_STORE: the value is empty");
  server_with(*this, "TANDEM_ALLOW_ANONYMOUS=true", "--check --key a --ticket-key b")
      .expect_exit(2, "TANDEM_ALLOW_ANONYMOUS: it contradicts --ticket-key");
}

TEST_CASE_FIXTURE(Folder, "no mistake on the command line prints a password") {
  const std::string url = "postgresql://me:hunter2@/world?host=" + *this / "";
  for (const std::string& arguments : std::vector<std::string>{
           "--stroe=" + url, "--stroe " + url, url, "--check --listen " + url, "--check --tick-rate=" + url,
           "--check --key " + url, "--check --password=hunter2", "--check -phunter2", "w.toml hunter2",
           "--check --log-level password=hunter2", "zones --stroe=" + url, "zones --store w.db " + url,
           "zones --store me:hunter2@db/world", "import --store w.db " + url, "keygen " + url + " k",
           "exprot --store " + url + " w.json", "ticket t --signing-key a --server-key b --user " + url}) {
    Program server = tandem_server(*this, arguments);
    REQUIRE(within_a_minute([&] { return server.has_ended(); }));
    INFO(arguments, " printed ", server.output());
    CHECK_FALSE(server.output().empty());
    CHECK(server.output().find("hunter2") == std::string::npos);
  }
  tandem_server(*this, "--stroe=" + url).expect_exit(2, "There is no flag --stroe\n");
}

TEST_CASE_FIXTURE(Folder, "a world is backed up and restored from the command line, and its dump is private") {
  tandem_server(*this, "--listen 0 --ticks 1 --store w.db --dump w.json").expect_exit(0);
  CHECK(std::filesystem::status(*this / "w.json").permissions() == std::filesystem::perms(0600));
  tandem_server(*this, "backup --store w.db b.db").expect_exit(0, "entities backed up to b.db");
  tandem_server(*this, "restore --store w.db b.db").expect_exit(0, "w.db.replaced-1");
  tandem_server(*this, "--listen 0 --ticks 1 --store w.db").expect_exit(0, "loaded");
}

TEST_CASE_FIXTURE(Folder, "--check reads everything and touches nothing") {
  const RunningServer running(*this, "");
  tandem_server(*this, TANDEM_SOURCE_DIR
                           "/deploy/world.toml --check --store w.db --admin 0 --record r --dump d "
                           "--listen " +
                           running.address())
      .expect_exit(0, "a new world would have 253 entities");
  for (const char* file : {"w.db", "admin.token", "r", "d"}) CHECK_FALSE(std::filesystem::exists(*this / file));
  tandem_server(*this, "--check --key absent.key").expect_exit(2, "absent.key");
}

TEST_CASE_FIXTURE(Folder, "--check gives a game the store that it relies on, but not the real one") {
  struct Saved : tandem::dedicated::Game {
    tandem::Schema schema() const override { return {}; }
    tandem::Result<void> start(tandem::Server& /*server*/) override {
      if (store() != nullptr && store()->zone() == "north") return {};
      return tandem::Error{tandem::ErrorCode::invalid_state, "there is no store"};
    }
  };
  const std::string file = *this / "w.db";
  const std::array arguments = {"saved", "--check", "--log-level", "error", "--zone", "north", "--store", file.c_str()};
  CHECK(tandem::dedicated::run<Saved>(arguments.size(), arguments.data()) == 0);
  CHECK(std::filesystem::is_empty(*this / ""));
}

TEST_CASE_FIXTURE(Folder, "a log line stays one line, as text and as JSON") {
  write("w.toml", "[[entities]]\ntype = \"a\\n\\\"b{}\\u001b\"\n");
  tandem_server(*this, "w.toml --check").expect_exit(2, R"(a\x0a"b{}\x1b)");

  Program server = tandem_server(*this, "w.toml --check --log-format json");
  server.expect_exit(2);
  std::istringstream text(server.output());
  std::vector<nlohmann::json> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(nlohmann::json::parse(line));
  REQUIRE(lines.size() == 2);
  CHECK(lines[0]["message"].get<std::string>().starts_with("nothing is being saved"));
  CHECK(lines[1]["level"] == "error");
  CHECK(lines[1]["message"].get<std::string>().find("a\n\"b{}\x1b") != std::string::npos);

  Program quiet = tandem_server(*this, "--check --log-level error");
  quiet.expect_exit(0);
  CHECK(quiet.output().empty());
}

TEST_CASE_FIXTURE(Folder, "a server that was held up says so and goes on") {
  RunningServer server(*this, "");
  const Program demo = server.visit("");
  server.await("joined");
  server.signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  server.signal(SIGCONT);
  server.await("have overrun");
  server.signal(SIGTERM);
  server.expect_exit(0);
}

TEST_CASE_FIXTURE(Folder, "--record writes a new file that replays") {
  const std::string arguments = TANDEM_SOURCE_DIR "/deploy/world.toml --listen 0 --ticks 5 --record game.rec";
  tandem_server(*this, arguments).expect_exit(0);
  tandem_server(*this, arguments).expect_exit(2, "game.rec");
  tandem::Replay replay;
  REQUIRE(replay.open(*this / "game.rec"));
  CHECK(replay.entities().size() == 253);
}

TEST_CASE_FIXTURE(Folder, "a game of one's own runs until it is over") {
  struct Match : tandem::dedicated::Game {
    tandem::Schema schema() const override { return {}; }
    void update(tandem::Server& server, double /*seconds*/) override {
      server.entities().create("goal");
      ++goals;
    }
    bool is_over() const override { return goals == 3; }
    int goals = 0;
  };
  const std::string dump = *this / "end.json";
  const std::array arguments = {"match", "--listen", "0", "--log-level", "error", "--dump", dump.c_str()};
  CHECK(tandem::dedicated::run<Match>(arguments.size(), arguments.data()) == 0);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  CHECK(nlohmann::json::parse(read("end.json"))["entities"].size() == 3);
}

}  // namespace
}  // namespace settings_test
