#include <tandem/client.hpp>
#include <tandem/detail/pose.hpp>
#include <tandem/prediction.hpp>
#include <tandem/server_clock.hpp>

#include "base/describe.hpp"
#include "motion/input_translator.hpp"
#include "motion/predicted_entity.hpp"
#include "motion/smoothed_property.hpp"
#include "motion/timing.hpp"

namespace tandem::detail {

/// Samples the input at the start of each client tick, steps the predicted entity at once, and spreads the visible
/// movement over that tick.
class RawPrediction::Impl final : public Predicted {
 public:
  Impl(Client& client, RawControls controls, const PredictionOptions& options)
      : client_(client.handle()), controls_(std::move(controls)), options_(options), clock_(client) {
    EntityManager& mirror = client.entities();
    const auto notice = [this](const Entity& entity, auto...) { may_have_entity_ |= !predicted && is_steered(entity); };
    subscriptions_.emplace_back(mirror.on_created(notice));
    subscriptions_.emplace_back(mirror.on_owner_changed(notice));
    subscriptions_.emplace_back(mirror.on_changed(controls_.applied, notice));
    // A new session may bring the same ID back.
    subscriptions_.emplace_back(mirror.on_destroyed([this](const Entity& entity, Removal) {
      has_lost_entity_ |= predicted && entity.id() == predicted->entity().id();
    }));
    subscriptions_.emplace_back(client.on_polled([this](auto) { learn_layout(); }));
  }

  const Entity* entity() const override { return predicted ? &predicted->entity() : nullptr; }
  void read(PropertyId id, void* value) const override {
    const auto found = std::ranges::find(smoothed, id, &motion::SmoothedProperty::property);
    if (found != smoothed.end()) found->read(value);
  }

  // A rider is put on its parent's newest pose. An Interpolation knows the smooth one.
  void read_in_world(PropertyId id, void* value) const {
    const AttachmentInfo* attachment = client_ && predicted ? client_->schema().attachment() : nullptr;
    const bool is_pose = attachment != nullptr && attachment->is_relative(id);
    const Entity* parent = is_pose ? client_->entities().find(entity()->get(attachment->parent)) : nullptr;
    const std::optional<Pose> frame = parent != nullptr ? world_pose(*parent) : std::nullopt;
    if (!frame) return read(id, value);
    const Pose local = local_pose(*entity(), std::bind_front(&Impl::read, this));
    store_part(compose(*frame, local), *client_->schema().find(id), value);
  }

  void smooth(PropertyId id, const Teleports& teleports) {
    const PropertyInfo* info = client_ ? motion::find_or_log(client_->entities(), id) : nullptr;
    if (info == nullptr) return;
    std::erase_if(smoothed, [&](const motion::SmoothedProperty& property) { return property.property() == id; });
    smoothed.emplace_back(*info, teleports);
    if (predicted) smoothed.back().start(predicted->entity());
  }

  int update(const std::string& input, std::optional<Moment> looking_at) {
    constexpr double longest_frame = 0.5;
    if (!client_) {
      predicted.reset();
      return 0;
    }
    const Moment seen = looking_at.value_or(static_cast<Moment>(client_->server_tick()));
    const double now = motion::seconds_in(client_->now());
    const double elapsed = std::clamp(now - std::exchange(updated_at_, now), 0.0, longest_frame);
    clock_.update();
    const Entity* replica = find_replica();
    if (replica == nullptr) return 0;
    reconcile(*replica);

    const double played = elapsed * pace(*replica);
    lead_ -= played;
    int taken = 0;
    for (; may_run_ahead() && (lead_ < 0 || (taken == 0 && is_urgent(input))); ++taken, lead_ += tick_seconds_) {
      predicted->advance({last_input_ = input, seen});
      for (motion::SmoothedProperty& property : smoothed) property.follow_step(predicted->entity());
    }
    lead_ = std::max(lead_, 0.0);
    if (taken > 0 || now - sent_at_ > 2 * tick_seconds_) send(now);

    if (elapsed == 0) return taken;
    const double smoothing = motion::seconds_in(options_.smoothing);
    for (motion::SmoothedProperty& property : smoothed)
      property.advance(played / (played + lead_), smoothing > 0 ? std::exp(-elapsed / smoothing) : 0);
    return taken;
  }

  std::optional<motion::PredictedEntity> predicted;
  std::vector<motion::SmoothedProperty> smoothed;
  PredictionStats stats;

 private:
  // Each session may be with another build, and a server's schema can gain the controls at any time.
  void learn_layout() {
    if (std::exchange(session_, client_->session()) != client_->session()) {
      translator_.reset();
      has_server_layout_ = false;
    }
    if (has_server_layout_) return;
    const Property layout = client_->server_default(controls_.layout_property);
    if (layout.kind() != Kind::bytes) return;
    has_server_layout_ = true;
    const auto translator = motion::InputTranslator::between(controls_.layout.bytes, layout.stored<std::string>());
    if (!translator) return refuse(translator.error());
    translator_ = *translator;
  }

  void refuse(const Error& conflict) {
    const std::string_view name = std::string_view(controls_.command.name).substr(RawControls::prefix.size());
    client_->disconnect(
        {ReasonCode::schema_conflict, "controls " + in_quotes(name) + ": " + conflict.message +
                                          "; only append fields to an input, or give the controls a new name"});
  }

  bool is_steered(const Entity& entity) const {
    return entity.is_replica() && client_->id() && entity.owner() == client_->id() && entity.has(controls_.applied);
  }

  const Entity* find_replica() {
    if (predicted) {
      const Entity* replica = client_->entities().find(predicted->entity().id());
      if (!std::exchange(has_lost_entity_, false) && replica != nullptr && is_steered(*replica)) return replica;
      predicted.reset();
      may_have_entity_ = true;
    }
    if (!std::exchange(may_have_entity_, false)) return nullptr;
    for (const Entity& entity : client_->entities().with(controls_.applied)) {
      if (!is_steered(entity)) continue;
      tick_seconds_ = 1.0 / client_->tick_rate();
      predicted.emplace(entity, controls_, tick_seconds_, [client = client_](LogLevel level, std::string_view line) {
        if (client) client->entities().log(level, line);
      });
      for (motion::SmoothedProperty& property : smoothed) property.start(predicted->entity());
      lead_ = 0;
      return &entity;
    }
    return nullptr;
  }

  void reconcile(const Entity& replica) {
    const Tick tick = client_->tick_of(replica.id());
    const bool was_wrong = std::exchange(reconciled_tick_, tick) != tick && predicted->reconcile(replica);
    if (!predicted->set_step_seconds(tick_seconds_ * client_->time_scale()) && !was_wrong) return;
    ++stats.replays;
    double distance = 0;
    for (motion::SmoothedProperty& property : smoothed)
      distance = std::max(distance, property.correct(predicted->entity()));
    if (distance == 0) return;
    ++stats.corrections;
    stats.last_correction = distance;
  }

  // Inputs are taken no faster than the server uses them up.
  double pace(const Entity& replica) const {
    constexpr double pace_when_ahead = 0.8;
    constexpr double noticeably_slow = 0.9;
    return (clock_.pace() < noticeably_slow ? clock_.pace() : 1) * (replica.get(controls_.ahead) ? pace_when_ahead : 1);
  }

  bool may_run_ahead() const {
    const auto waiting_on_the_server = static_cast<double>(3 + client_->snapshot_ticks());
    const double seconds = motion::seconds_in(client_->stats().round_trip) + motion::seconds_in(options_.patience);
    return client_->state() != ClientState::disconnected && client_->time_scale() > 0 &&
           static_cast<double>(predicted->pending()) < seconds / tick_seconds_ + waiting_on_the_server;
  }

  // A key press does not wait for the next tick: that tick's input is taken early, and shown over a longer time. So
  // the entity responds within the frame, and nothing that was shown has to be taken back.
  bool is_urgent(const std::string& input) {
    if (lead_ > tick_seconds_ || input == last_input_ || last_input_.empty() || smoothed.empty()) return false;
    return outcome_of(input) != outcome_of(last_input_);
  }

  std::vector<motion::Components> outcome_of(std::string_view input) {
    std::vector<motion::Components> values;
    predicted->preview(input, [&] {
      for (const motion::SmoothedProperty& property : smoothed)
        values.push_back(property.value_of(predicted->entity()));
    });
    return values;
  }

  void send(double now) {
    constexpr int most_commands = 16;
    if (client_->state() != ClientState::connected || !translator_) return;
    sent_at_ = now;
    motion::InputSequence run = predicted->unacknowledged();
    for (motion::TickInput& input : run.inputs) input.bytes = translator_->translate(input.bytes);
    for (int sent = 0; sent < most_commands && !run.inputs.empty(); ++sent)
      client_->messages().send(controls_.command, run.take_command(), predicted->entity().id());
  }

  Handle<Client> client_;
  const RawControls controls_;
  PredictionOptions options_;
  ServerClock clock_;
  std::uint64_t session_ = 0;
  bool has_server_layout_ = false;  // In this session.
  std::optional<motion::InputTranslator> translator_;
  bool may_have_entity_ = true;
  bool has_lost_entity_ = false;
  Tick reconciled_tick_ = 0;
  std::string last_input_;
  double tick_seconds_ = 0, updated_at_ = 0, sent_at_ = 0;
  double lead_ = 0;  // How far the prediction is ahead of what is drawn, in seconds.
  std::vector<ScopedSubscription> subscriptions_;
};

RawPrediction::RawPrediction(Client& client, const RawControls& controls, const PredictionOptions& options)
    : impl_(std::make_shared<Impl>(client, controls, options)) {}
RawPrediction::RawPrediction(RawPrediction&&) noexcept = default;
RawPrediction& RawPrediction::operator=(RawPrediction&&) noexcept = default;
RawPrediction::~RawPrediction() = default;

void RawPrediction::smooth(PropertyId id, const Teleports& teleports) { impl_->smooth(id, teleports); }

int RawPrediction::update(const std::string& input, std::optional<Moment> seen) { return impl_->update(input, seen); }

const Entity* RawPrediction::entity() const { return impl_->entity(); }
void RawPrediction::read(PropertyId id, void* value) const { impl_->read_in_world(id, value); }
std::weak_ptr<const Predicted> RawPrediction::predicted() const { return impl_; }

PredictionStats RawPrediction::stats() const {
  PredictionStats stats = impl_->stats;
  stats.pending = impl_->predicted ? impl_->predicted->pending() : 0;
  return stats;
}

}  // namespace tandem::detail
