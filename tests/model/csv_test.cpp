#include <tandem/data/dump.hpp>
#include <tandem/data/table.hpp>

#include "model/game.hpp"

namespace model_test {
namespace {

constexpr const char* bestiary =
    "id,type,name,health,speed,position.x,position.y,target,boss,items\n"
    "7,orc,\"Gr\xC3\xBCn, the \"\"Big\"\"\nof Moor\",50,1.5,-2.25,4,,true,\"[1, 2]\"\n"
    ",orc,007,,0.125,,,7,false,\n";

struct Spreadsheet : Game {
  Spreadsheet() {
    schema.add<bool>("boss");
    schema.add<std::uint64_t>("account");
    REQUIRE(data::load_schema(schema, data::Source::from_text(R"(
      types.orc.properties = { health = 10, position = [0, 0, 9] }
      types.bee.actions = [{ action = "wander", property = "position", radius = 1, speed = 1 }])")));
  }

  /// The world that the file gives, or its error.
  std::string loaded(const std::string& csv, const data::TableOptions& options = {}) const {
    EntityManager world(schema);
    const auto ids = data::load_csv(world, data::Source::from_text(csv, "m.csv"), options);
    CHECK((ids || world.size() == 0));
    return ids ? data::dump(world, 0) : ids.error().message;
  }
};

TEST_CASE_FIXTURE(Spreadsheet, "a CSV's rows become entities that refer to one another") {
  const auto ids = data::load_csv(entities, data::Source::from_text(bestiary));
  REQUIRE(ids);
  REQUIRE(*ids == std::vector{EntityId(7), EntityId(8)});
  const Entity& chief = *entities.find(EntityId(7));
  CHECK(chief.get(name) == "Gr\xC3\xBCn, the \"Big\"\nof Moor");
  CHECK(chief.get(speed) == 1.5F);
  CHECK(chief.get(position) == Vec3{-2.25F, 4, 9});
  CHECK(chief.get("boss") == true);
  CHECK(data::dump(chief.get("items")) == "[1,2]");
  const Entity& guard = *entities.find(EntityId(8));
  CHECK(guard.get(name) == "007");
  CHECK(guard.get(health) == 10);
  CHECK(guard.get(target) == chief.id());
}

TEST_CASE_FIXTURE(Spreadsheet, "a CSV as a spreadsheet saves it gives the same entities") {
  for (const char* saved : {
           "\xEF\xBB\xBFid,type,name,health,speed,position.x,position.y,target,boss,items,,\r\n"
           "7,orc,\"Gr\xC3\xBCn, the \"\"Big\"\"\r\nof Moor\",50.00,1.5,-2.25,4,,TRUE,\"[1, 2]\",,\r\n"
           ",,,,,,,,,,,\r\n,orc,007,,0.125,,,7,FALSE\r\n,,,,,,,,,,,\r\n\r\n",
           "ID;Type;Name;health;speed;Position.X;position.y;target;boss;items;# notes\r"
           "7;orc;\"Gr\xC3\xBCn, the \"\"Big\"\"\rof Moor\";50,0;1,5;\xE2\x88\x92"
           "2,25;4;;1;[1, 2];too strong?\r"
           ";orc;007;;0,125;;;7;0;;",
           "\ntype\tid\tname\thealth\tspeed\tposition\ttarget\tboss\titems\n"
           " orc \t7\t\"Gr\xC3\xBCn, the \"\"Big\"\"\nof Moor\"\t+50\t1,5\t[-2.25, 4, 9]\t\tTrue\t[1,2]\n"
           "orc\t\t007\t\" \"\t1.25E-01\t\t7\tFalse\t",
       })
    CHECK(loaded(saved) == loaded(bestiary));
  CHECK(loaded("health\n5\n", {.type = "orc"}) == loaded("type,health\norc,5\n"));
  CHECK(loaded("type,health\n,5\n", {.type = "orc"}) == loaded("type,health\norc,5\n"));
  CHECK(mentions(loaded("type,account\norc,18446744073709551615"), "18446744073709551615"));
}

TEST_CASE_FIXTURE(Spreadsheet, "a CSV that cannot be read for certain is refused with its line, column and cause") {
  using namespace std::string_literals;
  for (const auto& refusal : std::vector<std::pair<std::string, std::string>>{
           {"", "1: the file is empty"},
           {"\xFF\xFEt\0y\0p\0e\0\n\0"s, "1: column 1: it is not UTF-8"},
           {"t\0y\0p\0e\0\n\0"s, "1: column 1: it is not UTF-8"},
           {"type,name\norc,Gr\xFCn", "2: column 2: it is not UTF-8"},
           {"Monsters\ntype,name", "1: column 1 (Monsters): no property has this name"},
           {"type,position.w", "1: column 2 (position.w): no property has this name"},
           {"type,name,name", "1: column 3 (name): an earlier column sets the same"},
           {"type,position.x,position", "1: column 3 (position): an earlier column sets the same"},
           {"type,id,ID", "1: column 3 (ID): an earlier column sets the same"},
           {"# Exported today\ntype\norc", "1: no column sets anything"},
           {"type\tspeed\norc\t1.200\norc\t1,5",
            R"(3: column 2 (speed): "1.200" could be a fraction or thousands, in a file that has "1,5")"},
           {"name\nBob", "1: no column is named type"},
           {"type,name\n,Bob", "2: column 1 (type): it is empty"},
           {"type,name\norc,\"a\nb\"\n\nork,Bob", "5: column 1 (type): there is no type 'ork'"},
           {"type,name\nbee,Bob", "2: an action of its type needs the property \"position\""},
           {"type,speed\norc,1,5", "2: column 3: it has a value, but the column has no name"},
           {"type,,speed\norc,1,5", "2: column 2: it has a value, but the column has no name"},
           {"type,name\norc,5\" nail", "2: column 2: a quote is out of place"},
           {"type,name\norc,\"Bob\norc,Al\n", "2: column 2: a quote is out of place or not closed"},
           {"type,id\norc,1.23E+17", "2: column 2 (id): \"1.23E+17\" is how a spreadsheet shortens"},
           {"type;target\norc;1,23E+17", "2: column 2 (target): \"1,23E+17\" is how a spreadsheet shortens"},
           {"type,id\norc,0", "2: column 2 (id): an ID must lie between"},
           {"type,id\norc,5\norc,5", "3: column 2 (id): an earlier row has the ID 5"},
           {"type,speed\norc,\"1,500\"", "2: column 2 (speed): \"1,500\" could be a fraction or thousands"},
           {"type;speed\norc;1.500", "2: column 2 (speed): \"1.500\" could be a fraction or thousands"},
           {"type,health\norc,1.000", "2: column 2 (health): \"1.000\" could be a fraction or thousands"},
           {"type;speed\norc;1.500,5", "2: column 2 (speed): \"1.500,5\" is not a plain number"},
           {"type,speed\norc,#N/A", "2: column 2 (speed): \"#N/A\" is not a plain number"},
           {"type,health\norc,1.5", "2: column 2 (health): \"1.5\" is not a whole number"},
           {"type,health\norc,3000000000", "2: column 2 (health): \"3000000000\" is outside the range of int32"},
           {"type,boss\norc,WAHR", "2: column 2 (boss): \"WAHR\" is not TRUE, FALSE"},
           {"type,position\norc,1 2 3", "2: column 2 (position): \"1 2 3\" is not a vec3 in JSON"}}) {
    const std::string message = loaded(refusal.first);
    CHECK_MESSAGE(message.starts_with("m.csv:" + refusal.second), message);
  }
}

TEST_CASE_FIXTURE(Spreadsheet, "a column id sets a property of that name, if there is one") {
  const auto code = schema.add<std::string>("id");
  const auto ids = data::load_csv(entities, data::Source::from_text("type,id\norc,orc_7"));
  REQUIRE(ids);
  CHECK(entities.find(ids->front())->get(code) == "orc_7");
}

TEST_CASE_FIXTURE(Spreadsheet, "a column's case chooses between properties that differ in nothing else") {
  schema.add<int>("Health");
  CHECK(mentions(loaded("type,Health,health\norc,1,2"), R"("Health":1,"health":2)"));
  CHECK(mentions(loaded("type,HEALTH\norc,1"), "no property has this name"));
}

TEST_CASE_FIXTURE(Spreadsheet, "a row whose ID is taken creates nothing") {
  REQUIRE(entities.create("orc", {}, EntityId(7)));
  CHECK(fails_with(data::load_csv(entities, data::Source::from_text("type,id\norc,6\norc,7")),
                   ErrorCode::already_exists));
  CHECK(entities.size() == 1);
}

}  // namespace
}  // namespace model_test
