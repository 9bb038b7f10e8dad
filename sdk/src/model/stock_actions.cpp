#include <tandem/actions.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include <tandem/entity_manager.hpp>

#include "model/widen.hpp"

namespace tandem::actions {
namespace {

using detail::distance;
using detail::narrow;
using detail::widen;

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

class Expire final : public Action {
 public:
  Expire(double seconds, Key<double> saved)
      : seconds_(std::max(seconds, 0.0)), save_every_(std::max(seconds / 60, 1.0)), saved_(saved) {}

  void start(Entity& entity) override { age_ = std::min(seconds_, saved(entity)); }

  Progress update(Entity& entity, double seconds) override {
    age_ += seconds;
    if (seconds_ - age_ <= time_tolerance) {
      entity.manager().destroy(entity.id());
      return Progress::done(std::max(0.0, age_ - seconds_));
    }
    if (saved_ && age_ >= saved(entity) + save_every_) entity.set(saved_, age_);
    return Progress::running();
  }

 private:
  double saved(const Entity& entity) const { return saved_ && entity.has(saved_) ? entity.get(saved_) : 0; }

  double seconds_;
  double save_every_;
  Key<double> saved_;
  double age_ = 0;
};

/// Moves a position toward a target.
template <class Vector>
class Walk {
 public:
  Walk(Key<Vector> position, double speed) : position_(position), speed_(speed) {}

  Key<Vector> position() const { return position_; }

  Progress step(Entity& entity, Vector target, double seconds) {
    if (const Vector at = entity.get(position_); at != narrow<Vector>(exact_)) exact_ = widen(at);
    const DVec3 end = widen(target);
    const double length = distance(exact_, end);
    if (length == 0) return Progress::done(seconds);
    if (!(speed_ > 0) || !std::isfinite(length)) return Progress::running();
    const double needed = length / speed_;
    if (needed <= seconds + time_tolerance) {
      exact_ = end;
      entity.set(position_, target);
      return Progress::done(std::max(seconds - needed, 0.0));
    }
    for (const auto axis : {&DVec3::x, &DVec3::y, &DVec3::z})
      exact_.*axis += (end.*axis - exact_.*axis) * seconds / needed;
    entity.set(position_, narrow<Vector>(exact_));
    return Progress::running();
  }

 private:
  Key<Vector> position_;
  double speed_;
  DVec3 exact_;  ///< Far from the origin, a float would round each step and so change the speed.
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
  Wander(Key<Vector> position, const WanderOptions<Vector>& options)
      : walk_(position, options.speed), options_(options) {}
  std::vector<PropertyId> needs() const override { return {walk_.position()}; }

  void start(Entity& entity) override {
    std::seed_seq seeds{options_.seed, options_.seed >> 32, entity.id().value(), entity.id().value() >> 32};
    random_.seed(seeds);
    home_ = entity.get(walk_.position());
    keep_home(entity);
    choose_target();
  }

  Progress update(Entity& entity, double seconds) override {
    if (keep_home(entity)) choose_target();
    if (walk_.step(entity, target_, seconds).finished) choose_target();
    return Progress::running();
  }

 private:
  double fraction() { return static_cast<double>(random_()) / std::minstd_rand::modulus; }

  /// Takes the home from its property, or puts it there if the entity has none. Gives whether the home has moved.
  bool keep_home(Entity& entity) {
    if (!options_.home) return false;
    if (!entity.has(options_.home)) entity.set(options_.home, home_);
    const Vector before = std::exchange(home_, entity.get(options_.home));
    return before != home_;
  }

  void choose_target() {
    const double angle = 2 * std::numbers::pi * fraction();
    const double reach = options_.radius * std::sqrt(fraction());
    const bool y_is_up = options_.ground == Ground::xz && !std::same_as<Vector, Vec2>;
    DVec3 target = widen(home_);
    target.x += reach * std::cos(angle);
    (y_is_up ? target.z : target.y) += reach * std::sin(angle);
    target_ = narrow<Vector>(target);
  }

  Walk<Vector> walk_;
  WanderOptions<Vector> options_;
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
    const auto now = static_cast<double>(entity.get(key_));
    const double room = static_cast<double>(limit_) - now;
    if (!(room * per_second_ > 0)) return Progress::running();
    owed_ += per_second_ * seconds;
    if (std::abs(owed_) >= std::abs(room)) {
      owed_ = 0;
      entity.set(key_, limit_);
    } else {
      const double gain = std::is_integral_v<T> ? std::trunc(owed_ * (1 + time_tolerance)) : owed_;
      const auto next = static_cast<T>(now + gain);
      owed_ -= static_cast<double>(next) - now;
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

// GCC gives a template the visibility of its definition, so a shared SDK would not export these.
#if defined(tandem_EXPORTS) && defined(__GNUC__)
#pragma GCC visibility push(default)
#endif

template <class Vector>
std::unique_ptr<Action> move_to(Key<Vector> position, std::type_identity_t<Vector> target, double speed) {
  return std::make_unique<MoveTo<Vector>>(Walk(position, speed), target);
}
template std::unique_ptr<Action> move_to(Key<Vec2>, Vec2, double);
template std::unique_ptr<Action> move_to(Key<Vec3>, Vec3, double);
template std::unique_ptr<Action> move_to(Key<DVec3>, DVec3, double);

template <class Vector>
std::unique_ptr<Action> wander(Key<Vector> position, const WanderOptions<std::type_identity_t<Vector>>& options) {
  return std::make_unique<Wander<Vector>>(position, options);
}
template std::unique_ptr<Action> wander(Key<Vec2>, const WanderOptions<Vec2>&);
template std::unique_ptr<Action> wander(Key<Vec3>, const WanderOptions<Vec3>&);
template std::unique_ptr<Action> wander(Key<DVec3>, const WanderOptions<DVec3>&);

template <class Number>
std::unique_ptr<Action> regenerate(Key<Number> value, double per_second, std::type_identity_t<Number> limit) {
  return std::make_unique<Regenerate<Number>>(value, per_second, limit);
}
template std::unique_ptr<Action> regenerate(Key<std::int8_t>, double, std::int8_t);
template std::unique_ptr<Action> regenerate(Key<std::int16_t>, double, std::int16_t);
template std::unique_ptr<Action> regenerate(Key<std::int32_t>, double, std::int32_t);
template std::unique_ptr<Action> regenerate(Key<std::int64_t>, double, std::int64_t);
template std::unique_ptr<Action> regenerate(Key<std::uint8_t>, double, std::uint8_t);
template std::unique_ptr<Action> regenerate(Key<std::uint16_t>, double, std::uint16_t);
template std::unique_ptr<Action> regenerate(Key<std::uint32_t>, double, std::uint32_t);
template std::unique_ptr<Action> regenerate(Key<std::uint64_t>, double, std::uint64_t);
template std::unique_ptr<Action> regenerate(Key<float>, double, float);
template std::unique_ptr<Action> regenerate(Key<double>, double, double);

#if defined(tandem_EXPORTS) && defined(__GNUC__)
#pragma GCC visibility pop
#endif

std::unique_ptr<Action> expire(double seconds) { return expire(seconds, {}); }

std::unique_ptr<Action> expire(double seconds, Key<double> age) { return std::make_unique<Expire>(seconds, age); }

}  // namespace tandem::actions
