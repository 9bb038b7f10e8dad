#include <tandem/client.hpp>
#include <tandem/interpolation.hpp>

#include "motion/timing.hpp"
#include "motion/trails.hpp"

namespace tandem {
namespace motion {

/// Chooses the moment to show: late enough that the tick after it has nearly always arrived.
class Playhead {
 public:
  Playhead(const Client& watched, const InterpolationOptions& given) : client(watched.handle()), options(given) {}

  void update() {
    clock.update();
    if (client->server_tick() == 0) return;
    const double now = seconds_in(client->now());
    const bool starts = std::exchange(session_, client->id()) != client->id() || client->server_tick() < heard_;
    heard_ = client->server_tick();
    tick_rate_ = client->tick_rate();
    elapsed_ = starts ? 0 : now - updated_at_;
    updated_at_ = now;
    follow_loss();
    const double target = clock.arriving() / tick_rate_ - wanted_delay();
    shown_ = starts ? target : pursue(shown_, target, elapsed_);
  }

  Moment moment() const { return shown_ * tick_rate_; }
  double ticks_in(std::chrono::duration<double> duration) const { return seconds_in(duration) * tick_rate_; }
  double ticks_elapsed() const { return elapsed_ * tick_rate_; }
  /// In seconds.
  double delay() const { return clock.arriving() / tick_rate_ - shown_; }

  const Handle<const Client> client;
  const InterpolationOptions options;
  ServerClock clock{*client};

 private:
  // Enough ticks that only one in 500 is followed by as many losses in a row. It rises quickly and sinks slowly.
  void follow_loss() {
    constexpr double tolerated = 0.002;
    constexpr double most_ticks = 6;
    constexpr double seconds_to_rise = 0.5;
    constexpr double seconds_to_sink = 5;
    const double loss = std::clamp(client->stats().loss_in, tolerated, 0.9);
    const double needed = std::min(std::log(tolerated) / std::log(loss), most_ticks);
    const double share = elapsed_ / (needed > spare_ticks_ ? seconds_to_rise : seconds_to_sink);
    spare_ticks_ += std::min(share, 1.0) * (needed - spare_ticks_);
  }

  double wanted_delay() const {
    constexpr double jitters = 3;
    const double wanted = spare_ticks_ / tick_rate_ + jitters * clock.jitter().count();
    return std::max({std::min(wanted, seconds_in(options.max_delay)), seconds_in(options.min_delay), 1 / tick_rate_});
  }

  ClientId session_;
  Tick heard_ = 0;
  double tick_rate_ = 1;
  double spare_ticks_ = 2;
  double shown_ = 0, updated_at_ = 0, elapsed_ = 0;  // In seconds.
};

/// A server says nothing of an entity at rest, so a gap in a trail may be a rest or a loss, and so may silence.
class ShownTrails final : public Trails {
 public:
  ShownTrails(EntityManager& entities, const PropertyInfo& info, const Teleports& teleports, const Playhead& playhead)
      : Trails(entities, info, teleports), playhead_(playhead), owner_writes_(info.options.owner_writes) {
    subscriptions_.emplace_back(entities.on_destroyed([this](const Entity& entity, Removal) { forget(entity); }));
    if (!teleports.counter) return;
    subscriptions_.emplace_back(entities.on_changed(teleports.counter, [this](const Entity& entity, const Property&) {
      if (!entity.is_destroyed()) note(entity, playhead_.client->tick_of(entity.id()), true);
    }));
  }

  // What the player writes is shown at once.
  void read(const Entity& entity, Moment moment, void* stored) const {
    if (!owner_writes_ || entity.owner() != playhead_.client->id()) Trails::read(entity, moment, stored);
  }

  void update() {
    const auto heard = static_cast<Moment>(playhead_.client->server_tick());
    set_horizon(playhead_.moment());
    if (overruns_ || playhead_.moment() > heard) extrapolate(heard);
  }

 private:
  double lead_up_to(Trail& trail, const Sample& next) const override {
    const Sample last = trail.samples.back();
    const double gap = next.at - last.at;
    const Parts change = blender.difference(last.value, next.value);
    trail.is_steady = size_of(moved(change, trail.step, -gap)) < size_of(change) / 2;
    const bool was_moving = trail.is_steady || gap <= std::ceil(playhead_.delay() * playhead_.ticks_in(second)) + 1;

    // What has been shown cannot be taken back.
    const Moment shown = playhead_.moment();
    if (last.at < shown && shown < next.at) trail.samples.push_back({shown, value_at(trail, shown)});
    if (!was_moving && trail.samples.back().at < next.at - 1) trail.samples.push_back({next.at - 1, last.value});
    trail.step = moved({}, change, 1 / gap);
    trail.overrun = 0;
    return was_moving ? gap : 1;
  }

  // One entity that falls silent has more likely stopped than been lost. Several at once have not.
  void extrapolate(Moment heard) {
    const auto was_under_way = [&](const Trail& trail) {
      return trail.is_steady && trail.samples.back().at == heard && !trail.samples.back().is_jump;
    };
    const bool is_cut_off = std::ranges::count_if(trails, was_under_way) > 1;
    const double overrun =
        std::clamp(playhead_.moment() - heard, 0.0, playhead_.ticks_in(playhead_.options.max_extrapolation));
    overruns_ = false;
    for (Trail& trail : trails) {
      trail.overrun =
          is_cut_off && was_under_way(trail) ? overrun : std::max(trail.overrun - playhead_.ticks_elapsed(), 0.0);
      overruns_ |= trail.overrun > 0;
    }
  }

  static constexpr std::chrono::seconds second{1};

  const Playhead& playhead_;
  bool owner_writes_;
  bool overruns_ = false;
  std::vector<ScopedSubscription> subscriptions_;
};

}  // namespace motion

class Interpolation::Impl {
 public:
  Impl(Client& client, const InterpolationOptions& options)
      : entities(client.entities()),
        playhead(client, options),
        polled_(client.on_polled(std::bind_front(&Impl::record, this))) {}

  EntityManager& entities;  // It stays put when the client is moved, and goes with it.
  motion::Playhead playhead;
  motion::TrailSet<motion::ShownTrails> trails;

 private:
  // on_changed would tell the same, at several times the cost.
  void record(std::span<const EntityUpdate> updates) const {
    for (const auto& [entity, tick] : updates) {
      for (const auto& each : trails) each->note(*entity, tick, false);
    }
  }

  ScopedSubscription polled_;
};

Interpolation::Interpolation(Client& client, const InterpolationOptions& options)
    : impl_(std::make_unique<Impl>(client, options)) {}
Interpolation::Interpolation(Interpolation&&) noexcept = default;
Interpolation& Interpolation::operator=(Interpolation&&) noexcept = default;
Interpolation::~Interpolation() = default;

void Interpolation::follow(PropertyId id, const Teleports& teleports) {
  if (impl_->playhead.client) impl_->trails.add(impl_->entities, id, teleports, impl_->playhead);
}

void Interpolation::update() {
  if (!impl_->playhead.client) return;
  impl_->playhead.update();
  for (const auto& each : impl_->trails) each->update();
}

void Interpolation::read(const Entity& entity, PropertyId id, void* value) const {
  if (impl_->playhead.client) impl_->trails.read(entity, id, moment(), value);
}

Moment Interpolation::moment() const { return impl_->playhead.moment(); }
std::chrono::duration<double> Interpolation::delay() const {
  return std::chrono::duration<double>(impl_->playhead.delay());
}
const ServerClock& Interpolation::clock() const { return impl_->playhead.clock; }

}  // namespace tandem
