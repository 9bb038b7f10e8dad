#include "store/support/samples.hpp"

namespace {

struct Orc : Entity {
  explicit Orc(Spawn spawn) : Entity(spawn) {}
};

}  // namespace

TEST_CASE_FIXTURE(Scene, "a world comes back with its IDs, classes and references, and without what is transient") {
  const StoreOptions options{any_store(folder)};
  REQUIRE(schema.add_type<Orc>("orc", {.defaults = {{"mood", 0.5F}, {"name", "orc"}}}));
  REQUIRE(schema.add_type("ember", {.parent = "spark"}));
  Host& first = start(options);
  CHECK(first.store->fresh());
  Entity& orc = first.entities().create("orc");
  Entity& chest = first.entities().create();
  const EntityId orc_id = orc.id();
  const EntityId chest_id = chest.id();
  const EntityId doomed = first.entities().create().id();
  first.entities().create("ember");
  first.entities().create_local();
  save(first);
  orc.set(friend_id, chest_id);
  orc.set(mood, 9);
  orc.remove(name);
  chest.set(gold, 7);
  first.entities().destroy(doomed);
  stop(first);

  Host& second = start(options);
  CHECK_FALSE(second.store->fresh());
  CHECK(second.entities().size() == 2);
  const Orc* back = second.entities().find<Orc>(orc_id);
  REQUIRE(back != nullptr);
  CHECK(second.entities().find(back->get(friend_id))->get(gold) == 7);
  CHECK(back->get(mood) == 0.5F);
  CHECK_FALSE(back->has(name));
}

TEST_CASE_FIXTURE(Scene, "every kind of value comes back bit for bit") {
  const StoreOptions options{any_store(folder)};
  Samples samples;
  samples.add("large", Bytes(3 << 20, 0xab));
  Host& first = start(options, samples.schema);
  const EntityId id = (*first.entities().create("", samples.row))->id();
  stop(first);
  samples.check(start(options, samples.schema).entities().find(id));
}

TEST_CASE_FIXTURE(Scene, "saves happen unasked, and write only what changed") {
  const StoreOptions options{.location = any_store(folder), .save_interval = 20ms};
  Host& first = start(options);
  for (int i = 0; i < 300; ++i) first.entities().create().set(gold, i);
  until([&] { return first.store->durable_tick() > 0; });
  CHECK(first.store->stats().entities_written == 300);
  crash(first);

  Host& second = start(options);
  REQUIRE(second.entities().size() == 300);
  second.entities().find(EntityId(5))->set(gold, -1);
  second.entities().find(EntityId(5))->set(mood, 1);
  second.entities().destroy(EntityId(6));
  save(second);
  CHECK(second.store->stats().entities_written == 1);
  second.entities().destroy(second.entities().create().id());
  second.entities().find(EntityId(5))->set(mood, 2);
  save(second);
  CHECK(second.store->stats().saves == 1);
  crash(second);

  Host& third = start(options);
  CHECK(third.entities().size() == 299);
  CHECK(third.entities().find(EntityId(5))->get(gold) == -1);
}

TEST_CASE_FIXTURE(Scene, "no ID is issued twice, saved or not") {
  const StoreOptions options{any_store(folder)};
  Host& first = start(options);
  const EntityId chosen((std::uint64_t{1} << 32) + 10);  // In the range that the store would hand out next.
  REQUIRE(first.entities().restore(chosen));
  save(first);
  REQUIRE(first.entities().reserve_ids(std::uint64_t{3} << 30));
  until([&] { return first.entities().free_ids().first > chosen; });
  const EntityId unsaved = first.entities().create().id();
  crash(first);
  CHECK(start(options).entities().create().id() > unsaved);
}

TEST_CASE_FIXTURE(Scene, "a save survives properties that are added, widened and reordered") {
  const StoreOptions options{any_store(folder)};
  Host& first = start(options);
  const EntityId id = (*first.entities().create("orc", {{"gold", 5}, {"name", "Grub"}}))->id();
  stop(first);

  Schema later;
  const auto mana = later.add<int>("mana");
  later.add<std::string>("name");
  const auto wide_gold = later.add<std::int64_t>("gold");
  REQUIRE(later.add_type("orc", {.defaults = {{"mana", 50}}}));
  Host& second = start(options, later);
  Entity& orc = *second.entities().find(id);
  CHECK(orc.get(wide_gold) == 5);
  CHECK(orc.get(mana) == 50);
  orc.set(wide_gold, 6);
  stop(second);

  Schema clashing;
  clashing.add<Vec3>("name");
  Host& refused = **open(options, clashing);
  CHECK_FAILS(refused.store->load(), "a saved 'name' no longer fits");
  step();
  CHECK_FAILS(refused.store->close(), "was not saved");
  crash(refused);

  const Entity& back = *start(options, later).entities().find(id);
  CHECK(back.get(wide_gold) == 6);
  CHECK(back.get("name") == "Grub");
}

TEST_CASE_FIXTURE(Scene, "entities made before a saved world is loaded neither add to it nor take from it") {
  const StoreOptions options{any_store(folder)};
  Host& first = start(options);
  const EntityId kept = first.entities().create().id();
  Entity& owned = first.entities().create();
  const EntityId users = owned.id();
  owned.set_owner(join(first, 7).id());
  stop(first);

  Host& careless = **open(options);
  careless.entities().create();
  CHECK_FAILS(careless.store->load(), "only when the store is fresh");
  crash(careless);

  Host& careful = **open(options);
  for (const EntityId id : {kept, users}) careful.entities().destroy((*careful.entities().restore(id))->id());
  REQUIRE_OK(careful.store->load());
  stop(careful);
  CHECK(sql(options.location, "SELECT count(*) FROM tandem_entities") == 2);
}

TEST_CASE_FIXTURE(Scene, "a store that is used wrongly says how") {
  const std::string file = folder / "world.db";
  CHECK_FAILS(open({""}), "the path of a file");
  CHECK_FAILS(open({folder / ""}), "it is a folder");
  CHECK_FAILS(open({folder / "no/such/folder"}), "No such file");
  CHECK_FAILS(open({.location = file, .zone = "a b"}), "letters, digits");
  CHECK_FAILS(open({.location = file, .lease = 1ms}), "lease must be");
  for (const char* start :
       {"mysql://me:hunter2@", "postgresql://me:hunter2@[",
        "postgresql://me:hunter2@/x?host=", "postgresql://127.0.0.1:hunter2/more@",
        "postgresql://me:more@/hunter2@x?host=", "postgresql:/me:hunter2@", "password=hunter2 host="}) {
    const auto opened = open({start + folder / ""});
    CHECK_FAILS(opened, "cannot open");
    CHECK(message_of(opened).find("hunter2") == std::string::npos);
  }

  Server used(schema);
  used.entities().create();
  CHECK_FAILS(Store::open(used, {file}), "before the server has entities");

  Host& host = start({file});
  CHECK_FAILS(host.store->load(), "loaded once");

  Host& hasty = **open({folder / "other.db"});
  step();
  CHECK_FAILS(hasty.store->status(), "load() before the first tick");
}
