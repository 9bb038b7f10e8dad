#include "recording/studio.hpp"

namespace tandem::test {
namespace {

const Event<int> bang{"bang"};
const Event<> spark{"spark", Delivery::unreliable};

/// Notes every event as a line.
struct Listener {
  explicit Listener(ClientMessages& messages) {
    messages.on(bang, [this, &messages](int number, EntityId subject) { note(messages, "bang", number, subject); });
    messages.on(spark, [this, &messages](const Row& values, EntityId subject) {
      note(messages, "spark", value_in<int>(values, "number").value_or(-1), subject);
    });
  }
  void note(const ClientMessages& messages, const std::string& name, int number, EntityId subject) {
    heard.push_back(name + " " + std::to_string(number) + " at " + std::to_string(messages.tick()) + " of " +
                    std::to_string(subject.value()));
  }
  Lines heard;
};

void play_with_events(Studio& studio, int ticks) {
  for (int number = 0; number < ticks; ++number) {
    const auto dice = studio.random() % 8;
    const To to = dice % 2 == 0 || studio.cast.empty() ? To::everyone() : To::viewers_of(studio.cast.front());
    if (dice < 4) studio.server->messages().send(to, bang, number);
    if (dice >= 2 && dice < 6) studio.server->messages().send(to, spark, {{"number", number}});
    studio.play(1);
  }
}

}  // namespace

TEST_CASE_FIXTURE(Studio, "a client's recording holds the events that it got, in their order and with their ticks") {
  network.set_conditions(bad_link);
  Player& player = join();
  const Listener live(player.messages());
  {
    const Recorder recorder = record(player, {.seek_interval = 25});
    play_with_events(*this, 300);
    settle();
  }
  Replay replay(schema);
  const Listener replayed(replay.messages());
  REQUIRE(replay.open(path));
  REQUIRE(replay.advance(1h));
  CHECK(live.heard.size() > 200);
  CHECK(replayed.heard == live.heard);
}

TEST_CASE_FIXTURE(Studio, "a server's recording holds the events that an onlooker of everything got") {
  Listener live(join().messages());
  server->on_ticked([&](const ChangeSet& changes) {
    if (changes.tick() % 50 == 0) server->messages().send(To::everyone(), bang, -1);
  });
  {
    const Recorder recorder = record(*server, {.seek_interval = 25});
    server->messages().send(To::everyone(), bang, -2);
    server->messages().send(To::viewers_of(EntityId(9999)), bang, -3);
    play_with_events(*this, 210);
  }
  Replay replay(schema);
  Listener replayed(replay.messages());
  replay.messages().on_any(
      [&](std::string_view, const Row&, EntityId) { CHECK(replay.messages().tick() == replay.tick()); });
  REQUIRE(replay.open(path));
  while (replay.tick() < replay.last_tick()) REQUIRE(replay.advance(100ms));
  CHECK(live.heard.size() > 150);
  std::ranges::sort(live.heard);
  std::ranges::sort(replayed.heard);
  CHECK(replayed.heard == live.heard);
}

TEST_CASE_FIXTURE(Studio, "an event for one client or a room is recorded only with the secrets") {
  SUBCASE("without") { with_secrets = false; }
  SUBCASE("with") { with_secrets = true; }
  const Event<std::string> whisper{"whisper"};
  const ClientId listener = join().id();
  {
    const Recorder recorder = record(*server, {.secrets = with_secrets});
    REQUIRE(server->messages().send(To::client(listener), whisper, "the password"));
    REQUIRE(server->messages().send(To::room(RoomId(4)), whisper, "the ambush"));
    play(3);
  }
  Replay replay;
  Lines heard;
  replay.messages().on(whisper, [&](const std::string& text) { heard.push_back(text); });
  REQUIRE(replay.open(path));
  REQUIRE(replay.advance(1h));
  CHECK(heard == (with_secrets ? Lines{"the password", "the ambush"} : Lines{}));
  CHECK(mentions(read_file(), "the password") == with_secrets);
  CHECK(mentions(read_file(), "the ambush") == with_secrets);
}

TEST_CASE_FIXTURE(Studio, "a seek handles no event, and playing on handles those that follow") {
  {
    const Recorder recorder = record(*server, {.seek_interval = 10});
    for (int tick = 1; tick <= 60; ++tick) {
      server->messages().send(To::everyone(), bang, tick);
      play(1);
    }
  }
  Replay replay(schema, {.log = [this](LogLevel, std::string_view line) { log.emplace_back(line); }});
  std::vector<int> heard;
  replay.messages().on(bang, [&](int tick) { heard.push_back(tick); });
  REQUIRE(replay.open(path));
  for (const Tick tick : {40, 45, 20, 1}) {
    REQUIRE(replay.seek(tick));
    CHECK(heard.empty());
  }
  REQUIRE(replay.advance(100ms));
  REQUIRE(replay.seek(35));
  REQUIRE(replay.advance(100ms));
  CHECK(heard == std::vector{1, 2, 3, 4, 36, 37, 38});
  CHECK(mentions(outcome(replay.messages().send(Command<>{"jump"})), "cannot be sent to a replay"));
}

}  // namespace tandem::test
