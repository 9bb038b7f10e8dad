#include "trial.hpp"

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "../heap.hpp"

namespace bench {
namespace {

constexpr float tick_seconds = 1.0F / Trial::tick_rate;

void require(bool condition, const std::string& otherwise) {
  if (!condition) throw std::runtime_error(otherwise);
}

}  // namespace

Trial::Trial(int scale) : size(scale), side(400 * std::sqrt(static_cast<float>(scale))) {
  require(bool(server.listen("127.0.0.1:7777")), "the server cannot listen");
  server.interest().set_position({position}, Axes::xy);
  on_joined = [this](ClientId client, Entity& avatar) {
    require(bool(server.interest().watch(client, avatar.id(), view_radius)), "a watch failed");
  };
  server.on_connected([this](ClientId client) {
    Entity& avatar = *movers.at(joined_++).entity;
    avatar.set_owner(client);
    on_joined(client, avatar);
  });
}

Entity& Trial::spawn(Vec3 at) {
  Entity& entity = world().create();
  entity.set(position, at);
  entity.set(yaw, below(360));
  entity.set(health, 1 + below(500));
  entity.set(name, "npc");
  return entity;
}

void Trial::set_moving(Entity& entity) {
  movers.push_back({&entity, entity.get(position), between(0, 360), between(1, 7)});
}

void Trial::populate(int count, int moving_one_in) {
  for (int i = 0; i < count; ++i) {
    Entity& entity = spawn(anywhere());
    if (i % moving_one_in == 0) {
      set_moving(entity);
    } else {
      resting.push_back(&entity);
    }
  }
}

void Trial::invite(int count) {
  for (int i = 0; i < count; ++i)
    clients.emplace_back(schema, ClientOptions{.network = &network}).connect("127.0.0.1:7777");
}

void Trial::open() {
  if (movers.empty()) populate(1000 * size);
  if (clients.empty()) invite(10 * size);
  settle();
  Measured warm_up;
  for (int tick = 0; tick < 60; ++tick) step(tick, true, {}, warm_up);
}

void Trial::step(int tick, bool moves, const std::function<void(int)>& script, Measured& into) {
  for (Mover& mover : std::span(movers).first(moves ? movers.size() : 0)) {
    if (below(40) == 0) mover.heading = between(0, 360);
    const float angle = mover.heading * std::numbers::pi_v<float> / 180;
    mover.at.x = std::clamp(mover.at.x + std::cos(angle) * mover.speed * tick_seconds, 0.0F, side);
    mover.at.y = std::clamp(mover.at.y + std::sin(angle) * mover.speed * tick_seconds, 0.0F, side);
  }
  const std::uint64_t allocations = server_heap().allocations;
  const double server_ms = cpu_ms([&] {
    const ChargeToServer charge;
    server.poll();
    if (script) script(tick);
    for (const Mover& mover : std::span(movers).first(moves ? movers.size() : 0)) {
      mover.entity->set(position, mover.at);
      mover.entity->set(yaw, mover.heading);
    }
    server.tick();
  });
  into.server_ms.add(server_ms);
  into.allocations.add(static_cast<double>(server_heap().allocations - allocations));
  // Read now, because just before the timed calls it would warm the sessions for them.
  const ClientStats before = std::exchange(total_, server.stats().total());
  into.bytes.add(static_cast<double>(total_.bytes_sent - before.bytes_sent) / static_cast<double>(clients.size()));
  into.updates_deferred += total_.updates_deferred - before.updates_deferred;
  network.advance(std::chrono::microseconds(33'333));
  const double clients_ms = cpu_ms([&] {
    for (Client& client : clients) {
      if (on_frame && script) on_frame(client, tick);
      client.poll();
    }
  });
  into.client_ms.add(clients_ms / static_cast<double>(clients.size()));
}

void Trial::extend(int ticks, const std::function<void(int)>& script) {
  const std::function<void(int)> nothing = [](int) {};
  Measured& part = measured.back();
  for (int tick = 0; tick < ticks; ++tick) step(tick, true, script ? script : nothing, part);
}

void Trial::settle() {
  Measured unused;
  int ticks = 0;
  do {
    step(ticks, false, {}, unused);
    server.poll();
    require(++ticks < 3000, "the server never settled");
  } while (!server.settled() || !std::ranges::all_of(clients, &Client::synced));
}

void Trial::verify() {
  settle();
  require(server.stats().total().desyncs == 0, "a client had a desync");
  for (std::size_t number = 0; number < clients.size(); number += 1 + clients.size() / 10) {
    const Client& client = clients[number];
    std::size_t seen = 0;
    for (const Entity& entity : world()) {
      if (!server.interest().sees(client.id(), entity.id())) continue;
      ++seen;
      const Entity* copy = client.entities().find(entity.id());
      require(copy != nullptr, "a mirror lacks an entity");
      for (const auto& [property, value] : entity.properties()) {
        const PropertyInfo& info = *schema.find(property);
        const Property expected = info.options.audience == Audience::server ? Property() : rounded(info, value);
        require(copy->get(property) == expected, "a mirror has the wrong " + property);
      }
    }
    require(seen != 0 && seen == client.entities().size(), "a mirror is empty, or has entities that it should not");
  }
}

}  // namespace bench
