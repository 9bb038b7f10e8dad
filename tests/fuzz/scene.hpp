#pragma once

#include <deque>

#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <tandem/cereal.hpp>
#include <tandem/motion.hpp>
#include <tandem/tandem.hpp>
#include <tandem/ticket.hpp>

namespace tandem::fuzz {

struct Fruit {
  float weight = 1;
  std::optional<EntityId> picker;
  void serialize(auto& archive, std::uint32_t /*version*/) { archive(weight, picker); }
};

/// A game's own struct, which can nest without end.
struct Tree {
  std::string name;
  std::map<std::int16_t, double> weights;
  std::vector<Tree> branches;
  std::variant<bool, Fruit> crop;
  std::unique_ptr<Tree> graft;
  void serialize(auto& archive) { archive(name, weights, branches, crop, graft); }
};

/// One with something in each member.
Tree grown_tree(int age);

struct Pad {
  Vec2 walk;
  bool jump = false;
  std::int8_t gear = 0;
  void serialize(auto& fields) { fields(walk, jump, gear); }
};

/// A property of every kind and audience, and a message of every sort.
struct Game {
  Schema schema;
  Key<Vec3> position = schema.add<Vec3>("position", {.precision = 0.01});
  Key<float> yaw = schema.add<float>("yaw", {.precision = 1, .wrap = 360});
  Key<int> health = schema.add<int>("health", {.default_value = 100});
  Key<std::uint8_t> level = schema.add<std::uint8_t>("level", {.audience = Audience::others});
  Key<std::int64_t> gold = schema.add<std::int64_t>("gold", {.audience = Audience::owner});
  Key<double> mass = schema.add<double>("mass", {.precision = 0.001, .audience = Audience::nearby});
  Key<std::uint64_t> seed = schema.add<std::uint64_t>("seed", {.audience = Audience::server});
  Key<Vec2> aim = schema.add<Vec2>("aim", {.owner_writes = true});
  Key<Quat> tilt = schema.add<Quat>("tilt", {.precision = 0.01});
  Key<bool> lit = schema.add<bool>("lit");
  Key<EntityId> target = schema.add<EntityId>("target");
  Key<std::string> name = schema.add<std::string>("name");
  Key<Bytes> portrait = schema.add<Bytes>("portrait");
  Key<List<float>> path = schema.add<List<float>>("path", {.precision = 0.5});
  Key<Map<int, std::string>> bag = schema.add<Map<int, std::string>>("bag");
  Command<> order{.name = "order", .open = true};
  Event<> news{"news"};
  Key<Tree> garden = schema.add<Tree>("garden", {.owner_writes = true});
  Key<List<Fruit>> basket = schema.add<List<Fruit>>("basket");
  Command<Tree, Tree> plant{.name = "plant", .open = true};
  Event<Tree> growth{"growth"};
  Controls<Pad> controls{schema, "pad",
                         [key = aim](Entity& entity, const Pad& pad, double) { entity.set(key, pad.walk); }};
};

/// Fixed, so that the tickets and handshakes among the seeds are genuine.
const ServerSecretKey& server_key();
const TicketSecretKey& ticket_key();
/// The one ticket that is ever signed.
Ticket genuine_ticket();

inline void discard(LogLevel /*level*/, std::string_view /*line*/) {}

/// A listening server whose world changes in every way, and in the same way on every run.
class Scene : public Game {
 public:
  /// The bits of a variant.
  static constexpr unsigned watches = 1, tight_budget = 2, large_values = 4, crowd = 8;

  /// `variant` does not apply to the first client, which sees everything and owns nothing.
  explicit Scene(unsigned variant);

  void change_world();
  /// The server polls and ticks, and the clock moves on.
  void tick(std::chrono::microseconds duration = std::chrono::microseconds(33'333));

  MemoryNetwork network;
  Server server;

 private:
  Entity& spawn();
  void throw_sparks();
  void welcome(ClientId client);

  Inputs<Pad> inputs_{server, controls};
  unsigned variant_;
  int changes_ = 0;
  std::vector<Entity*> cast_;
  std::deque<Entity*> sparks_;
};

}  // namespace tandem::fuzz
