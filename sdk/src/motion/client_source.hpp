#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "motion/render_clock.hpp"

namespace tandem::motion {

/// A client as the source of an Interpolation. Use it only while the client exists.
class ClientSource final : public InterpolationSource {
 public:
  ClientSource(Client& followed, const InterpolationOptions& options)
      : client(followed.handle()),
        render_clock(followed, options),
        polled_(followed.on_polled([this](std::span<const EntityUpdate> updates) { updated(updates); })),
        heard_(followed.messages().on_any([this](std::string_view name, const Row& values, EntityId subject) {
          received(tick_of_event(), name, values, subject);
        })) {
    followed.follow_intervals(options.min_delay);
  }

  EntityManager& entities() override { return client->entities(); }
  Tick tick_of(const Entity& entity) const override { return client->tick_of(entity); }
  int tick_rate() const override { return client->tick_rate(); }
  Moment moment() const override { return render_clock.moment(); }
  unsigned snapshot_ticks() const override { return static_cast<unsigned>(client->snapshot_ticks()); }
  // The end of a session counts as a jump too.
  std::uint64_t epoch() const override { return 2 * client->session() + (client->id() ? 0 : 1); }

  Moment moment_of(EntityId entity) const override { return moment() - client->extra_delay_of(entity, moment()); }
  Tick interval_of(EntityId entity) const override { return client->interval_of(entity); }
  Tick longest_loss(EntityId entity) const override {
    const double ticks = render_clock.clock().arriving() - moment_of(entity);
    return static_cast<Tick>(std::ceil(std::max(ticks, 0.0))) + 1;
  }
  ClientId viewer() const override { return client->id(); }

  const Handle<Client> client;
  RenderClock render_clock;

 private:
  // An event is shown with the snapshot that holds the state of its tick.
  Tick tick_of_event() {
    // A quiet server tells its tick only once a second. No claim beyond that may keep events piling up.
    const Tick latest = client->server_tick() + 5 * static_cast<Tick>(client->tick_rate());
    const Tick tick = std::min(client->messages().tick(), latest);
    // When the send rate rises, a later event could get an earlier snapshot.
    const bool follows = std::exchange(last_event_, tick) <= tick;
    last_snapshot_ = std::max(client->snapshot_of(tick), follows ? last_snapshot_ : 0);
    return last_snapshot_;
  }

  Tick last_event_ = 0, last_snapshot_ = 0;
  ScopedSubscription polled_, heard_;
};

}  // namespace tandem::motion
