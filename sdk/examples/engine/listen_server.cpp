// A listen server and its local player in one process, with an engine's own vector types. It is built as engines
// build: with -fno-exceptions -fno-rtti.

#include <chrono>
#include <cstdio>
#include <thread>

#include <glm/vec3.hpp>

#include <tandem/tandem.hpp>

struct ScreenPoint {
  double across = 0, down = 0;
};

template <>
struct tandem::ValueTraits<glm::vec3> {
  using Stored = Vec3;
  static constexpr ValueType type{Kind::vec3};
  static Vec3 store(glm::vec3 v) { return {v.x, v.y, v.z}; }
  static glm::vec3 load(Vec3 v) { return {v.x, v.y, v.z}; }
};

template <>
struct tandem::ValueTraits<ScreenPoint> {
  using Stored = Vec2;
  static constexpr ValueType type{Kind::vec2};
  static Vec2 store(ScreenPoint p) { return {static_cast<float>(p.across), static_cast<float>(p.down)}; }
  static ScreenPoint load(Vec2 v) { return {v.x, v.y}; }
};

int main() {
  tandem::Schema schema;
  const auto position = schema.add<glm::vec3>("position", {.precision = 0.01});
  const auto route = schema.add<tandem::List<ScreenPoint>>("route");
  const tandem::Command<glm::vec3> jump{"jump"};

  tandem::Server server(schema);
  tandem::LocalTransport local;
  if (!server.listen(std::move(local.server))) return 1;  // Others can join too, after listen("0.0.0.0:7777").
  tandem::Client local_player(schema);
  local_player.connect(local.dialer);

  server.on_connected([&](tandem::ClientId client) {
    tandem::Entity& hero = server.entities().create("hero");
    hero.set_owner(client);
    hero.set(position, glm::vec3(1, 2, 0));
    hero.edit(route).push_back({640, 360});
  });
  server.messages().on(jump, [&](const tandem::Request& request, glm::vec3 by) {
    if (request.target != nullptr) request.target->set(position, request.target->get(position) + by);
  });

  local_player.entities().on_created([&](tandem::Entity& hero) {
    std::printf("the route begins at %g, %g\n", hero.get(route)[0].across, hero.get(route)[0].down);
    local_player.messages().send(jump, glm::vec3(0, 0, 1.5), hero.id());
  });
  local_player.entities().on_changed(position, [&](tandem::Entity& hero, glm::vec3 old) {
    std::printf("height %g -> %g\n", old.z, hero.get(position).z);
    local_player.disconnect();
  });

  while (local_player.state() != tandem::ClientState::disconnected) {
    server.poll();
    server.tick();
    local_player.poll();
    std::this_thread::sleep_for(std::chrono::milliseconds(33));
  }
}

// Output:
// the route begins at 640, 360
// height 0 -> 1.5
