// What the actions of a world file do when their entities are saved and restored.

#include <cmath>
#include <memory>

#include <tandem/data/load.hpp>

#include "model/game.hpp"

namespace model_test {
namespace {

/// A world of one entity.
class Restarted {
 public:
  explicit Restarted(std::string toml) : toml_(std::move(toml)) {
    open();
    world_->create("it");
  }

  Entity* entity() { return world_->find(EntityId(1)); }
  template <class T>
  T get(std::string_view name) {
    return *entity()->get(name).as<T>();
  }
  void run(double seconds) {
    for (int tick = 0; tick < std::lround(seconds * 10); ++tick) world_->update(0.1);
  }
  void restart(const std::string& new_toml = "") {
    if (!new_toml.empty()) toml_ = new_toml;
    const Row saved = entity()->properties();
    open();
    REQUIRE(world_->restore(EntityId(1), "it", saved));
  }

 private:
  void open() {
    Schema schema;
    const Result<void> loaded = data::load_schema(schema, data::Source::from_text(toml_), {.other_keys = {"interest"}});
    REQUIRE_MESSAGE(loaded, (loaded ? "" : loaded.error().message));
    world_ = std::make_unique<EntityManager>(schema);
  }

  std::string toml_;
  std::unique_ptr<EntityManager> world_;
};

std::string guard_of(const std::string& kind, const std::string& home, const std::string& keys = "") {
  return "properties.p = '" + kind + "'\ntypes.it.properties.p = " + home +
         "\ntypes.it.actions = [{ action = 'wander', property = 'p', radius = 5, speed = 20" + keys + " }]\n";
}

TEST_CASE("a wanderer stays near its home and on the ground through many restarts") {
  std::string toml;
  double DVec3::*flat = &DVec3::z;
  double DVec3::*up = &DVec3::y;
  SUBCASE("by the axes of interest") { toml = guard_of("vec3", "[100, 100, 100]") + "interest.axes = 'xz'"; }
  SUBCASE("by its own axes") { toml = guard_of("dvec3", "[100, 100, 100]", ", axes = 'xz'"); }
  SUBCASE("by default") {
    toml = guard_of("vec3", "[100, 100, 100]");
    std::swap(flat, up);
  }
  Restarted farm(toml);
  double widest = 0;
  for (int start = 0; start < 30; ++start) {
    farm.run(0.1 * (1 + start));
    const auto at = farm.get<DVec3>("p");
    CHECK(std::hypot(at.x - 100, at.*flat - 100) <= 5.001);
    CHECK(at.*up == 100);
    widest = std::max(widest, std::abs(at.*flat - 100));
    farm.restart();
  }
  CHECK(widest > 1);
}

TEST_CASE("a vec2 wanders too, and follows its home when that is set") {
  Restarted farm(guard_of("vec2", "[0, 0]") + "interest.axes = 'xz'");
  farm.run(1);
  CHECK(farm.get<Vec2>("p").y != 0);
  REQUIRE(farm.entity()->set("tandem.home.p", Vec2{50, 0}));
  farm.run(3);
  CHECK(std::abs(farm.get<Vec2>("p").x - 50) <= 5);
}

TEST_CASE("a home is the server's secret, and is renamed with its position") {
  Restarted farm(R"(properties.p = { type = "vec2", was = "place" }
    types.it.properties.p = [0, 0]
    types.it.actions = [{ action = "wander", property = "p", radius = 5, speed = 1 }])");
  const PropertyOptions& home = farm.entity()->schema().find("tandem.home.p")->options;
  CHECK(home.was == "tandem.home.place");
  CHECK(home.audience == Audience::server);
}

TEST_CASE("a wander that follows a move_to is at home where the file now sends it") {
  const auto posted_at = [](const std::string& target) {
    return "properties.p = 'vec2'\ntypes.it.properties.p = [0, 0]\ntypes.it.actions = [{ action = 'sequence', steps = ["
           "{ action = 'move_to', property = 'p', speed = 100, target = " +
           target + " }, { action = 'wander', property = 'p', radius = 1, speed = 100 }] }]";
  };
  Restarted farm(posted_at("[50, 0]"));
  farm.run(2);
  CHECK(std::abs(farm.get<Vec2>("p").x - 50) <= 1);
  farm.restart(posted_at("[-50, 0]"));
  farm.run(4);
  CHECK(std::abs(farm.get<Vec2>("p").x + 50) <= 1);
}

TEST_CASE("restarts do not keep an entity from expiring") {
  Restarted farm("types.it.actions = [{ action = 'expire', seconds = 100 }]");
  for (int start = 0; start < 3; ++start) {
    farm.run(30);
    REQUIRE(farm.entity() != nullptr);
    farm.restart();
  }
  farm.run(9);
  CHECK(farm.entity() != nullptr);
  farm.run(7);
  CHECK(farm.entity() == nullptr);
}

TEST_CASE("a changed lifetime reaches an entity that was saved") {
  const auto lasting = [](int seconds) {
    return "types.it.actions = [{ action = 'expire', seconds = " + std::to_string(seconds) + " }]";
  };
  for (const int seconds : {40, 200}) {
    Restarted farm(lasting(60));
    farm.run(30);
    farm.restart(lasting(seconds));
    farm.run(seconds - 31);
    CHECK(farm.entity() != nullptr);
    farm.run(3);
    CHECK(farm.entity() == nullptr);
  }
}

TEST_CASE("any number regenerates") {
  for (const std::string kind : {"int8", "uint8", "int16", "uint16", "uint32", "int64", "uint64", "double"}) {
    Restarted farm("properties.n = '" + kind + "'\ntypes.it.properties.n = 0\n" +
                   "types.it.actions = [{ action = 'regenerate', property = 'n', per_second = 10, limit = 25 }]");
    farm.run(1);
    CHECK(farm.get<double>("n") == doctest::Approx(10));
    farm.run(2);
    CHECK(farm.get<double>("n") == 25);
  }
}

}  // namespace
}  // namespace model_test
