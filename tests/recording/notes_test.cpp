#include <tandem/interpolation.hpp>

#include "recording/notes.hpp"
#include "recording/track.hpp"
#include "wire/malformed.hpp"

namespace tandem::test {
namespace {

// A client's recording with all that notes and labels can hold: three seconds at 60 ticks sent at 20 a second on a
// jittery link, and three at 20 ticks. Each tenth tick has an event.
const std::string client_fixture = TANDEM_SOURCE_DIR "/tests/recording/fixtures/format2-client.tandem";
const Event<Tick> beat{"beat"};
const std::string beats_received = "40 50 60 70 80 90 100 110 120 130 140 150 160 170 10 20 30 40 50 ";

}  // namespace

TEST_CASE_FIXTURE(Track, "make: the fixture of a client's recording" * doctest::skip()) {
  network.set_conditions({.latency = 60ms, .jitter = 50ms, .seed = 5});
  script = [&](Tick tick) {
    if (tick % 10 == 0) server->messages().send(To::viewers_of(EntityId(1)), beat, tick);
  };
  Player& player = connect();
  std::string beats;
  player.messages().on(beat, [&](Tick tick) {
    if (player.synced() || !beats.empty()) beats += std::to_string(tick) + ' ';
  });
  Recorder recorder = record(player, {.seek_interval = 50});
  for (const int tick_rate : {60, 20}) {
    player.disconnect();
    restart({.tick_rate = tick_rate, .send_rate = 20});
    spawn();
    player.poll();
    REQUIRE(player.connect(address));
    run(3);
  }
  REQUIRE(recorder.close());
  REQUIRE(beats == beats_received);
  std::filesystem::copy_file(path, client_fixture);
}

TEST_CASE_FIXTURE(Track, "a client's recording of format 2 plays, with its events and tick rates") {
  Replay replay(schema);
  Interpolation view(replay);
  view.add(position);
  std::string beats;
  replay.messages().on(beat, [&](Tick tick, EntityId subject) {
    CHECK(subject == EntityId(1));
    beats += std::to_string(tick) + ' ';
  });
  REQUIRE(outcome(replay.open(client_fixture)) == "fine");
  for (const Seconds start : {500ms, 3500ms}) {
    REQUIRE(replay.advance(start - replay.time_of(replay.tick())));
    std::optional<float> before;
    for (int frame = 0; frame < 100; ++frame) {
      REQUIRE(replay.advance(10ms));
      view.update();
      const float x = view.get(*view.find(EntityId(1)), position).x;
      CHECK(x - std::exchange(before, x).value_or(x - speed / 100) == doctest::Approx(speed / 100).epsilon(0.02));
    }
  }
  REQUIRE(replay.advance(1h));
  CHECK(beats == beats_received);
}

TEST_CASE_FIXTURE(Studio, "damage to a recording's events or labels is reported, and a cut one plays up to the cut") {
  std::filesystem::copy_file(client_fixture, path);
  const std::string whole = read_file();
  const auto play_through = [&](std::string_view bytes) {
    write_file(bytes);
    Replay replay;
    const Status opened = replay.open(path);
    return std::pair(outcome(opened ? replay.advance(1h) : opened), replay.time_of(replay.tick()));
  };
  const Seconds length = play_through(whole).second;
  Seconds reached{};
  for (std::size_t at = 500; at < whole.size(); at += at + 100 < whole.size() ? 23 : 1) {
    CAPTURE(at);
    const auto [cut_outcome, cut_length] = play_through(std::string_view(whole).substr(0, at));
    REQUIRE(cut_outcome == "fine");
    REQUIRE(cut_length >= std::exchange(reached, cut_length));

    std::string bytes = whole;
    bytes[at] ^= 0x10;
    const auto [damaged_outcome, damaged_length] = play_through(bytes);
    REQUIRE((damaged_length == length || mentions(damaged_outcome, path + " is damaged at byte")));
  }
  CHECK(reached == length);
}

TEST_CASE("notes with any byte changed are read or refused") {
  using recording::Notes;
  const Notes notes{.updates = {{EntityId(7), 98, 12}},
                    .events = {{99, "loot", {{"gold", 300}, {"from", std::string("chest")}}, EntityId(7), 2}}};
  const std::string whole = notes.encode(100);
  CHECK(Notes::decode(whole, 100).encode(100) == whole);
  CHECK_THROWS_AS(Notes::decode(whole, 1), wire::Malformed);
  int refused = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    for (const char byte : {'\x00', '\x01', '\x0c', '\x7f', '\x80', '\xff'}) {
      try {
        Notes::decode(std::string(whole).replace(at, 1, 1, byte), 100);
      } catch (const wire::Malformed&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 30);
}

}  // namespace tandem::test
