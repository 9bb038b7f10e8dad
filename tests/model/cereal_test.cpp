#include <cmath>
#include <random>
#include <sstream>

#include <cereal/archives/binary.hpp>
#include <cereal/types/vector.hpp>

// RapidJSON 1.1's stack adds an offset to a null pointer. Only this header is excused.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <cereal/archives/json.hpp>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <tandem/cereal.hpp>

#include "model/game.hpp"

namespace model_test {
namespace {

struct Quest {
  std::string title;
  std::vector<int> steps;
  Vec3 place;
  EntityId giver;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(title, steps, place, giver);
  }
  bool operator==(const Quest&) const = default;
};

struct Soldier : Entity {
  explicit Soldier(Spawn spawn) : Entity(spawn) { set("target", EntityId(1)); }
};

struct Saving : Game {
  Saving() {
    schema.add_type<Soldier>("unit");
    unit = &entities.create<Soldier>();
    unit->remove(target);
    unit->set(Group{health, speed, position}, -5, INFINITY, Vec3{0.1F, 2, 3});
    unit->set(name, std::string("zero\0byte", 9));
    unit->set(items, {1, 2});
    unit->set(stock, {{"gold", 3}, {"", 4}});
    unit->set(quest, rescue);
    unit->set(schema.add<std::uint64_t>("big"), UINT64_MAX);
    unit->set(schema.add<Bytes>("blob"), Bytes{0, 200, 255});
    unit->set(schema.add<bool>("alive"), true);
  }

  template <class Output, class Input>
  void round_trip() {
    std::stringstream stream;
    Output{stream}(*unit, *unit);
    Input archive(stream);
    EntityManager loaded(schema);
    const Result<Entity*> restored = restore(archive, loaded);
    REQUIRE(restored);
    CHECK(loaded.find<Soldier>(unit->id()) == *restored);
    CHECK((*restored)->properties() == unit->properties());
    Entity& other = loaded.create<Soldier>();
    archive(other);
    CHECK(other.properties() == unit->properties());
  }

  Quest rescue{"rescue", {1, 2}, {3, 4, 5}, EntityId(6)};
  Key<Quest> quest = schema.add<Quest>("quest");
  Soldier* unit = nullptr;
};

TEST_CASE_FIXTURE(Saving, "an entity goes through the stock archives") {
  round_trip<cereal::BinaryOutputArchive, cereal::BinaryInputArchive>();
  round_trip<cereal::JSONOutputArchive, cereal::JSONInputArchive>();
}

TEST_CASE_FIXTURE(Saving, "structs are values and elements") {
  CHECK(unit->get(quest) == rescue);
  CHECK(entities.create().get(quest) == Quest{});
  const auto journal = schema.add<List<Quest>>("journal");
  unit->edit(journal).push_back(rescue);
  CHECK(unit->get(journal)[0] == rescue);
  CHECK(fails_with(unit->set("quest", Property::from_text(Kind::structure, "\xff\xff\xff\x7f")), ErrorCode::malformed));
  CHECK(unit->get(quest) == rescue);
}

TEST_CASE_FIXTURE(Saving, "damaged bytes restore a whole entity or none") {
  const std::string bytes = to_bytes(*unit);
  CHECK(from_bytes<SavedEntity>(bytes)->properties == unit->properties());
  std::mt19937 random(5);
  for (std::size_t i = 0; i < 5 * bytes.size(); ++i) {
    const bool cut = i < bytes.size();
    std::string damaged = bytes.substr(0, i);
    if (!cut) damaged[i % bytes.size()] = static_cast<char>(random());
    EntityManager loaded(schema, [](LogLevel, std::string_view) {});
    InputArchive archive(damaged);
    const Result<Entity*> restored = restore(archive, loaded);
    REQUIRE(loaded.size() == (restored ? 1 : 0));
    if (cut) REQUIRE(fails_with(restored, ErrorCode::malformed));
  }
}

}  // namespace
}  // namespace model_test
