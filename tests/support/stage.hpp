#pragma once

#include <doctest/doctest.h>

#include <deque>
#include <set>

#include <tandem/tandem.hpp>

namespace tandem::test {

using namespace std::chrono_literals;
using Ids = std::set<EntityId>;
using Lines = std::vector<std::string>;

/// One second at the default tick rate.
constexpr int second = 30;
constexpr LinkConditions bad_link{.latency = 50ms, .jitter = 40ms, .loss = 0.2, .duplicate = 0.1, .seed = 7};

bool mentions(std::string_view text, std::string_view part);
bool mentions(const Lines& lines, std::string_view part);

/// The properties that most tests need.
struct Game {
  Schema schema;
  Key<Vec3> position = schema.add<Vec3>("position", {.precision = 0.01});
  Key<int> health = schema.add<int>("health");
  Key<int> mana = schema.add<int>("mana");
  Key<std::string> name = schema.add<std::string>("name");
  Key<EntityId> target = schema.add<EntityId>("target");
  Key<List<int>> items = schema.add<List<int>>("items");
  Key<Map<std::string, int>> scores = schema.add<Map<std::string, int>>("scores");
};

/// What a client has been told.
struct Diary {
  Lines log;
  std::vector<Reason> endings;
  int syncs = 0;
  std::vector<EntityId> created;
  std::vector<std::pair<EntityId, Removal>> removed;
};

class Player : public Diary, public Client {
 public:
  /// With no schema it adopts the server's.
  Player(const std::optional<Schema>& schema, ClientOptions options);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  /// Its mirror of one of the server's entities, which must be there.
  Entity& copy_of(const Entity& original);
  bool has(const Entity& original) const { return entities().find(original.id()) != nullptr; }
  Ids view() const;
  /// Whether it was disconnected exactly once, and for this reason.
  bool ended_as(ReasonCode code) const { return endings.size() == 1 && endings[0].code == code; }

  std::size_t link = 0;
  bool stalled = false;  ///< The stage does not poll it.
  std::string wiretap;   ///< Every byte sent to it while Stage::recording, lost or not.
};

/// A server and its clients on a MemoryNetwork.
class Stage : public Game {
 public:
  static constexpr const char* address = "127.0.0.1:7777";

  explicit Stage(const ServerOptions& options = {});
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  /// Replaces the server with a new one that has an empty world.
  void restart(ServerOptions options = {});
  EntityManager& world() { return server->entities(); }
  Interest& interest() { return server->interest(); }
  ClientStats stats(const Player& player);
  Entity& spawn(Vec3 at = {}, std::string_view type = {});
  std::vector<Entity*> spawn_many(int count);

  /// Adds a client that has only begun to connect.
  Player& connect(const ClientOptions& options = {}) { return connect_with(schema, options); }
  Player& connect_with(const std::optional<Schema>& own, ClientOptions options = {}, const std::string& ticket = {});
  /// Adds a client and waits for its first view.
  Player& join(const ClientOptions& options = {}) { return sync(connect(options)); }
  Player& sync(Player& player);

  /// The server polls and ticks, and half a tick later the clients poll.
  void step(int ticks = 1);
  /// Steps while everything sent in one direction is lost.
  void step_losing(Direction direction, int ticks = 1);
  /// Gives the number of steps that it took, and fails the test past `limit`.
  int step_until(const std::function<bool()>& done, int limit = 120 * second);
  void cut(const Player& player) { network.set_conditions(player.link, {.loss = 1}); }
  void mend(const Player& player) { network.set_conditions(player.link, {}); }
  /// The bytes sent to the player so far.
  std::uint64_t sent_to(const Player& player) const { return network.traffic(player.link, Direction::to_client).bytes; }

  /// Steps until all is delivered. Each mirror must then equal what it may see of the world, with no more desyncs
  /// counted than expected.
  void settle();
  /// The first difference between a mirror and what it may see of `truth`, or nothing.
  std::string difference(const Player& player, const EntityManager& truth) const;

  /// What a client may see: by default every entity, and no property for those nearby or for a room.
  std::function<bool(ClientId, const Entity&)> visible;
  std::function<bool(ClientId, const Entity&, Audience)> entitled;
  std::uint64_t expected_desyncs = 0;
  bool expects_malformed = false;

  MemoryNetwork::Tap tap;
  bool recording = false;
  Lines log;
  std::vector<ClientId> arrivals;
  std::vector<std::pair<ClientId, Reason>> departures;

  MemoryNetwork network;
  std::optional<Server> server;
  std::deque<Player> players;

 private:
  bool may_read(ClientId client, const Entity& entity, Audience audience) const;
  std::string difference(const Player& player, const Entity& original, const Entity& copy) const;
};

}  // namespace tandem::test
