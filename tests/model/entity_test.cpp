#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <set>

#include "model/game.hpp"
#include "model/precision.hpp"
#include "model/world.hpp"

namespace {

struct Point {
  double east = 0, north = 0;
};

}  // namespace

template <>
struct tandem::ValueTraits<Point> {
  using Stored = Vec2;
  static constexpr ValueType type{Kind::vec2};
  static Vec2 store(Point p) { return {static_cast<float>(p.east), static_cast<float>(p.north)}; }
  static Point load(Vec2 v) { return {v.x, v.y}; }
};

namespace model_test {
namespace {

enum class Team : std::uint8_t { red, blue };

template <class T, class V>
constexpr bool can_set = requires(Entity& entity, Key<T> key, V value) { entity.set(key, value); };
static_assert(can_set<float, double> && can_set<float, int> && can_set<int, long> && can_set<std::string, const char*>);
static_assert(!can_set<int, double> && !can_set<bool, const char*> && !can_set<Team, int> && !can_set<EntityId, int>);
static_assert(!std::is_default_constructible_v<Spawn> && !std::is_destructible_v<Entity>);

struct Unit : Entity {
  explicit Unit(Spawn spawn, int start = 7, int* freed = nullptr) : Entity(spawn), freed_count(freed) {
    set("health", start);
  }
  ~Unit() override {
    if (freed_count != nullptr) ++*freed_count;
  }
  int* freed_count;
};

struct Hero : Unit {
  using Base = Unit;
  using Unit::Unit;
};

struct Tree : Entity {
  explicit Tree(Spawn spawn) : Entity(spawn) {}
};

TEST_CASE_FIXTURE(Game, "properties are added, read and removed") {
  Entity& orc = entities.create("orc");
  CHECK(orc.type() == "orc");
  CHECK(orc.get(health) == 100);
  CHECK(orc.get(speed) == 1);
  CHECK(orc.get("health").empty());
  orc.set(name, "a name too long to lie in the string itself");
  orc.set(position, {1, 2, 3});
  orc.set("health", 5);
  CHECK(orc.properties() == Row{{"health", 5}, {"position", Vec3{1, 2, 3}}, {"name", orc.get(name)}});
  orc.remove(position);
  CHECK(!orc.has(position));
  CHECK(orc.get(name) == "a name too long to lie in the string itself");
  CHECK(orc.get("health").as<double>() == 5.0);
  CHECK(!orc.get("name").as<int>());
  CHECK(log.empty());
}

TEST_CASE_FIXTURE(Game, "every kind of value comes back as it went in") {
  Entity& entity = entities.create();
  const auto round_trip = [&]<class T>(T value) {
    const Key<T> key = schema.add<T>(numbered("p", schema.property_count()));
    entity.set(key, value);
    return [&entity, key, value] { CHECK(entity.get(key) == value); };
  };
  const std::vector<std::function<void()>> checks = {
      round_trip(true),          round_trip(std::int8_t{-128}), round_trip(INT64_MIN), round_trip(Team::blue),
      round_trip(UINT64_MAX),    round_trip(Bytes{0, 255}),     round_trip(0.1),       round_trip(Vec2{1, 2}),
      round_trip(Quat{1, 2, 3}), round_trip(EntityId(9)),       round_trip(UINT32_MAX)};
  for (const auto& check_value : checks) check_value();

  const auto place = schema.add<Point>("place");
  entity.set(place, {3, 4});
  CHECK(entity.get(place).north == 4);
  CHECK(entity.get("place") == Property(Vec2{3, 4}));
}

TEST_CASE_FIXTURE(Game, "a bad write is refused and changes nothing") {
  const auto level = schema.add<std::uint8_t>("level");
  Entity& orc = entities.create();
  orc.set(health, 1);
  orc.set(level, 1);
  orc.set(speed, 1);
  const Row before = orc.properties();
  const Game other;
  CHECK(fails_with(orc.set(health, 1LL << 40), ErrorCode::out_of_range, "health"));
  CHECK(fails_with(orc.set(health, UINT32_MAX), ErrorCode::out_of_range));
  CHECK(fails_with(orc.set(level, -1), ErrorCode::out_of_range, "uint8"));
  CHECK(fails_with(orc.set("level", 256), ErrorCode::out_of_range));
  CHECK(fails_with(orc.set(speed, 1e300), ErrorCode::out_of_range));
  CHECK(fails_with(orc.set("health", 0.5), ErrorCode::wrong_type, "int32"));
  CHECK(fails_with(orc.set("health", "5"), ErrorCode::wrong_type));
  CHECK(fails_with(orc.set("health", Property()), ErrorCode::wrong_type));
  CHECK(fails_with(orc.set("helth", 5), ErrorCode::not_found, "helth"));
  CHECK(fails_with(orc.set(other.health, 5), ErrorCode::invalid_argument));
  CHECK(fails_with(orc.set(Key<int>(), 5), ErrorCode::invalid_argument));
  CHECK(fails_with(orc.set(name, std::string(max_value_bytes + 1, 'x')), ErrorCode::limit_exceeded, "max_value_bytes"));
  CHECK(fails_with(orc.fill({{"health", 2}, {"speed", "fast"}}), ErrorCode::wrong_type, "speed"));
  CHECK(log.size() == 13);
  CHECK(orc.get(other.name).empty());
  CHECK(!orc.has(other.health));
  CHECK(orc.properties() == before);
}

TEST_CASE_FIXTURE(Game, "a schema latches its first error") {
  CHECK(schema.status());
  CHECK(schema.find<int>("health")->index == health.index);
  CHECK(fails_with(schema.find<float>("health"), ErrorCode::wrong_type, "int32"));
  CHECK(!schema.add("a", {Kind::int32}, {.precision = 0.1}));
  CHECK(!schema.add("b", {Kind::float32}, {.precision = -1}));
  CHECK(!schema.add("c", {Kind::map, Kind::int32, Kind::float32}));
  CHECK(!schema.add("d", {Kind::list, Kind::list}));
  CHECK(!schema.add("e", {Kind::int32}, {.default_value = "text"}));
  CHECK(!schema.add("f", {Kind::int32}, {.audience = Audience::room, .room = "health"}));
  CHECK(!schema.add(std::string(max_name_bytes + 1, 'n'), {Kind::int32}));
  CHECK(schema.status());
  CHECK(!schema.add<int>("health"));
  CHECK(!schema.add<int>(""));
  CHECK(fails_with(schema.status(), ErrorCode::already_exists, "health"));

  for (std::size_t i = 0; i <= max_room_properties; ++i) {
    schema.add<std::uint64_t>(numbered("room", i));
    const auto id =
        schema.add(numbered("chat", i), {Kind::string}, {.audience = Audience::room, .room = numbered("room", i)});
    CHECK((i < max_room_properties ? schema.find(*id)->room_index == i : !id));
  }
}

TEST_CASE("a former name has one meaning, whichever is declared first") {
  Schema schema;
  REQUIRE(schema.add("coins", {Kind::int32}, {.was = "gold"}));
  CHECK(fails_with(schema.add("gold", {Kind::int32}), ErrorCode::invalid_argument, "another's former name"));
  CHECK(fails_with(schema.add("cash", {Kind::int32}, {.was = "gold"}), ErrorCode::invalid_argument, "of another"));
  CHECK(fails_with(schema.add("cash", {Kind::int32}, {.was = "coins"}), ErrorCode::invalid_argument, "still declared"));
  CHECK(!schema.add("cash", {Kind::int32}, {.was = "cash"}));
  REQUIRE(schema.add_type("mouse", {.was = "rat"}));
  CHECK(!schema.add_type("rat"));
  CHECK(!schema.add_type("vole", {.was = "mouse"}));
  CHECK(schema.add_type("gold"));
}

TEST_CASE_FIXTURE(Game, "subclasses are found by class and freed once") {
  int freed = 0;
  {
    schema.add_type<Unit>("unit");
    EntityManager manager(schema);
    const TypedManager<Unit> units(manager);
    Unit& unit = units.create(30, &freed);
    const EntityId hero = manager.create<Hero>(40, &freed).id();
    const EntityId tree = manager.create<Tree>().id();
    CHECK(unit.type() == "unit");
    CHECK(unit.get(health) == 30);
    CHECK(units.find(hero)->get(health) == 40);
    CHECK(manager.find<Hero>(unit.id()) == nullptr);
    CHECK(units.find(tree) == nullptr);
    CHECK(!units.destroy(tree));
    CHECK(manager.create("unit").as<Unit>()->get(health) == 7);
    CHECK(units.size() == 3);
    CHECK(manager.destroy(hero));
    CHECK(!manager.destroy(hero));
    CHECK(freed == 1);
  }
  CHECK(freed == 2);
}

TEST_CASE_FIXTURE(Game, "types give defaults, inherit them, and yield to a row") {
  REQUIRE(schema.add_type("monster", {.defaults = {{"health", 10}, {"speed", 2}}}));
  REQUIRE(schema.add_type("orc", {.parent = "monster", .defaults = {{"health", 50}}}));
  CHECK(fails_with(schema.add_type("elf", {.parent = "fairy"}), ErrorCode::not_found, "fairy"));
  CHECK(entities.create("orc").properties() == Row{{"health", 50}, {"speed", 2.0F}});
  const auto loaded = entities.create("orc", {{"speed", "3.5"}, {"target", 12}, {"name", Property()}});
  CHECK((*loaded)->properties() == Row{{"health", 50}, {"speed", 3.5F}, {"target", EntityId(12)}});
  CHECK(!entities.create("orc", {{"helth", 1}}));
  CHECK((*entities.restore(EntityId(70), "orc", {{"health", 1}}))->properties() == Row{{"health", 1}});
  entities.create();
  CHECK(std::ranges::distance(entities.of_type("monster")) == 3);
  CHECK(std::ranges::distance(entities.of_type("dragon")) == 0);
  CHECK(std::ranges::distance(entities.with(speed)) == 2);
}

TEST_CASE_FIXTURE(Game, "an ID is handed out once") {
  const EntityId first = entities.create().id();
  entities.destroy(first);
  CHECK(entities.reserve_ids(10)->first == EntityId(2));
  CHECK(entities.create().id() == EntityId(12));
  CHECK(entities.find(first) == nullptr);
  CHECK(entities.restore(EntityId(5)));
  CHECK(fails_with(entities.restore(EntityId(5)), ErrorCode::already_exists));
  CHECK(!entities.restore(EntityId()));
  CHECK(!entities.restore(entities.create_local().id()));
  CHECK(entities.restore(EntityId(100)));
  CHECK(entities.create().id() == EntityId(101));
  CHECK(!entities.use_ids({EntityId(90), 50}));
  CHECK(entities.use_ids({EntityId(1000), 1}));
  CHECK(entities.create().id() == EntityId(1000));
  log.clear();
  CHECK((entities.create().id().value() >> 62) == 1);
  CHECK(mentions(log.at(0), "use_ids"));
}

TEST_CASE_FIXTURE(Game, "any IDs are found, through any churn") {
  std::mt19937_64 random(1);
  std::vector<EntityId> live;
  for (int step = 0; step < 20'000; ++step) {
    const EntityId colliding((random() >> 34 << 32) + 1);
    live.push_back(step % 3 == 0 ? (*entities.restore(colliding))->id() : entities.create().id());
    if (live.size() < 500) continue;
    std::swap(live[random() % live.size()], live.back());
    REQUIRE(entities.destroy(live.back()));
    REQUIRE(entities.find(live.back()) == nullptr);
    live.pop_back();
  }
  for (const EntityId id : live) CHECK(entities.find(id)->id() == id);
  CHECK(detail::Access::slots(entities).size() == 500);
}

TEST_CASE_FIXTURE(Game, "iteration survives creating and destroying") {
  for (int i = 0; i < 10; ++i) entities.create();
  std::set<std::uint64_t> seen;
  for (Entity& entity : entities) {
    const std::uint64_t id = entity.id().value();
    CHECK(seen.insert(id).second);
    entities.destroy(EntityId(id + 1));
    entities.destroy(EntityId(id));
    entities.create_local();
  }
  CHECK(seen == std::set<std::uint64_t>{1, 3, 5, 7, 9});
}

TEST_CASE_FIXTURE(Game, "thousands of properties work, and leave few layouts behind") {
  std::vector<Key<int>> keys;
  Entity& wide = entities.create();
  for (int i = 0; i < 2000; ++i) wide.set(keys.emplace_back(schema.add<int>(numbered("p", i))), i);
  for (int i = 0; i < 2000; ++i) REQUIRE(wide.get(keys[i]) == i);
  CHECK(detail::Access::world(entities).layouts.size() < 20);

  Entity& sparse = entities.create();
  for (const int i : {0, 1024, 1999}) sparse.set(keys[i], i);
  for (const int i : {0, 1024, 1999}) sparse.set(keys[i], sparse.get(keys[i]) + 1);
  for (const int i : {0, 1024, 1999}) CHECK(sparse.get(keys[i]) == i + 1);
  CHECK(detail::Access::layout(sparse).cells.size() <= 256);
}

TEST_CASE("a quantizer rounds half away from zero, to the nearest decimal") {
  const detail::Quantizer cents(0.01);
  CHECK(cents.dequantize(std::int64_t{35}) == 0.35);
  CHECK(cents.dequantize(35) == 0.35F);
  CHECK(cents.quantize(0.125F) == 13);
  CHECK(cents.quantize(-0.125) == -13);
  CHECK(detail::Quantizer(5).round(12.5F) == 15);
  CHECK(detail::Quantizer().quantize(-0.0F) == INT32_MIN);
  const Game game;
  CHECK(rounded(*game.schema.find("position"), Vec3{0.349F, -0.001F, 2}) == Property(Vec3{0.35F, 0, 2}));
}

TEST_CASE_TEMPLATE("rounding keeps order, is stable, and loses no huge value", Real, float, double) {
  using Steps = typename detail::BasicQuantizer<Real>::Steps;
  using Limits = std::numeric_limits<Real>;
  std::mt19937_64 random(2);
  for (const double precision : {1e-12, 0.001, 0.01, 0.3, 1.0, 7.0, 1e12}) {
    const detail::Quantizer quantizer(precision);
    for (const Real exact : {Limits::infinity(), Limits::lowest(), Limits::quiet_NaN(), -Limits::quiet_NaN()}) {
      CHECK(Property(quantizer.round(exact)) == Property(exact));
    }
    CHECK(std::isnan(quantizer.dequantize(std::numeric_limits<Steps>::lowest())));
    for (int i = 0; i < 20'000; ++i) {
      const double steps = std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())), -(i % 64));
      const auto value = static_cast<Real>(steps * precision);
      const Real once = quantizer.round(value);
      CAPTURE(precision);
      CAPTURE(steps);
      REQUIRE(std::abs(once - value) <= precision / 2 + 2 * std::abs(value) * Limits::epsilon());
      REQUIRE(quantizer.round(once) == once);
      REQUIRE(quantizer.quantize(std::nextafter(value, Limits::infinity())) >= quantizer.quantize(value));
    }
  }
}

}  // namespace
}  // namespace model_test
