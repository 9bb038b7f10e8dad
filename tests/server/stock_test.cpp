#include <sqlite3.h>

#include <csignal>

#include <tandem/data/dump.hpp>
#include <tandem/data/rules.hpp>
#include <tandem/dedicated.hpp>
#include <tandem/memory_network.hpp>
#include <tandem/ticket.hpp>

#include "operated.hpp"

namespace stock_test {
namespace {

using Json = nlohmann::json;
using namespace tandem;

constexpr std::string_view declarations = R"(properties.position = { type = "vec2", owner_writes = true }
properties.gold = "int32"
properties.mood = { type = "int32", transient = true }
types.hero.properties = { position = [0, 0], gold = 5 }
types.rock = {}
types.rat = {}
types.moth.transient = true
)";

struct Cave : Folder {
  Cave() {
    write("cave.toml", std::string(declarations) + R"(
player.type = "hero"
interest.radius = 10
entities = [{ type = "rock", properties = { position = [100, 0], mood = 1 } }, { type = "moth" }]
spawns = [
  { type = "rock", count = 2 },
  { type = "moth", count = 3 },
  { type = "rat", count = 4, properties.position = [-50, 0], scatter = [1, 2], respawn_seconds = 0.1 },
]
)");
  }
};

Entity& own_entity(Operated& server, Client& client) {
  const auto find = [&] { return std::ranges::find(client.entities(), client.id(), &Entity::owner); };
  server.poll_until([&] { return find() != client.entities().end(); });
  return *find();
}

void destroy_first(const Operated& server, const std::string& type) {
  const std::string id = server.get("/api/entities?q=" + type)["entities"].at(0)["id"];
  REQUIRE(server.request("DELETE", "/api/entities/" + id).status == 200);
}

TEST_CASE_FIXTURE(Cave, "a player gets an entity, moves it, sees from it and is told of a shutdown") {
  Operated server(*this, "cave.toml");
  Client& client = server.join();
  Entity& hero = own_entity(server, client);
  CHECK(client.entities().size() == 1);
  CHECK_FALSE(hero.set("gold", 1000));
  CHECK(hero.set("position", Vec2{95, 0}));
  server.poll_until([&] { return client.entities().size() == 2; });

  server.join().disconnect();
  server.poll_until([&] { return server.output().find("client 2 left") != std::string::npos; });
  server.poll_until([&] { return server.count("hero") == 1; });

  server.signal(SIGTERM);
  server.poll_until([&] { return client.state() == ClientState::disconnected; });
  CHECK(server.last_reason->code == ReasonCode::server_closed);
  CHECK(server.last_reason->text == "the server is shutting down");
  server.expect_exit(0, "nothing is being saved");
}

TEST_CASE_FIXTURE(Cave, "with a radius, a client that has no player entity is sent nothing by distance") {
  MemoryNetwork network;
  const auto game = dedicated::game_from_file(*this / "cave.toml");
  Server server(game->schema(), {.network = &network});
  Client client(ClientOptions{.network = &network});
  const auto play = [&] {
    for (int tick = 0; tick < 60; ++tick) {
      network.advance(std::chrono::milliseconds(33));
      server.poll();
      server.tick();
      client.poll();
    }
  };
  REQUIRE(server.listen("127.0.0.1:7777"));
  REQUIRE(client.connect("127.0.0.1:7777"));
  play();  // It joins before the game starts, so it gets no entity and nobody has a watch.
  REQUIRE(game->start(server));
  REQUIRE(game->content()->create());
  play();
  REQUIRE(client.synced());
  CHECK(server.entities().size() == 11);
  CHECK(client.entities().size() == 0);

  REQUIRE(server.interest().watch(client.id(), Vec3{100, 0, 0}, 1));
  play();
  CHECK(client.entities().size() == 1);
}

TEST_CASE_FIXTURE(Cave, "spawns scatter and respawn, and a restart neither doubles nor revives them") {
  {
    Operated server(*this, "cave.toml --store w.db");
    const Json bounds = server.get("/api/map?q=rat")["bounds"];
    CHECK((bounds[0] >= -51 && bounds[1] >= -2 && bounds[2] <= -49 && bounds[3] <= 2 && bounds[0] < bounds[2]));
    destroy_first(server, "rat");
    server.poll_until([&] { return server.count("rat") == 4; });
    REQUIRE(server.count("mood=1") == 1);
    const std::string last_rock = server.get("/api/entities?q=rock")["entities"].at(2)["id"];
    server.request("DELETE", "/api/entities/" + last_rock);
    server.signal(SIGTERM);
    server.expect_exit(0);
    CHECK(server.output().find("nothing is being saved") == std::string::npos);
  }
  tandem_server(*this, "export --store w.db w.json").expect_exit(0, "6 entities exported");
  tandem_server(*this, "import --store copy.db w.json").expect_exit(0, "6 entities imported");

  Operated server(*this, "cave.toml --store copy.db");
  CHECK(server.count("rock") == 2);
  CHECK(server.count("moth") == 4);
  CHECK(server.count("rat") == 4);
  CHECK(server.count("mood=1") == 1);
  destroy_first(server, "rat");
  server.poll_until([&] { return server.count("rat") == 4; });
}

TEST_CASE_FIXTURE(Cave, "a returning user's entity comes back, by way of the directory") {
  tandem_server(*this, "keygen server s.key").expect_exit(0);
  tandem_server(*this, "keygen ticket t.key").expect_exit(0);
  const std::string arguments = "cave.toml --store w.db --key s.key --ticket-key t.key.pub --signing-key t.key";
  const auto pass_to = [](Operated& server) {
    server.poll_until([&] { return server.get("/api/zones")["zones"].at(0)["up"] == true; });
    const Json pass = server.request("POST", "/api/passes", R"({"user": 42})").json();
    CHECK(pass.at("address") == server.address());
    return pass.at("ticket").get<std::string>();
  };

  EntityId id;
  {
    Operated server(*this, arguments);
    Client& client = server.join(pass_to(server));
    id = own_entity(server, client).id();
    own_entity(server, client).set("position", Vec2{95, 0});
    server.poll_until([&] { return client.entities().size() == 2; });
    client.disconnect();
    server.poll_until([&] { return server.count("hero") == 0; });
    CHECK(own_entity(server, server.join(pass_to(server))).id() == id);
    server.signal(SIGTERM);
    server.expect_exit(0);
  }
  std::string patched = read("cave.toml");  // Only new players get the new type.
  write("cave.toml", patched.replace(patched.find("\"hero\""), 6, "'knight'\ntypes.knight.parent = 'hero'"));
  Operated server(*this, arguments);
  CHECK(server.count("hero") == 0);
  pass_to(server);
  tandem_server(*this, "zones --store w.db").expect_exit(0, R"("name":"main")");
  tandem_server(*this, "pass --store w.db --signing-key t.key --user 42 ticket").expect_exit(0, server.address());
  Client& client = server.join(*load_ticket(*this / "ticket"));
  CHECK(own_entity(server, client).id() == id);
  CHECK(own_entity(server, client).get("position") == Vec2{95, 0});
  server.poll_until([&] { return client.entities().size() == 2; });
  CHECK(server.count("hero") == 1);
}

TEST_CASE_FIXTURE(Cave, "a crash leaves no entity of an anonymous player behind, but keeps others of its type") {
  write("cave.toml", std::string(declarations) + "player.type = 'hero'\nentities = [{ type = 'hero' }]");
  {
    Operated server(*this, "cave.toml --store w.db");
    REQUIRE(server.request("POST", "/api/entities", R"({"type": "hero"})").status / 100 == 2);
    own_entity(server, server.join());
    const Json tick = server.get("/api/status")["tick"];
    server.poll_until([&] {
      const std::string metrics = server.request("GET", "/metrics").body;
      return std::stoull(metrics.substr(metrics.rfind("store_durable_tick ") + 19)) >= tick;
    });
  }
  Operated server(*this, "cave.toml --store w.db");
  CHECK(server.await("destroyed ") == "1");
  CHECK(server.count("hero") == 2);
}

TEST_CASE_FIXTURE(Folder, "the rows of a game's own table become entities") {
  sqlite3* database = nullptr;
  REQUIRE(sqlite3_open((*this / "game.db").c_str(), &database) == SQLITE_OK);
  sqlite3_exec(database, "CREATE TABLE rats AS SELECT 'rat' AS type, 3 AS gold UNION SELECT 'moth', 4", nullptr,
               nullptr, nullptr);
  sqlite3_close(database);
  write("good.toml", std::string(declarations) + R"(sql = [{ database = "game.db", query = "SELECT * FROM rats" }])");
  RunningServer(*this, "good.toml --store w.db --ticks 1").expect_exit(0, "with 2 entities");
  const Operated restarted(*this, "good.toml --store w.db");
  CHECK(restarted.count("rat gold=3") == 1);
  CHECK(restarted.count("moth gold=4") == 1);
  write("bad.toml", std::string(declarations) + R"(sql = [{ database = "game.db", query = "SELECT * FROM bats" }])");
  tandem_server(*this, "bad.toml --check").expect_exit(2, "bad.toml:8: sql[0]: ");
}

TEST_CASE_FIXTURE(Folder, "a reference to an ID that the content lacks is warned of") {
  write("w.toml", R"(properties = { sells = "list<entity>", boss = "entity" }
types.npc = {}
entities = [{ type = "npc", id = 1, properties = { sells = [1, 99], boss = 1 } }])");
  Program check = tandem_server(*this, "w.toml --check");
  check.expect_exit(0, "the 'sells' of a 'npc' names an ID that the content lacks: entity 99\n");
  CHECK(check.output().find("boss") == std::string::npos);
}

TEST_CASE_FIXTURE(Folder, "a scattered entity wanders around its own place") {
  write("w.toml", R"(properties.position = "vec3"
types.bee.actions = [{ action = "wander", property = "position", radius = 1, speed = 100000 }]
spawns = [{ type = "bee", count = 20, scatter = [1000, 0, 0] }])");
  RunningServer(*this, "w.toml --ticks 3 --dump end.json").expect_exit(0);
  const Json bees = Json::parse(read("end.json"))["entities"];
  CHECK(std::any_of(bees.begin(), bees.end(), [](const Json& bee) { return bee["properties"]["position"][0] > 100; }));
}

TEST_CASE("a bad rule is refused with its line and key") {
  Schema schema;
  REQUIRE(data::load_schema(schema, data::Source::from_text(std::string(declarations))));
  for (const auto& [toml, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"spawns = [{ type = 'bat' }]", "spawns[0].type: unknown type"},
           {"spawns = [{ count = 1 }]", "spawns[0]: the key `type` is missing"},
           {"spawns = [{ type = 'rat', count = -1 }]", "spawns[0].count: -1 is outside"},
           {"spawns = [{ type = 'rat', count = 4000000000 }]", "spawns[0].count: it must be 10,000,000 at most"},
           {"spawns = [{ type = 'rat', scatter = [nan, 1] }]", "spawns[0].scatter: each number must be finite"},
           {"spawns = [{ type = 'rat', respawn = 1 }]", "spawns[0].respawn: unknown key"},
           {"interest.radius = 5", "interest.radius: it is measured from each player's entity"},
           {"interest.position = 'gold'", "interest.position: it must name a vec2"},
           {"player.type = 'rat'\ninterest.radius = 5", "player: interest.radius needs"}}) {
    const auto rules = data::load_rules(schema, data::Source::from_text(toml));
    REQUIRE_FALSE(rules);
    CHECK_MESSAGE(rules.error().message.starts_with("text:1: " + complaint), rules.error().message);
  }
}

TEST_CASE("a value comes back from JSON unchanged") {
  Collection blobs(Kind::map);
  blobs.set(Bytes{0, 255}, std::int64_t{INT64_MIN});
  const std::vector<std::pair<Property, ValueType>> values = {
      {0.1F, {Kind::float32}},
      {-std::numeric_limits<double>::infinity(), {Kind::float64}},
      {Quat{1e-30F, -0.0F, 3e38F, std::numeric_limits<float>::max()}, {Kind::quat}},
      {EntityId(UINT64_MAX), {Kind::entity}},
      {"17", {Kind::string}},
      {blobs, {Kind::map, Kind::int64, Kind::bytes}}};
  for (const auto& value : values) {
    const Result<Property> back = data::from_json(data::to_json(value.first), value.second);
    CHECK_MESSAGE((back && *back == value.first), data::to_json(value.first));
  }
}

}  // namespace
}  // namespace stock_test
