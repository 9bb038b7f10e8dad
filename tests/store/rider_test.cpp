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
