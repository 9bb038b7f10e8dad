// A world file's tables, what everyone sees, and how fast its players move.

#include <sqlite3.h>

#include <csignal>

#include "operated.hpp"

namespace tables_test {
namespace {

using namespace tandem;

struct Market : Folder {
  void write_world(const std::string& rest) const {
    write("w.toml", rest + R"(
properties = { position = "vec2", name = "string", sells = "entity" }
types.hero.properties.position = [0, 0]
types.ware = {}
types.weapon.parent = "ware"
types.trader = {}
types.secret = {}
)");
  }
  void refuses(const std::string& table, const std::string& complaint) const {
    write_world(table);
    Program check = tandem_server(*this, "w.toml --check");
    check.expect_exit(2, complaint);
  }
};

TEST_CASE_FIXTURE(Market, "everyone sees a catalogue from a CSV, which others refer to by ID, after a restart too") {
  write("wares.csv", "id,type,name\n1,,Bread\n2,weapon,Axe\n3,secret,Plan\n");
  write("traders.csv", "position.x;position.y;sells\n1,5;0;2\n500;0;1\n");
  write_world(R"(csv = [{ file = "traders.csv", type = "trader" }, { file = "wares.csv", type = "ware" }]
player.type = "hero"
interest = { radius = 10, always_visible = ["ware"] })");
  for (int start = 0; start < 2; ++start) {
    Operated server(*this, "w.toml --store w.db");
    const EntityManager& seen = server.join().entities();
    server.poll_until([&] { return seen.size() == 4; });
    const Entity& trader = *std::ranges::find(seen, "trader", &Entity::type);
    CHECK(trader.get("position") == Vec2{1.5F, 0});
    CHECK(seen.find(*trader.get("sells").as<EntityId>())->get("name") == "Axe");
    CHECK(seen.find(EntityId(1)) != nullptr);
    CHECK(seen.find(EntityId(3)) == nullptr);
    server.signal(SIGTERM);
    server.expect_exit(0, R"(no client sees an entity of type "secret")");
  }
}

TEST_CASE_FIXTURE(Market, "a table's mistakes stop the start, and are named") {
  sqlite3* database = nullptr;
  REQUIRE(sqlite3_open((*this / "game.db").c_str(), &database) == SQLITE_OK);
  sqlite3_exec(database, "CREATE TABLE wares AS SELECT NULL AS type, 'Axe' AS name", nullptr, nullptr, nullptr);
  sqlite3_close(database);
  write("wares.csv", "type,name\n");
  const auto query = [](const std::string& sql) { return "sql = [{ database = 'game.db', query = '" + sql + "' }]"; };

  refuses(query("SELECT * FROM wares WHERE 0"), "w.toml:1: sql[0]: it gives no rows");
  refuses(query("SELECT * FROM wares"), "row 1: column 1 (type): it is empty or NULL");
  refuses(query(R"(SELECT "nmae" AS name FROM wares)"), "no such column: nmae");
  refuses("sql = [{ database = 'wares.csv', query = 'SELECT 1' }]",
          "not a SQLite database; a spreadsheet's CSV is read");
  refuses("sql = [{ database = 'gaem.db', query = 'SELECT 1' }]", "gaem.db: there is no such file");
  refuses("csv = [{ file = 'wares.csv' }]", "w.toml:1: csv[0]: it gives no rows");
  refuses("csv = [{ file = 'wears.csv' }]", "wears.csv: there is no such file");
  refuses("csv = [{ file = 'wares.csv', type = 'wear' }]", "csv[0].type: unknown type");
  refuses("interest.always_visible = ['wear']", "interest.always_visible[0]: unknown type");
  refuses("player = { type = 'hero', max_speed = 5 }", "player.max_speed: no player can move until");
  refuses("player = { type = 'hero', catch_up_seconds = 5 }", "so add max_speed");
}

TEST_CASE_FIXTURE(Folder, "the shipped world lets a player step, and puts one that jumps back") {
  Operated server(*this, TANDEM_SOURCE_DIR "/deploy/world.toml");
  Client& client = server.join();
  const auto find = [&] { return std::ranges::find(client.entities(), client.id(), &Entity::owner); };
  server.poll_until([&] { return find() != client.entities().end(); });
  Entity& shepherd = *find();
  CHECK(client.schema().find("tandem.max_speed")->options.default_value == 6.0);
  const auto x = [&] { return shepherd.get("position").as<Vec3>()->x; };
  const Vec3 start = *shepherd.get("position").as<Vec3>();

  REQUIRE(shepherd.set("position", Vec3{start.x + 100, start.y, 0}));
  server.poll_until([&] { return x() == start.x; });

  const std::string path = "/api/entities?q=shepherd";
  const std::string before = server.get(path)["entities"].dump();
  server.poll_until([&] {
    shepherd.set("position", Vec3{start.x + 1, start.y, 0});
    return server.get(path)["entities"].dump() != before;
  });
}

}  // namespace
}  // namespace tables_test
