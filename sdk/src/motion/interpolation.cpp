#include <tandem/client.hpp>
#include <tandem/interpolation.hpp>

#include "motion/property_history.hpp"
#include "motion/timing.hpp"

namespace tandem {
namespace motion {

/// Chooses the moment to show: late enough that the tick after it has nearly always arrived.
class RenderClock {
 public:
  RenderClock(const Client& watched, const InterpolationOptions& given) : client(watched.handle()), options(given) {}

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
    shown_ = starts ? target : slew(shown_, target, elapsed_);
  }

  Moment moment() const { return shown_ * tick_rate_; }
  double ticks_in(std::chrono::duration<double> duration) const { return seconds_in(duration) * tick_rate_; }
  double ticks_elapsed() const { return elapsed_ * tick_rate_; }
  /// In seconds.
  double delay() const { return clock.arriving() / tick_rate_ - shown_; }
  double delay_ticks() const { return delay() * tick_rate_; }

  const Handle<const Client> client;
  const InterpolationOptions options;
  ServerClock clock{*client};

 private:
  // Buffers enough ticks that the chance of losing them all is 1 in 500. The number rises fast and sinks slowly.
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

/// A server says nothing of an entity at rest, so a gap between samples may be either a rest or a lost packet.
class InterpolationHistory final : public PropertyHistory {
 public:
  InterpolationHistory(EntityManager& entities, const PropertyInfo& info, const Teleports& teleports,
                       const RenderClock& render_clock)
      : PropertyHistory(entities, info, teleports),
        render_clock_(render_clock),
        owner_writes_(info.options.owner_writes) {
    subscriptions_.emplace_back(entities.on_destroyed([this](const Entity& entity, Removal) { forget(entity); }));
    if (!teleports.counter) return;
    subscriptions_.emplace_back(entities.on_changed(teleports.counter, [this](const Entity& entity, const Property&) {
      if (!entity.is_destroyed()) record(entity, render_clock_.client->tick_of(entity.id()), true);
    }));
  }

  // A value that this client writes itself is shown with no delay.
  void read(const Entity& entity, Moment moment, void* stored) const {
    if (!owner_writes_ || entity.owner() != render_clock_.client->id()) PropertyHistory::read(entity, moment, stored);
  }

  void update() {
    const auto newest_tick = static_cast<Moment>(render_clock_.client->server_tick());
    set_horizon(render_clock_.moment());
    if (extrapolating_ || render_clock_.moment() > newest_tick) extrapolate(newest_tick);
  }

 private:
  double fill_gap(SampleBuffer& buffer, const Sample& next) const override {
    const Sample last = buffer.samples.back();
    const double gap = next.at - last.at;
    const Components change = blender.difference(last.value, next.value);
    buffer.is_steady = length(add_scaled(change, buffer.step, -gap)) < length(change) / 2;
    const bool was_moving = buffer.is_steady || gap <= std::ceil(render_clock_.delay_ticks()) + 1;

    // Blend on from the value on screen, so that a late sample causes no jump.
    const Moment shown = render_clock_.moment();
    if (last.at < shown && shown < next.at) buffer.samples.push_back({shown, value_at(buffer, shown)});
    if (!was_moving && buffer.samples.back().at < next.at - 1) buffer.samples.push_back({next.at - 1, last.value});
    buffer.step = add_scaled({}, change, 1 / gap);
    buffer.extrapolated = 0;
    return was_moving ? gap : 1;
  }

  // If updates end for one moving entity, it has probably stopped. If they end for several at once, packets were lost.
  void extrapolate(Moment newest_tick) {
    const auto was_under_way = [&](const SampleBuffer& buffer) {
      return buffer.is_steady && buffer.samples.back().at == newest_tick && !buffer.samples.back().is_jump;
    };
    const bool is_cut_off = std::ranges::count_if(buffers, was_under_way) > 1;
    const double extrapolated = std::clamp(render_clock_.moment() - newest_tick, 0.0,
                                           render_clock_.ticks_in(render_clock_.options.max_extrapolation));
    extrapolating_ = false;
    for (SampleBuffer& buffer : buffers) {
      buffer.extrapolated = is_cut_off && was_under_way(buffer)
                                ? extrapolated
                                : std::max(buffer.extrapolated - render_clock_.ticks_elapsed(), 0.0);
      extrapolating_ |= buffer.extrapolated > 0;
    }
  }

  const RenderClock& render_clock_;
  bool owner_writes_;
  bool extrapolating_ = false;
  std::vector<ScopedSubscription> subscriptions_;
};

}  // namespace motion

class Interpolation::Impl {
 public:
  Impl(Client& client, const InterpolationOptions& options)
      : entities(client.entities()),
        render_clock(client, options),
        polled_(client.on_polled(std::bind_front(&Impl::record, this))) {}

  EntityManager& entities;  // It stays put when the client is moved, and goes with it.
  motion::RenderClock render_clock;
  motion::HistorySet<motion::InterpolationHistory> histories;

 private:
  // on_changed would tell the same, at several times the cost.
  void record(std::span<const EntityUpdate> updates) const {
    for (const auto& [entity, tick] : updates) {
      for (const auto& each : histories) each->record(*entity, tick, false);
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
  if (impl_->render_clock.client) impl_->histories.add(impl_->entities, id, teleports, impl_->render_clock);
}

void Interpolation::update() {
  if (!impl_->render_clock.client) return;
  impl_->render_clock.update();
  for (const auto& each : impl_->histories) each->update();
}

void Interpolation::read(const Entity& entity, PropertyId id, void* value) const {
  if (impl_->render_clock.client) impl_->histories.read(entity, id, moment(), value);
}

Moment Interpolation::moment() const { return impl_->render_clock.moment(); }
std::chrono::duration<double> Interpolation::delay() const {
  return std::chrono::duration<double>(impl_->render_clock.delay());
}
const ServerClock& Interpolation::clock() const { return impl_->render_clock.clock; }

}  // namespace tandem
