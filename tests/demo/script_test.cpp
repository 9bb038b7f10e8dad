#include "demo/farm.hpp"

namespace {

constexpr const char* errands = R"(
timeout = 50

[[step]]
entity = "sheep"
count = 2
values = { wool = 3 }

[[step]]
entity = "sheep"
values = { position = [10.04, 2, 0] }
as = "dolly"

[[step]]
entity = "*"
owned = true
as = "me"

[[step]]
command = "shear"
target = "dolly"

[[step]]
event = "baa"
values = { sheep = { entity = 2 } }

[[step]]
entity = "sheep"
id = "dolly"
values = { wool = { at_least = 2, at_most = 2 } }

[[step]]
command = "whistle"
target = "me"
values = { to = { vec3 = [1, 2, 3] } }

[[step]]
entity = "shepherd"
values = { position = [1.4, 2, 3] }
tolerance = 0.5

[[step]]
command = "whistle"
target = "dolly"
refused = "does not own"

[[step]]
command = "echo"
values = { n = -9007199254740993, x = 0.1, ok = true, s = "é", l = [1, 2], m = { a = 1, b = 2 }, who = { entity = "me" } }
reply = { n = -9007199254740993, x = 0.1, ok = true, s = "é", l = [1, 2], m = { b = 2 }, who = { entity = "me" } }

[[step]]
command = "echo"
values = { entity = { entity = "me" } }
reply = { entity = { entity = "me" } }

[[step]]
command = "echo"
values = { n = 97 }
reply = { n = 100 }
tolerance = 3

[[step]]
write = "me"
values = { mood = 7 }

[[step]]
write = "me"
values = { mood = 11 }
accepted = false

[[step]]
sleep = 0.1

[[step]]
entity = "wolf"
count = 0
)";

}  // namespace

TEST_CASE("a script drives a game that the demo does not know, on a bad link") {
  const Folder folder;
  Farm farm;
  REQUIRE(farm.schema.add_type("wolf"));
  folder.write("s.toml", errands);
  Program demo = tandem_demo(folder, farm.open() + "--script s.toml --latency 40 --loss 0.1 --json --dump c.json");
  demo.expect_exit(0);
  const nlohmann::json report = report_of(demo);
  CHECK(report["ok"] == true);
  CHECK(report["round_trip_ms"]["median"] >= 80);
  CHECK(report["sync_ms"]["worst"] >= 160);
  CHECK(report["bytes_received"] > 200);
  CHECK(report["bytes_sent"] > 200);
  CHECK(dumped(folder, "c.json")["entities"]["3"]["properties"]["mood"] == 7);
}

TEST_CASE("the sample script passes against the sample game, in each of several clients") {
  const Folder folder;
  RunningServer(folder, "")
      .visit("--clients 2 --script " TANDEM_SOURCE_DIR "/client_demo/arena_script.toml")
      .expect_exit(0, "arena_script.toml passed");
}

TEST_CASE("a step that fails prints what it expected against what there was") {
  const Folder folder;
  Farm farm;
  const std::string server = farm.open();
  const auto fails = [&](const std::string& step, const std::string& how, const std::string& expected,
                         const std::string& actual, const std::string& flags = "") {
    folder.write("s.toml", "[[step]]\nentity = 'shepherd'\nowned = true\nas = 'me'\ntimeout = 50\n[[step]]\n" + step);
    tandem_demo(folder, server + "--script s.toml " + flags)
        .expect_exit(1, "s.toml:6: step 2 " + how + "\n  expected: " + expected + "\n  actual:   " + actual);
  };
  fails("entity = 'sheep'\nvalues = { wool = 4, wol = 3 }\ntimeout = 0.1", "timed out after 0.1 s",
        R"(an entity of type "sheep" with {"wol":3,"wool":4})", R"(the server sends no property "wol")");
  fails("entity = 'sheep'\nvalues = { wool = 4 }\ntimeout = 0", "timed out after 0 s",
        R"(an entity of type "sheep" with {"wool":4})",
        R"(0 matched, of entity 1 with {"wool":3}, entity 2 with {"wool":3})");
  fails("entity = 'shepe'\ncount = 0", "failed", R"(exactly 0 entities of type "shepe")",
        R"(the server has no type "shepe")");
  fails("entity = '*'\ncount = 0\nvalues = { wol = 3 }", "failed", R"(exactly 0 entities with {"wol":3})",
        R"(the server sends no property "wol")");
  fails("entity = '*'\ncount = 0\nvalues = { wool = { at_leest = 3 } }", "failed",
        R"(exactly 0 entities with {"wool":{"at_leest":3}})",
        R"("wool" is int32, which {"at_leest":3} can never match)");
  fails("entity = '*'\ncount = 0\nvalues = { position = [10, 2] }", "failed",
        R"(exactly 0 entities with {"position":[10,2]})", R"("position" is vec3, which [10,2] can never match)");
  fails("command = 'ehco'\nrefused = 'no'", "failed", R"(a refusal that says "no")",
        R"(a refusal that says "the server handles no command)");
  fails("entity = 'sheep'\nid = 2\nvalues = { position = [10.06, 2, 0] }\ntimeout = 0", "timed out after 0 s",
        R"(an entity of type "sheep" that is 2 with {"position":[10.06,2,0]})", "0 matched");
  fails("entity = 'sheep'\ncount = 1\ntimeout = 0", "timed out after 0 s", R"(exactly 1 entities of type "sheep")",
        "2 matched");
  fails("event = 'baa'\ntimeout = 0.1", "timed out after 0.1 s", R"(the event "baa")", "none of that name");
  fails("command = 'echo'\nvalues = { n = 1 }\nreply = { n = 2 }", "failed", R"(a reply to "echo" with {"n":2})",
        R"(a reply with {"n":1})");
  fails("command = 'echo'\nrefused = ''", "failed", R"(a refusal that says "")", "a reply");
  fails("command = 'whistle'\ntarget = 'me'", "failed", R"(a reply to "whistle")",
        R"(a refusal that says "where\u001b to?")");
  fails("write = 'me'\nvalues = { mood = 11 }", "failed", R"(the server to accept {"mood":11} for "me")",
        R"(it has {"mood":0})");

  folder.write("s.toml", "[[step]]\nsleep = 500");
  tandem_demo(folder, server + "--script s.toml --seconds 0.3 --json").expect_exit(1, R"({"ok":false)");
}

TEST_CASE("a script with a mistake is refused by its line, before it connects") {
  const Folder folder;
  const std::string server = Farm().open();
  const auto refuses = [&](const std::string& script, const std::string& message) {
    folder.write("s.toml", script);
    tandem_demo(folder, server + "--script s.toml").expect_exit(2, "s.toml:" + message);
  };
  refuses("", "1: a script needs tables that are headed [[step]]");
  refuses("[step]\nsleep = 1", "1: a script needs tables");
  refuses("[[step]]\nsleep = ", "2: ");
  refuses("[[step]]\nvalues = {}", "1: a step needs one of the keys");
  refuses("[[step]]\nentity = 'a'\nvalue = {}", "3: unknown key \"value\"; the keys here are entity, values,");
  refuses("[[step]]\nentity = 'a'\ncount = 1.5", "3: `count` takes a whole number");
  refuses("timeout = nan\n[[step]]\nsleep = 1", "1: `timeout` takes a number");
  refuses("[[step]]\ncommand = 'a'\ntarget = 'nobody'", "3: expected an entity's ID, or a name");
  refuses("[[step]]\ncommand = 'a'\nvalues = { at = { vec3 = [1, 2] } }", "3: a vec3 takes 3 numbers");
  tandem_demo(folder, server + "--script s.toml --dump ./s.toml").expect_exit(2, "it would overwrite s.toml");
}
