// The server's ECS is copied into Tandem, and Tandem's mirror is copied out into the client's ECS.

#include <iostream>
#include <map>

#include <tandem/motion.hpp>
#include <tandem/tandem.hpp>

using namespace std::chrono_literals;
using tandem::Entity;
using tandem::EntityId;
using tandem::Vec2;

// The smallest ECS that shows the idea: a thing is a number, and each component has a table.
using Thing = int;
struct Ecs {
  std::map<Thing, Vec2> position;
  std::map<Thing, Vec2> velocity;
  std::map<Thing, int> health;
  std::map<Thing, EntityId> networked;  // The thing's twin in Tandem.

  Thing last = 0;
  std::function<void(Thing)> on_destroy = [](Thing) {};

  Thing create() { return ++last; }
  void destroy(Thing thing) {
    on_destroy(thing);
    position.erase(thing);
    velocity.erase(thing);
    health.erase(thing);
    networked.erase(thing);
  }
};

struct Game {
  tandem::Schema schema;
  tandem::Key<Vec2> position = schema.add<Vec2>("position", {.precision = 0.01});
  tandem::Key<int> health = schema.add<int>("health");
};

template <class T>
void copy_in(const std::map<Thing, T>& table, Thing thing, Entity& twin, tandem::Key<T> key) {
  const auto found = table.find(thing);
  found != table.end() ? twin.set(key, found->second) : twin.remove(key);
}

void publish(const Ecs& ecs, tandem::EntityManager& entities, const Game& game) {
  for (const auto& [thing, id] : ecs.networked) {
    Entity* twin = entities.find(id);
    if (twin == nullptr) continue;
    copy_in(ecs.position, thing, *twin, game.position);
    copy_in(ecs.health, thing, *twin, game.health);
  }
}

class Mirror {
 public:
  Mirror(tandem::Client& client, const Game& game, Ecs& ecs) : game_(game), ecs_(ecs), view_(client) {
    view_.add(game.position);
    view_.add(game.health, {.beyond = 0});  // It changes at its moment, with no values in between.
    view_.on_created([this](const Entity& twin) {
      const Thing thing = ecs_.create();
      ecs_.networked[thing] = twin.id();
      things_[twin.id()] = thing;
    });
    view_.on_destroyed([this](const Entity& twin, tandem::Removal) {
      ecs_.destroy(things_.at(twin.id()));
      things_.erase(twin.id());
    });
  }

  /// Call it after each Client::poll(), and before the systems that draw.
  void update() {
    view_.update();
    for (const auto& [thing, id] : ecs_.networked) {
      const Entity& twin = *view_.find(id);
      copy_out(twin, game_.position, ecs_.position, thing);
      copy_out(twin, game_.health, ecs_.health, thing);
    }
  }

 private:
  template <class T>
  void copy_out(const Entity& twin, tandem::Key<T> key, std::map<Thing, T>& table, Thing thing) const {
    if (twin.has(key)) {
      table[thing] = view_.get(twin, key);
    } else {
      table.erase(thing);
    }
  }

  const Game& game_;
  Ecs& ecs_;
  tandem::Interpolation view_;
  std::map<EntityId, Thing> things_;
};

void run_systems(Ecs& ecs, float seconds) {
  for (const auto& [thing, velocity] : ecs.velocity) {
    ecs.position[thing].x += velocity.x * seconds;
    ecs.position[thing].y += velocity.y * seconds;
  }
}

int main() {
  const Game game;
  tandem::MemoryNetwork network({.latency = 50ms, .loss = 0.05, .seed = 1});
  tandem::Server server(game.schema, {.network = &network});
  tandem::Client client(game.schema, {.network = &network});
  if (!server.listen("127.0.0.1:7777") || !client.connect("127.0.0.1:7777")) return 1;

  Ecs world;
  const Thing orc = world.create();
  world.velocity[orc] = {2, 0};
  world.health[orc] = 100;
  world.networked[orc] = server.entities().create("orc").id();
  world.on_destroy = [&](Thing thing) {
    if (world.networked.contains(thing)) server.entities().destroy(world.networked[thing]);
  };

  Ecs scene;
  Mirror mirror(client, game, scene);

  const auto play_for_a_second = [&] {
    for (int tick = 0; tick < 30; ++tick) {
      server.poll();
      run_systems(world, static_cast<float>(server.tick_seconds()));
      publish(world, server.entities(), game);
      server.tick();

      network.advance(33'333us);
      client.poll();
      mirror.update();
    }
  };
  const auto show_scene = [&] {
    play_for_a_second();
    if (scene.networked.empty()) std::cout << "nothing\n";
    for (const auto& [thing, at] : scene.position) {
      std::cout << "a thing at " << at.x;
      if (scene.health.contains(thing)) std::cout << ", with health " << scene.health[thing];
      std::cout << '\n';
    }
  };

  play_for_a_second();
  world.velocity.erase(orc);
  world.health[orc] = 75;
  show_scene();
  world.health.erase(orc);
  show_scene();
  world.destroy(orc);
  show_scene();
}

// Output:
// a thing at 2, with health 75
// a thing at 2
// nothing
