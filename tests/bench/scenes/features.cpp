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

void send_rates(Trial& trial) {
  trial.open();
  for (const Client& client : trial.clients) trial.server.pacing().set_send_rate(client.id(), 5 + trial.below(26));
  trial.measure(usual_ticks);
}

void riders(Trial& trial) {
  trial.schema.allow_attachment(trial.position);
  trial.populate(1000 * trial.size);
  const auto board = [&](int rider) {
    trial.resting[rider]->attach_to(*trial.movers[trial.below(100 * trial.size)].entity);
    trial.resting[rider]->set(trial.position, {1, 0, 0});
  };
  for (int rider = 0; rider < 200 * trial.size; ++rider) board(rider);
  trial.open();
  trial.measure(usual_ticks, [&](int) {
    for (int i = 0; i < trial.size; ++i) board(trial.below(200 * trial.size));
  });
}

void spectators(Trial& trial) {
  trial.open();
  const int players = trial.size;
  const auto spectate = [&](int spectator) {
    trial.server.interest().spectate(trial.clients[spectator].id(), trial.clients[trial.below(players)].id());
  };
  for (int spectator = players; spectator < 10 * players; ++spectator) spectate(spectator);
  trial.measure(usual_ticks);  // In which the new views arrive.
  trial.measured.clear();
  trial.measure(usual_ticks, [&](int) {
    for (int i = 0; i < (players + 9) / 10; ++i) spectate(players + trial.below(9 * players));
  });
}

void whole_lists(Trial& trial) {
  const auto bag = trial.schema.add<List<int>>("bag");
  std::vector<std::vector<int>> bags(10 * static_cast<std::size_t>(trial.size), std::vector<int>(40));
  const auto trade = [&](int tick) {
    for (std::size_t i = 0; i < bags.size(); ++i) {
      bags[i].erase(bags[i].begin() + trial.below(40));
      bags[i].insert(bags[i].begin() + trial.below(40), tick);
      trial.movers[i].entity->set(bag, List<int>(bags[i]));
    }
  };
  trial.populate(1000 * trial.size);
  for (int tick = 0; tick < 200; ++tick) trade(-tick);
  trial.open();
  trial.measure(usual_ticks, trade);
}

void deferred_replies(Trial& trial) {
  const Command<int, int> search{"search"};
  const auto waiting = std::make_shared<std::deque<Responder<int>>>();
  trial.server.messages().on(search,
                             [=](const Request&, int, const Responder<int>& respond) { waiting->push_back(respond); });
  trial.on_frame = [=](Client& client, int tick) {
    client.messages().ask(search, tick, {}, [](const Result<int>&) {});
  };
  trial.open();
  trial.measure(usual_ticks, [&](int tick) {
    for (; waiting->size() > Trial::tick_rate * trial.clients.size(); waiting->pop_front()) waiting->front()(tick);
  });
}

/// A LocalTransport that does not say so, and is therefore encrypted as a game's own transport is.
class OwnTransport final : public Transport {
 public:
  explicit OwnTransport(std::unique_ptr<Transport> inner) : inner_(std::move(inner)) {}

  std::size_t payload_size() const override { return least_payload_size; }
  void receive(Receiver& receiver) override { inner_->receive(receiver); }
  void send(Remote to, Bytes datagram) override { inner_->send(to, datagram); }

 private:
  std::unique_ptr<Transport> inner_;
};

void play_over(Trial& trial, std::unique_ptr<Transport> transport, const Dialer& dialer) {
  if (!trial.server.listen(std::move(transport))) throw std::runtime_error("the server cannot listen");
  for (int i = 0; i < 10 * trial.size; ++i)
    trial.clients.emplace_back(trial.schema, ClientOptions{.network = &trial.network}).connect(dialer);
  steady(trial);
}

void local_transport(Trial& trial) {
  LocalTransport local;
  play_over(trial, std::move(local.server), local.dialer);
}

void own_transport(Trial& trial) {
  LocalTransport local;
  play_over(trial, std::make_unique<OwnTransport>(std::move(local.server)),
            [dialer = local.dialer](std::string_view address) -> Result<std::unique_ptr<Transport>> {
              return {std::make_unique<OwnTransport>(*dialer(address))};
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
    {"rates", "each client has its own send rate, from 5 to 30", send_rates},
    {"riders", "20,000 entities ride on the movers; 100 change mover in each tick", riders},
    {"spectators", "900 clients spectate the other 100; 10 switch in each tick", spectators},
    {"lists", "1,000 lists of 40 are set whole in each tick, with one item taken and one added", whole_lists},
    {"deferred", "each client asks in each tick, and is answered a second later", deferred_replies},
    {"local", "the clients are on a LocalTransport", local_transport},
    {"transport", "the clients are on a game's own transport, encrypted", own_transport},
};

}  // namespace

std::span<const Scene> feature_scenes() { return all_features; }

}  // namespace bench
