// What attaches to a server or a client follows it when it is moved, and falls still when it is destroyed.

#include <filesystem>
#include <random>

#include <tandem/recording.hpp>

#include "play/field.hpp"

namespace tandem::play {
namespace {

struct Attachments {
  Attachments(const Rules& rules, Server& server, Client& client, const std::string& file)
      : inputs(server, rules.controls),
        past(server),
        view(client),
        clock(client),
        self(client, rules.controls),
        of_server(*Recorder::start(server, file + "-server", {.secrets = true})),
        of_client(*Recorder::start(client, file + "-client")) {
    past.add(rules.position, rules.teleports);
    view.add(rules.position, rules.teleports);
    self.smooth(rules.position);
  }

  void update() {
    inputs.apply();
    view.update();
    clock.update();
    self.update({.walk = {1, 0}}, view.moment());
  }

  Inputs<Keys> inputs;
  LagCompensation past;
  Interpolation view;
  ServerClock clock;
  Prediction<Keys> self;
  Recorder of_server, of_client;
};

struct Attached : Rules {
  Attached() {
    REQUIRE(server->listen("127.0.0.1:7777"));
    REQUIRE(client->connect("127.0.0.1:7777"));
    hero.set(position, {});
    server->on_connected([this](ClientId who) { attached->inputs.give(hero, who); });
    run(30);
  }
  ~Attached() {
    attached.reset();
    for (const char* side : {"-server", "-client"}) std::filesystem::remove(file + side);
  }

  void run(int ticks) {
    for (; ticks > 0; --ticks) {
      if (server) server->poll();
      if (server) server->tick();
      network.advance(33'333us);
      if (client) client->poll();
      attached->update();
    }
  }

  Tick last_recorded(Recorder& recorder, const char* side) const {
    Replay replay(schema);
    REQUIRE(recorder.close());
    REQUIRE(replay.open(file + side));
    return replay.last_tick();
  }

  std::string file =
      (std::filesystem::temp_directory_path() / ("tandem-" + std::to_string(std::random_device()()))).string();
  MemoryNetwork network{clean};
  std::unique_ptr<Server> server = std::make_unique<Server>(schema, ServerOptions{.network = &network});
  std::unique_ptr<Client> client = std::make_unique<Client>(schema, ClientOptions{.network = &network});
  std::unique_ptr<Attachments> attached = std::make_unique<Attachments>(*this, *server, *client, file);
  Entity& hero = server->entities().create();
};

TEST_CASE_FIXTURE(Attached, "attachments follow a server and a client that are moved, and can be moved themselves") {
  const float before = hero.get(position).x;
  server = std::make_unique<Server>(std::move(*server));
  client = std::make_unique<Client>(std::move(*client));
  attached = std::make_unique<Attachments>(std::move(*attached));
  hero.set(respawns, 1);
  run(26);
  const Vec2 at_57 = hero.get(position);
  run(4);

  const float now = hero.get(position).x;
  CHECK(now - before == doctest::Approx(speed).epsilon(0.1));
  CHECK(attached->self.get(position).x >= now);
  CHECK(attached->view.get(*client->entities().find(hero.id()), position).x > now - 2);
  CHECK(attached->past.seen_by(client->id(), 57).get(hero, position) == at_57);
  CHECK(attached->clock.now() > 59);
  CHECK(last_recorded(attached->of_server, "-server") == 60);
  CHECK(last_recorded(attached->of_client, "-client") > 57);
}

TEST_CASE_FIXTURE(Attached, "attachments fall still when their server and client are destroyed") {
  const ClientId who = client->id();
  const Moment shown = attached->view.moment();
  const Moment time = attached->clock.now();
  const LagCompensation::View seen = attached->past.seen_by(who, 28);
  client.reset();
  server.reset();
  attached->view.add(angle);
  attached->past.add(angle);
  attached->self.smooth(angle);
  run(3);

  EntityManager elsewhere(schema);
  Entity& stranger = elsewhere.create();
  stranger.set(position, {3, 4});
  CHECK(attached->view.get(stranger, position) == Vec2{3, 4});
  CHECK(seen.get(stranger, position) == Vec2{3, 4});
  CHECK(attached->past.seen_by(who, 28).get(stranger, position) == Vec2{3, 4});
  CHECK(attached->view.moment() == shown);
  CHECK(attached->clock.now() == time);
  CHECK(attached->self.entity() == nullptr);
  CHECK(last_recorded(attached->of_server, "-server") == 30);
  CHECK(last_recorded(attached->of_client, "-client") > 27);
}

}  // namespace
}  // namespace tandem::play
