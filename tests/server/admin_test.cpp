#include "admin/bandwidth.hpp"
#include "health.hpp"
#include "main_thread_queue.hpp"
#include "operated.hpp"

namespace admin_test {
namespace {

using Json = nlohmann::json;
using namespace std::chrono_literals;

struct Farm : Folder {
  Farm() {
    write("farm.toml", R"(
[properties]
position = { type = "vec3", precision = 0.01 }
name = "string"
health = "int32"
serial = "uint64"
blob = "bytes"
loot = "map<int, string>"
gold = { type = "int32", audience = "owner" }
plan = { type = "string", audience = "server" }
den = { type = "vec2", audience = "server" }
speed = "float"

[types.animal]
properties = { position = [0, 0, 0], health = 10 }
[types.sheep]
parent = "animal"
[types.wolf]
parent = "animal"
actions = [{ action = "wander", property = "position", radius = 2, speed = 1 }]
[types.farmer]
properties = { position = [0, 0, 0], gold = 5 }

[[entities]]
id = 1
type = "wolf"
properties = { name = "Big Bad", health = 50, gold = 7, plan = "dinner", den = [3, 4], speed = 0.1 }

[[spawns]]
type = "sheep"
count = 5000
properties = { position = [1000, 500, 0] }
scatter = [100, 100, 0]

[player]
type = "farmer"
[interest]
radius = 20
)");
  }
};

void expect_refusal(const Operated::Reply& reply, int status, const std::string& text) {
  INFO(reply.body);
  CHECK(reply.status == status);
  CHECK(reply.json().at("error").get<std::string>().find(text) != std::string::npos);
}

TEST_CASE_FIXTURE(Farm, "only probes and the inspector's files are served without the token") {
  namespace fs = std::filesystem;
  Operated server(*this, "farm.toml");
  const std::string token = server.token;
  CHECK(token.size() == 48);
  CHECK(fs::status(*this / "admin.token").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(server.url.starts_with("http://127.0.0.1:"));

  for (const std::string& wrong : {std::string(), token.substr(1), token + "0", std::string(48, 'x')}) {
    server.token = wrong;
    for (const char* path : {"/healthz", "/readyz", "/", "/main.js"}) CHECK(server.request("GET", path).status == 200);
    for (const char* path : {"/metrics", "/api/status", "/api/entities/1", "/api/zones", "/other"})
      expect_refusal(server.request("GET", path), 401, "Bearer");
    expect_refusal(server.request("DELETE", "/api/entities/1"), 401, "Bearer");
  }
  server.token = token;
  CHECK(server.get("/api/status")["entities"] == 5001);
  CHECK(server.output().find(token) == std::string::npos);

  tandem_server(*this, "--listen 0 --admin " + server.url.substr(7)).expect_exit(1, "in use");
  CHECK(Operated(*this, "").token == token);
  write("admin.token", "short");
  tandem_server(*this, "--listen 0 --admin 0").expect_exit(2, "16 to 256");
  fs::permissions(*this / "admin.token", fs::perms::others_read, fs::perm_options::add);
  tandem_server(*this, "--listen 0 --admin 0").expect_exit(2, "chmod");
}

TEST_CASE_FIXTURE(Farm, "entities are searched, paged and mapped") {
  const Operated server(*this, "farm.toml");
  for (const char* search : {"WOL", "bad", "\"big bad\"", "1", "health>10", "health>=50", "health!=10", "plan=dinner"})
    CHECK_MESSAGE(server.count(search) == 1, search);
  CHECK(server.count("type:animal owner:0 health<=50") == 5001);
  CHECK(server.count("sheep health<10") == 0);
  CHECK(server.get("/api/entities?q=health=10")["matched"] == 5000);  // With the second = as curl sends it.
  expect_refusal(server.request("GET", "/api/entities?q=health%3Dlots"), 400, "health");
  expect_refusal(server.request("GET", "/api/entities?limit=1001"), 400, "from 1 to 1000");

  std::uint64_t expected = 1;
  for (Json after = "0"; !after.is_null();) {
    const Json page = server.get("/api/entities?limit=1000&only=name&after=" + after.get<std::string>());
    for (const Json& entity : page["entities"]) REQUIRE(entity["id"] == std::to_string(expected++));
    after = page["next"];
  }
  CHECK(expected == 5002);

  const Json close_up = server.get("/api/map?left=-10&right=10&bottom=-10&top=10");
  REQUIRE(close_up["dots"].size() == 1);
  CHECK(close_up["dots"][0][0] == "1");
  CHECK(close_up["bounds"][2] > 1090);
  const Json overview = server.get("/api/map?left=-200&right=1800&bottom=-200&top=800&columns=2&rows=2");
  CHECK(overview["cells"] == Json::parse(R"([[0, 0, 1, "wolf"], [1, 1, 5000, "sheep"]])"));
  CHECK(server.get("/api/map?q=sheep&plane=xz")["bounds"][3] == 0);
  expect_refusal(server.request("GET", "/api/map?left=nan"), 400, "left");
  expect_refusal(server.request("GET", "/api/map?position=health"), 400, "vec2, vec3 or dvec3");
}

TEST_CASE_FIXTURE(Farm, "a search gives what it seems to ask for, or says what is wrong") {
  const Operated server(*this, "farm.toml");
  for (const char* search : {"health > 20", "health >20", "health> 20", " Health == 50 ", "type:Wolf", "TYPE: wolf",
                             "type=wolf", "id:17", "name = \"Big Bad\" wolf", "\"name=Big Bad\"", "name=\"Big Bad",
                             "den=[3, 4]", "speed<=0.1", "speed=0.1", "wolf health != 10 owner:0"})
    CHECK_MESSAGE(server.count(search) == 1, search);
  CHECK(server.count("health < 20") == 5000);
  for (const char* text : {"\"helth<20\"", "\"name: Bob\"", "hello!"}) CHECK_MESSAGE(server.count(text) == 0, text);

  const std::pair<const char*, const char*> mistakes[] = {{"helth%3C20", "no property \"helth\""},
                                                          {"type:wulf", "no type \"wulf\""},
                                                          {"kind:wolf", "no property \"kind\""},
                                                          {"%3C20", "name must come first"},
                                                          {"health:20", "use ="},
                                                          {"health%3C", "between numbers"},
                                                          {"health%3Cnan", "between numbers"},
                                                          {"name%3E3", "between numbers"},
                                                          {"health%3D%3E20", "int32"},
                                                          {"owner:me", "client's number"},
                                                          {"id:x", "entity's ID"},
                                                          {"den%3D%5B3%5D", "den=[3]"}};
  for (const auto& [search, why] : mistakes) {
    for (const std::string route : {"/api/entities?q=", "/api/map?q="})
      expect_refusal(server.request("GET", route + search), 400, why);
  }
}

TEST_CASE_FIXTURE(Farm, "through a client's eyes, searches and the map use only what it is sent") {
  Operated server(*this, "farm.toml");
  server.join();
  for (const std::string secret : {"gold%3D7", "gold%3E6", "gold!%3D5", "plan%3Ddinner", "dinn"}) {
    INFO(secret);
    CHECK(server.get("/api/entities?q=" + secret)["matched"] == 1);
    CHECK(server.get("/api/entities?client=1&q=" + secret)["matched"] == 0);
    CHECK(server.get("/api/map?client=1&q=" + secret)["in_box"] == 0);
  }
  CHECK(server.get("/api/entities?client=1&q=gold%3D5")["matched"] == 1);
  for (const std::string hidden_axes : {"position=den", "x=gold&y=speed", "x=speed&y=gold"}) {
    CHECK(server.get("/api/map?" + hidden_axes)["in_box"] == 1);
    CHECK(server.get("/api/map?client=1&" + hidden_axes)["bounds"].is_null());
  }
}

TEST_CASE_FIXTURE(Farm, "a call that is aimed at one run of the server does nothing to the next") {
  const std::string old_run = Operated(*this, "farm.toml").get("/api/status")["run"];
  Operated server(*this, "farm.toml");
  server.join();
  const std::pair<const char*, std::string> calls[] = {{"DELETE", "/api/clients/1"},
                                                       {"DELETE", "/api/entities/1"},
                                                       {"PATCH", "/api/entities/1"},
                                                       {"POST", "/api/entities"}};
  for (const auto& [method, path] : calls)
    expect_refusal(
        server.request(method, std::string(path).append("?run=").append(old_run), R"({"properties": {"health": 1}})"),
        412, "restarted");
  const Json status = server.get("/api/status");
  CHECK(status["entities"] == 5002);
  CHECK(server.get("/api/entities/1")["properties"]["health"] == 50);
  CHECK(server.request("DELETE", "/api/clients/1?run=" + status["run"].get<std::string>()).status == 200);
}

TEST_CASE_FIXTURE(Farm, "an edit is exact, all or nothing, and reaches clients") {
  Operated server(*this, "farm.toml");
  tandem::Client& client = server.join();
  const Json values = Json::parse(R"({"position": [0.125, 0.1, 0], "name": "<b>\n\"é", "health": -3, "blob": "00ff",
                                      "serial": "18446744073709551615", "loot": {"7": "axe"}})");
  const auto spawned = server.request("POST", "/api/entities", Json{{"type", "sheep"}, {"properties", values}}.dump());
  REQUIRE(spawned.status == 201);
  const std::string path = "/api/entities/" + spawned.json()["id"].get<std::string>();
  const tandem::EntityId id(std::stoull(spawned.json()["id"].get<std::string>()));
  CHECK(server.get(path)["properties"] == values);

  for (const char* bad : {R"("health": 1.5)", R"("health": 3000000000)", R"("blob": "0")", R"("blob": "-1")",
                          R"("position": [1, 2])", R"("position": [[1], 2, 3])", R"("loot": [])", R"("woof": 1)"}) {
    const std::string name = Json::parse(std::string("{") + bad + "}").begin().key();
    expect_refusal(server.request("PATCH", path, std::string(R"({"properties": {"gold": 1, )") + bad + "}}"), 400,
                   name);
  }
  expect_refusal(server.request("PATCH", path, R"({"properties": {"gold": 1}, "owner": 9})"), 404, "client 9");
  expect_refusal(server.request("PATCH", path, R"({"health": 1})"), 400, "unknown key");
  expect_refusal(server.request("PATCH", path, "{"), 400, "JSON");
  expect_refusal(server.request("PATCH", path, std::string(100'000, '[')), 400, "nested");
  expect_refusal(server.request("PATCH", path, std::string((1 << 20) + 1, ' ')), 413, "1048576 bytes");
  expect_refusal(server.request("POST", "/api/entities", R"({"type": "dragon"})"), 400, "dragon");
  CHECK(server.get(path)["properties"] == values);

  const auto edited =
      server.request("PATCH", path, R"({"properties": {"health": 9, "name": null, "gold": 2}, "owner": 1})");
  CHECK(edited.json()["previous"] == Json{{"health", -3}, {"name", values["name"]}, {"gold", nullptr}});
  server.poll_until([&] {
    const tandem::Entity* entity = client.entities().find(id);
    return entity != nullptr && entity->get("health") == 9 && !entity->has("name") && entity->owner() == client.id();
  });
  CHECK(server.request("DELETE", path).status == 200);
  server.poll_until([&] { return client.entities().find(id) == nullptr; });
  expect_refusal(server.request("DELETE", path), 404, "no entity");
}

TEST_CASE_FIXTURE(Farm, "a client is listed, seen through, measured and kicked") {
  Operated server(*this, "farm.toml");
  const tandem::Client& client = server.join();
  const Json seen = server.get("/api/entities?client=1")["entities"];
  REQUIRE(seen.size() == 2);
  for (const Json& entity : seen) {
    const tandem::Entity* mirrored =
        client.entities().find(tandem::EntityId(std::stoull(entity["id"].get<std::string>())));
    REQUIRE(mirrored != nullptr);
    CHECK(entity["properties"].size() == mirrored->properties().size());
    CHECK(entity["properties"].contains("gold") == (entity["type"] == "farmer"));
  }
  CHECK(server.get("/api/entities/1")["properties"]["plan"] == "dinner");
  expect_refusal(server.request("GET", "/api/entities/2?client=1"), 404, "does not see");
  CHECK(server.get("/api/clients")["clients"].at(0)["entities_in_view"] == 2);

  server.poll_until([&] { return server.get("/api/bandwidth")["by_type"].value("wolf", 0) > 0; });
  CHECK(server.get("/api/bandwidth")["by_property"].contains("position"));

  CHECK(server.request("DELETE", "/api/clients/1?reason=too%20loud").status == 200);
  server.poll_until([&] { return server.last_reason.has_value(); });
  CHECK(server.last_reason->code == tandem::ReasonCode::kicked);
  CHECK(server.last_reason->text == "too loud");
  expect_refusal(server.request("DELETE", "/api/clients/1"), 404, "not connected");
}

TEST_CASE_FIXTURE(Farm, "a user's entities are shown, and edited while the user is offline") {
  for (const char* pair : {"server server.key", "ticket ticket.key"})
    tandem_server(*this, std::string("keygen ") + pair).expect_exit(0);
  Operated server(*this, "farm.toml --store world.db --key server.key --ticket-key ticket.key.pub");
  const auto log_in = [&](const std::string& file) -> tandem::Client& {
    tandem_server(*this, "ticket " + file + " --user 7 --signing-key ticket.key --server-key server.key.pub")
        .expect_exit(0);
    return server.join(read(file));
  };
  expect_refusal(server.request("GET", "/api/users/7"), 404, "no user 7");
  log_in("first");
  const Json online = server.get("/api/users/7");
  CHECK(online["online"] == true);
  const std::string id = online["entities"].at(0)["id"];
  CHECK(online["entities"][0] == server.get("/api/entities/" + id));
  const std::string path = "/api/users/7/entities/" + id;
  expect_refusal(server.request("DELETE", path), 409, "is online");

  CHECK(server.request("DELETE", "/api/clients/1").status == 200);
  expect_refusal(server.request("PATCH", path, R"({"properties": {"gold": "lots"}})"), 400, "gold");
  expect_refusal(server.request("PATCH", path, R"({"owner": 1})"), 400, "unknown key");
  expect_refusal(server.request("DELETE", "/api/users/7/entities/1"), 404, "user 7 has no entity 1");
  const Json edited = server.request("PATCH", path, R"({"properties": {"gold": 900}})").json();
  CHECK(edited["properties"] == Json::parse(R"({"gold": 900, "position": [0, 0, 0], "tandem.played": true})"));
  CHECK(server.get("/api/users/7") ==
        Json{{"user", "7"}, {"online", false}, {"zone", "main"}, {"entities", Json::array({edited})}});
  server.await("entity " + id + " of offline user 7 was edited");

  CHECK(log_in("second").entities().find(tandem::EntityId(std::stoull(id)))->get("gold") == 900);
  CHECK(server.request("DELETE", "/api/clients/2").status == 200);
  CHECK(server.request("DELETE", path).status == 200);
  CHECK(server.get("/api/users/7")["entities"].empty());
}

TEST_CASE_FIXTURE(Folder, "an overloaded server gives its bandwidth by property and by type") {
  write("stampede.toml", R"(
[properties]
position = { type = "vec3", precision = 0.01 }
[types.bison]
actions = [{ action = "wander", property = "position", radius = 50, speed = 20 }]
[[spawns]]
type = "bison"
count = 100
properties = { position = [0, 0, 0] }
[[spawns]]
type = "bison"
count = 100000
properties = { position = [5000, 0, 0] }
scatter = [1000, 1000, 0]
[types.ranger]
[player]
type = "ranger"
properties = { position = [0, 0, 0] }
[interest]
radius = 100
)");
  Operated server(*this, "stampede.toml --tick-rate 1000");
  server.join();
  server.await("cannot hold 1000 ticks");
  server.poll_until([&] { return server.get("/api/bandwidth")["by_type"].value("bison", 0) > 0; });
  CHECK(server.get("/api/bandwidth")["by_property"].value("position", 0) > 0);
}

TEST_CASE_FIXTURE(Folder, "promtool accepts the metrics") {
  const Operated server(*this, "--store world.db");
  REQUIRE(within_a_minute([&] { return server.get("/api/status")["tick"] > 1; }));
  const std::string metrics = server.request("GET", "/metrics").body;
  for (const char* line : {"\ntandem_clients 0\n", "\ntandem_store_up 1\n", "_bucket{le=\"+Inf\"} "})
    CHECK(metrics.find(line) != std::string::npos);

  write("promtool.sh", "PATH=$PATH:" TANDEM_SOURCE_DIR "/build/tools/usr/bin\nexec promtool check metrics < $1\n");
  write("good", metrics);
  write("bad", metrics + "tandem_unexplained_total 1\n");
  Program(*this, "/bin/sh", "promtool.sh good").expect_exit(0);
  Program(*this, "/bin/sh", "promtool.sh bad").expect_exit(3, "no help text");
}

TEST_CASE("tasks take turns, and one that is given up never runs again") {
  using tandem::dedicated::Clock;
  tandem::dedicated::MainThreadQueue tasks;
  CHECK_FALSE(tasks.submit([] { return true; }, 1ms));

  const std::jthread ticker([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) tasks.work_until(Clock::now() + 1ms);
  });
  std::atomic<int> steps = 0;
  const auto endless = [&] { return ++steps < 0; };
  std::jthread waiter([&] { tasks.submit(endless, 1h); });
  REQUIRE(within_a_minute([&] { return steps > 0; }));
  CHECK(tasks.submit([] { return true; }, 1min));
  CHECK_THROWS_AS(tasks.submit([]() -> bool { throw std::out_of_range("oops"); }, 1min), std::out_of_range);

  tasks.close();
  waiter.join();
  const int last = steps;
  tasks.submit(endless, 1h);
  CHECK(steps == last);
}

TEST_CASE("bandwidth is sampled while it is watched, at any load, for a small share of the time") {
  using tandem::dedicated::Seconds;
  tandem::Server server{tandem::Schema()};
  // Of 3,000 ticks, of which a counted one takes `extra` longer.
  const auto samples = [&](Seconds usual, Seconds extra, bool watched = true) {
    tandem::dedicated::admin::BandwidthSampler sampler;
    tandem::dedicated::TickTimes times;
    for (int i = 0; i < 3000; ++i) {
      if (watched) sampler.watch();
      times.add(sampler.is_sampling() ? usual + extra : usual);
      sampler.after_tick(server, times);
    }
    return static_cast<double>(sampler.sampled_ticks());
  };
  CHECK(samples(1ms, 0ms, false) == 0);
  CHECK(samples(1ms, 0ms) > 2600);
  CHECK(samples(100ms, 1ms) > 2600);
  CHECK(samples(100ms, 30ms) * 30 / 3000 == doctest::Approx(3).epsilon(0.2));
  CHECK(samples(100ms, 10s) > 30);
}

TEST_CASE("a server is alive while it ticks, and ready while it can also save") {
  using tandem::dedicated::Health;
  Health health;
  health.last_tick = tandem::dedicated::Clock::now() - 1h;
  CHECK(health.is_alive());
  CHECK(health.unready_reason() == "starting");
  health.phase = Health::Phase::serving;
  CHECK_FALSE(health.is_alive());
  CHECK(health.unready_reason() == "stalled");
  health.last_tick = tandem::dedicated::Clock::now() + 1h;
  CHECK(health.unready_reason().empty());
  health.store_failing = true;
  CHECK(health.is_alive());
  CHECK(health.unready_reason() == "the store is failing");
}

}  // namespace
}  // namespace admin_test
