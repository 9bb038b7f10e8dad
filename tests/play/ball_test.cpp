#include <deque>

#include <ball/brain.hpp>
#include <ball/player.hpp>
#include <ball/rules.hpp>

#include "game_loop.hpp"

namespace tandem::play {
namespace {

/// The ball game at 60 ticks and 144 frames, with a round trip of 120 ms, 10 ms of jitter and 3% loss.
struct BallMatch : GameLoop {
  static constexpr int frames_per_second = 144;

  struct Seat {
    Seat(const ClientOptions& options, const std::string& name) : client(options), player(client, name) {}
    const ball::Scene& scene() const { return player.scene(); }
    b2Vec2 drawn_at() const { return player.self()->position; }
    std::ptrdiff_t new_flashes(ball::Flash::Kind kind) const {
      return std::ranges::count_if(scene().flashes,
                                   [&](const auto& each) { return each.kind == kind && each.age == 0; });
    }

    Client client;
    ball::Player player;
    ball::Input input;
  };

  explicit BallMatch(std::uint64_t seed = 1) : GameLoop(broadband(seed), frames_per_second, 60) {
    REQUIRE(server.listen("127.0.0.1:7777"));
  }

  Seat& join(const std::string& name) {
    Seat& seat = seats.emplace_back(ClientOptions{.network = &network, .log = log()}, name);
    REQUIRE(seat.client.connect("127.0.0.1:7777"));
    for (int waited = 0; !seat.client.synced() || (!name.empty() && seat.player.self() == nullptr); ++waited) {
      REQUIRE(waited < 100);
      run(0.1);
    }
    return seat;
  }

  Entity& the(std::string_view type) { return *server.entities().of_type(type).begin(); }
  Entity& body_of(const Seat& seat) { return *server.entities().find(seat.player.self()->id); }
  void put(Entity& entity, b2Vec2 at) const {
    entity.set(game.position, at);
    entity.set(game.velocity, b2Vec2_zero);
    entity.remove(game.spin);
  }
  /// Rests the ball on the platform, out of the way of the floor.
  void shelve_ball() {
    put(the("ball"), the("platform").get(game.position) + b2Vec2(0, ball::ball_radius));
    the("ball").set(game.velocity, the("platform").get(game.velocity));
  }

  void run_tick() override {
    server.poll();
    if (is_running) rules.update(server.tick_seconds());
    server.tick();
  }
  void run_frame() override {
    for (Seat& seat : seats) {
      seat.client.poll();
      seat.player.update(seat.input);
      seat.input.jump = seat.input.fire = false;
    }
  }

  ball::Game game;
  Server server{game.schema, {.tick_rate = 60, .network = &network, .log = log()}};
  ball::Rules rules{server, game};
  std::deque<Seat> seats;
  bool is_running = true;
};

float percentile_99(std::vector<float> values) {
  REQUIRE(values.size() >= 100);
  std::ranges::sort(values);
  return values[values.size() * 99 / 100];
}

}  // namespace

TEST_CASE("the ball game: a pushed ball moves in the frame of contact, and the pusher stays out of it") {
  constexpr float touching = ball::player_radius + ball::ball_radius;
  BallMatch match;
  BallMatch::Seat& ada = match.join("Ada");
  std::vector<float> depths;
  for (int push = 0; push < 8; ++push) {
    ada.input.run = 0;
    match.put(match.body_of(ada), {-10 + 0.37F * static_cast<float>(push), ball::player_radius});
    match.put(match.the("ball"), {-5, ball::ball_radius});
    match.run(1.5);
    const b2Vec2 at_rest = ada.scene().ball->position;
    bool has_reached = false;
    ada.input.run = 1;
    match.run(1.4, [&] {
      const b2Vec2 drawn_ball = ada.scene().ball->position;
      if (!has_reached && b2Distance(ada.drawn_at(), at_rest) <= touching) {
        has_reached = true;
        CHECK(drawn_ball.x > at_rest.x + 0.001F);
      }
      if (has_reached) depths.push_back(touching - b2Distance(ada.drawn_at(), drawn_ball));
    });
    CHECK(has_reached);
  }
  MESSAGE("inside the ball: ", percentile_99(depths), " m; at worst ", std::ranges::max(depths), " m");
  CHECK(percentile_99(depths) < 0.05F);
}

TEST_CASE("the ball game: two players who push against each other barely overlap") {
  BallMatch match;
  BallMatch::Seat& ada = match.join("Ada");
  BallMatch::Seat& bob = match.join("Bob");
  std::vector<float> overlaps;
  const auto measure = [&] {
    for (const BallMatch::Seat& seat : match.seats) {
      const std::vector<ball::Body>& players = seat.scene().players;
      overlaps.push_back(2 * ball::player_radius - b2Distance(players.at(0).position, players.at(1).position));
    }
  };
  match.put(match.body_of(ada), {-3, ball::player_radius});
  match.put(match.body_of(bob), {3, ball::player_radius});
  match.shelve_ball();
  match.run(1);
  // In turn each eases off or backs away, which the other cannot foresee.
  for (int round = 0; round < 4; ++round) {
    for (const auto& [left, right] : {std::pair(1.0F, -1.0F), {1, 0}, {1, -1}, {0, -1}, {1, -1}, {-0.5F, 0.5F}}) {
      ada.input.run = left;
      bob.input.run = right;
      match.shelve_ball();
      match.run(left == -right && left > 0 ? 1 : 0.3, measure);
    }
  }
  const auto in_touch = std::ranges::count_if(overlaps, [](float overlap) { return overlap > -0.05F; });
  MESSAGE("overlap: ", percentile_99(overlaps), " m; at worst ", std::ranges::max(overlaps), " m; touching in ",
          in_touch, " of ", overlaps.size(), " frames");
  CHECK(2 * in_touch > std::ssize(overlaps));
  CHECK(percentile_99(overlaps) < 0.2F);
}

TEST_CASE("the ball game: the platform carries a player, with under a correction a second") {
  constexpr int seconds = 20;
  BallMatch match;
  BallMatch::Seat& ada = match.join("Ada");
  match.put(match.the("ball"), {-10, ball::ball_radius});
  match.put(match.body_of(ada), match.the("platform").get(match.game.position) + b2Vec2(0, ball::player_radius));
  match.run(2);
  const std::uint64_t before = ada.player.prediction_stats().corrections;
  float most_off_deck = 0;
  match.run(seconds, [&] {
    const b2Vec2 on_deck = ada.drawn_at() - ada.scene().platform->position;
    most_off_deck = std::max(most_off_deck, std::abs(on_deck.y - ball::player_radius));
    if (std::abs(on_deck.x) > 1 || ada.input.run == 0) ada.input.run = std::copysign(0.2F, -on_deck.x);
  });
  const std::uint64_t corrections = ada.player.prediction_stats().corrections - before;
  MESSAGE(corrections, " corrections in ", seconds, " s; off the deck by ", most_off_deck, " m");
  CHECK(corrections < seconds);
  CHECK(most_off_deck < 0.05F);
}

TEST_CASE("the ball game: the platform carries the ball") {
  BallMatch match;
  match.run(0.1);
  match.shelve_ball();
  match.run(20, [&] {
    REQUIRE(b2Distance(match.the("ball").get(match.game.position), match.the("platform").get(match.game.position)) < 3);
  });
}

TEST_CASE("the ball game: a rocket shows at the click, is confirmed with no jump or double, and flashes once") {
  constexpr int shots = 10;
  BallMatch match;
  BallMatch::Seat& ada = match.join("Ada");
  match.put(match.body_of(ada), {-10, ball::player_radius});
  match.put(match.the("ball"), {-16, 2});
  float worst_jump = 0;
  int confirmed = 0;
  std::ptrdiff_t flashes = 0;
  std::ptrdiff_t blasts = 0;
  std::optional<ball::Body> last;
  const auto watch = [&] {
    flashes += ada.new_flashes(ball::Flash::Kind::shot);
    blasts += ada.new_flashes(ball::Flash::Kind::blast);
    const std::vector<ball::Body>& rockets = ada.scene().rockets;
    REQUIRE(rockets.size() <= 1);
    if (last && !rockets.empty() && !is_local(rockets[0].id)) {
      confirmed += is_local(last->id) ? 1 : 0;
      const b2Vec2 expected = last->position + 1.0F / BallMatch::frames_per_second * last->velocity;
      worst_jump = std::max(worst_jump, b2Distance(rockets[0].position, expected));
    }
    last = rockets.empty() ? std::nullopt : std::optional(rockets[0]);
  };
  match.run(3);
  for (int shot = 0; shot < shots; ++shot) {
    match.shelve_ball();
    ada.input.fire = true;
    match.frame();
    watch();
    REQUIRE(last);
    CHECK(last->velocity.Length() == doctest::Approx(40));
    match.run(ball::reload_seconds + 0.11, watch);
  }
  MESSAGE("a confirmed rocket jumps by ", worst_jump, " m");
  CHECK(confirmed == shots);
  CHECK(flashes == shots);
  CHECK(blasts == shots);
  CHECK(worst_jump < 0.05F);
}

TEST_CASE("the ball game: a rocket blasts the ball into the goal, and five goals win") {
  BallMatch match;
  const BallMatch::Seat& watcher = match.join("");
  BallMatch::Seat& ada = match.join("Ada");
  std::ptrdiff_t blasts = 0;
  for (int goal = 1; goal <= ball::goals_to_win; ++goal) {
    match.put(match.body_of(ada), {0, ball::player_radius});
    match.put(match.the("ball"), {9, ball::ball_radius});
    match.run(0.5);
    ada.input.fire = true;
    match.run(2, [&] { blasts += watcher.new_flashes(ball::Flash::Kind::blast); });
    CHECK(watcher.scene().blue_score == goal);
    CHECK(watcher.scene().players.at(0).goals == goal);
    CHECK(watcher.scene().headline == (goal < ball::goals_to_win ? "Ada scores" : "Blue wins"));
    match.run(1.5);
  }
  CHECK(blasts > 0);
  match.run(3);
  CHECK(ada.scene().blue_score == 0);
  CHECK(ada.scene().headline.empty());
}

TEST_CASE("the ball game: bots of both teams score, and their mirrors end equal to the world") {
  BallMatch match;
  std::vector<ball::Brain> brains;
  for (std::uint32_t bot = 1; bot <= 4; ++bot) {
    match.join("Bot " + std::to_string(bot));
    brains.emplace_back(bot);
  }
  std::map<ball::Team, int> goals;
  const auto play = [&] {
    for (std::size_t bot = 0; bot < brains.size(); ++bot) {
      BallMatch::Seat& seat = match.seats[bot];
      seat.input = brains[bot].think(seat.scene(), *seat.player.self(), 1.0 / BallMatch::frames_per_second);
    }
    if (match.seats[0].new_flashes(ball::Flash::Kind::goal) > 0) ++goals[match.seats[0].scene().last_to_score];
  };
  while (goals.size() < 2) {
    REQUIRE(match.seconds_played() < 180);
    match.run(1, play);
  }
  MESSAGE(goals[ball::Team::blue], " to ", goals[ball::Team::orange], " in ", match.seconds_played(), " s");

  CHECK(match.errors.empty());
  match.is_running = false;
  match.run(2);
  for (const BallMatch::Seat& seat : match.seats) {
    CHECK(seat.client.entities().size() == match.server.entities().size());
    for (const Entity& entity : match.server.entities()) {
      const Entity* replica = seat.client.entities().find(entity.id());
      REQUIRE(replica != nullptr);
      entity.for_each_value([&](const PropertyInfo& info, const void*) {
        if (info.options.audience == Audience::everyone)
          CHECK(replica->get(info.name) == rounded(info, entity.get(info.id)));
      });
    }
  }
}

TEST_CASE("the ball game: teams stay even, a bad name or an eleventh player is refused, and a stray ball comes back") {
  BallMatch match;
  for (int player = 0; player < 10; ++player) match.join("Ada");
  const auto& players = match.seats[0].scene().players;
  match.run(0.3);
  CHECK(std::ranges::count(players, ball::Team::blue, &ball::Body::team) == 5);

  Client& late = match.join("").client;
  const auto ask = [&](const Property& name) {
    std::optional<Result<Row>> reply;
    late.messages().ask(match.game.join, {{"name", name}}, {}, [&](const Result<Row>& answer) { reply = answer; });
    for (int waited = 0; !reply; ++waited, match.run(0.05)) REQUIRE(waited < 100);
    return *reply ? std::nullopt : std::optional(reply->error().code);
  };
  CHECK(ask("Bob") == ErrorCode::refused);
  for (int player = 0; player < 9; ++player) match.seats[player].client.disconnect();
  match.run(0.5);
  for (const Property& name : {Property(""), Property("a\nb"), Property(std::string(25, 'a')), Property(7)})
    CHECK(ask(name) == ErrorCode::invalid_argument);
  CHECK(ask("Bob") == std::nullopt);

  for (const auto key : {match.game.position, match.game.velocity}) {
    match.the("ball").set(key, b2Vec2(3e38F, -3e38F));
    match.run(0.1);
    CHECK(b2Distance(match.the("ball").get(match.game.position), ball::hatch) < 1);
  }
}

}  // namespace tandem::play
