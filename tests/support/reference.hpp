#pragma once

// A naive account of what each client should have, to hold the SDK against. It copies the whole world on every tick.

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <tandem/tandem.hpp>

namespace reference {

using namespace tandem;

/// One entity as one client should have it.
struct Picture {
  std::string type;
  ClientId owner;
  std::map<std::string, Property> values;
  bool operator==(const Picture&) const = default;
};
using View = std::map<EntityId, Picture>;

View picture_of(const EntityManager& mirror);
std::string describe(const Picture* picture);

/// The rules of Interest, restated as plainly as can be. Distance is along x.
struct Rules {
  struct Client {
    std::map<WatchId, float> watches;  ///< Their centres.
    bool everywhere = true;
    ClientId spectated;
    std::set<RoomId> rooms;
    std::map<EntityId, Visibility> visibility;
  };
  static constexpr float radius = 100;

  View view_of(ClientId recipient, const EntityManager& world, Key<Vec3> position) const;

  std::map<ClientId, Client> clients;
  std::map<EntityId, RoomId> placed;
  std::map<EntityId, std::map<RoomId, Visibility>> for_rooms;
  std::map<EntityId, Visibility> for_everyone;
  std::function<bool(ClientId, const Entity&)> predicate;
};

/// Every state that one client's entities should ever have been in. When the property "life" changes, the ID
/// has returned, and may be absent in between.
class Timeline {
 public:
  void record(View view);
  const View& latest() const { return latest_; }

  /// Says how the mirror is torn, has gone back in time or holds what it may not; empty if it is right.
  std::string follow(const View& mirror);

 private:
  struct Life {
    std::vector<std::optional<Picture>> states{std::nullopt};
    std::size_t shown = 0;
  };

  View latest_;
  std::map<EntityId, Life> lives_;
};

}  // namespace reference
