#include <tandem/actions.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include <tandem/entity_manager.hpp>

namespace tandem::actions {
namespace {

/// Thirty steps of 1/30 s must make a second, although they add up to slightly less.
constexpr double time_tolerance = 1e-9;
constexpr int max_rounds_per_update = 1000;

/// Runs its steps in order, a number of times.
class Series final : public Action {
 public:
  Series(std::vector<std::unique_ptr<Action>> steps, std::uint64_t rounds)
      : steps_(std::move(steps)), rounds_(steps_.empty() ? 0 : rounds) {}

  std::vector<PropertyId> needs() const override {
    std::vector<PropertyId> all;
    for (const auto& step : steps_) std::ranges::copy(step->needs(), std::back_inserter(all));
    return all;
  }

  void start(Entity& entity) override {
    rounds_left_ = rounds_;
    if (rounds_left_ > 0) begin(0, entity);
  }

  // A step may stop this very action, which sets rounds_left_ to 0.
  Progress update(Entity& entity, double seconds) override {
    double at_start_of_round = seconds;
    int rounds = 0;
    while (rounds_left_ > 0) {
      const Progress progress = steps_[current_]->update(entity, seconds);
      if (!progress.finished || rounds_left_ == 0) return Progress::running();
      seconds = progress.unused_seconds;
      const bool round_is_over = current_ + 1 == steps_.size();
      if (round_is_over && --rounds_left_ == 0) break;
      const bool took_time = seconds < at_start_of_round;
      begin(round_is_over ? 0 : current_ + 1, entity);
      if (!round_is_over) continue;
      if (!took_time || seconds <= 0 || ++rounds == max_rounds_per_update) return Progress::running();
      at_start_of_round = seconds;
    }
    return Progress::done(seconds);
  }

  void stop(Entity& entity) override {
    if (std::exchange(rounds_left_, 0) > 0) steps_[current_]->stop(entity);
  }

 private:
  void begin(std::size_t step, Entity& entity) {
    current_ = step;
    steps_[step]->start(entity);
  }

  std::vector<std::unique_ptr<Action>> steps_;
  std::uint64_t rounds_;
  std::uint64_t rounds_left_ = 0;
  std::size_t current_ = 0;
};

std::unique_ptr<Action> series(std::vector<std::unique_ptr<Action>> steps, std::uint64_t rounds) {
  if (std::find(steps.begin(), steps.end(), nullptr) != steps.end()) return nullptr;  // run_action refuses it.
  return std::make_unique<Series>(std::move(steps), rounds);
}

/// Waits, and then calls a function if it has one.
class After final : public Action {
 public:
  After(double seconds, std::function<void(Entity&)> then) : seconds_(std::max(seconds, 0.0)), then_(std::move(then)) {}

  void start(Entity& /*entity*/) override { left_ = seconds_; }

  Progress update(Entity& entity, double seconds) override {
    left_ -= seconds;
    if (left_ > time_tolerance) return Progress::running();
    if (then_) then_(entity);
    return Progress::done(std::max(0.0, -left_));
  }

 private:
  double seconds_;
  double left_ = 0;
  std::function<void(Entity&)> then_;
};

/// Moves a position toward a target.
template <class Vector>
class Walk {
 public:
  Walk(Key<Vector> position, double speed) : position_(position), speed_(speed) {}

  Key<Vector> position() const { return position_; }

  Progress step(Entity& entity, Vector target, double seconds) {
    if (const Vector at = entity.get(position_); at != shown()) exact_ = {at.x, at.y, at.z};
    const std::array way{target.x - exact_[0], target.y - exact_[1], target.z - exact_[2]};
    const double distance = std::hypot(way[0], way[1], way[2]);
    if (distance == 0) return Progress::done(seconds);
    if (!(speed_ > 0) || !std::isfinite(distance)) return Progress::running();
    const double needed = distance / speed_;
    if (needed <= seconds + time_tolerance) {
      exact_ = {target.x, target.y, target.z};
      entity.set(position_, target);
      return Progress::done(std::max(seconds - needed, 0.0));
    }
    for (std::size_t axis = 0; axis < 3; ++axis) exact_[axis] += way[axis] * seconds / needed;
    entity.set(position_, shown());
    return Progress::running();
  }

 private:
  Vector shown() const {
    return {static_cast<decltype(Vector::x)>(exact_[0]), static_cast<decltype(Vector::x)>(exact_[1]),
            static_cast<decltype(Vector::x)>(exact_[2])};
  }

  Key<Vector> position_;
  double speed_;
  std::array<double, 3> exact_{};  ///< Far from the origin, a float would round each step and so change the speed.
};

template <class Vector>
class MoveTo final : public Action {
 public:
  MoveTo(Walk<Vector> walk, Vector target) : walk_(walk), target_(target) {}
  std::vector<PropertyId> needs() const override { return {walk_.position()}; }
  Progress update(Entity& entity, double seconds) override { return walk_.step(entity, target_, seconds); }

 private:
  Walk<Vector> walk_;
  Vector target_;
};

template <class Vector>
class Wander final : public Action {
 public:
  Wander(Walk<Vector> walk, double radius, std::uint64_t seed) : walk_(walk), radius_(radius), seed_(seed) {}
  std::vector<PropertyId> needs() const override { return {walk_.position()}; }

  void start(Entity& entity) override {
    std::seed_seq seeds{seed_, seed_ >> 32, entity.id().value(), entity.id().value() >> 32};
    random_.seed(seeds);
    home_ = entity.get(walk_.position());
    choose_target();
  }

  Progress update(Entity& entity, double seconds) override {
    if (walk_.step(entity, target_, seconds).finished) choose_target();
    return Progress::running();
  }

 private:
  double fraction() { return static_cast<double>(random_()) / std::minstd_rand::modulus; }

  void choose_target() {
    const double angle = 2 * std::numbers::pi * fraction();
    const double reach = radius_ * std::sqrt(fraction());
    target_ = {static_cast<decltype(Vector::x)>(home_.x + reach * std::cos(angle)),
               static_cast<decltype(Vector::x)>(home_.y + reach * std::sin(angle)), home_.z};
  }

  Walk<Vector> walk_;
  double radius_;
  std::uint64_t seed_;
  std::minstd_rand random_;
  Vector home_;
  Vector target_;
};

template <class T>
class Regenerate final : public Action {
 public:
  Regenerate(Key<T> key, double per_second, T limit) : key_(key), per_second_(per_second), limit_(limit) {}
  std::vector<PropertyId> needs() const override { return {key_}; }

  Progress update(Entity& entity, double seconds) override {
    const double now = entity.get(key_);
    const double room = limit_ - now;
    if (!(room * per_second_ > 0)) return Progress::running();
    owed_ += per_second_ * seconds;
    if (std::abs(owed_) >= std::abs(room)) {
      owed_ = 0;
      entity.set(key_, limit_);
    } else {
      const double gain = std::is_integral_v<T> ? std::trunc(owed_ * (1 + time_tolerance)) : owed_;
      const auto next = static_cast<T>(now + gain);
      owed_ -= next - now;
      entity.set(key_, next);
    }
    return Progress::running();
  }

 private:
  Key<T> key_;
  double per_second_;
  T limit_;
  double owed_ = 0;  ///< The gain so far that was too small to change the value.
};

}  // namespace

std::unique_ptr<Action> sequence(std::vector<std::unique_ptr<Action>> steps) { return series(std::move(steps), 1); }

std::unique_ptr<Action> repeat(std::unique_ptr<Action> action, std::uint64_t times) {
  std::vector<std::unique_ptr<Action>> steps;
  steps.push_back(std::move(action));
  return series(std::move(steps), times);
}

std::unique_ptr<Action> delay(double seconds) { return std::make_unique<After>(seconds, nullptr); }

std::unique_ptr<Action> call(std::function<void(Entity&)> function) {
  return std::make_unique<After>(0, std::move(function));
}

std::unique_ptr<Action> move_to(Key<Vec3> position, Vec3 target, double speed) {
  return std::make_unique<MoveTo<Vec3>>(Walk(position, speed), target);
}

std::unique_ptr<Action> move_to(Key<DVec3> position, DVec3 target, double speed) {
  return std::make_unique<MoveTo<DVec3>>(Walk(position, speed), target);
}

std::unique_ptr<Action> wander(Key<Vec3> position, double radius, double speed, std::uint64_t seed) {
  return std::make_unique<Wander<Vec3>>(Walk(position, speed), radius, seed);
}

std::unique_ptr<Action> wander(Key<DVec3> position, double radius, double speed, std::uint64_t seed) {
  return std::make_unique<Wander<DVec3>>(Walk(position, speed), radius, seed);
}

std::unique_ptr<Action> regenerate(Key<int> value, double per_second, int limit) {
  return std::make_unique<Regenerate<int>>(value, per_second, limit);
}

std::unique_ptr<Action> regenerate(Key<float> value, double per_second, float limit) {
  return std::make_unique<Regenerate<float>>(value, per_second, limit);
}

std::unique_ptr<Action> expire(double seconds) {
  return std::make_unique<After>(seconds, [](Entity& entity) { entity.manager().destroy(entity.id()); });
}

}  // namespace tandem::actions
