#pragma once

#include <chrono>
#include <memory>

#include <tandem/blend.hpp>

namespace tandem {

class Server;

struct LagCompensationOptions {
  std::chrono::milliseconds window{1000};  ///< No client is taken further back.
  /// Nor further than two of its round trips, as the server measures them, plus four snapshots, plus this. Raise it
  /// with InterpolationOptions::min_delay.
  std::chrono::milliseconds slack{150};
};

/// Lets a server read its entities as a client saw them. The world is not touched, so nothing has to be put back.
class LagCompensation {
  class Impl;

 public:
  /// The world at one moment. Use it within the tick in which it was made.
  class View {
   public:
    /// An entity that is younger than the moment is where it began. A property that was not added is as it is now.
    /// A rider's position and rotation are in the world.
    template <Blendable T>
    T get(const Entity& entity, Key<T> key) const {
      return detail::blended(entity, key, [&](void* value) { read(entity, key, value); });
    }
    /// The claim, or the nearest moment that the server believes.
    Moment moment() const { return moment_; }

   private:
    friend class LagCompensation;
    View(const Impl* past, Moment moment, ClientId client = {}) : past_(past), moment_(moment), client_(client) {}
    void read(const Entity& entity, PropertyId id, void* value) const;

    const Impl* past_;  ///< Null for the present.
    Moment moment_;
    ClientId client_;
  };

  explicit LagCompensation(Server& server, const LagCompensationOptions& options = {});
  LagCompensation(LagCompensation&&) noexcept;
  LagCompensation& operator=(LagCompensation&&) noexcept;
  ~LagCompensation();

  /// Remembers the property from now on, on every entity. Give it the teleports that clients give Interpolation.
  template <Blendable T>
  void add(Key<T> key, const Teleports& teleports = {}) {
    follow(key, teleports);
  }

  /// `claim` is the client's Interpolation::moment(), and may be any number. With no such client, as for a bot on the
  /// server, the view is of the present.
  View seen_by(ClientId client, Moment claim) const;

 private:
  void follow(PropertyId id, const Teleports& teleports);

  std::unique_ptr<Impl> impl_;
};

}  // namespace tandem
