// Spawns, removals, events and properties that do not blend, against the movement that is drawn.

#include <map>
#include <random>
#include <set>

#include "field.hpp"

namespace tandem::play {
namespace {

/// How many ticks after they happened things were shown.
struct Lateness {
  void add(double ticks) { all.push_back(ticks); }
  double share_within(double ticks) const {
    return static_cast<double>(std::ranges::count_if(all, [&](double each) { return std::abs(each) <= ticks; })) /
           static_cast<double>(all.size());
  }
  std::vector<double> all;
};

struct Knight : Entity {
  explicit Knight(Spawn spawn) : Entity(spawn) {}
};

}  // namespace

TEST_CASE("poses, spawns, removals and events show where the drawn position has got to") {
  for (const double loss : {0.0, 0.03}) {
    CAPTURE(loss);
    LinkConditions link = broadband(1);
    link.loss = loss;
    Shooter field(link);
    const Event<Tick> shout{"shout"};
    const Event<Tick> shot{"shot", Delivery::unreliable};
    Entity& runner = field.spawn();
    const auto metres_at = [](Tick tick) { return static_cast<float>(static_cast<double>(tick) * speed / 60); };
    Gamer& gamer = field.join();
    field.simulate = [&] { runner.set(field.position, {metres_at(field.next_tick()), 0}); };
    field.run(2);

    std::deque<Tick> posed;
    std::map<EntityId, Tick> born;
    EntityId arrow;
    field.simulate = [&] {
      const Tick tick = field.next_tick();
      runner.set(field.position, {metres_at(tick), 0});
      if (tick % 20 == 0) {
        runner.set(field.pose, runner.get(field.pose) == Pose::lying ? Pose::standing : Pose::lying);
        posed.push_back(tick);
        born[arrow = field.spawn().id()] = tick;
        field.server->messages().send(To::viewers_of(runner.id()), shout, tick);
        field.server->messages().send(To::everyone(), shot, tick);
      }
      if (tick % 20 == 14) field.world().destroy(arrow);
    };
    const auto ticks_since = [&](Tick tick) { return (gamer.sees(runner.id()).x - metres_at(tick)) / speed * 60; };
    Lateness poses;
    Lateness spawns;
    Lateness removals;
    Lateness events;
    std::set<Tick> in_time;
    for (const Event<Tick>& event : {shout, shot}) {
      gamer.client.messages().on(event, [&, key = event.name.size() * 100'000](Tick tick) {
        if (gamer.view.moment() < static_cast<Moment>(tick)) in_time.insert(key + tick);
      });
      gamer.view.on(event, [&, key = event.name.size() * 100'000](Tick tick) {
        if (in_time.contains(key + tick)) events.add(ticks_since(tick));
      });
    }
    gamer.view.on_created([&](const Entity& entity) { spawns.add(ticks_since(born.at(entity.id()))); });
    gamer.view.on_destroyed(
        [&](const Entity& entity, Removal) { removals.add(ticks_since(born.at(entity.id()) + 14)); });
    Pose pose = Pose::standing;
    field.run(100, [&] {
      if (std::exchange(pose, gamer.sees(runner.id(), field.pose)) == gamer.sees(runner.id(), field.pose)) return;
      poses.add(ticks_since(posed.front()));
      posed.pop_front();
    });

    CHECK(events.all.size() > 500);
    CHECK(events.share_within(Shooter::snapshot) == 1);
    for (const Lateness* kind : {&poses, &spawns, &removals}) {
      MESSAGE(kind->share_within(Shooter::snapshot), " are within a snapshot; the latest by ",
              std::ranges::max(kind->all));
      CHECK(kind->all.size() > 290);
      CHECK(std::ranges::min(kind->all) > -0.2);
      // What a lost packet held comes with the next.
      CHECK(kind->share_within(Shooter::snapshot) >= 1 - 2 * loss);
      CHECK(kind->share_within(2 * Shooter::snapshot) >= 0.99);
    }
  }
}

TEST_CASE("an arrow flies from its first frame to where it was destroyed, and the mirror is not held back") {
  Shooter field({.latency = 60ms});
  field.schema.add_type<Knight>("knight");
  field.restart();
  Gamer& gamer = field.join();
  field.run(3);
  field.run_until([&] { return field.next_tick() % 3 == 0; });
  Entity* arrow = &field.world().create<Knight>();
  const EntityId id = arrow->id();
  float flown = 0;
  field.simulate = [&] {
    if (arrow == nullptr) return;
    arrow->set(field.position, {flown, 0});
    arrow->set(field.label, flown < 30 ? "flying" : "stuck");
    if (flown++ == 30) field.world().destroy(std::exchange(arrow, nullptr)->id());
  };
  float last = -1;
  int frames_early = 0;
  int frames_late = 0;
  field.run(1, [&] {
    const Entity* shown = gamer.view.find(id);
    const bool is_mirrored = gamer.client.entities().find(id) != nullptr;
    REQUIRE(gamer.view.entities().size() == (shown != nullptr ? 1 : 0));
    frames_early += is_mirrored && shown == nullptr;
    if (shown == nullptr) return;
    frames_late += !is_mirrored;
    REQUIRE(shown->is_a("knight"));
    REQUIRE((shown->as<Knight>() != nullptr) == is_mirrored);
    REQUIRE(gamer.view.get(*shown, field.label) == "flying");
    const float x = gamer.view.get(*shown, field.position).x;
    REQUIRE(x - std::exchange(last, x) > 0.35);
  });
  CHECK(last > 29.5);
  CHECK(frames_early > 3);
  CHECK(frames_late > 3);
}

using Labels = std::map<EntityId, std::map<Tick, std::string>>;

void change_lives(Field& field, std::mt19937& dice, const IdRange& ids, Labels& labels, int& lives) {
  const Tick tick = field.server->current_tick() + 1;
  const EntityId id(ids.first.value() + dice() % ids.count);
  if (dice() % 4 == 0) field.world().destroy(id);
  if (field.world().find(id) == nullptr && dice() % 2 == 0)
    (*field.world().restore(id, id.value() % 2 == 0 ? "slow" : "fast"))->set(field.respawns, ++lives);
  if (Entity* entity = field.world().find(id)) {
    entity->set(field.label, labels[id][tick] = std::to_string(tick));
    entity->edit(field.marks).push_back(static_cast<int>(tick));
  }
  for (Entity& entity : field.world()) entity.set(field.position, {static_cast<float>(entity.get(field.respawns)), 0});
}

void play_random_game(unsigned seed) {
  CAPTURE(seed);
  std::mt19937 dice(seed);
  const bool is_lossy = seed > 2;
  Field field(is_lossy ? internet(seed) : clean, 60, 30, std::array{30, 10, 17}[seed % 3]);
  if (seed > 4) REQUIRE(field.server->pacing().set_interval("slow", 7));
  Gamer& gamer = field.join();
  const Event<int> counted{"counted"};
  const IdRange ids = *field.world().reserve_ids(8);
  Labels labels;
  int lives = 0;
  int sent = 0;
  int heard = 0;
  field.simulate = [&] {
    change_lives(field, dice, ids, labels, lives);
    if (dice() % 3 == 0) field.server->messages().send(To::everyone(), counted, ++sent);
    if (is_lossy && dice() % 100 == 0)
      field.server->pacing().set_send_rate(gamer.client.id(), 5 + static_cast<int>(dice() % 26));
    if (dice() % 100 == 0) field.server->set_time_scale(static_cast<double>(dice() % 3) / 2);
  };
  std::map<EntityId, int> shown;
  std::map<EntityId, int> last_shown;
  gamer.view.on(counted, [&](int number) { REQUIRE(number == ++heard); });
  gamer.view.on_created([&](const Entity& entity) {
    REQUIRE(gamer.view.find(entity.id()) == &entity);
    REQUIRE(shown.emplace(entity.id(), entity.get(field.respawns)).second);
    REQUIRE(std::exchange(last_shown[entity.id()], entity.get(field.respawns)) < entity.get(field.respawns));
  });
  gamer.view.on_destroyed([&](const Entity& entity, Removal) {
    REQUIRE(gamer.view.find(entity.id()) == nullptr);
    REQUIRE(shown.at(entity.id()) == entity.get(field.respawns));
    shown.erase(entity.id());
  });
  const auto check = [&] {
    REQUIRE(gamer.view.entities().size() == shown.size());
    for (const auto& [id, life] : shown) {
      const Entity& entity = *gamer.view.find(id);
      REQUIRE(gamer.view.get(entity, field.position).x == static_cast<float>(life));
      const List<int> marks = gamer.view.get(entity, field.marks);
      const std::string label = gamer.view.get(entity, field.label);
      REQUIRE(std::to_string(marks[marks.size() - 1]) == label);
      if (is_lossy) continue;
      const auto last_snapshot = static_cast<Tick>(gamer.view.moment()) + 1 - gamer.client.snapshot_ticks();
      const auto due = labels[id].upper_bound(last_snapshot);
      REQUIRE(std::stod(label) <= gamer.view.moment());
      if (due != labels[id].begin()) REQUIRE(std::stoul(label) >= std::prev(due)->first);
    }
  };
  field.run(20, check);
  field.simulate = {};
  field.run(3, check);
  CHECK(lives > 30);
  CHECK(heard == sent);
  CHECK(shown.size() == field.world().size());
  CHECK(field.server->settled());
  CHECK(field.errors.empty());
}

TEST_CASE("random games on the timeline show each life once, in order, and with the values of its moment") {
  for (unsigned seed = 1; seed <= 6; ++seed) play_random_game(seed);
}

TEST_CASE("a new session shows at once what the last still held back") {
  Field field(clean);
  const EntityId id = field.spawn({1, 1}).id();
  Gamer& gamer = field.join({.min_delay = 400ms});
  field.run(30);
  std::string seen;
  gamer.view.on_created([&](const Entity&) { seen += '+'; });
  gamer.view.on_destroyed([&](const Entity&, Removal) { seen += '-'; });
  field.spawn();
  field.run(0.2);
  CHECK(seen.empty());
  field.restart();
  REQUIRE(field.spawn({2, 2}).id() == id);
  field.run(0.1);
  REQUIRE(gamer.client.connect("127.0.0.1:7777"));
  field.run(1.5);
  CHECK(seen == "+--+");
  CHECK(gamer.view.get(*gamer.view.find(id), field.position) == Vec2{2, 2});
}

TEST_CASE("a teleport to where an entity would be had it not rested is a teleport all the same") {
  Field field(clean);
  Entity& walker = field.spawn();
  const Gamer& gamer = field.join();
  field.simulate = [&] { field.walk(walker); };
  field.run(1);
  field.simulate = {};
  field.run(3);
  const float from = gamer.sees(walker.id()).x;
  walker.set(field.position, ahead_of(walker.get(field.position), {1, 0}, 3 * speed));
  field.run(1, [&] { REQUIRE(std::abs(std::remainder(gamer.sees(walker.id()).x - from, 3 * speed)) < 2 * precision); });
  CHECK(gamer.sees(walker.id()).x > from);
}

TEST_CASE("a teleport never slides, after any rest or loss, and a fast mover is not taken for one") {
  for (const unsigned interval : {1U, 12U}) {
    CAPTURE(interval);
    Shooter field(internet(interval));
    REQUIRE(field.server->pacing().set_interval("blinker", interval));
    Entity& blinker = field.world().create("blinker");
    Entity& rocket = field.spawn();
    blinker.set(field.position, {});
    const Gamer& gamer = field.join();
    std::mt19937 dice(interval);
    Tick blinks_at = 0;
    Tick rests_from = 0;
    field.simulate = [&] {
      const Tick tick = field.next_tick();
      rocket.set(field.position, {rocket.get(field.position).x + 4, 0});
      if (tick < rests_from) field.walk(blinker);
      if (tick < blinks_at) return;
      blinker.set(field.position, {blinker.get(field.position).x, blinker.get(field.position).y + 11});
      rests_from = tick + dice() % 3 * 20;
      blinks_at = std::max(rests_from, tick + 30) + dice() % 60;
    };
    field.run(2);
    Evenness evenness;
    field.run(40, [&] {
      REQUIRE(std::abs(std::remainder(gamer.sees(blinker.id()).y, 11)) < precision);
      evenness.add(gamer.sees(rocket.id()), 4 * 60 * field.frame_seconds);
    });
    CHECK(evenness.share() > 0.97);
  }
}

}  // namespace tandem::play
