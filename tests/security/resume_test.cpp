// A session outlives its connection, in memory and over real UDP.

#include <bit>

#include "support/relay.hpp"
#include "support/stage.hpp"

namespace tandem::test {
namespace {

struct Dropping : Stage {
  /// Cuts the link until both sides have noticed.
  void drop(const Player& player) {
    cut(player);
    step_until([&] { return player.state() == ClientState::resuming && !stats(player).connected; });
  }
};

/// A server and a client on loopback, with a relay between them.
struct Relayed : Game {
  Relayed() {
    REQUIRE(server.listen("127.0.0.1:0"));
    relay.emplace(server.port());
    REQUIRE(player.connect(relay->address()));
  }

  void step() {
    relay->pump();
    server.poll();
    server.tick();
    relay->pump();
    player.poll();
  }
  void step_until(const std::function<bool()>& done) {
    REQUIRE(eventually([&] {
      step();
      return done();
    }));
  }
  void settle() {
    step_until([&] { return player.synced() && server.settled(); });
    CHECK(player.copy_of(entity).properties() == entity.properties());
    CHECK(player.stats().desyncs == 0);
    CHECK(player.endings.empty());
  }

  Server server{schema};
  Entity& entity = server.entities().create();
  std::optional<Relay> relay;
  Player player{schema, {.timeout = 2s}};
};

}  // namespace

TEST_CASE_FIXTURE(Dropping, "a client resumes with the same ID and the same objects, and hears only what changed") {
  const auto gold = schema.add<int>("gold", {.audience = Audience::owner});
  const EntityId doomed = spawn().id();
  Entity& hero = spawn();
  hero.set(Group{mana, gold}, 3, 7);
  hero.set(items, {1, 2});
  Player& player = join();
  const ClientId id = player.id();
  hero.set_owner(id);
  settle();
  const Entity* copy = &player.copy_of(hero);
  int health_changes = 0;
  player.entities().on_changed(health, [&](Entity&) { ++health_changes; });

  hero.edit(items).push_back(3);
  step_losing(Direction::to_server);
  drop(player);
  CHECK(server->clients() == std::vector{id});
  world().destroy(doomed);
  hero.remove(mana);
  hero.set(gold, 8);
  hero.edit(items).push_back(4);
  const EntityId newborn = spawn().id();
  step(20 * second);
  CHECK(copy->get(gold) == 7);
  SUBCASE("over a clean link") { mend(player); }
  SUBCASE("over a bad link") { network.set_conditions(player.link, bad_link); }
  settle();

  CHECK(player.id() == id);
  CHECK(&player.copy_of(hero) == copy);
  CHECK(player.created == std::vector{doomed, hero.id(), newborn});
  CHECK(player.removed == std::vector{std::pair(doomed, Removal::destroyed)});
  CHECK(health_changes == 0);
  CHECK(player.syncs == 1);
  CHECK(player.endings.empty());
  CHECK(arrivals.size() == 1);
  CHECK(departures.empty());
  CHECK(stats(player).resumes == 1);
  CHECK(player.stats().resumes == 1);
}

TEST_CASE_FIXTURE(Dropping, "resuming a view of 10,000 with 1% changed costs under 5% of a fresh join") {
  const std::vector<Entity*> entities = spawn_many(10'000);
  Player& player = join();
  settle();
  const std::uint64_t joining = sent_to(player);
  drop(player);
  for (std::size_t i = 0; i < entities.size(); i += 100) entities[i]->set(Group{position, health}, Vec3{-50, 70, 3}, i);
  step(second);
  mend(player);
  settle();
  const std::uint64_t resuming = sent_to(player) - joining;
  MESSAGE("joining took ", joining, " B and resuming ", resuming, " B");
  CHECK(resuming * 20 < joining);
}

TEST_CASE_FIXTURE(Dropping, "a link that drops in the middle of a join loses neither values nor the schema") {
  restart({.bytes_per_second = 60'000});
  spawn_many(3000)[0]->set(name, std::string(100'000, 'x'));
  Player& player = connect_with(std::nullopt);
  step(second / 2);
  REQUIRE_FALSE(player.synced());
  for (int i = 0; i < 3; ++i) {
    spawn().set(schema.add<int>("added " + std::to_string(i)), i);
    drop(player);
    mend(player);
    step_until([&] { return player.state() == ClientState::connected; });
    step(3);
  }
  settle();
  CHECK(player.schema().property_count() == schema.property_count());
  CHECK(player.created.size() == world().size());
  CHECK(player.syncs == 1);
}

TEST_CASE_FIXTURE(Dropping, "a client resumes when only one side noticed the drop") {
  Entity& entity = spawn();
  ClientOptions options;
  SUBCASE("the client") { options.timeout = 2s; }
  SUBCASE("the server") { options.timeout = 50s; }
  Player& player = join(options);
  cut(player);
  step_until([&] { return player.state() == ClientState::resuming || !stats(player).connected; });
  entity.set(health, 1);
  mend(player);
  settle();
  CHECK(player.stats().resumes == 1);
  CHECK(arrivals.size() == 1);
}

TEST_CASE_FIXTURE(Dropping, "both sides give up when the grace period is over, and not before") {
  const Player& player = join();
  drop(player);
  step(58 * second);
  CHECK(departures.empty());
  CHECK(player.endings.empty());
  step(4 * second);
  CHECK(player.ended_as(ReasonCode::timed_out));
  REQUIRE(departures.size() == 1);
  CHECK(departures[0].second.code == ReasonCode::timed_out);
}

TEST_CASE_FIXTURE(Dropping, "with no grace period a dropped link ends the session") {
  restart({.resume_grace = 0s});
  const Player& player = join({.resume_grace = 0s});
  cut(player);
  step(11 * second);
  CHECK(player.ended_as(ReasonCode::timed_out));
  CHECK(departures.size() == 1);
}

TEST_CASE_FIXTURE(Dropping, "a client that was kicked while away learns so, and does not slip back in") {
  const Player& player = join();
  drop(player);
  REQUIRE(server->disconnect(player.id(), {ReasonCode::kicked, "idle"}));
  step(5 * second);
  mend(player);
  settle();
  REQUIRE(player.ended_as(ReasonCode::kicked));
  CHECK(player.endings[0].text == "idle");
  CHECK(arrivals.size() == 1);
  CHECK(departures.size() == 1);
}

TEST_CASE_FIXTURE(Dropping, "after a server restart a client syncs afresh, and takes over no one's session") {
  for (Entity* entity : spawn_many(5)) entity->set(name, "from the first run");
  Player& player = join();
  step(10 * second);
  drop(player);
  restart();
  spawn({1, 2, 3}, "orc");
  const Player& newcomer = join();
  REQUIRE(newcomer.id() == player.id());
  mend(player);
  settle();
  CHECK(player.syncs == 2);
  CHECK(player.id() != newcomer.id());
  CHECK(player.endings.empty());
  CHECK(newcomer.endings.empty());
}

TEST_CASE_FIXTURE(Relayed, "over UDP a client resumes from a new source port") {
  entity.set(health, 1);
  settle();
  const ClientId id = player.id();
  const Entity* copy = &player.copy_of(entity);
  relay->filter = [](Direction, std::string&) { return false; };
  entity.set(health, 2);
  step_until([&] { return player.state() != ClientState::connected; });
  relay->filter = nullptr;
  relay->change_source();
  settle();
  CHECK(player.id() == id);
  CHECK(&player.copy_of(entity) == copy);
  CHECK(player.stats().resumes >= 1);
  CHECK(server.clients() == std::vector{id});
}

TEST_CASE_FIXTURE(Relayed, "a relay reads no value, and what it changes, replays or cuts changes no mirror") {
  const auto bits = std::bit_cast<std::array<char, 8>>(1234.56789);
  entity.set(schema.add<double>("treasure"), std::bit_cast<double>(bits));
  std::string overheard;
  std::vector<std::string> past[2];
  bool meddles = false;
  relay->filter = [&](Direction direction, std::string& bytes) {
    overheard += bytes;
    if (!meddles) return true;
    std::vector<std::string>& earlier = past[static_cast<int>(direction)];
    earlier.push_back(bytes);
    // The forgeries go first, so that they could win.
    const std::size_t at = earlier.size() * 7 % bytes.size();
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ 1 << earlier.size() % 8);
    for (const std::string& forged : {changed, bytes.substr(0, at), earlier[earlier.size() / 2]}) {
      relay->send(direction, forged);
    }
    return true;
  };
  settle();
  meddles = true;
  const auto words = [](int n) { return "a plain secret " + std::to_string(n); };
  int last = 0;
  player.entities().on_changed(health, [&](Entity& copy) {
    CHECK(copy.get(health) > last);
    last = copy.get(health);
    CHECK(copy.get(name) == words(copy.get(health)));
  });
  for (int n = 1; n <= 200; ++n) {
    entity.set(Group{health, name}, n, words(n));
    step_until([&] { return last == n; });
  }
  settle();
  CHECK(past[0].size() > 100);
  for (const std::string_view clear : {{"a plain secret"}, {"treasure"}, std::string_view(bits.data(), bits.size())}) {
    CHECK_FALSE(mentions(overheard, clear));
  }
}

}  // namespace tandem::test
