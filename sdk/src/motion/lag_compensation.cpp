#include <tandem/detail/pose.hpp>
#include <tandem/lag_compensation.hpp>
#include <tandem/server.hpp>

#include "motion/parent_history.hpp"
#include "motion/property_history.hpp"
#include "motion/timing.hpp"

namespace tandem {
namespace motion {

class RewindHistory final : public PropertyHistory {
 public:
  RewindHistory(EntityManager& entities, const PropertyInfo& info, const Teleports& teleports)
      : PropertyHistory(entities, info, teleports), counter_(teleports.counter) {}

  /// A change of `parent`, if that is given, puts the value in other coordinates.
  void record_tick(const ChangeSet& changes, double window_ticks, PropertyId parent) {
    set_horizon(static_cast<Moment>(changes.tick()) - window_ticks);
    for (const Change& change : changes) {
      if (change.created() || change.destroyed()) forget(change.entity());
      if (!change.destroyed() && change.touched(property()))
        record(change.entity(), changes.tick(),
               (counter_ && change.touched(counter_)) || (parent && change.touched(parent)));
    }
  }

  using PropertyHistory::read;
  /// Blends between the two states that the client had, as it did.
  void read(const Entity& entity, const Shown& shown, void* stored) const {
    const SampleBuffer* buffer = shown.to > shown.from + 1 && is_here(entity) ? buffer_of(entity) : nullptr;
    const auto from = static_cast<Moment>(shown.from);
    const auto to = static_cast<Moment>(shown.to);
    if (buffer == nullptr || from >= buffer->samples.back().at) return read(entity, shown.moment, stored);
    const auto is_jump = [&](const Sample& sample) { return sample.is_jump && from < sample.at && sample.at <= to; };
    const double share = std::min((shown.moment - from) / (to - from), 1.0);
    if (share == 1 || std::ranges::any_of(buffer->samples, is_jump))
      return read(entity, share == 1 ? to : from, stored);
    blender.write(blender.mix(value_at(*buffer, from), value_at(*buffer, to), share), stored);
  }

 private:
  // A server misses no change, so in a gap between samples the entity stood still.
  bool fill_gap(const Entity& /*entity*/, SampleBuffer& buffer, const Sample& next) const override {
    const Sample last = buffer.samples.back();
    if (last.at < next.at - 1) buffer.samples.push_back({next.at - 1, last.value});
    return blender.is_jump(blender.difference(last.value, next.value));
  }

  PropertyId counter_;
};

}  // namespace motion

class LagCompensation::Impl {
 public:
  Impl(Server& watched, const LagCompensationOptions& given)
      : server(watched.handle()), options(given), ticked_(watched.on_ticked([this](const ChangeSet& changes) {
          const double kept = window_ticks() + static_cast<double>(server->pacing().longest_lookback());
          for (const auto& each : histories)
            each->record_tick(changes, kept, is_pose(each->property()) ? attachment()->parent : Key<EntityId>());
          if (parents_) parents_->record(changes, static_cast<Moment>(changes.tick()) - kept);
          follow_riders();
        })) {}

  void follow_riders() {
    if (!parents_ && histories.complete_pose(server->entities()))
      parents_.emplace(server->entities(), attachment()->parent);
  }

  void read(const Entity& entity, PropertyId id, ClientId client, Moment moment, void* value) const {
    const motion::RewindHistory* history = histories.find(id);
    if (history == nullptr) return detail::read_in_world(entity, id, value);
    const Shown shown = server->pacing().shown(client, entity.id(), moment);
    if (!is_pose(id) || !ride_of(entity, shown).parent) return history->read(entity, shown, value);
    detail::store_part(world_pose(entity, client, moment), *entity.schema().find(id), value);
  }

  double window_ticks() const { return motion::seconds_in(options.window) * server->tick_rate(); }

  Handle<Server> server;
  LagCompensationOptions options;
  motion::HistorySet<motion::RewindHistory> histories;

 private:
  const AttachmentInfo* attachment() const { return server->entities().schema().attachment(); }
  bool is_pose(PropertyId id) const { return parents_ && attachment()->is_relative(id); }

  // Between two states with different parents, a client shows the first.
  motion::ParentHistory::Ride ride_of(const Entity& entity, const Shown& shown) const {
    if (!histories.find(attachment()->position->id)->knows(entity)) return {entity.get(attachment()->parent)};
    if (shown.to <= shown.from + 1) return parents_->at(entity.id(), shown.moment);
    const bool has_reached = shown.moment >= static_cast<Moment>(shown.to);
    return parents_->at(entity.id(), static_cast<Moment>(has_reached ? shown.to : shown.from));
  }

  // Where a parent has been destroyed, its rider is as it was left.
  detail::Pose world_pose(const Entity& entity, ClientId client, Moment moment) const {
    const EntityManager& entities = server->entities();
    detail::Pose pose;
    const Entity* next = &entity;
    for (std::size_t depth = 0; next != nullptr; ++depth) {
      // Entities that are shown at different moments can form a cycle.
      if (depth > entities.size()) return detail::last_known_pose(entity);
      Shown shown = server->pacing().shown(client, next->id(), moment);
      motion::ParentHistory::Ride ride = ride_of(*next, shown);
      for (; ride.lost_at != 0; ride = ride_of(*next, shown)) shown = {static_cast<Moment>(ride.lost_at)};
      const Entity* parent = entities.find(ride.parent);
      if (ride.parent && parent == nullptr)
        return compose(detail::last_known_pose(*next), pose);  // It went in this very tick.
      const auto rewind = [&](PropertyId id, void* stored) { histories.find(id)->read(*next, shown, stored); };
      pose = compose(detail::local_pose(*next, rewind), pose);
      next = parent;
    }
    return pose;
  }

  std::optional<motion::ParentHistory> parents_;  // If the game has attachment, and its pose is followed.
  ScopedSubscription ticked_;
};

LagCompensation::LagCompensation(Server& server, const LagCompensationOptions& options)
    : impl_(std::make_unique<Impl>(server, options)) {}
LagCompensation::LagCompensation(LagCompensation&&) noexcept = default;
LagCompensation& LagCompensation::operator=(LagCompensation&&) noexcept = default;
LagCompensation::~LagCompensation() = default;

void LagCompensation::follow(PropertyId id, const Teleports& teleports) {
  if (!impl_->server) return;
  impl_->histories.add(impl_->server->entities(), id, teleports);
  impl_->follow_riders();
}

LagCompensation::View LagCompensation::seen_by(ClientId client, Moment claim) const {
  if (!impl_->server) return {nullptr, 0};
  Server& server = *impl_->server;
  const auto newest = static_cast<Moment>(server.current_tick());
  if (!client) return {nullptr, newest + 1};
  const Result<ClientStats> link = server.stats().client(client);
  if (!link) return {nullptr, newest + 1};
  // The second round trip lets a reliable command be lost once. The snapshots are for interpolation and waiting inputs.
  constexpr double spare_snapshots = 4;
  const double spare_ticks = spare_snapshots * server.tick_rate() / link->send_rate;
  const double seconds = 2 * motion::seconds_in(link->round_trip) + motion::seconds_in(impl_->options.slack);
  const double credible = std::min(seconds * server.tick_rate() + spare_ticks, impl_->window_ticks());
  return {impl_.get(), claim < newest ? std::max(claim, newest - credible) : newest, client};
}

void LagCompensation::View::read(const Entity& entity, PropertyId id, void* value) const {
  if (past_ == nullptr || !past_->server) return detail::read_in_world(entity, id, value);
  past_->read(entity, id, client_, moment_, value);
}

}  // namespace tandem
