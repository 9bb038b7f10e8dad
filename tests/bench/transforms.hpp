#pragma once

#include <cmath>

#include "workload.hpp"

namespace bench {

/// A world of bare transforms, all of which are written on every tick and seen by every client.
class Transforms : public Workload {
 public:
  bool advance() final {
    truth.begin_tick();
    spawned.clear();
    move();
    for (Index index = 0; index < transforms.size(); ++index) {
      if (truth.tick() == 1) spawned.push_back(index);
      truth.put(index, fingerprint(transforms[index]));
    }
    return true;
  }

  void apply(tandem::EntityManager& world) final {
    for (const Index index : spawned) entities[index] = &world.create();
    for (Index index = 0; index < transforms.size(); ++index) {
      entities[index]->set(position_, transforms[index].position);
      if (precision_.rotation > 0) entities[index]->set(rotation_, transforms[index].rotation);
      if (precision_.speeds == 0) continue;
      entities[index]->set(velocity_, transforms[index].velocity);
      entities[index]->set(spin_, transforms[index].spin);
    }
  }

  Fingerprint read(const tandem::Entity& mirrored) const final {
    Transform transform{mirrored.get(position_)};
    if (precision_.rotation > 0) transform.rotation = mirrored.get(rotation_);
    if (precision_.speeds > 0) {
      transform.velocity = mirrored.get(velocity_);
      transform.spin = mirrored.get(spin_);
    }
    return fingerprint(transform);
  }

  bool updates_everything() const final { return true; }

 protected:
  struct Precision {
    double position;
    double rotation = 0;  ///< 0 for a world in which nothing turns.
    double speeds = 0;    ///< Of velocity and spin; 0 if they do not travel.
  };
  struct Transform {
    tandem::Vec3 position;
    tandem::Quat rotation;
    tandem::Vec3 velocity;
    tandem::Vec3 spin;
  };

  Transforms(Index count, Index client_count, int rate, Precision precision)
      : Workload(count, client_count, rate),
        transforms(count),
        precision_(precision),
        position_(schema.add<tandem::Vec3>("position", {.precision = precision.position})) {
    if (precision.rotation > 0) rotation_ = schema.add<tandem::Quat>("rotation", {.precision = precision.rotation});
    if (precision.speeds == 0) return;
    velocity_ = schema.add<tandem::Vec3>("velocity", {.precision = precision.speeds});
    spin_ = schema.add<tandem::Vec3>("spin", {.precision = precision.speeds});
  }

  /// Brings `transforms` to the new tick.
  virtual void move() = 0;

  std::vector<Transform> transforms;

 private:
  Fingerprint fingerprint(const Transform& transform) const {
    Fingerprint print;
    const auto add = [&print](std::initializer_list<double> parts, double precision) {
      for (const double part : parts) print.add(std::llround(part * std::round(1 / precision)));
    };
    const auto& [at, turn, velocity, spin] = transform;
    add({at.x, at.y, at.z}, precision_.position);
    if (precision_.rotation > 0) add({turn.x, turn.y, turn.z, turn.w}, precision_.rotation);
    if (precision_.speeds > 0) add({velocity.x, velocity.y, velocity.z, spin.x, spin.y, spin.z}, precision_.speeds);
    return print;
  }

  Precision precision_;
  tandem::Key<tandem::Vec3> position_;
  tandem::Key<tandem::Quat> rotation_;
  tandem::Key<tandem::Vec3> velocity_;
  tandem::Key<tandem::Vec3> spin_;
};

}  // namespace bench
