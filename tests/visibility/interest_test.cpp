// Which entities a client mirrors.

#include <cmath>
#include <random>

#include "support/stage.hpp"

namespace tandem::test {
namespace {

constexpr RoomId red(1);
constexpr RoomId blue(2);

/// Each test names the view that it expects; the stage checks the values in it.
struct Viewing : Stage {
  Viewing() {
    visible = [this](ClientId client, const Entity& entity) { return interest().sees(client, entity.id()); };
  }
  Ids view() {
    settle();
    return player.view();
  }
  template <class Centre>
  WatchId watch(Centre centre, float radius) {
    const Result<WatchId> made = interest().watch(me, centre, radius);
    REQUIRE(static_cast<bool>(made));
    return *made;
  }

  Player& player = join();
  ClientId me = player.id();
};

}  // namespace

TEST_CASE_FIXTURE(Viewing, "a client sees everything until its first watch, unless its scope says otherwise") {
  const EntityId close = spawn().id();
  const EntityId distant = spawn({1000, 0, 0}).id();
  const EntityId nowhere = world().create().id();
  CHECK(view() == Ids{close, distant, nowhere});
  const WatchId around = watch(Vec3{}, 10);
  CHECK(view() == Ids{close});
  interest().set_scope(me, Scope::everywhere);
  CHECK(view() == Ids{close, distant, nowhere});
  interest().set_scope(me, Scope::watched);
  CHECK(view() == Ids{close});
  interest().unwatch(around);
  CHECK(view().empty());
}

TEST_CASE_FIXTURE(Viewing, "a newcomer is sent nothing that on_connected hides") {
  const Entity& close = spawn();
  spawn({1000, 0, 0}).set(name, "distant treasure");
  server->on_connected([&](ClientId client) { CHECK(interest().watch(client, Vec3{}, 10)); });
  recording = true;
  Player& newcomer = connect();
  settle();
  CHECK(newcomer.created == std::vector{close.id()});
  CHECK_FALSE(mentions(newcomer.wiretap, "distant treasure"));
}

TEST_CASE_FIXTURE(Viewing, "watches add up, follow their entity and stay where it died") {
  Entity& scout = spawn();
  const EntityId home = spawn({5, 0, 0}).id();
  const EntityId camp = spawn({-500, 0, 5}).id();
  const EntityId tower = spawn({1e7F, -1e7F, 0}).id();
  watch(scout.id(), 10);
  const WatchId camera = watch(Vec3{1e7F, -1e7F, 0}, 20);
  CHECK(view() == Ids{scout.id(), home, tower});
  scout.set(position, {-500, 0, 0});
  CHECK(view() == Ids{scout.id(), camp, tower});
  interest().move(camera, {});
  world().destroy(scout.id());
  CHECK(view() == Ids{camp, home});
}

TEST_CASE_FIXTURE(Viewing, "an entity on the edge of a watch does not flicker") {
  watch(Vec3{}, 100);
  Entity& entity = spawn();
  for (int tick = 0; tick < second; ++tick, step()) entity.set(position, {tick % 2 == 0 ? 99.5F : 100.5F, 0, 0});
  CHECK(player.created.size() == 1);
  CHECK(player.removed.empty());
  entity.set(position, {110.5F, 0, 0});
  CHECK(view().empty());
}

TEST_CASE_FIXTURE(Viewing, "a view holds all within the radius and nothing a tenth beyond, on every tick") {
  std::minstd_rand random(5);
  const auto offset = [&](float most) { return most * (static_cast<float>(random() % 2001) / 1000 - 1); };
  std::vector<Entity*> entities(300);
  for (Entity*& entity : entities) entity = &spawn({offset(60), offset(60), offset(20)});
  watch(entities[0]->id(), 30);
  for (int tick = 0; tick < 200; ++tick) {
    for (Entity* entity : entities) {
      const Vec3 at = entity->get(position);
      const float stride = random() % 100 == 0 ? 30 : 1;
      entity->set(position, {at.x + offset(stride), at.y + offset(stride), at.z + offset(1)});
    }
    step();
    const Vec3 centre = entities[0]->get(position);
    const auto is_wrong = [&](const Entity* entity) {
      const Vec3 at = entity->get(position);
      const float distance = std::hypot(at.x - centre.x, at.y - centre.y, at.z - centre.z);
      return interest().sees(me, entity->id()) ? distance > 33 : distance < 30;
    };
    REQUIRE(std::ranges::none_of(entities, is_wrong));
  }
  CHECK(player.removed.size() > 20);
  settle();
}

TEST_CASE_FIXTURE(Viewing, "distance counts along the chosen axes, of the chosen properties") {
  const EntityId along_y = spawn({0, 500, 0}).id();
  const EntityId along_z = spawn({0, 0, 500}).id();
  watch(Vec3{}, 10);
  CHECK(view().empty());
  REQUIRE(interest().set_position({position}, Axes::xy));
  CHECK(view() == Ids{along_z});
  REQUIRE(interest().set_position({position}, Axes::xz));
  CHECK(view() == Ids{along_y});

  Entity& tile = world().create();
  tile.set(Group{health, mana}, 3, -4);
  REQUIRE(interest().set_position({health, mana}));
  CHECK(view() == Ids{tile.id()});
  tile.set(mana, 40);
  CHECK(view().empty());
  CHECK_FALSE(interest().set_position({name}));
}

TEST_CASE_FIXTURE(Viewing, "an entity with no usable position is in no watch") {
  watch(Vec3{}, 10);
  Entity& entity = spawn();
  CHECK(view() == Ids{entity.id()});
  SUBCASE("removed") { entity.remove(position); }
  SUBCASE("NaN") { entity.set(position, {std::numeric_limits<float>::quiet_NaN(), 0, 0}); }
  SUBCASE("infinite") { entity.set(position, {0, -std::numeric_limits<float>::infinity(), 0}); }
  CHECK(view().empty());
  entity.set(position, {1, 1, 1});
  CHECK(view() == Ids{entity.id()});
}

TEST_CASE_FIXTURE(Viewing, "a room confines its entities to its members, within their scope") {
  const EntityId free = spawn().id();
  const EntityId in_red = spawn().id();
  const EntityId distant_in_blue = spawn({1000, 0, 0}).id();
  interest().place(in_red, red);
  interest().place(distant_in_blue, blue);
  const Player& outsider = join();
  interest().set_scope(outsider.id(), Scope::everywhere);
  CHECK(view() == Ids{free});
  interest().join(me, red);
  interest().join(me, blue);
  CHECK(view() == Ids{free, in_red, distant_in_blue});
  CHECK(outsider.view() == Ids{free});
  watch(Vec3{}, 10);
  CHECK(view() == Ids{free, in_red});
  interest().leave(me, red);
  CHECK(view() == Ids{free});
  interest().place(in_red, RoomId());
  CHECK(view() == Ids{free, in_red});
  CHECK(outsider.view() == Ids{free, in_red});
}

TEST_CASE_FIXTURE(Viewing, "the first rule that applies decides, in every combination") {
  constexpr Visibility choices[] = {Visibility::by_rules, Visibility::shown, Visibility::hidden};
  SUBCASE("with no watch") {}
  SUBCASE("with a watch") { watch(Vec3{}, 10); }
  Entity& entity = spawn();
  interest().join(me, red);
  interest().join(me, blue);
  for (int combination = 0; combination < 3 * 3 * 3 * 3 * 2 * 2; ++combination) {
    int rest = combination;
    const auto pick = [&](int count) { return std::exchange(rest, rest / count) % count; };
    const Visibility for_me = choices[pick(3)];
    const Visibility for_red = choices[pick(3)];
    const Visibility for_blue = choices[pick(3)];
    const Visibility for_all = choices[pick(3)];
    const bool elsewhere = pick(2) != 0;
    const bool owned = pick(2) != 0;
    interest().set_visibility(entity.id(), me, for_me);
    interest().set_visibility(entity.id(), red, for_red);
    interest().set_visibility(entity.id(), blue, for_blue);
    interest().set_visibility(entity.id(), for_all);
    interest().place(entity.id(), RoomId(elsewhere ? 9 : 0));
    entity.set_owner(owned ? me : ClientId());

    const Visibility in_order[] = {owned ? Visibility::shown : for_me, std::max(for_red, for_blue), for_all,
                                   elsewhere ? Visibility::hidden : Visibility::shown};
    const Visibility verdict = *std::ranges::find_if(in_order, [](Visibility v) { return v != Visibility::by_rules; });
    CAPTURE(combination);
    REQUIRE(view().size() == (verdict == Visibility::shown ? 1 : 0));
  }
}

TEST_CASE_FIXTURE(Viewing, "what is owned or shown is seen past the radius and the predicate") {
  watch(Vec3{}, 10);
  interest().set_predicate([](ClientId, const Entity&) { return false; });
  interest().join(me, red);
  Entity& entity = spawn({1000, 0, 0});
  CHECK(view().empty());
  SUBCASE("owned") { entity.set_owner(me); }
  SUBCASE("shown to the client") { interest().set_visibility(entity.id(), me, Visibility::shown); }
  SUBCASE("shown to its room") { interest().set_visibility(entity.id(), red, Visibility::shown); }
  SUBCASE("shown to everyone") { interest().set_visibility(entity.id(), Visibility::shown); }
  CHECK(view() == Ids{entity.id()});
  entity.set(position, {-5000, 0, 0});
  CHECK(view() == Ids{entity.id()});
}

TEST_CASE_FIXTURE(Viewing, "the predicate is asked again after a move or a recheck, and cannot change the world") {
  const WatchId eyes = watch(Vec3{}, 100);
  Entity& entity = spawn();
  bool lit = true;
  interest().set_predicate([&](ClientId client, const Entity& asked) {
    CHECK(client == me);
    CHECK(&asked == &entity);
    CHECK_FALSE(entity.set(health, entity.get(health) + 1));
    return lit;
  });
  spawn({1000, 0, 0});
  CHECK(view() == Ids{entity.id()});
  for (const float x : {6.0F, 12.0F}) {
    lit = !lit;
    entity.set(position, {x, 0, 0});
    CHECK(view().empty() != lit);
  }
  const std::function<Status()> prompts[] = {[&] {
                                               return interest().move(eyes, {0, 6, 0});
                                             },
                                             [&] { return interest().recheck(me); },
                                             [&] { return interest().recheck(entity.id()); }};
  for (const auto& prompt : prompts) {
    lit = !lit;
    REQUIRE(prompt());
    CHECK(view().empty() != lit);
  }
  interest().set_predicate({});
  CHECK(view() == Ids{entity.id()});
}

TEST_CASE_FIXTURE(Viewing, "a client can tell what was destroyed from what left its view") {
  watch(Vec3{}, 10);
  Entity& entity = spawn();
  const EntityId id = entity.id();
  settle();
  Removal expected = Removal::left_view;
  SUBCASE("walked off") { entity.set(position, {50, 0, 0}); }
  SUBCASE("hidden") { interest().set_visibility(id, me, Visibility::hidden); }
  SUBCASE("walked off, and died out of sight") {
    entity.set(position, {50, 0, 0});
    step_losing(Direction::to_client);
    world().destroy(id);
  }
  SUBCASE("destroyed") {
    expected = Removal::destroyed;
    world().destroy(id);
  }
  step_losing(Direction::to_client);
  settle();
  CHECK(player.removed == std::vector{std::pair(id, expected)});
}

TEST_CASE_FIXTURE(Viewing, "nothing from before an entity was hidden applies once it is shown again") {
  Entity& entity = spawn();
  for (int tick = 0; tick < 10; ++tick, step()) entity.set(health, tick);
  tap = [](MemoryNetwork::Datagram& datagram) { datagram.delay = 300ms; };
  entity.set(health, -1);
  step();
  interest().set_visibility(entity.id(), me, Visibility::hidden);
  SUBCASE("in the same tick") {}
  SUBCASE("in the next") { step(); }
  tap = {};
  interest().set_visibility(entity.id(), me, Visibility::by_rules);
  for (int tick = 0; tick < second; ++tick) {
    entity.set(health, 1000 + tick);
    step();
    REQUIRE(player.copy_of(entity).get(health) == 1000 + tick);
  }
  CHECK(view() == Ids{entity.id()});
  CHECK(player.created.size() == player.removed.size() + 1);
}

TEST_CASE_FIXTURE(Viewing, "rules about a dead entity do not pass to the next one") {
  const EntityId hidden = spawn().id();
  interest().set_visibility(hidden, me, Visibility::hidden);
  interest().set_visibility(hidden, Visibility::hidden);
  interest().place(hidden, red);
  SUBCASE("in the same tick") {}
  SUBCASE("later") { step(); }
  world().destroy(hidden);
  Ids heirs;
  for (int i = 0; i < 3; ++i, step()) heirs.insert(spawn().id());
  CHECK(view() == heirs);
}

TEST_CASE_FIXTURE(Viewing, "a rule that names nothing is refused") {
  const EntityId entity = spawn().id();
  CHECK_FALSE(interest().watch(ClientId(99), entity, 10));
  CHECK_FALSE(interest().move(WatchId(99), {}));
  CHECK_FALSE(interest().unwatch(WatchId(99)));
  CHECK_FALSE(interest().join(ClientId(99), red));
  CHECK_FALSE(interest().place(EntityId(99), red));
  CHECK_FALSE(interest().set_visibility(entity, ClientId(99), Visibility::hidden));
  CHECK_FALSE(interest().recheck(EntityId(99)));
  CHECK(view() == Ids{entity});
}

TEST_CASE_FIXTURE(Viewing, "a first watch that is refused shows nothing, rather than the whole world") {
  const EntityId entity = spawn().id();
  SUBCASE("no such centre") { CHECK_FALSE(interest().watch(me, EntityId(99), 10)); }
  SUBCASE("a negative radius") { CHECK_FALSE(interest().watch(me, entity, -1)); }
  SUBCASE("NaN") { CHECK_FALSE(interest().watch(me, entity, std::numeric_limits<float>::quiet_NaN())); }
  CHECK(view().empty());
}

}  // namespace tandem::test
