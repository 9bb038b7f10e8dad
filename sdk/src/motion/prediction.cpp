#include <tandem/client.hpp>
#include <tandem/prediction.hpp>
#include <tandem/server_clock.hpp>

#include "base/scope_exit.hpp"
#include "motion/input_pacer.hpp"
#include "motion/input_sender.hpp"
#include "motion/predicted.hpp"
#include "motion/predicted_world.hpp"
#include "motion/timing.hpp"

namespace tandem::detail {

using motion::InputNumber;

/// Samples the input at the start of each client tick, steps the predicted entities at once, and spreads the visible
/// movement over that tick.
class RawPrediction::Impl : public std::enable_shared_from_this<Impl> {
 public:
  Impl(Client& client, RawControls controls, const PredictionOptions& options)
      : shown(client), client_(client.handle()), controls_(std::move(controls)), options_(options), clock_(client) {
    EntityManager& mirror = client.entities();
    const auto notice = [this](const Entity& entity, auto...) { may_have_entity_ |= !world_ && is_steered(entity); };
    subscriptions_.emplace_back(mirror.on_created([this, notice](const Entity& entity) {
      notice(entity);
      confirm(entity);
    }));
    subscriptions_.emplace_back(mirror.on_owner_changed(notice));
    subscriptions_.emplace_back(mirror.on_changed(controls_.of_owner.applied, notice));
    subscriptions_.emplace_back(mirror.on_changed(controls_.guest, notice));
    // The same ID may come back before the next update.
    subscriptions_.emplace_back(mirror.on_destroyed([this](const Entity& entity, Removal) {
      motion::PredictedEntity* predicted = world_ ? world_->set.find(entity.id()) : nullptr;
      if (predicted != nullptr) predicted->has_left_mirror = has_news_ = true;
      if (const auto spawn = confirmations_.extract(entity.id()))
        shared_from_this()->shown.confirmed(entity, spawn.mapped());
    }));
    subscriptions_.emplace_back(client.on_polled([this](std::span<const EntityUpdate> updates) {
      const std::shared_ptr<Impl> kept = shared_from_this();  // A callback may destroy the prediction.
      has_news_ |= !updates.empty();
      sender_.learn_layout();
      for (const auto& [id, local_id] : std::exchange(confirmations_, {})) {
        if (const Entity* entity = client_->entities().find(id)) shown.confirmed(*entity, local_id);
      }
    }));
  }

  const Entity* entity() const {
    const motion::PredictedEntity* own = world_ ? world_->set.find(world_->steered) : nullptr;
    return own != nullptr ? own->copy : nullptr;
  }
  std::size_t pending() const { return world_ ? static_cast<std::size_t>(inputs_.newest() - progress_.applied) : 0; }

  void smooth(PropertyId id, const Teleports& teleports) {
    const PropertyInfo* info = client_ ? motion::find_or_log(client_->entities(), id) : nullptr;
    if (info != nullptr) shown.smooth(*info, teleports);
  }

  int update(const std::string& input, std::optional<Moment> looking_at) {
    constexpr double longest_frame = 0.5;
    if (std::exchange(is_updating_, true)) return 0;
    const ScopeExit done([this] { is_updating_ = false; });
    if (!client_) {
      stop();
      return 0;
    }
    const double now = motion::seconds_in(client_->now());
    const double elapsed = std::clamp(now - std::exchange(updated_at_, now), 0.0, longest_frame);
    clock_.update();
    const Entity* replica = find_replica();
    if (replica == nullptr) return 0;
    const bool is_new = std::exchange(is_new_, false);
    listen(*replica, is_new);

    const double played = pacer_.play(elapsed * server_pace() * client_->tick_rate(), inputs_.newest());
    const InputNumber before = inputs_.newest();
    const int taken = take_inputs(input, looking_at.value_or(static_cast<Moment>(client_->server_tick())), played);
    sender_.send(inputs_, world_->steered, inputs_.newest() != before);
    ask_for_exact_values(now);

    while (may_step()) {
      world_->step([this] { shown.start_new(); });
      shown.follow_step();
    }
    const double smoothing = motion::seconds_in(options_.smoothing);
    if (elapsed > 0) shown.advance(played / (played + lead_), smoothing > 0 ? std::exp(-elapsed / smoothing) : 0);
    shown.announce();
    return taken;
  }

  Predicted shown;
  motion::PredictedWorld::Chooser chooser;
  PredictionStats stats;

 private:
  bool is_steered(const Entity& entity) const {
    return entity.is_replica() && client_->id() && controls_.player_of(entity) == client_->id();
  }

  const Entity* find_replica() {
    if (world_) {
      const Entity* replica = client_->entities().find(world_->steered);
      if (!world_->set.find(world_->steered)->has_left_mirror && is_steered(*replica)) return replica;
      stop();
      may_have_entity_ = true;
    }
    if (!std::exchange(may_have_entity_, false)) return nullptr;
    for (const Entity& entity : client_->entities()) {
      if (!is_steered(entity)) continue;
      world_ = std::make_unique<motion::PredictedWorld>(*client_, controls_, entity, inputs_);
      shown.show(&world_->set, entity.id());
      is_new_ = true;
      return &entity;
    }
    return nullptr;
  }

  void stop() {
    const std::unique_ptr<motion::PredictedWorld> old = std::move(world_);
    ++worlds_;
    is_asking_ = false;
    clicks_ = format_.defaults();
    shown.show(nullptr);
  }

  void confirm(const Entity& arrival) {
    if (const EntityId local_id = world_ ? world_->confirm(arrival) : EntityId())
      confirmations_[arrival.id()] = local_id;
  }

  void listen(const Entity& replica, bool is_new) {
    const double seconds = client_->time_scale() / client_->tick_rate();
    if (!is_new && !has_news_ && seconds == seconds_) return;
    seconds_ = seconds;
    follow_progress(replica, is_new);
    // The server has just had to guess at an input. Its click is applied a tick or two late, and must not be taken for
    // refused meanwhile.
    constexpr int briefly_late = 3;
    has_news_ = !is_new && progress_.margin < 0 && progress_.margin >= -briefly_late &&
                progress_.applied - reconciled_ <= briefly_late && world_->set.has(progress_.applied);
    if (has_news_) return;
    reconciled_ = progress_.applied;
    const bool was_wrong = world_->reconcile(progress_.applied, seconds, chooser);
    const double distance = shown.follow_correction();
    inputs_.forget_before(world_->set.oldest());
    if (!was_wrong) return;
    ++stats.replays;
    if (distance == 0) return;
    ++stats.corrections;
    stats.last_correction = distance;
  }

  void follow_progress(const Entity& replica, bool is_new) {
    const InputProgress& keys = controls_.progress_of(replica);
    const InputNumber before = progress_.applied;
    const InputNumber applied = std::min(replica.get(keys.applied), InputNumber{1} << 62);  // So that no sum wraps.
    const int most_missing = static_cast<int>(std::min<InputNumber>(applied, max_tick_rate));
    progress_ = {applied, std::max(replica.get(keys.margin), -most_missing), replica.get(keys.ahead)};
    const InputNumber received = progress_.applied + static_cast<InputNumber>(progress_.margin);
    // If the count has begun again or run on without this client, the inputs so far mean nothing to the server.
    if (is_new || progress_.applied < before || std::min(received, progress_.applied) > inputs_.newest()) {
      inputs_.restart(std::min(received, progress_.applied));
      pacer_ = {};
      lead_ = 0;
      if (is_new) last_input_.clear();
    }
    inputs_.acknowledge(received);
    pacer_.hear(progress_, client_->tick_rate(), controls_.waits() || client_->snapshot_ticks() > 1 ? 1 : 0);
    fill_up_to(progress_.applied, static_cast<Moment>(client_->server_tick()));
  }

  // Inputs are taken no faster than the server uses them up.
  double server_pace() const {
    constexpr double noticeably_slow = 0.9;
    return clock_.pace() < noticeably_slow ? clock_.pace() : 1;
  }
  double ticks_in(std::chrono::duration<double> duration) const {
    return motion::seconds_in(duration) * client_->tick_rate();
  }

  /// How many more inputs may be taken.
  double room() const {
    if (client_->state() == ClientState::disconnected || client_->time_scale() == 0) return 0;
    const auto waiting_on_the_server = static_cast<double>(3 + client_->snapshot_ticks());
    return std::ceil(ticks_in(client_->stats().round_trip + options_.patience) + waiting_on_the_server -
                     static_cast<double>(pending()));
  }

  bool may_step() const {
    const InputNumber newest = world_->set.newest();
    const auto most = static_cast<InputNumber>(std::max(options_.max_rollback, 1));
    return newest < inputs_.newest() && (!controls_.simulation || newest < progress_.applied + most);
  }

  /// For ticks that the server has not waited for.
  void fill_up_to(InputNumber number, Moment seen) {
    const std::string_view last = inputs_[inputs_.newest()];
    const std::string held = format_.held(inputs_[inputs_.newest() - 1], last);
    while (inputs_.newest() < number) inputs_.add({held, seen});
  }

  // A frame may span many ticks, and a press belongs to the last of them alone.
  int take_inputs(const std::string& sampled, Moment seen, double played) {
    const std::string input = format_.with_clicks(sampled, clicks_);
    lead_ -= played;
    const double due = lead_ < 0 ? std::ceil(-lead_) : is_urgent(input) ? 1 : 0;
    const auto count = static_cast<int>(std::max(std::min(due, room()), 0.0));
    lead_ = std::max(lead_ + count, 0.0);
    clicks_ = count > 0 || client_->time_scale() == 0 ? format_.defaults() : input;
    if (count == 0) return 0;

    // A server that does not wait must have each input in time, so the client runs at least a round trip ahead.
    const double round_trip = ticks_in(client_->stats().round_trip) * server_pace();
    if (!controls_.waits() && static_cast<double>(pending()) + count < round_trip / 2 + 1) {
      fill_up_to(progress_.applied + static_cast<InputNumber>(round_trip) + 2, seen);
      pacer_.settle_at(inputs_.newest());
    }
    const std::string held = format_.held(last_input_.empty() ? format_.defaults() : last_input_, input);
    for (int tick = 1; tick <= count; ++tick) inputs_.add({tick < count ? held : input, seen});
    last_input_ = sampled;
    return held == input ? count : 1;
  }

  // A key press does not wait for the next tick: that tick's input is taken early, and shown over a longer time. So
  // the entity responds within the frame, and nothing that was shown has to be taken back.
  bool is_urgent(const std::string& input) {
    if (last_input_.empty()) return false;
    if (lead_ <= 2 && format_.has_press(last_input_, input)) return true;
    if (lead_ > 1 || input == last_input_) return false;
    if (controls_.simulation) return format_.has_key_change(last_input_, input);
    return outcome_of(input) != outcome_of(last_input_);
  }

  std::vector<motion::Components> outcome_of(std::string_view input) {
    std::vector<motion::Components> values;
    if (shown.smooths()) world_->preview(input, [&](const Entity& entity) { values = shown.values_of(entity); });
    return values;
  }

  void ask_for_exact_values(double now) {
    if (is_asking_ || now < next_ask_ || client_->state() != ClientState::connected) return;
    const List<EntityId> ids = world_->inexact();
    if (ids.empty()) return;
    next_ask_ = now + 1 / motion::ExactValues::asks_per_second;
    const auto take = [weak = weak_from_this(), world = worlds_, ids](const Result<Bytes>& reply) {
      const std::shared_ptr<Impl> self = weak.lock();
      if (!self || self->worlds_ != world) return;
      self->is_asking_ = false;
      const auto exact = reply ? motion::ExactValues::read(*reply) : reply.error();
      if (exact) self->world_->take_exact(*exact, ids);
      self->has_news_ = true;
    };
    is_asking_ = static_cast<bool>(
        client_->messages().ask(motion::ExactValues::command_of(controls_), ids, world_->steered, take));
  }

  Handle<Client> client_;
  const RawControls controls_;
  const motion::InputFormat format_{controls_.layout};
  PredictionOptions options_;
  ServerClock clock_;
  motion::InputSender sender_{*client_, controls_};

  motion::InputHistory inputs_{format_.defaults()};
  motion::InputPacer pacer_;
  motion::InputPacer::Progress progress_;
  std::string last_input_;
  std::string clicks_ = format_.defaults();  // That no tick has taken yet.
  double lead_ = 0;                          // How far the prediction is ahead of what is drawn, in ticks.
  double updated_at_ = 0, next_ask_ = 0;

  std::unique_ptr<motion::PredictedWorld> world_;
  std::uint64_t worlds_ = 0;  // That have ended.
  InputNumber reconciled_ = 0;
  double seconds_ = 0;
  bool may_have_entity_ = true, is_new_ = false, has_news_ = false, is_asking_ = false, is_updating_ = false;
  std::map<EntityId, EntityId> confirmations_;  // Their local IDs. They wait until a view has heard of them too.
  std::vector<ScopedSubscription> subscriptions_;
};

RawPrediction::RawPrediction(Client& client, const RawControls& controls, const PredictionOptions& options)
    : impl_(std::make_shared<Impl>(client, controls, options)) {}
RawPrediction::RawPrediction(RawPrediction&&) noexcept = default;
RawPrediction& RawPrediction::operator=(RawPrediction&&) noexcept = default;
RawPrediction::~RawPrediction() = default;

void RawPrediction::smooth(PropertyId id, const Teleports& teleports) { impl_->smooth(id, teleports); }
void RawPrediction::choose(std::function<bool(const Entity&)> predicts) { impl_->chooser = std::move(predicts); }

int RawPrediction::update(const std::string& input, std::optional<Moment> seen) {
  const std::shared_ptr<Impl> kept = impl_;  // A callback may destroy the prediction.
  return kept->update(input, seen);
}

const Entity* RawPrediction::entity() const { return impl_->entity(); }
const Entity* RawPrediction::find(EntityId id) const { return impl_->shown.find(id); }
std::vector<const Entity*> RawPrediction::entities() const { return impl_->shown.entities(); }
void RawPrediction::read(const Entity& entity, PropertyId id, void* value) const {
  impl_->shown.read_in_world(entity, id, value);
}
Subscription RawPrediction::on_confirmed(std::function<void(const Entity&, EntityId)> callback) {
  return impl_->shown.confirmed.add(std::move(callback));
}
std::weak_ptr<Predicted> RawPrediction::predicted() const { return std::shared_ptr<Predicted>(impl_, &impl_->shown); }

PredictionStats RawPrediction::stats() const {
  PredictionStats stats = impl_->stats;
  stats.pending = impl_->pending();
  return stats;
}

}  // namespace tandem::detail
