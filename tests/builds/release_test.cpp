// The fixtures were written by the first release, whose nested structs have no sizes. Each holds the hero below, as
// build 1 made him: a cereal binary save, a store, its export and a recording.

#include <filesystem>
#include <fstream>
#include <random>

#include <cereal/archives/binary.hpp>

#include <tandem/recording.hpp>
#include <tandem/store.hpp>

#include "builds/builds.hpp"
#include "support/stage.hpp"

namespace tandem::test::builds {
namespace {

const std::string fixture = TANDEM_SOURCE_DIR "/tests/builds/fixtures/flat-structs";

template <int build>
struct Reader : Properties<build> {
  Reader() { std::filesystem::create_directory(folder); }
  ~Reader() { std::filesystem::remove_all(folder); }

  /// Builds 1 and 2 get the hero. Build 3 cannot tell where a nested struct ends, and must say so.
  void check(const auto& outcome, const EntityManager& entities) const {
    if (build == 3) {
      REQUIRE(!outcome);
      CHECK_MESSAGE(mentions(outcome.error().message, "entity 1"), outcome.error().message);
      CHECK(mentions(outcome.error().message, "cannot be read"));
      CHECK(entities.size() == 0);
      return;
    }
    REQUIRE_MESSAGE(static_cast<bool>(outcome), outcome.error().message);
    REQUIRE(entities.size() == 1);
    const Entity& hero = *entities.begin();
    CHECK(hero.get(this->hand) == item<build>(11, 1));
    REQUIRE(hero.get(this->bag).size() == 12);
    for (int i = 0; i < 12; ++i) CHECK(hero.get(this->bag)[static_cast<std::size_t>(i)] == item<build>(i, 1));
    CHECK(hero.get(this->bank).find(4) == item<build>(59, 1));
  }

  void check_store() {
    Server server(this->schema, {.log = quiet});
    const auto store = dedicated::Store::open(server, {.location = database, .log = quiet});
    REQUIRE(store);
    check((*store)->load(), server.entities());
  }

  LogCallback quiet = [](LogLevel, std::string_view) {};
  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("tandem-builds-" + std::to_string(std::random_device()()));
  std::string database = (folder / "world.db").string();
};

TEST_CASE_TEMPLATE("structs of the first release load, or are refused by name", Build, Reader<1>, Reader<2>,
                   Reader<3>) {
  Build reader;
  SUBCASE("from a cereal save") {
    std::ifstream file(fixture + ".bin", std::ios::binary);
    cereal::BinaryInputArchive archive(file);
    EntityManager entities(reader.schema, reader.quiet);
    reader.check(restore(archive, entities), entities);
  }
  SUBCASE("from a store") {
    std::filesystem::copy_file(fixture + ".db", reader.database);
    reader.check_store();
  }
  SUBCASE("from an export") {
    REQUIRE(dedicated::import_store(reader.database, fixture + ".json"));
    reader.check_store();
  }
  SUBCASE("from a recording") {
    Replay replay(reader.schema, {.log = reader.quiet});
    reader.check(replay.open(fixture + ".tandem"), replay.entities());
  }
}

TEST_CASE("a struct of the first release that is set again can gain members at any depth") {
  const Properties<1> first;
  EntityManager entities(first.schema);
  std::ifstream file(fixture + ".bin", std::ios::binary);
  cereal::BinaryInputArchive archive(file);
  const Result<Entity*> hero = restore(archive, entities);
  REQUIRE(hero);
  (*hero)->set(first.hand, (*hero)->get(first.hand));
  CHECK((*hero)->get("hand").as<Item<3>>() == item<3>(11, 1));
}

}  // namespace
}  // namespace tandem::test::builds
