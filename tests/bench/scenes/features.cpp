#include <cmath>

#include "scenes.hpp"
#include "trial.hpp"

namespace bench {
namespace {

constexpr int usual_ticks = 90;

void steady(Trial& trial) {
  trial.open();
  trial.measure(usual_ticks);
}

void mass_spawn(Trial& trial) {
  trial.open();
  trial.measure(30, [&](int tick) {
    for (int i = 0; tick == 5 && i < 100 * trial.size; ++i) trial.spawn(trial.anywhere());
  });
}

void despawn_any(Trial& trial) {
  std::swap(trial.resting[trial.below(static_cast<int>(trial.resting.size()))], trial.resting.back());
  trial.world().destroy(trial.resting.back()->id());
  trial.resting.pop_back();
}

void mass_despawn(Trial& trial) {
  trial.open();
  trial.measure(30, [&](int tick) {
    for (int i = 0; tick == 5 && i < 100 * trial.size; ++i) despawn_any(trial);
  });
}

void churn(Trial& trial) {
  trial.open();
  trial.measure(usual_ticks, [&](int) {
    for (int i = 0; i < 2 * trial.size; ++i) {
      despawn_any(trial);
      trial.resting.push_back(&trial.spawn(trial.anywhere()));
    }
  });
}

void mass_join(Trial& trial) {
  trial.populate(1000 * trial.size);
  trial.invite(1);
  trial.open();
  trial.invite(10 * trial.size - 1);
  trial.measure(40);
}

void mass_leave(Trial& trial) {
  trial.open();
  for (std::size_t i = trial.clients.size() / 10; i < trial.clients.size();) trial.clients.pop_back();
  trial.measure(10);
}

void resume(Trial& trial) {
  trial.open();
  trial.network.set_conditions({.loss = 1});
  trial.measure(12 * 30);  // Past the timeout.
  trial.measured.clear();
  trial.network.set_conditions({});
  trial.measure(40);
  if (trial.server.stats().total().resumes != trial.clients.size()) throw std::runtime_error("not all resumed");
}

void crowd(Trial& trial) {
  trial.side = 30;
  trial.populate(20 * trial.size, 1);
  trial.invite(5 * trial.size);
  trial.open();
  trial.measure(30);
}

void teleports(Trial& trial) {
  trial.open();
  trial.measure(usual_ticks, [&](int) {
    for (int i = 0; i < trial.size; ++i) trial.movers[trial.below(100 * trial.size)].at = trial.anywhere();
  });
}

void varied(Trial& trial) {
  std::vector<Key<int>> stats(48);
  for (int i = 0; i < 48; ++i) stats[i] = trial.schema.add<int>("stat" + std::to_string(i));
  trial.populate(1000 * trial.size);
  for (Entity& entity : trial.world()) {
    for (int i = 0; i < 6; ++i) entity.set(stats[trial.below(48)], trial.below(100));
  }
  trial.open();
  trial.measure(usual_ticks, [&](int) {
    for (int i = 0; i < trial.size; ++i) {
      Entity& entity = *trial.movers[trial.below(100 * trial.size)].entity;
      const Key<int> buff = stats[trial.below(8)];
      entity.has(buff) ? entity.remove(buff) : entity.set(buff, 1);
    }
  });
}

void strings(Trial& trial) {
  trial.open();
  trial.measure(usual_ticks, [&](int tick) {
    const std::string status = "casting " + std::to_string(tick);
    for (const Trial::Mover& mover : trial.movers) mover.entity->set(trial.name, status);
  });
}

void collections(Trial& trial) {
  const auto bag = trial.schema.add<Map<int, int>>("bag");
  trial.populate(1000 * trial.size);
  for (const Trial::Mover& mover : trial.movers) {
    for (int item = 0; item < 10; ++item) mover.entity->edit(bag).set(item, 1);
  }
  trial.open();
  trial.measure(usual_ticks, [&](int tick) {
    for (const Trial::Mover& mover : trial.movers) mover.entity->edit(bag).set(trial.below(10), tick);
  });
}

void sporadic(Trial& trial) {
  trial.populate(1000 * trial.size);
  trial.movers.resize(10);
  trial.on_joined = [](ClientId, Entity&) {};
  trial.invite(10);
  trial.open();
  trial.measure(usual_ticks, [&](int tick) {
    for (int i = 0; i < 10 * trial.size; ++i) trial.resting[trial.below(900 * trial.size)]->set(trial.health, tick);
  });
}

void rooms(Trial& trial) {
  const int count = 10 * trial.size;
  const auto room_of = [&](const Entity& entity) { return RoomId(1 + entity.id().value() / 10 % count); };
  trial.populate(1000 * trial.size);
  Interest& interest = trial.server.interest();
  for (Entity& entity : trial.world()) interest.place(entity.id(), room_of(entity));
  trial.on_joined = [&](ClientId client, Entity& avatar) { interest.join(client, room_of(avatar)); };
  trial.open();
  trial.measure(usual_ticks, [&](int) {
    for (int i = 0; i < trial.size; ++i)
      interest.place(trial.resting[trial.below(900 * trial.size)]->id(), RoomId(1 + trial.below(count)));
  });
}

void predicate(Trial& trial) {
  const auto block_of = [&](const Entity& entity) { return std::lround(entity.get(trial.position).x / 150); };
  trial.server.interest().set_predicate([&trial, block_of](ClientId client, const Entity& entity) {
    return block_of(*trial.movers[client.value() - 1].entity) == block_of(entity);
  });
  trial.open();
  trial.measure(usual_ticks);
}

void events(Trial& trial) {
  const Event<EntityId> hit{"hit"};
  trial.open();
  trial.measure(usual_ticks, [&](int tick) {
    for (int i = 0; i < 10 * trial.size; ++i) {
      Entity& victim = *trial.movers[trial.below(100 * trial.size)].entity;
      victim.set(trial.health, tick);
      trial.server.messages().send(To::viewers_of(victim.id()), hit, victim.id());
    }
  });
}

void commands(Trial& trial) {
  const Command<int, int> use{"use"};
  const Command<Vec2> aim{"aim", Delivery::unreliable};
  trial.server.messages().on(use, [](const Request&, int item) { return item; });
  trial.server.messages().on(aim, [](const Request&, Vec2) {});
  trial.on_frame = [=](Client& client, int tick) {
    client.messages().send(aim, Vec2{1, static_cast<float>(tick)});
    if ((tick + client.id().value()) % 10 == 0) client.messages().ask(use, tick, {}, [](const Result<int>&) {});
  };
  trial.open();
  trial.measure(usual_ticks);
}

void owner_writes(Trial& trial) {
  const auto gaze = trial.schema.add<float>("gaze", {.precision = 0.01, .owner_writes = true});
  trial.on_frame = [&trial, gaze](Client& client, int tick) {
    client.entities().find(trial.movers[client.id().value() - 1].entity->id())->set(gaze, tick);
  };
  trial.open();
  trial.measure(usual_ticks);
}

void links(Trial& trial) {
  trial.open();
  trial.measure(usual_ticks, [&](int tick) {
    for (int i = 0; i < 2 * trial.size; ++i) {
      Entity& hero = *trial.movers[trial.below(100 * trial.size)].entity;
      Entity& loot = trial.spawn(hero.get(trial.position));
      hero.set(trial.health, tick);
      trial.server.pacing().link({hero.id(), loot.id()});
    }
  });
}

constexpr Scene all_features[] = {
    {"steady", "nothing more", steady},
    {"spawn", "10,000 spawns in one tick", mass_spawn},
    {"despawn", "10,000 removals in one tick", mass_despawn},
    {"churn", "200 spawns and 200 removals in each tick", churn},
    {"join", "all clients join in one tick", mass_join},
    {"leave", "900 clients leave in one tick", mass_leave},
    {"resume", "all clients resume in one tick", resume},
    {"crowd", "only 2,000 movers and 500 clients, on one spot", crowd},
    {"teleports", "100 movers jump in each tick, 10 of them with a client's view", teleports},
    {"varied", "each entity has its own 6 of 48 properties; 100 gain or lose one in each tick", varied},
    {"strings", "each mover's string changes in each tick", strings},
    {"collections", "each mover's map changes in each tick", collections},
    {"sporadic", "only 10 clients, who see all; 1,000 resting entities change in each tick", sporadic},
    {"rooms", "1,000 rooms in place of distance; 100 entities change room in each tick", rooms},
    {"predicate", "a predicate narrows each view", predicate},
    {"events", "1,000 reliable events in each tick, each to an entity's viewers", events},
    {"commands", "each client sends a command in each tick, and asks in every tenth", commands},
    {"writes", "each client writes to its entity in each tick", owner_writes},
    {"links", "200 linked pairs in each tick", links},
};

}  // namespace

std::span<const Scene> feature_scenes() { return all_features; }

}  // namespace bench
