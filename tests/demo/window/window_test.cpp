// Plays in the real window, on an X server of the test's own.

#include <csignal>
#include <fstream>
#include <sstream>

#include "demo/farm.hpp"

namespace {

constexpr std::uint32_t cyan = 0x38d6f5, violet = 0xac8cff, card = 0x171e30;

template <class Condition>
bool soon(Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  for (; !holds(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

class Desk {
 public:
  Desk() : display_("DISPLAY=:" + number()) {}
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;
  ~Desk() {
    x_server_.signal(SIGTERM);  // So that it removes its socket.
    x_server_.expect_exit(0);
  }

  /// The libraries behind SDL leak when they are unloaded.
  Program demo(const std::string& arguments) const {
    return {folder, "/usr/bin/env",
            display_ + " SDL_VIDEODRIVER=x11 SDL_RENDER_DRIVER=software SDL_FRAMEBUFFER_ACCELERATION=0" +
                " ASAN_OPTIONS=detect_leaks=0 " TANDEM_DEMO " --json " + arguments};
  }

  void act(const std::string& commands) const {
    Program(folder, "/usr/bin/env", display_ + " xdotool " + commands).expect_exit(0);
  }

  std::uint32_t colour_at(int x, int y) const {
    std::ifstream screen(folder / "Xvfb_screen0", std::ios::binary);
    const auto bytes_at = [&](std::uint32_t offset) {
      std::array<unsigned char, 4> bytes{};
      screen.seekg(offset).read(reinterpret_cast<char*>(bytes.data()), bytes.size());
      return bytes;
    };
    const auto header_field = [&](std::uint32_t index) -> std::uint32_t {
      const auto bytes = bytes_at(4 * index);
      return bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    };
    // An XWD file: the header, 12 bytes for each entry of the colour map, and then the lines.
    const auto pixel = bytes_at(header_field(0) + 12 * header_field(19) + y * header_field(12) + 4 * x);
    return pixel[2] << 16 | pixel[1] << 8 | pixel[0];
  }

  /// A software renderer may round a colour down.
  bool shows(std::uint32_t colour, int x, int y) const {
    const std::uint32_t found = colour_at(x, y);
    return std::ranges::all_of(std::array{0, 8, 16}, [&](int shift) {
      return std::abs(static_cast<int>(found >> shift & 255) - static_cast<int>(colour >> shift & 255)) <= 3;
    });
  }

  const Folder folder;

 private:
  /// Xvfb prints it on a line of its own once it is ready, perhaps after warnings.
  std::string number() const {
    std::string line;
    const auto is_number = [&] { return !line.empty() && line.find_first_not_of("0123456789") == std::string::npos; };
    const bool is_ready = soon([&] {
      std::istringstream lines(x_server_.output());
      while (std::getline(lines, line) && !lines.eof()) {
        if (is_number()) return true;
      }
      return false;
    });
    REQUIRE_MESSAGE(is_ready, "Xvfb did not start: ", x_server_.output());
    return line;
  }

  Program x_server_{folder, "/usr/bin/env", "Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 1280x720x24 -fbdir ."};
  std::string display_;
};

}  // namespace

TEST_CASE_FIXTURE(Desk, "the keys and the mouse play the sample game, and a slider slows the link") {
  const RunningServer server(folder, "");
  tandem::Client watcher;
  const auto ada = [&]() -> const tandem::Entity* {
    watcher.poll();
    const auto players = watcher.entities().of_type("player");
    return players.begin() != players.end() ? &*players.begin() : nullptr;
  };
  bool has_fired = false;
  watcher.messages().on(tandem::Event<>{"shot"}, [&](const tandem::Row&, tandem::EntityId shooter) {
    const tandem::Entity* entity = watcher.entities().find(shooter);
    has_fired |= entity != nullptr && entity->type() == "player";
  });
  REQUIRE(watcher.connect(server.address()));
  Program window = demo("--name Ada --connect " + server.address());
  REQUIRE(soon([&] { return ada() != nullptr; }));
  CHECK(ada()->get("name") == "Ada");

  act("mousemove 490 330 mousedown 1 keydown w keydown d");
  CHECK(soon([&] { return ada() != nullptr && has_fired; }));
  int steps_up_and_right = 0;
  tandem::Vec3 was;
  CHECK(soon([&] {
    const tandem::Vec3 at = *ada()->get("position").as<tandem::Vec3>();
    steps_up_and_right = at.x < was.x || at.y < was.y ? 0 : steps_up_and_right + (at.x > was.x && at.y > was.y ? 1 : 0);
    was = at;
    return steps_up_and_right == 8;
  }));

  act("mouseup 1 keyup w keyup d mousemove 1200 331");
  CHECK(soon([&] {
    act("click 1");  // One in the frame of the release would go unseen.
    return shows(violet, 1180, 330);
  }));
  const auto graph_shows_delay = [&] { return !shows(card, 1251, 165); };
  CHECK(soon(graph_shows_delay));
  act("key Escape");
  window.expect_exit(0);
  CHECK(report_of(window)["round_trip_ms"]["median"] > 150);
}

TEST_CASE_FIXTURE(Desk, "the keys and the mouse play the ball game, and its recording shows the pitch") {
  const RunningServer server(folder, TANDEM_SOURCE_DIR "/deploy/ball.toml");
  const auto shows_scoreboard = [&] { return shows(cyan, 438, 72); };
  const auto comes_true = [&](const std::string& values) {
    folder.write("s.toml", "timeout = 50\n[[step]]\nentity = 'player'\nvalues = " + values);
    return server.visit("--script s.toml");
  };
  Program window = demo("--name Ada --record r.tandem --connect " + server.address());
  comes_true("{ name = 'Ada', jumps = 2 }").expect_exit(0);
  CHECK(soon(shows_scoreboard));
  act("mousemove 490 130 keydown d");
  comes_true("{ velocity = [{ at_least = 8 }, { at_most = 100 }] }").expect_exit(0);
  for (const auto& [keys, values] :
       {std::pair("keyup d key space", "{ jumps = 0 }"), std::pair("click 1", "{ reload = { at_least = 1 } }")}) {
    Program watcher = comes_true(values);
    while (!watcher.has_ended()) act(std::string(keys) + " sleep 0.1");
    watcher.expect_exit(0);
  }
  act("key Escape");
  window.expect_exit(0);

  REQUIRE(soon([&] { return !shows_scoreboard(); }));
  Program replay = demo("--replay r.tandem");
  CHECK(soon(shows_scoreboard));
  replay.signal(SIGTERM);
  replay.expect_exit(0);
}

TEST_CASE_FIXTURE(Desk, "any other world is drawn by its positions") {
  constexpr std::uint32_t first_type = 0x68e08c;
  Farm farm;
  Program window = demo(farm.open());
  // The two sheep span 85% of the stage.
  CHECK(soon([&] { return shows(first_type, 73, 360) && shows(first_type, 906, 360); }));
  CHECK(!shows(first_type, 490, 360));
  window.signal(SIGTERM);
  window.expect_exit(0, R"("synced":1)");
}

TEST_CASE_FIXTURE(Desk, "the keys walk a world file's player along the ground, within its speed limit") {
  folder.write("w.toml", R"(properties.at = { type = "vec3", owner_writes = true }
types.hero.properties.at = [0, 1, 0]
player = { type = "hero", max_speed = 2 }
interest = { position = "at", axes = "xz" })");
  const RunningServer server(folder, "w.toml");
  const auto comes_true = [&](const std::string& at) {
    folder.write("s.toml", "timeout = 50\n[[step]]\nentity = 'hero'\nowned = false\nvalues.at = " + at);
    server.visit("--script s.toml").expect_exit(0);
  };
  const Program window = demo("--connect " + server.address());
  comes_true("[0, 1, 0]");
  REQUIRE(soon([&] { return shows(0x68e08c, 490, 360); }));
  act("mousemove 490 130 keydown w keydown a");
  comes_true("[{ at_most = -1 }, 1, { at_least = 1 }]");
}

TEST_CASE_FIXTURE(Desk, "a Chinese name is not drawn as question marks") {
  Farm farm;
  const auto name = farm.schema.add<std::string>("name");
  farm.server.entities().find(tandem::EntityId(1))->set(name, "李");
  farm.server.entities().find(tandem::EntityId(2))->set(name, "?");
  const auto ink_above = [&](int sheep_x) {
    int pixels = 0;
    for (int x = sheep_x - 8; x <= sheep_x + 8; ++x) {
      for (int y = 335; y <= 350; ++y) pixels += colour_at(x, y) >> 16 > 0x38 ? 1 : 0;
    }
    return pixels;
  };
  const Program window = demo(farm.open());
  REQUIRE(soon([&] { return ink_above(906) > 0; }));
  CHECK(soon([&] {
    const int of_question_mark = ink_above(906);
    return of_question_mark > 0 && ink_above(73) > 2 * of_question_mark;
  }));
}

TEST_CASE_FIXTURE(Desk, "the graph tells a lossy link from a tight budget") {
  const auto shows_loss = [&] { return !shows(card, 1251, 225); };
  const auto shows_budget = [&] { return !shows(card, 1251, 273); };
  Farm farm;
  farm.server.entities().create("lamb");
  bool is_lossy = true;
  SUBCASE("loss") {}
  SUBCASE("budget") {
    is_lossy = false;
    for (int i = 0; i < 300; ++i) farm.server.entities().create("lamb");
    farm.server.on_connected([&](tandem::ClientId client) { farm.server.pacing().set_budget(client, 10'000); });
  }
  const Program window = demo(farm.open() + (is_lossy ? "--loss 0.2" : ""));
  REQUIRE(soon([&] { return shows(card, 1130, 242); }));
  CHECK(soon([&] { return shows_loss() == is_lossy && shows_budget() != is_lossy; }));
}

TEST_CASE_FIXTURE(Desk, "the timeline of a replay seeks") {
  Farm().record(folder / "r.tandem");
  Program window = demo("--replay r.tandem --tick 10 --dump r.json");
  REQUIRE(soon([&] { return shows(cyan, 28, 688); }));
  CHECK(!shows(cyan, 480, 688));
  act("mousemove 517 688 mousedown 1");
  CHECK(soon([&] { return shows(cyan, 480, 688); }));
  act("mouseup 1 key Escape");
  window.expect_exit(0);
  CHECK(report_of(window)["tick"] == 151);
  CHECK(dumped(folder, "r.json")["entities"]["1"]["properties"]["wool"] == 151);
}
