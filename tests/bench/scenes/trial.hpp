#pragma once

#include <deque>
#include <optional>
#include <random>

#include <tandem/tandem.hpp>

#include "../timing.hpp"

namespace bench {

using namespace tandem;

/// One part of a scene.
struct Measured {
  const char* part = nullptr;  ///< Null if it is the only one.
  const char* description = nullptr;
  Samples server_ms, allocations;
  Samples client_ms, bytes;  ///< Of the average client.
  std::uint64_t updates_deferred = 0;
  std::optional<double> whole_view_seconds;  ///< From the last move until every client has all that it should.
};

/// A world of roaming entities for a scene to act on. At size 100 it is as large as the `world` workload:
/// 100,000 entities, a tenth of them moving, and 1,000 clients that each own one and see 100 m around it.
class Trial {
 public:
  static constexpr int tick_rate = 30;
  static constexpr float view_radius = 100;

  explicit Trial(int scale);

  Entity& spawn(Vec3 at);
  void set_moving(Entity& entity);
  void populate(int count, int moving_one_in = 10);
  /// The clients begin to connect.
  void invite(int count);
  /// Populates, invites, and waits for all to sync.
  void open();

  void begin(const char* part, const char* description) { measured.push_back({part, description}); }
  /// Adds ticks in which the movers move to that part. The calls that `script(tick)` makes count as the server's time.
  void extend(int ticks, const std::function<void(int)>& script = {});
  /// For a scene of one part.
  void measure(int ticks, const std::function<void(int)>& script = {}) {
    begin(nullptr, nullptr);
    extend(ticks, script);
  }
  /// Throws unless the mirrors come to equal what they may see.
  void verify();

  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  float between(float low, float high) { return std::uniform_real_distribution<float>(low, high)(random_); }
  Vec3 anywhere() { return {between(0, side), between(0, side), 0}; }
  EntityManager& world() { return server.entities(); }

  struct Mover {
    Entity* entity;
    Vec3 at;
    float heading, speed;
  };

  Schema schema;
  Key<Vec3> position = schema.add<Vec3>("position", {.precision = 0.01});
  Key<float> yaw = schema.add<float>("yaw", {.precision = 1, .wrap = 360});
  Key<int> health = schema.add<int>("health");
  Key<std::string> name = schema.add<std::string>("name");

  int size;
  float side;
  MemoryNetwork network;
  Server server{schema, {.network = &network}};
  std::deque<Client> clients;
  std::vector<Mover> movers;  ///< The first are the clients' own, in order.
  std::vector<Entity*> resting;
  std::function<void(ClientId, Entity&)> on_joined;  ///< Gives the client its view.
  std::function<void(Client&, int tick)> on_frame;   ///< Before each of its polls.
  std::vector<Measured> measured;

 private:
  void step(int tick, bool moves, const std::function<void(int)>& script, Measured& into);
  void settle();

  std::mt19937 random_{2027};
  std::size_t joined_ = 0;
  ClientStats total_;  // After the last tick.
};

}  // namespace bench
