#include <doctest/doctest.h>
#include <httplib.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "programs.hpp"
#include "schedule.hpp"

namespace {

using nlohmann::json;

json entities_in(const Folder& folder, const std::string& dump) {
  return json::parse(folder.read(dump)).at("entities");
}

/// The sample world after some ticks, with no client.
json sample_world_after(int ticks) {
  const Folder folder;
  RunningServer(folder, "--dump s.json --ticks " + std::to_string(ticks)).expect_exit(0);
  CHECK(json::parse(folder.read("s.json")).at("tick") == ticks);
  return entities_in(folder, "s.json");
}

constexpr const char* meadow = R"(
[properties]
position = { type = "vec3", precision = 0.01 }
wool = "int32"
password = { type = "string", audience = "server" }

[types.sheep]
properties = { position = [0, 0, 0], wool = 3 }
actions = [{ action = "move_to", property = "position", target = [1, 2, 0], speed = 100 }]

[[entities]]
id = 17
type = "sheep"
properties = { password = "baa" }
)";

}  // namespace

TEST_CASE("the game's port, the admin port and the demo take IPv6 addresses") {
  if (std::string first; !(std::ifstream("/proc/net/if_inet6") >> first)) {
    MESSAGE("skipped: this machine has no IPv6");
    return;
  }
  const Folder folder;
  Program server = tandem_server(folder, "--listen [::1]:0 --admin [::1]:0");
  const std::string address = server.await("listening on ");
  CHECK(address.starts_with("[::1]:"));
  const httplib::Result health = httplib::Client(server.await("the admin port is ")).Get("/healthz");
  CHECK((health && health->status == 200));
  tandem_demo(folder, "--headless --seconds 2 --connect " + address).expect_exit(0, "1 of 1 clients synced");
}

TEST_CASE("twenty clients on a bad link end with the server's world") {
  const Folder folder;
  RunningServer server(folder, "--ticks 300 --dump s.json");
  server.visit("--clients 20 --loss 0.2 --latency 75 --jitter 25 --dump c.json")
      .expect_exit(0, "20 of 20 clients synced, with 0 desyncs");
  server.expect_exit(0, "closing after 300 ticks");

  const json last = entities_in(folder, "s.json");
  CHECK(entities_in(folder, "c.json") == last);

  const json first = sample_world_after(1);
  int died = 0;
  int moved = 0;
  for (const auto& [id, entity] : first.items()) {
    if (last.contains(id))
      moved += last[id]["properties"]["position"] != entity["properties"]["position"];
    else
      ++died;
  }
  CHECK(died > 0);
  CHECK(moved > 0);
  CHECK(last.size() >= 6);
}

TEST_CASE("soak: clients come and go at 25% loss and a second of delay" * doctest::skip()) {
  const Folder folder;
  const std::string link = " --loss 0.25 --latency 1000 --jitter 100";
  RunningServer server(folder, "--ticks 3600 --dump s.json");
  Program stayers = server.visit("--clients 10 --dump c.json" + link);
  for (int wave = 0; wave < 3; ++wave)
    server.visit("--clients 10 --seconds 35" + link).expect_exit(0, "10 of 10 clients synced, with 0 desyncs");
  stayers.expect_exit(0, "10 of 10 clients synced, with 0 desyncs");
  server.expect_exit(0, "closing after 3600 ticks");
  CHECK(entities_in(folder, "c.json") == entities_in(folder, "s.json"));
}

TEST_CASE("the demo mirrors a world from a file, and a signal closes the server cleanly") {
  for (const int signal : {SIGTERM, SIGINT}) {
    const Folder folder;
    folder.write("meadow.toml", meadow);
    RunningServer server(folder, "meadow.toml --dump s.json");
    server.visit("--seconds 1").expect_exit(0, "mirrors 1 entities");
    server.await("client 1 left");

    Program demo = server.visit("--dump c.json");
    server.await("client 2 joined");
    server.signal(signal);
    server.expect_exit(0, "closing after");
    demo.expect_exit(0, "1 of 1 clients synced");
    const json sheep = json::parse(R"({"17": {"type": "sheep", "properties": {"position": [1, 2, 0], "wool": 3}}})");
    CHECK(entities_in(folder, "s.json") == sheep);
    CHECK(entities_in(folder, "c.json") == sheep);
  }
}

TEST_CASE("the demo may start before the server, and fails if none comes") {
  const Folder folder;
  RunningServer silent(folder, "");  // It only keeps the port from being taken.
  silent.signal(SIGSTOP);
  silent.visit("--seconds 0.2 --dump c.json").expect_exit(1, "no server had answered");
  CHECK(folder.read("c.json").empty());

  Program demo = silent.visit("");
  silent.signal(SIGKILL);
  silent.expect_exit(-SIGKILL);
  tandem_server(folder, "--ticks 90 --listen " + silent.address()).expect_exit(0, "client 1 joined");
  demo.expect_exit(0, "goblins");
}

TEST_CASE("a server does not wait for ever for a client that has hung") {
  const Folder folder;
  RunningServer server(folder, "");
  const Program demo = server.visit("--latency 100");
  server.await("joined");
  demo.signal(SIGSTOP);
  server.signal(SIGTERM);
  server.expect_exit(0, "some clients have not caught up");
}

TEST_CASE("bad flags and files are refused by name") {
  const Folder folder;
  tandem_server(folder, "--help").expect_exit(0, "--allow-anonymous");
  tandem_server(folder, "--lisen 127.0.0.1:0").expect_exit(2, "--lisen");
  for (const std::string ticks : {"0", "-1", "1.5", "many", "99999999999999999999"})
    tandem_server(folder, "--listen 127.0.0.1:0 --ticks " + ticks).expect_exit(2, "--ticks");
  tandem_server(folder, "--listen 127.0.0.1:0 --tick-rate 1001").expect_exit(2, "from 1 to 1000");
  tandem_server(folder, "--listen 127.0.0.1").expect_exit(2, "HOST:PORT");
  tandem_server(folder, "--listen 127.0.0.1:0 --ticks 1 --dump nowhere/s.json").expect_exit(2, "nowhere/s.json");
  tandem_server(folder, "--listen 127.0.0.1:0 --ticks 1 --dump /dev/full").expect_exit(1, "cannot write /dev/full");
  tandem_server(folder, "--listen 127.0.0.1:0 absent.toml").expect_exit(2, "absent.toml");
  folder.write("bad.toml", "[properties]\nwool = \"fluff\"\n");
  tandem_server(folder, "--listen 127.0.0.1:0 bad.toml").expect_exit(2, "bad.toml:2");
  tandem_server(folder, "--listen 127.0.0.1:0 bad.toml --dump ./bad.toml").expect_exit(2, "would overwrite bad.toml");

  const RunningServer server(folder, "");
  tandem_server(folder, "--listen " + server.address()).expect_exit(1, server.address());
  tandem_demo(folder, "--headless --connect 127.0.0.1").expect_exit(1, "HOST:PORT");
  for (const std::string flag : {"--loss 20", "--loss nan", "--clients 0", "--latency -1", "--seconds soon"})
    server.visit(flag).expect_exit(2, flag.substr(0, flag.find(' ')));
}

TEST_CASE("a schedule makes up a small delay and gives up a large one") {
  using namespace std::chrono_literals;
  const tandem::dedicated::Clock::time_point start;
  tandem::dedicated::Schedule schedule(100, start);
  CHECK(schedule.next(start + 1ms) == start + 10ms);
  CHECK(schedule.next(start + 25ms) == start + 20ms);
  CHECK(schedule.next(start + 26ms) == start + 30ms);
  CHECK(schedule.skipped() == 0);
  CHECK(schedule.overruns() == 1);

  CHECK(schedule.next(start + 1040ms) == start + 1040ms);
  CHECK(schedule.skipped() == 100);
  CHECK(schedule.overruns() == 2);
  CHECK(schedule.next(start + 1041ms) == start + 1050ms);
}
