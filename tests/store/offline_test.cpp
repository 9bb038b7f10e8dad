#include "store/support/scene.hpp"

namespace offline_test {
namespace {

/// User 7 is in play, with a hero of 10 gold.
struct Played : Scene {
  Played() {
    Entity& entity = **host.entities().create("hero", Row{{"gold", 10}});
    entity.set_owner(client.id());
    hero = entity.id();
    save(host);
  }

  const Schema& with_heroes() {
    REQUIRE(schema.add_type("hero", {.defaults = {{"name", "Nameless"}}}));
    return schema;
  }

  StoreOptions options{.location = any_store(folder), .save_interval = 1h};
  Host& host = start(options, with_heroes());
  Client& client = join(host, 7);
  EntityId hero;
};

TEST_CASE_FIXTURE(Played, "an offline user's entity is read, edited and destroyed, and each change is durable") {
  host.entities().find(hero)->set(gold, 11);
  const SavedUser playing = *read_user(host, 7);
  CHECK(playing.online);
  CHECK(playing.client == client.id());
  CHECK(value_in(playing.entities.at(0), "gold") == 11);
  CHECK_FAILS(edit_offline(host, {UserId(7), hero, {{"gold", 1}}}), "user 7 is online");

  host.server.disconnect(client.id());  // The edit follows at once, while the hero is loaded and unsaved.
  host.entities().find(hero)->set(friend_id, hero);
  const Result<SavedEntity> edited = edit_offline(host, {UserId(7), hero, {{"gold", 12}, {"name", Property()}}});
  REQUIRE_OK(edited);
  CHECK(value_in(*edited, "gold") == 12);
  CHECK(value_in(*edited, "name").empty());
  crash(host);

  Host& next = start(options);
  const SavedUser away = *read_user(next, 7);
  CHECK_FALSE(away.online);
  CHECK(away.zone == "main");
  CHECK(value_in(away.entities.at(0), "gold") == 12);
  Client& again = join(next, 7);
  CHECK(next.entities().find(hero)->get(gold) == 12);
  CHECK(next.entities().find(hero)->get(friend_id) == hero);
  CHECK_FALSE(next.entities().find(hero)->has("name"));

  next.server.disconnect(again.id());
  REQUIRE_OK(edit_offline(next, {.user = UserId(7), .entity = hero, .destroy = true}));
  CHECK(read_user(next, 7)->entities.empty());
  CHECK(next.joined[join(next, 7).id()].empty());
}

TEST_CASE_FIXTURE(Played, "an offline edit that is refused changes nothing") {
  const EntityId tree = host.entities().create().id();
  join(host, 8);
  host.server.disconnect(client.id());
  const auto edit = [&](const NamedValue& bad) { return edit_offline(host, {UserId(7), hero, {{"gold", 1}, bad}}); };
  CHECK_FAILS(edit({"glod", 1}), "'glod' is not in the schema");
  CHECK_FAILS(edit({"mood", 1.0F}), "'mood' is transient");
  CHECK_FAILS(edit({"gold", 1.5}), "'gold' cannot take this value");
  CHECK_FAILS(edit_offline(host, {UserId(7), tree, {{"gold", 1}}}), "user 7 has no entity");
  CHECK_FAILS(edit_offline(host, {UserId(), tree, {{"gold", 1}}}), "there is no user 0");
  CHECK_FAILS(edit_offline(host, {UserId(9), hero, {{"gold", 1}}}), "there is no user 9");
  CHECK_FAILS(read_user(host, 9), "there is no user 9");
  CHECK(value_in(read_user(host, 7)->entities.at(0), "gold") == 10);
  REQUIRE_OK(host.store->ready());
}

}  // namespace
}  // namespace offline_test
