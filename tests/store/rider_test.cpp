#include "store/support/scene.hpp"

TEST_CASE_FIXTURE(Scene, "riders survive a save, and one whose parent was not saved is where it boarded") {
  Schema riding;
  const auto place = riding.add<Vec3>("place");
  riding.allow_attachment(place);
  REQUIRE(riding.add_type("raft", {.transient = true}));
  Host& first = start({folder / "world.db"}, riding);
  const auto board = [&](std::string_view type) {
    Entity& rider = first.entities().create();
    Entity& carrier = first.entities().create(type);
    rider.set(place, {501, 0, 0});
    carrier.set(place, {500, 0, 0});
    REQUIRE(rider.attach_to(carrier));
    carrier.set(place, {600, 0, 0});
    return rider.id();
  };
  const EntityId sailor = board("ship");
  const EntityId castaway = board("raft");
  stop(first);

  Host& second = start({folder / "world.db"}, riding);
  second.entities().update(0);
  REQUIRE(second.entities().find(sailor)->parent() != nullptr);
  CHECK(second.entities().find(sailor)->in_world(place) == Vec3{601, 0, 0});
  CHECK(!second.entities().find(castaway)->has("tandem.parent"));
  CHECK(second.entities().find(castaway)->get(place) == Vec3{501, 0, 0});
}

TEST_CASE_FIXTURE(Scene, "a user who leaves gets off what stays behind, and keeps what rides on the user") {
  const auto place = schema.add<Vec3>("place");
  schema.allow_attachment(place);
  Host& host = start({folder / "world.db"});
  Client& client = join(host, 1);
  Entity& bus = host.entities().create();
  Entity& hero = host.entities().create();
  Entity& sword = host.entities().create();
  const EntityId hero_id = hero.id();
  const EntityId sword_id = sword.id();
  REQUIRE(hero.attach_to(bus));
  REQUIRE(sword.attach_to(hero));
  sword.set(place, {1, 0, 0});
  bus.set(place, {600, 0, 0});
  hero.set_owner(client.id());
  sword.set_owner(client.id());
  client.disconnect();
  until([&] { return host.entities().size() == 1; });

  join(host, 1);
  step();
  CHECK(host.entities().find(hero_id)->parent() == nullptr);
  CHECK(host.entities().find(sword_id)->parent() == host.entities().find(hero_id));
  CHECK(host.entities().find(sword_id)->in_world(place) == Vec3{601, 0, 0});
}
