#pragma once

#include <doctest/doctest.h>

#include <bit>
#include <cmath>

#include "replication/random_game.hpp"
#include "support/reference.hpp"

namespace tandem::random_game {

#ifdef __i386__
constexpr std::uint64_t quiet_bit = 1ULL << 51;  // There a function cannot return a signalling NaN.
#else
constexpr std::uint64_t quiet_bit = 0;
#endif

/// Spawns, changes and destroys a server's entities at random. `rules` forgets those that it destroys.
class RandomWorld {
 public:
  /// Unless it `restricts`, every property is for everyone and nothing rides on anything.
  RandomWorld(Dice& dice, Game& game, Server& server, reference::Rules& rules, bool restricts)
      : dice_(dice), game_(game), server_(server), rules_(rules), restricts_(restricts) {}

  void change() {
    Entity* entity = any_entity();
    const int roll = dice_.below(100);
    if (entity == nullptr || (roll < 8 && server_.entities().size() < 150)) return spawn();
    if (roll < 14) {
      end_life(*entity);
    } else if (roll < 20) {
      entity->remove(game_.schema.property(1 + dice_.below(static_cast<int>(game_.schema.property_count()) - 1)).id);
    } else if (roll < 24) {
      entity->set_owner(dice_.chance(3) ? ClientId() : dice_.any_client(server_));
    } else if (roll == 24 && dice_.chance(8)) {
      const auto audience = static_cast<Audience>(restricts_ ? dice_.below(6) : 0);
      add_number({.audience = audience, .room = audience == Audience::room ? "party" : ""});
    } else if (roll == 25 && dice_.chance(100) && server_.entities().size() < 200) {
      for (int i = 0; i < 1100; ++i) spawn();
    } else if (roll < 30 && server_.entities().size() > 200) {
      for (int i = 0; i < 300 && (entity = any_entity()) != nullptr; ++i) destroy(entity->id());
    } else if (roll >= (restricts_ ? 84 : 90)) {
      roll >= 90 ? involve(*entity) : board(*entity);
    } else {
      write(*entity);
    }
  }

  /// Moves so many in four of the entities by a little.
  void move(int moving) {
    for (Entity& entity : server_.entities()) {
      if (entity.id().value() % 4 < static_cast<std::uint64_t>(moving) && entity.has(game_.position)) walk(entity);
    }
  }

  void add_number(const PropertyOptions& options) {
    game_.numbers.push_back(game_.schema.add<int>(std::to_string(game_.numbers.size()) + "th", options));
  }

  Entity* any_entity() {
    for (; !ids_.empty(); ids_.pop_back()) {
      std::swap(ids_[dice_.below(static_cast<int>(ids_.size()))], ids_.back());
      if (Entity* entity = server_.entities().find(ids_.back())) return entity;
    }
    return nullptr;
  }

  int next_life() { return ++lives_; }
  /// How many IDs have returned.
  std::uint64_t returns() const { return returns_; }

 private:
  void destroy(EntityId id) {
    server_.entities().destroy(id);
    rules_.placed.erase(id);
    rules_.for_rooms.erase(id);
    rules_.for_everyone.erase(id);
    for (auto& [number, client] : rules_.clients) client.visibility.erase(id);
    last_destroyed_ = id;
  }

  void tell_of(const Entity& entity) {
    Event<> news = game_.news;
    news.after_view = dice_.chance(10);
    CHECK(server_.messages().send(To::viewers_of(entity.id()), news,
                                  {{"number", ++news_}, {"life", entity.get(game_.life)}}));
  }

  void spawn(EntityId returning = {}) {
    const std::string type =
        dice_.chance(3) ? "slow" : (dice_.chance(50) ? "type" + std::to_string(dice_.below(99)) : "");
    Entity& entity = returning ? **server_.entities().restore(returning, type) : server_.entities().create(type);
    returns_ += returning ? 1 : 0;
    entity.set(game_.life, next_life());
    if (returning && dice_.chance(3)) entity.set(game_.name, std::string(dice_.below(4000), 'r'));
    ids_.push_back(entity.id());
    if (!dice_.chance(5)) entity.set(game_.position, Vec3{dice_.any_place(), 0, 0});
    for (int i = dice_.below(4); i > 0; --i) write(entity);
  }

  void walk(Entity& entity) {
    const Vec3 at = entity.get(game_.position);
    entity.set(game_.position, Vec3{at.x, std::fmod(at.y + 0.004F * static_cast<float>(dice_.below(40)), 9.0F), at.z});
    entity.set(game_.yaw, std::fmod(entity.get(game_.yaw) + 23, 360.0F));
    const double angle = entity.get(game_.yaw);
    if (entity.id().value() % 3 == 0) entity.set(game_.orbit, {4e9 * std::cos(angle), std::sin(angle), -1e12 + angle});
    if (entity.id().value() % 5 > 1) return;
    const auto half = static_cast<float>(server_.current_tick() + entity.id().value()) / 20;
    entity.set(game_.tilt, {0.6F * std::sin(half), 0.8F * std::sin(half), 0, dice_.chance(50) ? 7e6F : std::cos(half)});
  }

  void write(Entity& entity) {
    const auto list = entity.edit(game_.path);
    const auto index = static_cast<std::size_t>(dice_.below(static_cast<int>(list.size()) + 1));
    switch (dice_.below(12)) {
      case 0:
        entity.set(game_.position, Vec3{dice_.any_place(), 0, 0});
        break;
      case 1:
        entity.set(game_.exact, std::bit_cast<double>(dice_.roll() | quiet_bit));
        break;
      case 2:
        entity.set(game_.score, static_cast<std::int64_t>(dice_.roll()) >> dice_.below(64));
        break;
      case 3:
        entity.set(game_.lit, dice_.chance(2));
        break;
      case 4:
        entity.set(game_.name,
                   std::string(dice_.below(dice_.chance(12) ? 6000 : 20), static_cast<char>(dice_.below(256))));
        break;
      case 5:
        entity.edit(game_.path).insert(index, static_cast<float>(dice_.below(100)) / 7);
        break;
      case 6:
        if (dice_.chance(3)) {
          List<float> whole = entity.get(game_.path);
          whole.push_back(3);
          entity.set(game_.path, whole);
          break;
        }
        index < list.size() ? entity.edit(game_.path).erase(index) : entity.edit(game_.path).push_back(1);
        break;
      case 7:
        dice_.chance(3) ? entity.edit(game_.bag).erase(dice_.below(6))
                        : entity.edit(game_.bag).set(dice_.below(6), std::string(dice_.below(400), 'x'));
        break;
      case 8:
        entity.set(game_.party, dice_.any_room().value());
        break;
      default:
        entity.set(game_.numbers[dice_.below(static_cast<int>(game_.numbers.size()))], dice_.below(3));
    }
  }

  void end_life(Entity& entity) {
    if (dice_.chance(2)) write(entity);
    if (dice_.chance(3)) tell_of(entity);
    destroy(entity.id());
    if (dice_.chance(4)) spawn(std::exchange(last_destroyed_, {}));
  }

  void board(Entity& rider) {
    const Entity& parent = *any_entity();
    bool is_cycle = false;
    for (const Entity* next = &parent; next != nullptr; next = next->parent()) is_cycle |= next == &rider;
    if (!is_cycle) CHECK((dice_.chance(4) ? rider.detach() : rider.attach_to(parent)));
  }

  void involve(const Entity& entity) {
    const int roll = dice_.below(3);
    if (roll == 0) tell_of(entity);
    if (roll == 1 && last_destroyed_) spawn(std::exchange(last_destroyed_, {}));
    if (roll == 2) CHECK(server_.pacing().link({entity.id(), last_destroyed_ ? last_destroyed_ : any_entity()->id()}));
  }

  Dice& dice_;
  Game& game_;
  Server& server_;
  reference::Rules& rules_;
  bool restricts_;
  std::vector<EntityId> ids_;
  EntityId last_destroyed_;
  int lives_ = 0, news_ = 0;
  std::uint64_t returns_ = 0;
};

}  // namespace tandem::random_game
