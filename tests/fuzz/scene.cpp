#include "fuzz/scene.hpp"

#include <cmath>

#include "fuzz/script.hpp"

namespace tandem::fuzz {

using namespace std::chrono_literals;

const ServerSecretKey& server_key() {
  static const ServerSecretKey key(KeyBytes{0, 1});
  return key;
}

const TicketSecretKey& ticket_key() {
  static const TicketSecretKey key(KeyBytes{2});
  return key;
}

Ticket genuine_ticket() {
  return {UserId(42), server_key().public_key(), "a knight", 60s, std::chrono::system_clock::time_point(1h)};
}

Tree grown_tree(int age) {
  Tree tree{"root", {{1, age * 2.5}}, {}, Fruit{2, EntityId(2)}, std::make_unique<Tree>()};
  tree.branches.push_back({"leaf"});
  return tree;
}

// A tick rate of 5 brings heartbeats and checks into short sessions.
Scene::Scene(unsigned variant)
    : server(schema, {.tick_rate = 5, .network = &network, .log = discard, .key = server_key(), .resume_grace = 3s}),
      variant_(variant) {
  expect(static_cast<bool>(server.listen(address)), "the server listens");
  for (int i = (variant & crowd) != 0 ? 70 : 6; i > 0; --i) cast_.push_back(&spawn());
  server.on_connected([this](ClientId client) { welcome(client); });
  server.messages().on(order, [](const Request&, const Row& values) { return values; });
  server.messages().on(plant, [this](const Request& request, const Tree& tree) {
    if (request.target != nullptr)
      expect(static_cast<bool>(request.target->set(garden, tree)), "what was read can be set");
    return grown_tree(changes_);
  });
  server.messages().check_writes(garden, [](const Entity&, const Tree& tree) { return tree.name != "weed"; });
}

Entity& Scene::spawn() {
  Entity& entity = server.entities().create(changes_ % 2 == 0 ? "orc" : "");
  entity.set(position, Vec3{static_cast<float>(entity.id().value() % 6), 0, 0});
  entity.set(Group{health, name}, 0, "grunt");
  return entity;
}

void Scene::welcome(ClientId client) {
  if (client == ClientId(1))
    return expect(static_cast<bool>(server.interest().set_scope(client, Scope::everywhere)), "it sees all");
  inputs_.give(*cast_[0], client);
  if ((variant_ & watches) != 0) expect(static_cast<bool>(server.interest().watch(client, Vec3{}, 3)), "it can watch");
  if ((variant_ & tight_budget) != 0) server.pacing().set_budget(client, 2000);
}

void Scene::change_world() {
  const int n = ++changes_;
  const auto x = static_cast<float>(n);
  for (Entity* entity : cast_) entity->set(position, Vec3{entity->get(position).x, x / 50, 0});
  cast_[0]->set(Group{gold, mass, level, seed}, std::int64_t{n} << 31, n * 0.7, n % 256, n);
  cast_[1]->set(Group{yaw, aim, tilt, lit}, n * 70 % 360, Vec2{x, -x}, Quat{0, x / 100, 0, 1}, n % 2 == 0);
  cast_[2]->set(position, Vec3{static_cast<float>(n % 8), 0, 0});
  throw_sparks();
  Entity& hoarder = *cast_[3];
  hoarder.edit(path).insert(0, x);
  hoarder.edit(bag).set(n % 4, std::to_string(n));
  switch (n % 6) {
    case 0:
      hoarder.edit(path).erase(1);
      hoarder.edit(bag).erase(1);
      hoarder.edit(basket).push_back(Fruit{x, cast_[1]->id()});
      break;
    case 1:
      cast_[4]->set(Group{name, target}, "orc " + std::to_string(n), cast_[5]->id());
      cast_[4]->set(garden, grown_tree(n));
      server.messages().send(To::everyone(), growth, grown_tree(n));
      break;
    case 2:
      server.entities().destroy(std::exchange(cast_[5], &spawn())->id());
      server.pacing().link({cast_[4]->id(), cast_[5]->id()});
      server.messages().send(To::viewers_of(cast_[5]->id()), news,
                             {{"from", cast_[2]->id()}, {"bag", hoarder.get(bag)}});
      server.messages().send(To::everyone(), Event<int>{"spark", Delivery::unreliable}, n);
      break;
    case 3:
      cast_[4]->remove(name);
      cast_[4]->set_owner(n % 12 == 3 ? cast_[0]->owner() : ClientId());
      break;
    case 4:
      cast_[4]->set(portrait, Bytes((variant_ & large_values) != 0 ? 1500 : 3, static_cast<std::uint8_t>(n)));
      break;
    default:
      if (n % 12 == 5) cast_[1]->set(schema.add<int>("late " + std::to_string(n)), n);
  }
}

// Short-lived movers, which are told against each other and change while their spawns are in flight.
void Scene::throw_sparks() {
  for (Entity* spark : sparks_) spark->set(position, Vec3{1, static_cast<float>(changes_) / 10, 0});
  for (int i = changes_ % 3; i > 0; --i) sparks_.push_back(&spawn());
  for (; sparks_.size() > 3; sparks_.pop_front()) server.entities().destroy(sparks_.front()->id());
}

void Scene::tick(std::chrono::microseconds duration) {
  server.poll();
  inputs_.apply([](Entity&, const Pad& pad, Moment) {
    expect(std::isfinite(pad.walk.x) && std::isfinite(pad.walk.y), "an input's floats are finite");
  });
  server.tick();
  network.advance(duration);
}

}  // namespace tandem::fuzz
