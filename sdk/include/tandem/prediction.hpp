#pragma once

// A client moves entities at once with Prediction, and the server does the same a little later with Inputs.

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include <tandem/blend.hpp>
#include <tandem/controls.hpp>
#include <tandem/subscription.hpp>

namespace tandem {

class Client;
class Interpolation;
class Server;

struct PredictionOptions {
  /// A correction fades to about a third in this time. 0 shows it at once.
  std::chrono::milliseconds smoothing{100};
  /// The entity stops when the server's answer is this much overdue.
  std::chrono::milliseconds patience{500};
  /// With a Simulation: the most ticks that are predicted past the server's answer, and so replayed in one frame.
  /// Inputs beyond that are sent, but show later.
  int max_rollback = 32;
};

struct PredictionStats {
  std::size_t pending = 0;        ///< Inputs that the server has yet to answer.
  std::uint64_t replays = 0;      ///< Times that anything was not as predicted.
  std::uint64_t corrections = 0;  ///< Times that this moved a smoothed property,
  double last_correction = 0;     ///< and how far, the last time.
};

struct InputsOptions {
  /// Inputs may wait this long, so that an entity moves by one a tick although they arrive unevenly.
  std::chrono::milliseconds max_buffer{100};
  /// The most that an entity may make up at once, of ticks in which it had no input. If it does not wait for inputs,
  /// a click that comes later than this is dropped.
  std::chrono::milliseconds max_catch_up{500};
  /// How long WhenMissing::repeat goes on with one input.
  std::chrono::milliseconds max_repeat{500};
};

namespace detail {

class Predicted;

class RawPrediction {
 public:
  RawPrediction(Client& client, const RawControls& controls, const PredictionOptions& options);
  RawPrediction(RawPrediction&&) noexcept;
  RawPrediction& operator=(RawPrediction&&) noexcept;
  ~RawPrediction();

  void smooth(PropertyId id, const Teleports& teleports);
  void choose(std::function<bool(const Entity&)> predicts);
  int update(const std::string& input, std::optional<Moment> seen);
  const Entity* entity() const;
  const Entity* find(EntityId id) const;
  std::vector<const Entity*> entities() const;
  void read(const Entity& entity, PropertyId id, void* value) const;
  Subscription on_confirmed(std::function<void(const Entity&, EntityId)> callback);
  PredictionStats stats() const;
  std::weak_ptr<Predicted> predicted() const;

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

class RawInputs {
 public:
  RawInputs(Server& server, const RawControls& controls, const InputsOptions& options);
  RawInputs(RawInputs&&) noexcept;
  RawInputs& operator=(RawInputs&&) noexcept;
  ~RawInputs();

  Status give(Entity& entity, ClientId client);
  Status take(Entity& entity);
  void apply(const std::function<void(Entity&, std::string_view, Moment)>& after_step);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace detail

/// Sends a player's inputs, and runs them ahead of the server on a copy of the entity that the server gave this client.
/// If the controls are those of a Simulation, it runs that too. The mirror is not touched.
template <class Input>
class Prediction {
 public:
  Prediction(Client& client, const Controls<Input>& controls, const PredictionOptions& options = {})
      : raw_(client, controls.raw(), options) {}

  /// Makes get() move the property on in every frame, and fade its corrections in.
  template <Blendable T>
  void smooth(Key<T> key, const Teleports& teleports = {}) {
    raw_.smooth(key, teleports);
  }
  /// Narrows a Simulation to the entities for which `predicts(const Entity&)` is true, such as those nearby. It is
  /// asked about the mirror's whenever there is news. The player's entity, and any that a predicted one rides on, stay
  /// in.
  void choose(std::function<bool(const Entity&)> predicts) { raw_.choose(std::move(predicts)); }

  /// Call it after each Client::poll(), with what the player is doing. `seen` is what they are looking at, for
  /// LagCompensation: Interpolation::moment(), or by default the newest tick. Gives the number of ticks for which the
  /// input was taken; hold a brief press, unless it is a Click, until that is not 0.
  int update(const Input& input, std::optional<Moment> seen = {}) {
    return raw_.update(detail::pack_input(input), seen);
  }

  /// The copy after the newest input, with the entity's ID. Null while there is none. It lasts until the next update().
  const Entity* entity() const { return raw_.entity(); }
  /// The same for any entity that is predicted, and not predicted to be gone. A poll may end it too.
  const Entity* find(EntityId id) const { return raw_.find(id); }
  /// All that find() finds, by ID. Nothing is predicted while the client steers no entity.
  std::vector<const Entity*> entities() const { return raw_.entities(); }

  /// What to draw of the player's entity; T's zero while there is none.
  template <Blendable T>
  T get(Key<T> key) const {
    return entity() != nullptr ? get(*entity(), key) : T{};
  }
  /// What to draw of any entity. For one that is not predicted, that is its own value. A rider's pose is in the world.
  template <Blendable T>
  T get(const Entity& any, Key<T> key) const {
    const Entity* copy = find(any.id());
    const Entity& shown = copy != nullptr ? *copy : any;
    return detail::blended(shown, key, [&](void* value) { raw_.read(shown, key, value); });
  }

  /// A predicted spawn has become this entity of the mirror, and so changed its ID. It runs in Client::poll().
  Subscription on_confirmed(std::function<void(const Entity&, EntityId local_id)> callback) {
    return raw_.on_confirmed(std::move(callback));
  }
  PredictionStats stats() const { return raw_.stats(); }

 private:
  friend class Interpolation;
  detail::RawPrediction raw_;
};

/// Receives players' inputs on the server, and applies them in order. An entity never gets more inputs than ticks have
/// passed.
template <class Input>
class Inputs {
 public:
  Inputs(Server& server, const Controls<Input>& controls, const InputsOptions& options = {})
      : raw_(server, controls.raw(), options) {}

  /// Makes the client the entity's owner, and lets whoever owns it steer it. But an owner who steers it with other
  /// Controls stays, as a tank's driver does when a gunner joins. A client steers one entity with one Controls, so
  /// take() its last one first.
  Status give(Entity& entity, ClientId client) { return raw_.give(entity, client); }
  /// Ends the steering. The owner stays.
  Status take(Entity& entity) { return raw_.take(entity); }

  /// Steps the entities by the inputs that are due. Call it before each Server::tick().
  void apply() { raw_.apply({}); }
  /// `after_step(Entity&, const Input&, Moment seen)` does what only the server may, such as dealing damage.
  template <class AfterStep>
  void apply(AfterStep after_step) {
    raw_.apply([&](Entity& entity, std::string_view input, Moment seen) {
      after_step(entity, detail::unpack_input<Input>(input), seen);
    });
  }

 private:
  detail::RawInputs raw_;
};

}  // namespace tandem
