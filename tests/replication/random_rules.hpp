#pragma once

#include "replication/random_world.hpp"

namespace tandem::random_game {

/// Changes a server's rules of interest at random, and the reference's in the same way.
class RandomRules {
 public:
  RandomRules(Dice& dice, const Game& game, Server& server, RandomWorld& world, reference::Rules& rules)
      : dice_(dice), game_(game), server_(server), world_(world), rules_(rules) {}

  void change() {
    Interest& interest = server_.interest();
    const ClientId id = dice_.any_client(server_);
    const Entity* entity = world_.any_entity();
    if (!id || entity == nullptr) return;
    reference::Rules::Client& client = rules_.clients.at(id);
    const RoomId room = dice_.any_room();
    const auto visibility = static_cast<Visibility>(dice_.below(3));
    switch (dice_.below(11)) {
      case 0:
        CHECK(interest.join(id, *client.rooms.insert(room).first));
        break;
      case 1:
        client.rooms.erase(room);
        CHECK(interest.leave(id, room));
        break;
      case 2:
        CHECK(interest.set_visibility(entity->id(), id, client.visibility[entity->id()] = visibility));
        break;
      case 3:
        CHECK(interest.set_visibility(entity->id(), room, rules_.for_rooms[entity->id()][room] = visibility));
        break;
      case 4:
        CHECK(interest.set_visibility(entity->id(), rules_.for_everyone[entity->id()] = visibility));
        break;
      case 5:
        for (int i = dice_.chance(6) ? 80 : 1; i > 0; --i, entity = world_.any_entity()) {
          CHECK(interest.place(entity->id(),
                               rules_.placed[entity->id()] = visibility == Visibility::hidden ? room : RoomId()));
        }
        break;
      case 6:
        change_spectated(id, dice_.chance(3) ? ClientId() : dice_.any_client(server_));
        break;
      default:
        change_watch(id, client);
    }
  }

  void change_predicate() {
    const auto passes = [this, salt = dice_.below(5)](ClientId client, const Entity& entity) {
      return (entity.get(game_.life) + static_cast<int>(client.value()) + salt) % 5 != 0;
    };
    rules_.predicate = nullptr;
    if (dice_.chance(2)) rules_.predicate = passes;
    server_.interest().set_predicate(rules_.predicate);
  }

 private:
  void change_spectated(ClientId id, ClientId player) {
    const bool is_spectated =
        std::ranges::any_of(rules_.clients, [&](auto& any) { return any.second.spectated == id; });
    if (player && (player == id || is_spectated || rules_.clients.contains(rules_.clients.at(player).spectated)))
      return;
    CHECK(server_.interest().spectate(id, rules_.clients.at(id).spectated = player));
  }

  void change_watch(ClientId id, reference::Rules::Client& client) {
    Interest& interest = server_.interest();
    if (dice_.chance(4)) client.everywhere = dice_.chance(2);
    CHECK(interest.set_scope(id, client.everywhere ? Scope::everywhere : Scope::watched));
    if (client.watches.empty() || dice_.chance(8)) {
      // Many watches take another path than a few. Most start far off, or they would cover everything.
      for (int left = dice_.chance(2) ? 10 : 1; left > 0; --left) {
        const float centre = dice_.any_place() - (left > 2 ? 900.0F : 0.0F);
        client.watches[*interest.watch(id, Vec3{centre, 0, 0}, reference::Rules::radius)] = centre;
      }
      return;
    }
    const auto watch = std::next(client.watches.begin(), dice_.below(static_cast<int>(client.watches.size())));
    if (dice_.chance(5)) {
      CHECK(interest.unwatch(client.watches.extract(watch).key()));
    } else {
      CHECK(interest.move(watch->first, Vec3{watch->second = dice_.any_place(), 0, 0}));
    }
  }

  Dice& dice_;
  const Game& game_;
  Server& server_;
  RandomWorld& world_;
  reference::Rules& rules_;
};

}  // namespace tandem::random_game
