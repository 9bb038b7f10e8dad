#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <tandem/interpolation_source.hpp>
#include <tandem/prediction.hpp>
#include <tandem/server_clock.hpp>

namespace tandem {

struct InterpolationOptions {
  /// The delay follows the send rate and the link's jitter and loss between these two.
  std::chrono::milliseconds min_delay{0};
  std::chrono::milliseconds max_delay{500};  ///< It is never less than a snapshot.
  /// How long moving entities carry on when the server falls silent.
  std::chrono::milliseconds max_extrapolation{100};
  /// How long an entity takes to close the gap when it changes between interpolated, predicted and owner-written.
  std::chrono::milliseconds handover{1000};
};

/// Shows a client's entities as they were a moment ago: their movement, other properties, spawns, removals and events,
/// all on one timeline. The mirror is not touched.
class Interpolation {
 public:
  explicit Interpolation(Client& client, const InterpolationOptions& options = {});
  /// Follows another source, such as a replay, which chooses the moment itself.
  explicit Interpolation(InterpolationSource& source);
  Interpolation(Interpolation&&) noexcept;
  Interpolation& operator=(Interpolation&&) noexcept;
  ~Interpolation();

  /// Follows the property from now on, on every entity. One that is not Blendable changes at the moment of its tick.
  template <class T>
  void add(Key<T> key, const Teleports& teleports = {}) {
    Blendable<T> ? follow(key, teleports) : follow_steps(key);
  }
  /// The same by the property's kind, so an enum is blended as a number.
  void add(PropertyId id, const Teleports& teleports = {});
  /// Makes get() give the prediction's values for its entities, and blend when that begins and ends. Their spawns and
  /// removals show when they are predicted, so those callbacks run in Prediction::update().
  template <class Input>
  void add(const Prediction<Input>& prediction) {
    add(prediction.raw_);
  }
  void add(const detail::RawPrediction& prediction) { follow(prediction.predicted()); }

  /// Call it after each Client::poll(). It runs the callbacks, and lets go of old samples.
  void update();

  /// The value at moment(). For a local entity, one that is not in this mirror, or a property that was not added, it is
  /// the entity's own. A rider's position and rotation are in the world. Call it after update(), and not from the
  /// mirror's callbacks.
  template <class T>
  T get(const Entity& entity, Key<T> key) const {
    if constexpr (Blendable<T>) {
      return detail::blended(entity, key, [&](void* value) { read(entity, key, value); });
    } else {
      const void* stored = find_step(entity, key);
      return stored != nullptr ? T(detail::from_stored<T>(stored)) : T(entity.get(key));
    }
  }
  /// Empty if the entity lacks the property.
  Property get(const Entity& entity, PropertyId id) const;

  /// The entity as of moment(), or null: absent before its spawn is shown, and present until its removal is. One that
  /// the mirror has lost is a copy of no subclass. It lasts until the next poll() or update().
  const Entity* find(EntityId id) const;
  /// All that find() finds, in no particular order.
  std::vector<const Entity*> entities() const;

  // As the mirror's, but these run in update() when moment() reaches their tick. They must not poll or update.

  template <class Body, class Handler>
  Subscription on(const Event<Body>& event, Handler handler) {
    return handle(event.name, detail::event_handler<Body>(std::move(handler)));
  }
  Subscription on_created(std::function<void(const Entity&)> callback);
  Subscription on_destroyed(std::function<void(const Entity&, Removal)> callback);

  /// What is being shown. LagCompensation takes it.
  Moment moment() const;
  /// What is being shown of one entity, which is earlier if it has a Pacing interval.
  Moment moment(EntityId id) const;
  /// How far moment() is behind the ticks that are arriving. With no client it is 0, and the clock stands.
  std::chrono::duration<double> delay() const;
  const ServerClock& clock() const;

 private:
  void follow(PropertyId id, const Teleports& teleports);
  void follow(const std::weak_ptr<detail::Predicted>& prediction);
  void follow_steps(PropertyId id);
  void read(const Entity& entity, PropertyId id, void* value) const;
  const void* find_step(const Entity& entity, PropertyId id) const;
  Subscription handle(const std::string& name, std::function<Status(const Row&, EntityId)> handler);

  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tandem
