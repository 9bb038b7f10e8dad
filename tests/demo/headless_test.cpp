#include <csignal>

#include "demo/farm.hpp"

TEST_CASE("bots join the sample game and shoot") {
  const Folder folder;
  const RunningServer server(folder, "");
  Program bots = server.visit("--clients 3 --json");
  folder.write("s.toml", R"(
    timeout = 50
    [[step]]
    entity = "player"
    count = 3
    [[step]]
    entity = "player"
    values = { score = { at_least = 1 } }
  )");
  server.visit("--script s.toml").expect_exit(0, "3 players");
  bots.signal(SIGINT);
  bots.expect_exit(0);
  CHECK(report_of(bots)["synced"] == 3);
}

TEST_CASE("bots find that a server runs the ball game, and play it into a recording and a saved world") {
  const Folder folder;
  folder.write("s.toml", R"(
    timeout = 50
    [[step]]
    entity = "player"
    values = { team = 2, reload = { at_least = 0.1 } }
    [[step]]
    event = "flashed"
  )");
  const std::string flags = TANDEM_SOURCE_DIR "/deploy/ball.toml --store w.db ";
  RunningServer server(folder, flags + "--dump s.json");
  Program bots = server.visit("--clients 4 --latency 30 --record r.tandem --dump c.json");
  server.visit("--script s.toml").expect_exit(0, "4 players");
  server.signal(SIGTERM);
  server.expect_exit(0);
  bots.expect_exit(0);
  CHECK(dumped(folder, "c.json")["entities"] == dumped(folder, "s.json")["entities"]);
  tandem_demo(folder, "--headless --replay r.tandem").expect_exit(0, "at 60 a second");

  const RunningServer again(folder, flags);
  again.visit("--watch --seconds 1").expect_exit(0, "3 entities");
}

TEST_CASE("a mistake in the choice of a sample stops the server") {
  const Folder folder;
  for (const std::string line : {"sample = 'bal'", "sample = 2", "smaple = 'ball'"}) {
    folder.write("g.toml", "[game]\n" + line);
    tandem_server(folder, "g.toml --check").expect_exit(2, "g.toml:2: game.s");
  }
  folder.write("g.toml", "[game]\nsample = 'arena'");
  tandem_server(folder, "g.toml --check").expect_exit(0, "16 entities");
}

TEST_CASE("a client's recording ends with its dump, and never replaces a file") {
  const Folder folder;
  RunningServer server(folder, "");
  folder.write("s.toml", "[[step]]\ncommand = 'join'\nvalues = { name = 'Ada' }\n[[step]]\nsleep = 1");
  server.visit("--script s.toml --latency 30 --record r.tandem --dump c.json").expect_exit(0);
  server.await("client 1 left");
  tandem_demo(folder, "--headless --replay r.tandem --dump r.json").expect_exit(0, "1 player");
  nlohmann::json replayed = dumped(folder, "r.json");
  for (nlohmann::json& entity : replayed["entities"]) {
    if (entity["type"] != "player") continue;
    for (const char* secret :
         {"inventory", "velocity", "tandem.fighter.applied", "tandem.fighter.margin", "tandem.fighter.ahead"})
      CHECK(entity["properties"].erase(secret) == 1);
  }
  CHECK(replayed == dumped(folder, "c.json"));

  const std::string recording = folder.read("r.tandem");
  server.visit("--record r.tandem").expect_exit(1, "r.tandem exists and is left as it is");
  tandem_demo(folder, "--headless --replay r.tandem --dump r.tandem").expect_exit(2, "it would overwrite r.tandem");
  server.visit("--record new --dump ./new").expect_exit(2, "it would overwrite new");
  CHECK(folder.read("r.tandem") == recording);
}

TEST_CASE("a replay shows any tick, plays up to a cut, and fails at damage") {
  const Folder folder;
  Farm().record(folder / "r.tandem");
  const auto replay = [&](const std::string& flags) {
    return tandem_demo(folder, "--headless --replay r.tandem --dump r.json " + flags);
  };
  const auto wool = [&] { return dumped(folder, "r.json")["entities"]["1"]["properties"]["wool"]; };
  replay("--tick 123").expect_exit(0, "the recording has ticks 1 to 300, at 50 a second\n");
  CHECK(wool() == 123);
  replay("--seconds 2").expect_exit(0, "at tick 101");
  replay("--tick 301").expect_exit(1, "the recording has no tick 301");
  replay("--clients 2").expect_exit(2, "--replay");

  std::string bytes = folder.read("r.tandem");
  folder.write("r.tandem", bytes.substr(0, bytes.size() / 2));
  Program cut = replay("--json");
  cut.expect_exit(0, R"("cut_off":true)");
  CHECK(report_of(cut)["tick"] > 100);
  CHECK(wool() == report_of(cut)["last_tick"]);

  bytes[bytes.size() / 2] ^= 1;
  folder.write("r.tandem", bytes);
  replay("").expect_exit(1, "r.tandem is damaged at byte");
}

TEST_CASE("with no display it says to run headless") {
  const Folder folder;
  Farm().record(folder / "r.tandem");
  Program(folder, "/usr/bin/env", "SDL_VIDEODRIVER=x11 DISPLAY= " TANDEM_DEMO " --replay r.tandem")
      .expect_exit(2, "run it with --headless");
}
