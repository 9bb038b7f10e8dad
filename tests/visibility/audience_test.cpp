// Who gets a property, checked on the mirrors and on the bytes sent.

#include <bit>
#include <cmath>

#include "support/stage.hpp"

namespace tandem::test {
namespace {

/// A text and a double for each audience, and one entity to hold them.
struct Secrets : Stage {
  Secrets() {
    recording = true;
    entitled = [this](ClientId client, const Entity&, Audience) { return client == confidant; };
  }

  void declare(Audience audience) {
    const PropertyOptions options{.audience = audience, .room = audience == Audience::room ? "party" : ""};
    text = schema.add<std::string>("text", options);
    number = schema.add<double>("number", options);
    notes = schema.add<List<std::string>>("notes", options);
  }

  static std::string text_of(int version) { return "<secret " + std::to_string(version) + ">"; }
  // With bit 31 clear, a whole double travels as it lies in memory. The tests confirm that on those who may see it.
  static double number_of(int version) {
    return std::bit_cast<double>(0x4a5b6c7d1e2f3041 + 0x0101010101010101 * version);
  }

  void write(int version) {
    entity.set(text, text_of(version));
    entity.set(number, number_of(version));
    entity.edit(notes).push_back(text_of(version));
  }

  // In a spawn it may start at any bit, and its top bits are told apart from the rest.
  static bool heard_number(const Player& player, int version) {
    constexpr std::uint64_t low_bits = (std::uint64_t{1} << 56) - 1;
    const std::uint64_t sought = std::bit_cast<std::uint64_t>(number_of(version)) & low_bits;
    std::uint64_t window = 0;
    for (const char byte : player.wiretap) {
      window = window >> 8 | std::uint64_t{static_cast<std::uint8_t>(byte)} << 56;
      for (int shift = 1; shift <= 8; ++shift) {
        if ((window >> shift & low_bits) == sought) return true;
      }
    }
    return false;
  }
  static bool heard_any(const Player& player, int version) {
    return mentions(player.wiretap, text_of(version)) || heard_number(player, version);
  }
  static bool heard_all(const Player& player, int version) {
    return mentions(player.wiretap, text_of(version)) && heard_number(player, version);
  }

  /// Puts `insider` in the audience and `outsider` out of it, with no write to a secret.
  void admit(Audience audience, const Player& insider, const Player& outsider) {
    confidant = insider.id();
    if (audience == Audience::owner) entity.set_owner(insider.id());
    if (audience == Audience::others) entity.set_owner(outsider.id());
    if (audience == Audience::room) {
      entity.set(party, 7);
      interest().join(insider.id(), RoomId(7));
      interest().leave(outsider.id(), RoomId(7));
    }
    if (audience == Audience::nearby) {
      for (const Player* player : {&insider, &outsider}) interest().set_scope(player->id(), Scope::everywhere);
      if (eyes) interest().unwatch(eyes);
      eyes = *interest().watch(insider.id(), Vec3{}, 10);
    }
  }

  Key<std::uint64_t> party = schema.add<std::uint64_t>("party");
  Key<std::string> text;
  Key<double> number;
  Key<List<std::string>> notes;
  Entity& entity = spawn();
  Player& alice = join();
  Player& bob = join();
  ClientId confidant;
  WatchId eyes;
};

Audience each_restricted_audience() {
  Audience audience = Audience::owner;
  SUBCASE("owner") {}
  SUBCASE("others") { audience = Audience::others; }
  SUBCASE("nearby") { audience = Audience::nearby; }
  SUBCASE("room") { audience = Audience::room; }
  return audience;
}

}  // namespace

TEST_CASE_FIXTURE(Secrets, "a property reaches its audience, and is in no byte sent to anyone else") {
  const Audience audience = each_restricted_audience();
  declare(audience);
  admit(audience, alice, bob);
  for (int version = 1; version <= 3; ++version) {
    write(version);
    entity.set(health, version);
    step_losing(Direction::to_client);
    settle();
    CHECK(mentions(alice.wiretap, text_of(version)));
    CHECK_FALSE(heard_any(bob, version));
  }
  CHECK(heard_all(alice, 1));
  CHECK_FALSE(bob.copy_of(entity).has(text));
}

TEST_CASE_FIXTURE(Secrets, "a server-only property is sent to no one, the owner included") {
  declare(Audience::server);
  entity.set_owner(alice.id());
  write(1);
  const Player& adopting = sync(connect_with(std::nullopt));
  settle();
  for (const Player& player : players) CHECK_FALSE(heard_any(player, 1));
  CHECK(adopting.schema().find("notes") == nullptr);
  const std::uint64_t updates = server->stats().total().updates_sent;
  write(2);
  settle();
  CHECK(server->stats().total().updates_sent == updates);
}

TEST_CASE_FIXTURE(Secrets, "values are granted and withdrawn at once, with no new write") {
  const Audience audience = each_restricted_audience();
  declare(audience);
  admit(audience, alice, bob);
  write(1);
  settle();
  admit(audience, bob, alice);
  step();
  CHECK(bob.copy_of(entity).get(text) == text_of(1));
  CHECK_FALSE(alice.copy_of(entity).has(text));
  settle();
  CHECK(alice.removed.empty());
  CHECK(bob.removed.empty());
}

TEST_CASE_FIXTURE(Secrets, "a value written as a client leaves the audience is not in what is sent again") {
  const Audience audience = each_restricted_audience();
  declare(audience);
  admit(audience, alice, bob);
  write(1);
  settle();
  write(2);
  step_losing(Direction::to_client);
  write(3);
  admit(audience, bob, alice);
  step_losing(Direction::to_client);
  settle();
  CHECK(heard_all(bob, 3));
  CHECK_FALSE(heard_any(alice, 3));
}

TEST_CASE_FIXTURE(Secrets, "a value written in an entity's last tick reaches only those who may still see it") {
  Audience audience = Audience::owner;
  std::function<void()> withdraw = [&] { entity.set_owner(bob.id()); };
  const EntityId id = entity.id();
  const auto hide = [&] { interest().set_visibility(id, alice.id(), Visibility::hidden); };
  bool dies = true;
  SUBCASE("given away and destroyed") {}
  SUBCASE("hidden") { audience = Audience::everyone, withdraw = hide, dies = false; }
  SUBCASE("hidden and destroyed") { audience = Audience::everyone, withdraw = hide; }
  SUBCASE("moved to another party and destroyed") {
    audience = Audience::room, withdraw = [&] { entity.set(party, 8); };
  }
  SUBCASE("moved away and destroyed") {
    audience = Audience::nearby, withdraw = [&] { entity.set(position, {500, 0, 0}); };
  }
  declare(audience);
  admit(audience, alice, bob);
  write(1);
  settle();
  REQUIRE(heard_all(alice, 1));
  write(2);
  step_losing(Direction::to_client);
  write(3);
  withdraw();
  if (dies) world().destroy(id);
  visible = [&](ClientId client, const Entity&) { return client != alice.id(); };
  settle();
  CHECK_FALSE(heard_any(alice, 3));
}

TEST_CASE_FIXTURE(Secrets, "a large value that is on its way stops when its entity changes hands") {
  declare(Audience::owner);
  entity.set_owner(alice.id());
  server->pacing().set_budget(alice.id(), 30'000);
  entity.set(text, std::string(100'000, 'x') + text_of(1));
  step(5);
  entity.set_owner(bob.id());
  settle();
  CHECK_FALSE(heard_any(alice, 1));
}

TEST_CASE_FIXTURE(Secrets, "a new owner has the owner's values in its ownership callback") {
  declare(Audience::owner);
  entity.set_owner(alice.id());
  write(1);
  settle();
  int calls = 0;
  bob.entities().on_owner_changed([&](Entity& copy, ClientId old) {
    ++calls;
    CHECK(old == alice.id());
    CHECK(copy.get(health) == 5);
    CHECK(copy.get(text) == text_of(1));
  });
  network.set_conditions(bad_link);
  entity.set(health, 5);
  entity.set_owner(bob.id());
  settle();
  CHECK(calls == 1);
}

TEST_CASE_FIXTURE(Secrets, "a distant party member shows what the party may see, and not what those nearby may") {
  declare(Audience::room);
  const auto facing = schema.add<int>("facing", {.audience = Audience::nearby});
  admit(Audience::room, alice, bob);
  interest().set_visibility(entity.id(), RoomId(7), Visibility::shown);
  REQUIRE(interest().watch(alice.id(), Vec3{500, 0, 0}, 10));
  write(1);
  entity.set(facing, 90);
  step(2);
  const Entity& copy = alice.copy_of(entity);
  CHECK(copy.has(text));
  CHECK_FALSE(copy.has(facing));
  entity.set(position, {495, 0, 0});
  entity.set(party, 8);
  step(2);
  CHECK_FALSE(copy.has(text));
  CHECK(copy.get(facing) == 90);
}

// Deltas, learned codes and fingerprints hide a number from a search, but not from a comparison.
TEST_CASE("what an outsider is sent does not depend on the secret values") {
  const Audience audience = each_restricted_audience();
  const auto wiretaps = [&](int factor) {
    Secrets stage;
    stage.declare(audience);
    stage.admit(audience, stage.alice, stage.bob);
    stage.write(factor);
    stage.settle();
    for (Player& player : stage.players) player.wiretap.clear();
    for (int tick = 1; tick < 40 * second; ++tick, stage.step()) {
      stage.entity.set(stage.number, factor * std::sqrt(tick));
      stage.entity.set(stage.health, tick * tick % 1000);
    }
    stage.settle();
    return std::pair(stage.alice.wiretap, stage.bob.wiretap);
  };
  const auto [insider_first, outsider_first] = wiretaps(1);
  const auto [insider_second, outsider_second] = wiretaps(9);
  CHECK((insider_first != insider_second));
  CHECK((outsider_first == outsider_second));
}

}  // namespace tandem::test
