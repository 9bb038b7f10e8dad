#pragma once

#include <concepts>
#include <functional>
#include <vector>

#include <tandem/entity.hpp>
#include <tandem/ids.hpp>
#include <tandem/result.hpp>
#include <tandem/subscription.hpp>

namespace tandem {

using WatchId = Id<struct WatchTag, std::uint64_t>;

/// The axes along which distance counts.
enum class Axes : std::uint8_t { xyz, xy, xz };

/// Where a client sees entities, before rooms and the predicate narrow it.
enum class Scope : std::uint8_t {
  /// That of the server. If that is automatic too: `everywhere` until the game's first watch(), for whichever client,
  /// and `watched` from then on.
  automatic,
  everywhere,  ///< Watches then only say what is nearby.
  watched,     ///< Within its watches; with none, nowhere.
};

enum class Visibility : std::uint8_t { by_rules, shown, hidden };

/// Decides which entities each client mirrors. The first of these that applies to a client and an entity holds:
///
/// 1. The client owns the entity: visible.
/// 2. The entity is shown to or hidden from that client.
/// 3. It is hidden from, or else shown to, one of the client's rooms.
/// 4. It is shown to or hidden from everyone.
/// 5. It is visible if it is in the client's scope, is in no room or in one of the client's, and passes the predicate.
///
/// A client that sees a rider sees its parents, and they are nearby if it is. So an entity that is hidden from a
/// client, is in another room or fails the predicate hides its riders too, but for those that the client owns.
///
/// Changes take effect in the next Server::tick(). A call that names an unknown client or entity fails.
class Interest {
 public:
  virtual ~Interest() = default;

  /// Says where entities are: one Vec2, Vec3 or DVec3 property, or two or three numbers. By default it is the vector
  /// named "position". An entity without it is in no watch.
  virtual Status set_position(const std::vector<PropertyId>& properties, Axes axes = Axes::xyz) = 0;

  /// The client sees whatever is within `radius` of the centre, and nothing more than a tenth beyond. In between,
  /// entities keep their visibility through small moves. A watch stays where its entity was last. Even one that
  /// is refused ends Scope::automatic, since the game did not mean clients to see everything.
  virtual Result<WatchId> watch(ClientId client, EntityId centre, float radius) = 0;
  Result<WatchId> watch(ClientId client, Vec3 centre, float radius) {
    return watch_point(client, {centre.x, centre.y, centre.z}, radius);
  }
  /// A template, so that a centre in plain braces means a Vec3 and is not ambiguous.
  Result<WatchId> watch(ClientId client, const std::same_as<DVec3> auto& centre, float radius) {
    return watch_point(client, centre, radius);
  }
  /// Puts the watch on a point.
  Status move(WatchId watch, Vec3 centre) { return move_to_point(watch, {centre.x, centre.y, centre.z}); }
  Status move(WatchId watch, const std::same_as<DVec3> auto& centre) { return move_to_point(watch, centre); }
  virtual Status unwatch(WatchId watch) = 0;
  virtual Status set_scope(ClientId client, Scope scope) = 0;
  /// For the clients that have no scope of their own. A game whose first watch() comes after on_connected must call
  /// set_scope(Scope::watched) before any client joins.
  virtual Status set_scope(Scope scope) = 0;

  /// The spectator is sent what the player is: its view, the values that only it may see, and its events. That lasts
  /// until the player leaves, or ClientId() is given for it. A spectator cannot itself be spectated.
  virtual Status spectate(ClientId spectator, ClientId player) = 0;

  virtual Status join(ClientId client, RoomId room) = 0;
  virtual Status leave(ClientId client, RoomId room) = 0;
  /// Confines the entity to the members of one room. RoomId() frees it.
  virtual Status place(EntityId entity, RoomId room) = 0;

  virtual Status set_visibility(EntityId entity, ClientId client, Visibility visibility) = 0;
  virtual Status set_visibility(EntityId entity, RoomId room, Visibility visibility) = 0;
  /// For everyone: `shown` makes an entity visible from anywhere.
  virtual Status set_visibility(EntityId entity, Visibility visibility) = 0;

  /// The game's own test, such as line of sight. It runs inside Server::tick(), where neither the world nor these rules
  /// can be changed. It is asked about a pair when the other rules first admit it, after recheck(), and possibly at
  /// other times. Within a watch it is also asked when either has moved by a fortieth of the radius or less; outside
  /// one, moves ask nothing.
  using Predicate = std::function<bool(ClientId, const Entity&)>;
  virtual Subscription set_predicate(Predicate predicate) = 0;
  virtual Status recheck(ClientId client) = 0;
  virtual Status recheck(EntityId entity) = 0;

  /// Whether the client's view held the entity at the last tick.
  virtual bool sees(ClientId client, EntityId entity) const = 0;
  /// And whether it was then in that property's audience.
  virtual bool sees(ClientId client, EntityId entity, PropertyId property) const = 0;

 private:
  virtual Result<WatchId> watch_point(ClientId client, const DVec3& centre, float radius) = 0;
  virtual Status move_to_point(WatchId watch, const DVec3& centre) = 0;
};

}  // namespace tandem
