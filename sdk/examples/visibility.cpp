// What one client sees: a radius around its hero, a party member from afar, and values for some eyes only.

#include <iostream>

#include <tandem/tandem.hpp>

int main() {
  using namespace std::chrono_literals;
  using tandem::Audience;
  tandem::Schema schema;
  const auto position = schema.add<tandem::Vec3>("position", {.audience = Audience::nearby});
  const auto gold = schema.add<int>("gold", {.audience = Audience::owner});
  const auto party = schema.add<std::uint64_t>("party", {.audience = Audience::server});
  const auto health = schema.add<int>("health", {.audience = Audience::room, .room = "party"});

  tandem::MemoryNetwork network({.latency = 50ms, .jitter = 10ms, .loss = 0.1, .seed = 1});
  tandem::Server server(schema, {.network = &network});
  tandem::Client client(schema, {.network = &network});
  const auto settle = [&] {
    do {
      server.poll();
      server.tick();
      network.advance(33ms);
      client.poll();
    } while (!client.synced() || !server.settled());
  };

  const auto spawn = [&](const char* type, float x, tandem::RoomId room) -> tandem::Entity& {
    tandem::Entity& entity = server.entities().create(type);
    entity.set(tandem::Group{position, gold, party, health}, tandem::Vec3{x, 0, 0}, 10, room.value(), 100);
    return entity;
  };
  const tandem::RoomId fellowship(1);
  tandem::Entity& hero = spawn("hero", 0, fellowship);
  tandem::Entity& ally = spawn("ally", 900, fellowship);
  tandem::Entity& wolf = spawn("wolf", 20, {});

  tandem::Interest& interest = server.interest();
  interest.set_visibility(ally.id(), fellowship, tandem::Visibility::shown);
  server.on_connected([&](tandem::ClientId who) {
    hero.set_owner(who);
    interest.join(who, fellowship);
    if (!interest.watch(who, hero.id(), 50)) server.disconnect(who);
    server.pacing().set_budget(who, 16'000);
  });

  if (!server.listen("127.0.0.1:7777") || !client.connect("127.0.0.1:7777")) return 1;
  settle();
  for (const tandem::Entity* entity : {&hero, &ally, &wolf}) {
    std::cout << entity->type() << ':';
    for (const auto& [name, value] : client.entities().find(entity->id())->properties()) std::cout << ' ' << name;
    std::cout << '\n';
  }

  client.entities().on_destroyed([](tandem::Entity& entity, tandem::Removal removal) {
    if (removal == tandem::Removal::left_view) std::cout << "the " << entity.type() << " left the view\n";
  });
  wolf.set(position, {200, 0, 0});
  settle();
}

// Output:
// hero: position gold health
// ally: health
// wolf: position
// the wolf left the view
