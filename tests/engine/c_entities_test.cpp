#include <algorithm>
#include <array>

#include "engine/c_stage.hpp"

namespace tandem::test {

TEST_CASE_FIXTURE(CStage, "an entity's life arrives as notices") {
  OK(tandem_observe(context, client, health));
  OK(tandem_observe(context, client, health));
  const tandem_field first{"name", c_text("Grub")};
  tandem_entity orc = 0;
  OK(tandem_create(context, server, "orc", &first, 1, &orc));
  tandem_notice notice = await(client, TANDEM_ON_CREATED);
  CHECK(notice.entity == orc);
  CHECK(std::string(notice.text) == "orc");
  CHECK(get(client, orc, health).kind == TANDEM_NONE);

  OK(set(orc, health, {TANDEM_INT64, 0, {.int64 = 75}}));
  notice = await(client, TANDEM_ON_CHANGED);
  CHECK(notice.number == health);
  CHECK(notice.old.as.int32 == 100);
  CHECK(notice.value.as.int32 == 75);
  OK(set(orc, health, c_int(50)));
  CHECK(settle(TANDEM_ON_CHANGED) == 1);
  OK(tandem_remove(context, server, orc, health));
  CHECK(await(client, TANDEM_ON_CHANGED).value.kind == TANDEM_NONE);

  OK(tandem_set_owner(context, server, orc, player));
  CHECK(await(client, TANDEM_ON_OWNER_CHANGED).client == player);
  tandem_entity_info info{};
  OK(tandem_describe(context, client, orc, &info));
  CHECK(info.owner == player);

  const tandem_value value = c_int(1);
  CHECK(tandem_set(context, client, orc, health, &value) == TANDEM_READ_ONLY);
  CHECK(tandem_destroy(context, client, orc) == TANDEM_READ_ONLY);
  CHECK(tandem_create(context, client, "orc", nullptr, 0, nullptr) == TANDEM_READ_ONLY);
  CHECK(mentions(log, "only the server"));

  OK(tandem_destroy(context, server, orc));
  notice = await(client, TANDEM_ON_DESTROYED);
  REQUIRE(notice.field_count == 1);
  CHECK(text_of(notice.fields[0].value) == "Grub");
  CHECK(set(orc, health, value) == TANDEM_NOT_FOUND);
}

TEST_CASE_FIXTURE(CStage, "a value points to a vector of doubles, and a packed array holds it") {
  const tandem_property orbit = add({.name = "orbit", .kind = TANDEM_DVEC3});
  const tandem_entity orc = spawn();
  const std::array<double, 3> given{1e12 + 0.001, -2, 3};
  CHECK(set(orc, orbit, {TANDEM_DVEC3, 0, {.dvec3 = nullptr}}) != TANDEM_OK);
  OK(set(orc, orbit, {TANDEM_DVEC3, 0, {.dvec3 = given.data()}}));
  await(client, TANDEM_ON_CREATED);
  const tandem_value value = get(client, orc, orbit);
  REQUIRE(value.kind == TANDEM_DVEC3);
  CHECK(std::equal(given.begin(), given.end(), value.as.dvec3));
  std::array<double, 3> packed{};
  OK(tandem_read(context, client, orbit, TANDEM_DVEC3, &orc, 1, packed.data(), nullptr));
  CHECK(packed == given);
}

TEST_CASE_FIXTURE(CStage, "a value of each fixed-size kind arrives bit for bit, alone or packed") {
  const tandem_entity orc = spawn();
  for (std::uint8_t kind = TANDEM_BOOL; kind <= TANDEM_ENTITY; ++kind) {
    const std::string label(name_of(Kind{kind}));
    CAPTURE(label);
    const tandem_property property = add({.name = label.c_str(), .kind = kind});
    const tandem_value sent{kind, 0, {.vector = {1.5F, -2, 3, 4}}};
    tandem_value expected = sent;
    if (kind == TANDEM_BOOL) expected.as.boolean = 1;
    OK(set(orc, property, kind == TANDEM_BOOL ? tandem_value{kind, 0, {.boolean = 7}} : sent));
    settle();
    const tandem_value got = get(client, orc, property);
    CHECK(got.kind == kind);
    CHECK(std::memcmp(&got.as, &expected.as, fixed_size(Kind{kind})) == 0);
    std::vector<char> packed(1 + fixed_size(Kind{kind}));
    OK(tandem_read(context, client, property, kind, &orc, 1, &packed[1], nullptr));
    CHECK(std::memcmp(&packed[1], &expected.as, packed.size() - 1) == 0);
  }
}

TEST_CASE_FIXTURE(CStage, "text that was read lasts until the next poll, whatever happens to the entity") {
  const tandem_entity orc = spawn();
  const std::string text("a name\0that is too long to lie within a string", 46);
  OK(set(orc, name, c_text(text)));
  const tandem_value before = get(server, orc, name);
  OK(set(orc, name, {TANDEM_STRING, 0, {.text = nullptr}}));
  CHECK(get(server, orc, name).count == 0);
  OK(tandem_destroy(context, server, orc));
  OK(tandem_server_tick(context, server));
  CHECK(text_of(before) == text);
}

TEST_CASE_FIXTURE(CStage, "a value that does not fit is refused") {
  const tandem_entity orc = spawn();
  const tandem_property level = add({.name = "level", .kind = TANDEM_INT32, .bits = 8});
  const std::int32_t too_high = 128;
  OK(set(orc, level, c_int(127)));
  CHECK(set(orc, level, c_int(too_high)) == TANDEM_OUT_OF_RANGE);
  CHECK(tandem_write(context, server, level, TANDEM_INT32, &orc, 1, &too_high) == TANDEM_OUT_OF_RANGE);
  CHECK(get(server, orc, level).as.int32 == 127);
  CHECK(set(orc, health, {TANDEM_FLOAT, 0, {.float32 = 0.5F}}) == TANDEM_WRONG_TYPE);
  CHECK(set(orc, health, {}) == TANDEM_WRONG_TYPE);
  CHECK(set(orc, name, {TANDEM_STRING, UINT32_MAX, {.text = ""}}) == TANDEM_LIMIT_EXCEEDED);
  tandem_value loop{TANDEM_LIST, 1, {}};
  loop.as.items = &loop;
  CHECK(set(orc, name, loop) == TANDEM_WRONG_TYPE);
}

TEST_CASE_FIXTURE(CStage, "lists and maps are set whole or edited") {
  const tandem_entity orc = spawn();
  const tandem_property bag = add({.name = "bag", .kind = TANDEM_LIST, .element = TANDEM_STRING});
  const tandem_property scores =
      add({.name = "scores", .kind = TANDEM_MAP, .element = TANDEM_INT32, .key = TANDEM_STRING});
  const tandem_value items[] = {c_text("axe"), c_text("rope"), c_int(1), c_int(-1)};
  OK(set(orc, bag, {TANDEM_LIST, 2, {.items = items}}));
  OK(tandem_edit(context, server, orc, bag, TANDEM_INSERT, &items[2], &items[0]));
  CHECK(tandem_edit(context, server, orc, bag, TANDEM_ERASE, &items[3], nullptr) == TANDEM_OUT_OF_RANGE);
  OK(set(orc, scores, {TANDEM_MAP, 1, {.items = &items[1]}}));
  OK(tandem_edit(context, server, orc, scores, TANDEM_ASSIGN, &items[0], &items[3]));
  OK(tandem_edit(context, server, orc, scores, TANDEM_ERASE, &items[1], nullptr));
  settle();

  const tandem_value list = get(client, orc, bag);
  const tandem_value map = get(client, orc, scores);
  REQUIRE(list.count == 3);
  CHECK(text_of(list.as.items[1]) + text_of(list.as.items[2]) == "axerope");
  REQUIRE(map.count == 1);
  CHECK(text_of(map.as.items[0]) == "axe");
  CHECK(map.as.items[1].as.int32 == -1);
}

TEST_CASE_FIXTURE(CStage, "many entities are listed, written and read at once") {
  const std::array ids{spawn(), spawn(), spawn("elf"), spawn()};
  const std::array<std::int32_t, 2> written{7, 8};
  OK(tandem_write(context, server, health, TANDEM_INT32, ids.data(), 2, written.data()));
  OK(tandem_destroy(context, server, ids[3]));
  settle();

  std::array<std::int32_t, 4> values{};
  std::array<std::uint8_t, 4> found{};
  OK(tandem_read(context, client, health, TANDEM_INT32, ids.data(), 4, values.data(), found.data()));
  CHECK(values == std::array{7, 8, 100, 100});
  CHECK(found == std::array<std::uint8_t, 4>{1, 1, 1, 0});
  CHECK(tandem_read(context, client, health, TANDEM_INT32, ids.data(), 4, values.data(), nullptr) == TANDEM_NOT_FOUND);
  CHECK(tandem_read(context, client, position, TANDEM_INT32, ids.data(), 1, values.data(), nullptr) ==
        TANDEM_WRONG_TYPE);
  CHECK(tandem_read(context, client, name, TANDEM_STRING, ids.data(), 1, values.data(), nullptr) == TANDEM_WRONG_TYPE);
  CHECK(tandem_write(context, client, health, TANDEM_INT32, ids.data(), 1, &values[1]) == TANDEM_READ_ONLY);

  tandem_entity only = 0;
  std::size_t count = 0;
  OK(tandem_list(context, client, nullptr, 0, &only, 1, &count));
  CHECK(count == 3);
  OK(tandem_list(context, client, nullptr, health, nullptr, 0, &count));
  CHECK(count == 2);
  OK(tandem_list(context, client, "elf", 0, &only, 1, &count));
  CHECK(only == ids[2]);
}

TEST_CASE_FIXTURE(CStage, "an interpolated property moves on between ticks, behind the mirror") {
  const tandem_entity orc = spawn();
  const auto shown_x = [&] {
    Vec3 shown;
    OK(tandem_read_interpolated(context, client, position, TANDEM_VEC3, &orc, 1, &shown, nullptr));
    return shown.x;
  };
  CHECK(tandem_read_interpolated(context, client, position, TANDEM_VEC3, nullptr, 0, nullptr, nullptr) ==
        TANDEM_INVALID_STATE);
  CHECK(tandem_interpolate(context, client, name, 0) == TANDEM_WRONG_TYPE);
  OK(tandem_interpolate(context, client, position, 0));
  for (int tick = 0; tick < 3 * second; ++tick) {
    OK(set(orc, position, {TANDEM_VEC3, 0, {.vector = {static_cast<float>(tick), 0, 0}}}));
    step(client);
  }
  const float before = shown_x();
  OK(tandem_network_advance(context, network, 10));
  OK(tandem_poll(context, client, nullptr, nullptr));
  CHECK(shown_x() - before == doctest::Approx(0.3).epsilon(0.1));
  CHECK(shown_x() < get(client, orc, position).as.vector[0]);
}

TEST_CASE_FIXTURE(CStage, "a client with no schema can list the server's") {
  const tandem_client_options options{.network = network};
  tandem_property property = 0;
  OK(tandem_client_create(context, 0, &options, &client));
  CHECK(tandem_schema_find(context, client, "position", &property) == TANDEM_NOT_FOUND);
  OK(tandem_client_connect(context, client, Stage::address, nullptr));
  await(client, TANDEM_ON_SYNCED);

  std::size_t count = 0;
  tandem_property_info info{};
  OK(tandem_schema_list(context, client, &property, 1, &count));
  OK(tandem_schema_describe(context, client, property, &info));
  CHECK(count == 3);
  CHECK(std::string(info.name) == "position");
  CHECK(info.kind == TANDEM_VEC3);
  CHECK(info.precision == 0.01);
  CHECK(tandem_schema_add(context, client, &info, &property) == TANDEM_ALREADY_EXISTS);
}

TEST_CASE_FIXTURE(CStage, "watches and rooms narrow a view") {
  const tandem_entity hero = spawn();
  const tandem_entity stranger = spawn();
  OK(set(hero, position, {TANDEM_VEC3, 0, {.vector = {0, 0, 0}}}));
  OK(set(stranger, position, {TANDEM_VEC3, 0, {.vector = {100, 0, 0}}}));
  settle();
  std::uint64_t watch = 0;
  OK(tandem_server_watch(context, server, player, hero, 10, &watch));
  CHECK(await(client, TANDEM_ON_LEFT_VIEW).entity == stranger);
  OK(tandem_server_place(context, server, hero, 5));
  CHECK(await(client, TANDEM_ON_LEFT_VIEW).entity == hero);
  OK(tandem_server_join(context, server, player, 5));
  CHECK(await(client, TANDEM_ON_CREATED).entity == hero);
  OK(tandem_server_leave(context, server, player, 5));
  CHECK(await(client, TANDEM_ON_LEFT_VIEW).entity == hero);
  OK(tandem_server_unwatch(context, server, watch));
  CHECK(tandem_server_unwatch(context, server, watch) == TANDEM_NOT_FOUND);
  OK(tandem_server_see_everywhere(context, server, 0, 1));
  CHECK(await(client, TANDEM_ON_CREATED).entity == stranger);
  OK(tandem_server_see_everywhere(context, server, player, 0));
  CHECK(await(client, TANDEM_ON_LEFT_VIEW).entity == stranger);
}

}  // namespace tandem::test
