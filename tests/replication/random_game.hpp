#pragma once

// What the parts of a random game share: its schema and its dice.

#include <random>
#include <vector>

#include <tandem/tandem.hpp>

namespace tandem::random_game {

struct Game {
  Schema schema;
  Key<int> life = schema.add<int>("life");  // Numbers the entities, so that the lives of one ID differ.
  Key<Vec3> position = schema.add<Vec3>("position", {.precision = 0.01});
  Key<float> yaw = schema.add<float>("yaw", {.precision = 1, .wrap = 360});
  Key<Quat> tilt = schema.add<Quat>("tilt", {.precision = 0.001});
  Key<int> health = schema.add<int>("health");
  Key<double> exact = schema.add<double>("exact");
  Key<DVec3> orbit = schema.add<DVec3>("orbit", {.precision = 0.001});
  Key<std::int64_t> score = schema.add<std::int64_t>("score");
  Key<bool> lit = schema.add<bool>("lit");
  Key<std::string> name = schema.add<std::string>("name");
  Key<List<float>> path = schema.add<List<float>>("path", {.precision = 0.5});
  Key<Map<int, std::string>> bag = schema.add<Map<int, std::string>>("bag");
  Key<std::uint64_t> party = schema.add<std::uint64_t>("party", {.audience = Audience::server});
  Key<EntityId> parent = schema.allow_attachment(position);
  std::vector<Key<int>> numbers{health};
  Event<> news{"news"};  // About an entity: its `life`, and a rising `number`.
};

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  std::uint64_t roll() { return random_(); }
  int below(int limit) { return static_cast<int>(random_() % static_cast<std::uint64_t>(limit)); }
  bool chance(int one_in) { return below(one_in) == 0; }
  RoomId any_room() { return RoomId(static_cast<std::uint64_t>(1 + below(3))); }
  // Far from a watch's edge, where either answer would be right.
  float any_place() { return static_cast<float>(30 * below(12)); }

  /// None if there is none.
  ClientId any_client(const Server& server) {
    const std::vector<ClientId> clients = server.clients();
    return clients.empty() ? ClientId() : clients[below(static_cast<int>(clients.size()))];
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace tandem::random_game
