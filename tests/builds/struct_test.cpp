
#include <cereal/types/array.hpp>
#include <cereal/types/base_class.hpp>
#include <cereal/types/memory.hpp>

#include "builds/builds.hpp"
#include "support/stage.hpp"

namespace tandem::test::builds {
namespace {

template <int writer, int reader>
void check_reads() {
  for (int number = 0; number < 160; ++number) {
    CAPTURE(number);
    const auto read = from_bytes<Item<reader>>(to_bytes(item<writer>(number)));
    REQUIRE(read);
    REQUIRE(*read == item<reader>(number, writer));
  }
}

TEST_CASE("each build reads the structs of every other") {
  check_reads<1, 1>();
  check_reads<1, 2>();
  check_reads<1, 3>();
  check_reads<2, 1>();
  check_reads<2, 3>();
  check_reads<3, 1>();
  check_reads<3, 2>();
  check_reads<3, 3>();
}

template <int build>
struct Heir : Mod<build> {
  int own = 0;
  void serialize(auto& archive) { archive(cereal::base_class<Mod<build>>(this), own); }
};

TEST_CASE("a base class may gain members") {
  Heir<3> heir;
  heir.id = 4;
  heir.own = 5;
  const auto read = from_bytes<Heir<1>>(to_bytes(heir));
  REQUIRE(read);
  CHECK(std::pair(read->id, read->own) == std::pair(4, 5));
}

template <class First, class Second>
struct Two {
  First first{};
  Second second{};
  void serialize(auto& archive) { archive(first, second); }
  bool operator==(const Two&) const = default;
};

TEST_CASE("the bytes of structs are pinned, and only nesting costs any") {
  using namespace std::string_literals;
  using Flat = Two<int, std::uint8_t>;
  CHECK(to_bytes(Flat{1, 9}) == "\x02\x09");
  CHECK(to_bytes(Two<std::vector<int>, Vec2>{}) == std::string(9, '\0'));
  CHECK(to_bytes(Two<bool, Flat>{true, {1, 9}}) == "\x80\x00\x01\x02\x02\x09"s);
  CHECK(to_bytes(Two<std::uint8_t, Flat>{1, {1, 9}}) == "\x80\x00\xa5\xff\x9c\xd3\xf5\xff\x01\x02\x02\x09"s);
  CHECK(from_bytes<Two<std::uint8_t, Flat>>(to_bytes(Two<std::uint8_t, Flat>{1, {1, 9}}))->second == Flat{1, 9});
}

TEST_CASE("raw bytes that spell the short mark are a value") {
  using Pair = Two<std::uint8_t, std::uint8_t>;
  const auto read = from_bytes<Two<Pair, Pair>>({"\x80\x00\x01\x02", 4});
  REQUIRE(read);
  CHECK(*read == Two<Pair, Pair>{{128, 0}, {1, 2}});
}

TEST_CASE("raw bytes that spell the long mark are a value") {
  const auto marked = to_bytes(Two<float, Mod<1>>{});
  Two<std::array<char, 8>, int> value{{}, 5};
  marked.copy(value.first.data(), value.first.size());
  const auto read = from_bytes<decltype(value)>(to_bytes(value));
  REQUIRE(read);
  CHECK(*read == value);
}

struct Counted {
  std::vector<int> values;
  void save(auto& archive) const { archive(values.size()); }
  void load(auto& archive) {
    std::size_t count = 0;
    for (archive(count); count > 0; --count) archive(values.emplace_back());
  }
};

TEST_CASE("a load that loops over a count from its input runs out of bytes") {
  CHECK(!from_bytes<Counted>(to_bytes(std::uint64_t{1} << 40)));
}

struct Node {
  std::unique_ptr<Node> next;
  void serialize(auto& archive) { archive(next); }
  int length() const { return next ? 1 + next->length() : 1; }
};

TEST_CASE("what set accepts, get gives back") {
  Schema schema;
  const auto chain = schema.add<Node>("chain");
  EntityManager entities(schema, [](LogLevel, std::string_view) {});
  Entity& entity = entities.create();
  Node head;
  for (int length = 1; length < 40; ++length, head = Node{std::make_unique<Node>(std::move(head))}) {
    CHECK(static_cast<bool>(entity.set(chain, head)) == (length <= 16));
    CHECK(entity.get(chain).length() == std::min(length, 16));
  }
}

struct Doors : Properties<1> {
  static bool names(const auto& outcome, const std::string& property) {
    return !outcome && outcome.error().code == ErrorCode::malformed &&
           mentions(outcome.error().message, "entity 7: property \"" + property + '"');
  }

  Property broken = Property::from_text(Kind::structure, "\x02\x7f");
  Lines log;
  EntityManager entities{schema, [this](LogLevel, std::string_view line) { log.emplace_back(line); }};
};

TEST_CASE_FIXTURE(Doors, "bytes that cannot be read are refused, with the entity and the property") {
  Collection list;
  list.push_back(broken);
  Collection map(Kind::map);
  map.set(1, broken);
  CHECK(names(entities.restore(EntityId(7), "", {{"hand", broken}}), "hand"));
  REQUIRE(entities.size() == 0);
  Entity& hero = **entities.restore(EntityId(7), "", {{"hand", item<1>(3)}});
  CHECK(names(hero.set("hand", broken), "hand"));
  CHECK(names(hero.fill({{"bag", list}}), "bag"));
  CHECK(names(hero.set("bank", map), "bank"));
  CHECK(names(hero.edit(bag, {.value = broken}), "bag"));
  const std::string saved = to_bytes(SavedEntity{hero.id(), "", {{"hand", broken}}});
  CHECK_THROWS_WITH(InputArchive{saved}(hero), doctest::Contains("entity 7: property \"hand\""));
  CHECK(hero.properties() == Row{{"hand", item<1>(3)}});
  CHECK(!broken.as<Item<1>>());
  CHECK(!schema.add_type("orc", {.defaults = {{"hand", broken}}}));
}

TEST_CASE_FIXTURE(Doors, "a property that was declared from data logs what a key cannot read") {
  REQUIRE(schema.add("relic", {Kind::structure}));
  const Key<Item<1>> relic = *schema.find<Item<1>>("relic");
  Entity& hero = **entities.restore(EntityId(7), "", {{"relic", item<1>(3)}});
  CHECK(hero.get(relic) == item<1>(3));
  CHECK(log.empty());
  REQUIRE(hero.set("relic", broken));
  hero.get(relic);
  CHECK(mentions(log, "entity 7: property \"relic\": the struct cannot be read"));
}

TEST_CASE_FIXTURE(Stage, "a client whose struct cannot read the server's is told which") {
  const Properties<1> own;
  const Two<int, std::uint8_t> other{1, 127};
  Entity& hero = spawn();
  const auto hand = schema.add<Two<int, std::uint8_t>>("hand");
  const auto bag = schema.add<List<Two<int, std::uint8_t>>>("bag");
  hero.set(bag, {});
  Player& player = sync(connect_with(own.schema));
  std::string property;
  SUBCASE("as a value") {
    hero.set(hand, other);
    property = "hand";
  }
  SUBCASE("as an edit") {
    hero.edit(bag).push_back(other);
    property = "bag";
  }
  step(second);
  REQUIRE(player.ended_as(ReasonCode::schema_conflict));
  CHECK(mentions(player.endings[0].text, "entity 1: property \"" + property + '"'));
}

TEST_CASE_FIXTURE(Stage, "an owner's write that the server cannot read is rejected") {
  const auto wish = schema.add<Item<1>>("wish", {.owner_writes = true});
  Schema own;
  const auto other = own.add<Two<int, std::uint8_t>>("wish", {.owner_writes = true});
  Player& player = sync(connect_with(own));
  Entity& hero = spawn();
  hero.set_owner(player.id());
  step(second);
  REQUIRE(player.copy_of(hero).set(other, {1, 127}));
  step(second);
  CHECK(!hero.has(wish));
  CHECK(!player.copy_of(hero).has(other));
}

TEST_CASE_FIXTURE(Stage, "an owner's write that the server cannot check disconnects no onlooker") {
  REQUIRE(schema.add("wish", {Kind::structure}, {.owner_writes = true}));
  const Properties<1> own;
  Player& onlooker = sync(connect_with(own.schema));
  Entity& hero = spawn();
  hero.set("wish", Property::from_text(Kind::structure, "\x02\x7f"));
  step(second);
  onlooker.copy_of(hero).get(own.wish);
  CHECK(onlooker.endings.empty());
  CHECK(mentions(onlooker.log, "entity 1: property \"wish\": the struct cannot be read"));
}

}  // namespace
}  // namespace tandem::test::builds
