// The bodies workload: 250 rocks that tumble and collide around a planetoid, for one client. The sizes, speeds and
// forces are those of the asteroid scene in github.com/KinematicSoup/benchmarks. There the rocks are convex meshes;
// here they are uneven boxes of about the same bulk, and the Open Dynamics Engine moves them. The physics
// workload is the same scene, with each rock's velocity and spin as well.
#include <ode/ode.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <random>

#include "transforms.hpp"

namespace bench {
namespace {

constexpr int steps_per_tick = 2;
constexpr double planetoid_radius = 5;
constexpr double cruise_acceleration = 5;   // Towards a rock's own speed, inside the field.
constexpr double return_acceleration = 10;  // Towards the centre, outside it.
constexpr double fastest_first_spin = std::numbers::pi / 4;
constexpr double friction = 0.6;

using Vector = std::array<double, 3>;

double length(const auto& vector) { return std::hypot(vector[0], vector[1], vector[2]); }

Vector resized(const auto& vector, double size) {
  const double factor = size / std::max<double>(length(vector), 1e-9);
  return {vector[0] * factor, vector[1] * factor, vector[2] * factor};
}

tandem::Vec3 to_vec3(const dReal* parts) {
  return {static_cast<float>(parts[0]), static_cast<float>(parts[1]), static_cast<float>(parts[2])};
}

class Bodies final : public Transforms {
 public:
  Bodies(double scale, double speeds)
      : Transforms(scaled(250, scale), scaled(1, scale), 30, {.position = 0.01, .rotation = 0.001, .speeds = speeds}),
        field_radius_(50 * std::cbrt(static_cast<double>(transforms.size()) / 1'000)) {
    dInitODE();
    world_ = dWorldCreate();
    space_ = dSweepAndPruneSpaceCreate(nullptr, dSAP_AXES_XYZ);
    contacts_ = dJointGroupCreate(0);
    dCreateSphere(space_, planetoid_radius);
    while (rocks_.size() < transforms.size()) add_rock();
  }

  ~Bodies() override {
    dJointGroupDestroy(contacts_);
    dSpaceDestroy(space_);
    dWorldDestroy(world_);
    dCloseODE();
  }

 private:
  struct Rock {
    dBodyID body;
    double cruise_speed;
  };

  double between(double low, double high) { return low + (high - low) * static_cast<double>(random_()) / 0x1p32; }

  Vector in_ball(double radius) {
    for (;;) {
      const Vector point{between(-radius, radius), between(-radius, radius), between(-radius, radius)};
      if (length(point) <= radius) return point;
    }
  }

  Vector free_place(double room) {
    for (;;) {
      const Vector place = in_ball(field_radius_);
      const auto is_close = [&](const Rock& rock) {
        const dReal* other = dBodyGetPosition(rock.body);
        return std::hypot(place[0] - other[0], place[1] - other[1], place[2] - other[2]) < room;
      };
      if (length(place) > planetoid_radius + room / 2 && std::ranges::none_of(rocks_, is_close)) return place;
    }
  }

  void add_rock() {
    const double size = between(0.25, 1);
    const Vector edges{size * between(1.4, 2.2), size * between(1.4, 2.2), size * between(1.4, 2.2)};
    const Vector place = free_place(length(edges) + 1);
    const Rock rock{dBodyCreate(world_), between(1, 4)};
    const Vector velocity = resized(in_ball(1), rock.cruise_speed);
    const Vector spin = in_ball(fastest_first_spin);
    const Vector axis = in_ball(1);

    dMass mass;
    dMassSetBoxTotal(&mass, size * size * size, edges[0], edges[1], edges[2]);
    dQuaternion attitude;
    dQFromAxisAndAngle(attitude, axis[0], axis[1], axis[2], between(0, 2 * std::numbers::pi));
    dBodySetMass(rock.body, &mass);
    dBodySetQuaternion(rock.body, attitude);
    dBodySetPosition(rock.body, place[0], place[1], place[2]);
    dBodySetLinearVel(rock.body, velocity[0], velocity[1], velocity[2]);
    dBodySetAngularVel(rock.body, spin[0], spin[1], spin[2]);
    dGeomSetBody(dCreateBox(space_, edges[0], edges[1], edges[2]), rock.body);
    rocks_.push_back(rock);
  }

  void steer(const Rock& rock, double seconds) const {
    const dReal* place = dBodyGetPosition(rock.body);
    const dReal* velocity = dBodyGetLinearVel(rock.body);
    const double most = cruise_acceleration * seconds;
    const Vector push = length(place) > field_radius_
                            ? resized(place, -return_acceleration * seconds)
                            : resized(velocity, std::clamp(rock.cruise_speed - length(velocity), -most, most));
    dBodySetLinearVel(rock.body, velocity[0] + push[0], velocity[1] + push[1], velocity[2] + push[2]);
  }

  void collide(dGeomID one, dGeomID other) {
    std::array<dContactGeom, 4> points{};
    const int count = dCollide(one, other, points.size(), points.data(), sizeof(dContactGeom));
    for (const dContactGeom& point : std::span(points).first(count)) {
      const dContact contact{.surface = {.mode = dContactApprox1, .mu = friction}, .geom = point};
      dJointAttach(dJointCreateContact(world_, contacts_, &contact), dGeomGetBody(one), dGeomGetBody(other));
    }
  }

  void step(double seconds) {
    for (const Rock& rock : rocks_) steer(rock, seconds);
    dSpaceCollide(space_, this,
                  [](void* self, dGeomID one, dGeomID other) { static_cast<Bodies*>(self)->collide(one, other); });
    dWorldQuickStep(world_, seconds);
    dJointGroupEmpty(contacts_);
  }

  void move() override {
    for (int i = 0; i < steps_per_tick; ++i) step(1.0 / (tick_rate * steps_per_tick));
    for (Index index = 0; index < rocks_.size(); ++index) {
      dBodyID body = rocks_[index].body;
      std::array<float, 4> turn{};  // The engine puts w first.
      std::copy_n(dBodyGetQuaternion(body), turn.size(), turn.begin());
      transforms[index] = {to_vec3(dBodyGetPosition(body)),
                           {turn[1], turn[2], turn[3], turn[0]},
                           to_vec3(dBodyGetLinearVel(body)),
                           to_vec3(dBodyGetAngularVel(body))};
    }
  }

  double field_radius_;
  std::mt19937 random_;
  dWorldID world_ = nullptr;
  dSpaceID space_ = nullptr;
  dJointGroupID contacts_ = nullptr;
  std::vector<Rock> rocks_;
};

}  // namespace

std::unique_ptr<Workload> make_bodies(double scale) { return std::make_unique<Bodies>(scale, 0); }
std::unique_ptr<Workload> make_physics(double scale) { return std::make_unique<Bodies>(scale, 0.01); }

}  // namespace bench
