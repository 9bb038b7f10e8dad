#include <list>
#include <optional>
#include <set>

#include <tandem/interpolation.hpp>

#include "base/scope_exit.hpp"
#include "motion/client_source.hpp"
#include "motion/interpolation_history.hpp"
#include "motion/rider_poses.hpp"
#include "motion/step_history.hpp"
#include "motion/timeline.hpp"
#include "motion/timing.hpp"

namespace tandem {

/// Hands what a source tells to the timeline and the histories, and moves them all on together.
class Interpolation::Impl {
 public:
  struct Steps {
    const PropertyInfo* info;
    motion::StepHistory history;
    ScopedSubscription changed;
  };

  Impl(Client& client, const InterpolationOptions& options) : live(std::in_place, client, options), options_(options) {
    listen(*live);
  }
  explicit Impl(InterpolationSource& followed) { listen(followed); }

  const AttachmentInfo* attachment() const { return source()->entities().schema().attachment(); }
  /// Null once it is gone, or its client is.
  InterpolationSource* source() const { return !live || live->client ? viewpoint.source.get() : nullptr; }

  void follow(PropertyId id, const Teleports& teleports) {
    histories.add(source()->entities(), id, teleports, viewpoint);
    if (riders && attachment()->is_relative(id)) riders.reset();
    follow_riders();
  }

  // An entity that has not been shown has no interpolated place to be blended from.
  void follow(const std::weak_ptr<detail::Predicted>& prediction) {
    viewpoint.predictions.emplace_back(prediction, timeline, [this](const Entity& entity, bool is_new) {
      if (source() == nullptr) return;
      for (const auto& each : histories) is_new ? each->cut_handover(entity) : each->follow(entity);
    });
  }
  /// The predicted spawns that the mirror does not have yet.
  std::vector<const Entity*> unconfirmed() const { return predicted(true); }

  void follow_steps(PropertyId id) {
    const PropertyInfo* info = motion::find_or_log(source()->entities(), id);
    if (info == nullptr || find_steps(id) != nullptr) return;
    Steps& added = steps_.emplace_back(Steps{info});
    added.changed = source()->entities().on_changed(id, [this, &added](const Entity& entity, const Property& old) {
      if (const Tick tick = tick_to_show(entity); tick != 0) added.history.record(entity, tick, old);
    });
  }
  const Steps* find_steps(PropertyId id) const {
    const auto found = std::ranges::find(steps_, id, [](const Steps& each) { return each.info->id; });
    return found != steps_.end() ? &*found : nullptr;
  }

  void update() {
    if (std::exchange(is_updating_, true)) {
      return source()->entities().log(LogLevel::error,
                                      "Interpolation::update() was called from a callback, and does nothing there");
    }
    const detail::ScopeExit done([this] { is_updating_ = false; });
    if (live) live->render_clock.update();
    follow_epoch();
    finish_jump();
    follow_riders();
    drop_ended_predictions();
    const motion::Frame frame = next_frame();
    for (const auto& each : histories) {
      each->update(frame);
      if (!each->can_be_driven_here()) continue;
      for (const Entity* entity : owned_) each->follow(*entity);
    }
    for (Steps& each : steps_) each.history.update(*source());
    if (riders) {
      riders->update(frame);
      for (const Entity* entity : owned_) riders->follow(*entity);
      for (const Entity* copy : predicted(false)) {
        if (const Entity* entity = source()->entities().find(copy->id())) riders->follow(*entity);
      }
    }
    timeline.show(*source());
  }

  std::optional<motion::ClientSource> live;
  motion::Viewpoint viewpoint;
  const Logger logger{[this](LogLevel level, std::string_view line) { source()->entities().log(level, line); }};
  motion::Timeline timeline{logger};
  motion::HistorySet<motion::InterpolationHistory> histories;
  std::optional<motion::RiderPoses> riders;  // If the game has attachment, and its position or rotation is followed.
  Moment moment = 0;                         // As of the last update.
  const ServerClock no_clock{};

 private:
  void listen(InterpolationSource& followed) {
    viewpoint.source = followed.handle();
    epoch_ = followed.epoch();
    moment = followed.moment();
    EntityManager& mirror = followed.entities();
    for (const Entity& entity : mirror) note_owner(entity);
    subscriptions_.emplace_back(followed.updated.add(std::bind_front(&Impl::record, this)));
    subscriptions_.emplace_back(followed.received.add(std::bind_front(&Impl::add_event, this)));
    subscriptions_.emplace_back(mirror.on_created(std::bind_front(&Impl::add_spawn, this)));
    subscriptions_.emplace_back(mirror.on_destroyed(std::bind_front(&Impl::add_removal, this)));
    subscriptions_.emplace_back(
        mirror.on_owner_changed([this](const Entity& entity, ClientId) { note_owner(entity); }));
    timeline.released.add([this](const Entity& copy) {
      for (const auto& each : histories) each->release(copy);
      for (Steps& each : steps_) each.history.forget(copy);
      if (riders) riders->release(copy);
    });
  }

  std::vector<const Entity*> predicted(bool local) const {
    std::vector<const Entity*> copies;
    for (const motion::EarlyLives& each : viewpoint.predictions) {
      if (each.prediction() == nullptr) continue;
      std::ranges::copy_if(each.prediction()->entities(), std::back_inserter(copies),
                           [&](const Entity* copy) { return is_local(copy->id()) == local; });
    }
    return copies;
  }

  void drop_ended_predictions() {
    for (motion::EarlyLives& each : viewpoint.predictions) {
      if (each.prediction() == nullptr) each.undo(source()->entities());
    }
    viewpoint.predictions.remove_if([](const motion::EarlyLives& each) { return each.prediction() == nullptr; });
  }

  void follow_riders() {
    EntityManager& mirror = source()->entities();
    if (riders || !histories.complete_pose(mirror, viewpoint)) return;
    const AttachmentInfo* info = attachment();
    riders.emplace(*info, viewpoint, timeline, histories);
    reparented_ = mirror.on_changed(PropertyId(info->parent), [this](const Entity& entity, const Property& old) {
      if (const Tick tick = tick_to_show(entity); tick != 0) riders->change_parent(entity, tick, old);
    });
    const PropertyId counter = histories.find(info->position->id)->teleports.counter;
    teleported_ = !counter ? Subscription() : mirror.on_changed(counter, [this](const Entity& entity, const Property&) {
      if (const Tick tick = tick_to_show(entity); tick != 0) riders->teleport(entity, tick);
    });
  }

  // A jump in time lasts from when it is noticed until its news has been recorded. All of that shows at once.
  void follow_epoch() {
    if (std::exchange(epoch_, source()->epoch()) == source()->epoch()) return;
    is_jumping_ = true;
    timeline.skip();
    viewpoint.previous_news.clear();
  }
  void finish_jump() {
    if (!std::exchange(is_jumping_, false)) return;
    for (const auto& each : histories) each->restart();
    for (Steps& each : steps_) each.history.forget_all();
    if (riders) riders->restart();
  }
  /// 0 for at once.
  Tick tick_to_show(const Entity& entity) {
    if (source() == nullptr) return 0;
    follow_epoch();
    return is_jumping_ || is_local(entity.id()) ? 0 : source()->tick_of(entity);
  }

  void note_owner(const Entity& entity) {
    if (source() != nullptr && !entity.is_destroyed() && viewpoint.owns(entity)) {
      owned_.insert(&entity);
    } else {
      owned_.erase(&entity);
    }
  }

  void add_spawn(const Entity& entity) {
    timeline.add_spawn(entity, tick_to_show(entity));
    note_owner(entity);
  }

  void add_removal(const Entity& entity, Removal removal) {
    // What the viewer moves itself is ahead of the timeline, and must not fall back to it.
    const bool is_ahead =
        std::ranges::any_of(histories, [&](const auto& each) { return each->is_driven_here(entity); });
    const Tick tick = is_ahead ? 0 : tick_to_show(entity);
    const Entity& copy = timeline.add_removal(entity, removal, tick);
    for (const auto& each : histories) each->move(entity, copy, tick);
    for (Steps& each : steps_) each.history.move(entity, copy);
    if (riders) riders->move(entity, copy);
    owned_.erase(&entity);
  }

  void add_event(Tick tick, std::string_view name, const Row& values, EntityId subject) {
    follow_epoch();
    timeline.add_event(tick, name, values, subject);
  }

  // on_changed would tell the same, at several times the cost.
  void record(std::span<const EntityUpdate> updates) {
    follow_epoch();
    std::vector<Tick>& news = viewpoint.previous_news;
    for (const auto& [entity, tick] : updates) {
      for (const auto& each : histories) each->record(*entity, tick, false);
      if (entity->slot() >= news.size()) news.resize(entity->slot() + 1);
      news[entity->slot()] = tick;
    }
    finish_jump();
  }

  motion::Frame next_frame() {
    const double ticks = std::max(source()->moment() - std::exchange(moment, source()->moment()), 0.0);
    if (!live) return {ticks, ticks / std::max(source()->tick_rate(), 1) / motion::seconds_in(options_.handover)};
    const Client& client = *live->client;
    viewpoint.longest_extra_delay = static_cast<double>(client.longest_extra_delay());
    const double now = motion::seconds_in(client.now());
    const double seconds = now - std::exchange(updated_at_, now);
    const double handover = motion::seconds_in(options_.handover);
    return {ticks, handover > 0 ? seconds / handover : 1, static_cast<Moment>(client.server_tick()),
            motion::seconds_in(options_.max_extrapolation) * client.tick_rate()};
  }

  InterpolationOptions options_;
  std::list<Steps> steps_;
  std::set<const Entity*> owned_;
  std::uint64_t epoch_ = 0;
  bool is_jumping_ = false;
  bool is_updating_ = false;
  double updated_at_ = 0;
  std::vector<ScopedSubscription> subscriptions_;
  ScopedSubscription reparented_, teleported_;
};

Interpolation::Interpolation(Client& client, const InterpolationOptions& options)
    : impl_(std::make_unique<Impl>(client, options)) {}
Interpolation::Interpolation(InterpolationSource& source) : impl_(std::make_unique<Impl>(source)) {}
Interpolation::Interpolation(Interpolation&&) noexcept = default;
Interpolation& Interpolation::operator=(Interpolation&&) noexcept = default;
Interpolation::~Interpolation() = default;

void Interpolation::follow(PropertyId id, const Teleports& teleports) {
  if (impl_->source() != nullptr) impl_->follow(id, teleports);
}
void Interpolation::follow(const std::weak_ptr<detail::Predicted>& prediction) { impl_->follow(prediction); }
void Interpolation::follow_steps(PropertyId id) {
  if (impl_->source() != nullptr) impl_->follow_steps(id);
}

void Interpolation::update() {
  if (impl_->source() != nullptr) impl_->update();
}

void Interpolation::add(PropertyId id, const Teleports& teleports) {
  const PropertyInfo* info =
      impl_->source() != nullptr ? motion::find_or_log(impl_->source()->entities(), id) : nullptr;
  if (info != nullptr) is_blendable(info->kind) ? follow(id, teleports) : follow_steps(id);
}

Property Interpolation::get(const Entity& entity, PropertyId id) const {
  const PropertyInfo* info = entity.schema().find(id);
  if (const void* stored = info != nullptr ? find_step(entity, id) : nullptr) {
    if (is_fixed(info->kind)) return Property::from_fixed(info->kind, stored);
    if (is_text(info->kind)) return Property::from_text(info->kind, *static_cast<const std::string*>(stored));
    return *static_cast<const Collection*>(stored);
  }
  Property own = entity.get(id);
  if (!is_blendable(own.kind())) return own;
  return visit_fixed(own.kind(), [&]<class T>(T) {
    T value = own.stored<T>();
    read(entity, id, &value);
    return Property(value);
  });
}

void Interpolation::read(const Entity& entity, PropertyId id, void* value) const {
  motion::InterpolationHistory* history = impl_->source() != nullptr ? impl_->histories.find(id) : nullptr;
  if (history == nullptr) return detail::read_in_world(entity, id, value);
  const auto pose = impl_->riders && impl_->attachment()->is_relative(id) ? impl_->riders->show(entity) : std::nullopt;
  pose ? detail::store_part(*pose, *entity.schema().find(id), value) : history->show(entity, value);
}

const void* Interpolation::find_step(const Entity& entity, PropertyId id) const {
  const Impl::Steps* steps = impl_->source() != nullptr ? impl_->find_steps(id) : nullptr;
  if (steps == nullptr || impl_->viewpoint.writes(entity, *steps->info)) return nullptr;
  const Entity* copy = entity.is_destroyed() ? nullptr : impl_->viewpoint.predicted(entity.id());
  return copy != nullptr ? copy->find_value(id) : steps->history.find(entity);
}

const Entity* Interpolation::find(EntityId id) const {
  if (impl_->source() == nullptr) return nullptr;
  const Entity* shown = impl_->timeline.find(id, impl_->source()->entities());
  return shown == nullptr && is_local(id) ? impl_->viewpoint.predicted(id) : shown;
}
std::vector<const Entity*> Interpolation::entities() const {
  if (impl_->source() == nullptr) return {};
  std::vector<const Entity*> shown = impl_->timeline.entities(impl_->source()->entities());
  std::ranges::copy(impl_->unconfirmed(), std::back_inserter(shown));
  return shown;
}

Subscription Interpolation::handle(const std::string& name, std::function<Status(const Row&, EntityId)> handler) {
  return impl_->timeline.handlers.add(name, std::move(handler));
}
Subscription Interpolation::on_created(std::function<void(const Entity&)> callback) {
  return impl_->timeline.created.add(std::move(callback));
}
Subscription Interpolation::on_destroyed(std::function<void(const Entity&, Removal)> callback) {
  return impl_->timeline.destroyed.add(std::move(callback));
}

Moment Interpolation::moment() const { return impl_->source() != nullptr ? impl_->source()->moment() : impl_->moment; }
Moment Interpolation::moment(EntityId id) const {
  return impl_->source() != nullptr ? impl_->source()->moment_of(id) : impl_->moment;
}
std::chrono::duration<double> Interpolation::delay() const {
  return std::chrono::duration<double>(impl_->live ? impl_->live->render_clock.delay() : 0);
}
const ServerClock& Interpolation::clock() const {
  return impl_->live ? impl_->live->render_clock.clock() : impl_->no_clock;
}

}  // namespace tandem
