// Two players share a car, over a link with a round trip of 150 ms. One drives, and quits in the middle of the trip.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>
#include <set>

#include <tandem/motion.hpp>
#include <tandem/tandem.hpp>

using namespace std::chrono_literals;
using tandem::ClientId;
using tandem::Entity;
using tandem::EntityId;
using tandem::Vec2;

struct Wheel {
  float throttle = 0;
  float turn = 0;
  void serialize(auto& fields) { fields(throttle, turn); }
};

struct Game {
  tandem::Schema schema;
  tandem::Key<Vec2> position = schema.add<Vec2>("position", {.precision = 0.01});
  tandem::Key<float> heading = schema.add<float>("heading", {.precision = 0.001, .wrap = 2 * std::numbers::pi});
  tandem::Key<float> speed = schema.add<float>("speed", {.precision = 0.01, .transient = true});
  tandem::Key<int> seat = schema.add<int>("seat", {.transient = true});  // Only riders have one. 0 is the driver's.
  tandem::Key<EntityId> parent = schema.allow_attachment(position, heading);

  tandem::Controls<Vec2> feet{schema, "feet", std::bind_front(&Game::walk, this)};
  tandem::Controls<Wheel> wheel{
      schema, "wheel", std::bind_front(&Game::drive, this), {.when_missing = tandem::WhenMissing::repeat}};

  void walk(Entity& hero, Vec2 stick, double seconds) const {
    const float stride = 4 * static_cast<float>(seconds) / std::max(std::hypot(stick.x, stick.y), 1.0F);
    const Vec2 at = hero.get(position);
    hero.set(position, {at.x + stick.x * stride, at.y + stick.y * stride});
  }

  void drive(Entity& car, const Wheel& input, double seconds) const {
    const auto time = static_cast<float>(seconds);
    const float pace = std::lerp(car.get(speed), 20 * std::clamp(input.throttle, -1.0F, 1.0F), time);
    const float angle = car.get(heading) + std::clamp(input.turn, -1.0F, 1.0F) * pace * time / 10;
    const Vec2 at = car.get(position);
    car.set(speed, pace);
    car.set(heading, angle);
    car.set(position, {at.x + std::cos(angle) * pace * time, at.y + std::sin(angle) * pace * time});
  }
};

// Both are aimed at the sender's own hero.
const tandem::Command<EntityId> board{"board"};  // The body is the car.
const tandem::Command<> leave{"leave"};

constexpr Vec2 seats[] = {{1, 0.5F}, {1, -0.5F}, {-1, 0.5F}, {-1, -0.5F}};

class Rules {
 public:
  Rules(tandem::Server& server, const Game& game)
      : server_(server), game_(game), walkers_(server, game.feet), drivers_(server, game.wheel) {
    server.on_connected([this](ClientId who) {
      Entity& hero = server_.entities().create("hero");
      hero.set(game_.position, {0, 2});
      walkers_.give(hero, who);
    });
    server.messages().on(board, [this](const tandem::Request& request, EntityId car) {
      return get_in(request.target, server_.entities().find(car));
    });
    server.messages().on(leave, [this](const tandem::Request& request, const tandem::Row&) {
      if (request.target != nullptr) get_out(*request.target);
    });
    server.on_disconnected([this](ClientId who, const tandem::Reason&) {
      for (Entity& hero : server_.entities().of_type("hero")) {
        if (hero.owner() != who) continue;
        get_out(hero);
        server_.entities().destroy(hero.id());
      }
    });
  }

  void tick() {
    server_.poll();
    walkers_.apply();
    drivers_.apply();
    server_.tick();
  }

 private:
  tandem::Status get_in(Entity* hero, Entity* car) {
    const auto refuse = [](const char* why) { return tandem::Error{tandem::ErrorCode::refused, why}; };
    if (hero == nullptr || !hero->is_a("hero") || hero->parent() != nullptr) return refuse("you are not on foot");
    if (car == nullptr || !car->is_a("car") || distance(*hero, *car) > 5) return refuse("no car is within reach");
    const std::optional<int> seat = free_seat(*car);
    if (!seat) return refuse("the car is full");

    walkers_.take(*hero);
    hero->attach_to(*car);
    hero->set(game_.position, seats[*seat]);  // In the car's coordinates, now that the hero rides on it.
    hero->set(game_.seat, *seat);
    if (*seat == 0) drivers_.give(*car, hero->owner());
    return {};
  }

  void get_out(Entity& hero) {
    if (!hero.has(game_.seat)) return;
    if (Entity* car = hero.parent(); car != nullptr && hero.get(game_.seat) == 0) {
      drivers_.take(*car);
      car->set_owner({});  // give() made the driver its owner, and take() leaves that.
      car->set(game_.speed, 0);
    }
    hero.detach();
    hero.remove(game_.seat);
    walkers_.give(hero, hero.owner());
  }

  std::optional<int> free_seat(const Entity& car) {
    std::set<int> taken;
    for (const Entity& hero : server_.entities().with(game_.seat)) {
      if (hero.parent() == &car) taken.insert(hero.get(game_.seat));
    }
    for (int seat = 0; seat < std::ssize(seats); ++seat) {
      if (!taken.contains(seat)) return seat;
    }
    return std::nullopt;
  }

  float distance(const Entity& a, const Entity& b) const {
    const Vec2 from = a.in_world(game_.position);
    const Vec2 to = b.in_world(game_.position);
    return std::hypot(to.x - from.x, to.y - from.y);
  }

  tandem::Server& server_;
  const Game& game_;
  tandem::Inputs<Vec2> walkers_;
  tandem::Inputs<Wheel> drivers_;
};

struct Player {
  Game game;
  tandem::Client client;
  tandem::Prediction<Vec2> walking{client, game.feet};
  tandem::Prediction<Wheel> driving{client, game.wheel};
  tandem::Interpolation view{client};
  Vec2 stick;

  explicit Player(tandem::MemoryNetwork& network) : client(game.schema, {.network = &network}) {
    walking.smooth(game.position);
    driving.smooth(game.position);
    driving.smooth(game.heading);
    view.add(game.position);
    view.add(walking);
    view.add(driving);
  }

  void frame() {
    client.poll();
    view.update();
    walking.update(stick, view.moment());
    driving.update({.throttle = stick.x, .turn = stick.y}, view.moment());
  }

  EntityId hero() {
    for (const Entity& each : client.entities().of_type("hero")) {
      if (each.owner() == client.id()) return each.id();
    }
    return {};
  }

  Vec2 drawn_at(EntityId id) const { return view.get(*view.find(id), game.position); }
};

int main() {
  const Game game;
  tandem::MemoryNetwork network({.latency = 75ms});
  tandem::Server server(game.schema, {.network = &network});
  Rules rules(server, game);
  Entity& car = server.entities().create("car");
  car.set(game.position, {0, 0});
  car.set(game.heading, 0);

  Player ada(network);
  Player bo(network);
  if (!server.listen("127.0.0.1:7777") || !ada.client.connect("127.0.0.1:7777") || !bo.client.connect("127.0.0.1:7777"))
    return 1;
  int frame = 0;
  const auto play = [&](int frames) {
    for (const int end = frame + frames; frame < end; ++frame) {
      network.advance(16'667us);
      if (frame % 2 == 0) rules.tick();
      ada.frame();
      bo.frame();
    }
  };
  const auto get_in = [&](Player& player) {
    player.client.messages().ask(board, car.id(), player.hero(), [](const tandem::Result<tandem::Row>& reply) {
      if (!reply) std::cout << reply.error().message << '\n';
    });
    play(120);
  };
  const auto say = [](const char* claim, bool holds) { std::cout << claim << (holds ? "\n" : ": wrong\n"); };
  play(60);
  get_in(ada);
  get_in(bo);
  get_in(bo);

  ada.stick = {1, 0};
  play(1);
  say("Ada's car moves at once", ada.drawn_at(car.id()).x > 0 && car.get(game.speed) == 0);
  play(180);
  for (const Player* player : {&ada, &bo}) {
    const float ahead = player->drawn_at(bo.hero()).x - player->drawn_at(car.id()).x;
    say("Bo is drawn in his seat", std::abs(ahead - seats[1].x) < 0.01F);
  }

  ada.client.disconnect();
  play(60);
  say("the car stops, and is nobody's", car.get(game.speed) == 0 && !car.owner());

  bo.client.messages().send(leave, {}, bo.hero());
  play(60);
  say("Bo is on foot, far from home", bo.walking.entity() != nullptr && bo.drawn_at(bo.hero()).x > 30);
  get_in(bo);
  say("Bo drives", bo.driving.entity() != nullptr && bo.walking.entity() == nullptr);
}

// Output:
// you are not on foot
// Ada's car moves at once
// Bo is drawn in his seat
// Bo is drawn in his seat
// the car stops, and is nobody's
// Bo is on foot, far from home
// Bo drives
