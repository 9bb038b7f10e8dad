#include <tandem/client.hpp>
#include <tandem/prediction.hpp>

#include "model/messages.hpp"
#include "model/world.hpp"
#include "motion/forecast.hpp"
#include "motion/glide.hpp"
#include "motion/input_translator.hpp"
#include "motion/timing.hpp"

namespace tandem::detail {

/// Takes an input at the start of each of its own ticks, and shows the step over that tick.
class RawPrediction::Impl {
 public:
  Impl(Client& client, RawControls controls, const PredictionOptions& options)
      : client_(client.handle()), controls_(std::move(controls)), options_(options) {
    EntityManager& mirror = client.entities();
    const auto notice = [this](const Entity& entity, auto...) { may_have_entity_ |= !forecast && is_steered(entity); };
    subscriptions_.emplace_back(mirror.on_created(notice));
    subscriptions_.emplace_back(mirror.on_owner_changed(notice));
    subscriptions_.emplace_back(mirror.on_changed(controls_.applied, notice));
    // A new session may bring the same ID back.
    subscriptions_.emplace_back(mirror.on_destroyed([this](const Entity& entity, Removal) {
      has_lost_entity_ |= forecast && entity.id() == forecast->entity().id();
    }));
    subscriptions_.emplace_back(client.on_polled([this](auto) { learn_layout(); }));
  }

  void smooth(PropertyId id, const Teleports& teleports) {
    const PropertyInfo* info = client_ ? motion::find_or_complain(client_->entities(), id) : nullptr;
    if (info == nullptr) return;
    std::erase_if(glides, [&](const motion::Glide& glide) { return glide.property() == id; });
    glides.emplace_back(*info, teleports);
    if (forecast) glides.back().start(forecast->entity());
  }

  int update(const std::string& input, std::optional<Moment> looking_at) {
    constexpr double longest_frame = 0.5;
    constexpr double pace_when_ahead = 0.8;
    if (!client_) {
      forecast.reset();
      return 0;
    }
    const Moment seen = looking_at.value_or(static_cast<Moment>(client_->server_tick()));
    const double now = motion::seconds_in(client_->now());
    const double elapsed = std::clamp(now - std::exchange(updated_at_, now), 0.0, longest_frame);
    const Entity* replica = find_replica();
    if (replica == nullptr) return 0;
    if (const Tick tick = client_->tick_of(replica->id()); std::exchange(news_at_, tick) != tick) reconcile(*replica);

    const double played = elapsed * (replica->get(controls_.ahead) ? pace_when_ahead : 1);
    lead_ -= played;
    int taken = 0;
    for (; may_run_ahead() && (lead_ < 0 || (taken == 0 && is_urgent(input))); ++taken, lead_ += tick_seconds_) {
      forecast->advance({last_input_ = input, seen});
      for (motion::Glide& glide : glides) glide.head_for(forecast->entity());
    }
    lead_ = std::max(lead_, 0.0);
    if (taken > 0 || now - sent_at_ > 2 * tick_seconds_) send(now);

    if (elapsed == 0) return taken;
    const double smoothing = motion::seconds_in(options_.smoothing);
    for (motion::Glide& glide : glides)
      glide.advance(played / (played + lead_), smoothing > 0 ? std::exp(-elapsed / smoothing) : 0);
    return taken;
  }

  std::optional<motion::Forecast> forecast;
  std::vector<motion::Glide> glides;
  PredictionStats stats;

 private:
  // Each session may be with another build, and a server's schema can gain the controls at any time.
  void learn_layout() {
    if (std::exchange(session_, client_->session()) != client_->session()) {
      translator_.reset();
      has_server_layout_ = false;
    }
    if (has_server_layout_) return;
    const Property layout = client_->server_default(controls_.told_layout);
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
    if (forecast) {
      const Entity* replica = client_->entities().find(forecast->entity().id());
      if (!std::exchange(has_lost_entity_, false) && replica != nullptr && is_steered(*replica)) return replica;
      forecast.reset();
      may_have_entity_ = true;
    }
    if (!std::exchange(may_have_entity_, false)) return nullptr;
    for (const Entity& entity : client_->entities().with(controls_.applied)) {
      if (!is_steered(entity)) continue;
      tick_seconds_ = 1.0 / client_->tick_rate();
      const Logger& logger = Access::world(client_->entities()).logger;
      forecast.emplace(entity, controls_, tick_seconds_, std::bind_front(&Logger::write, logger));
      for (motion::Glide& glide : glides) glide.start(forecast->entity());
      lead_ = 0;
      return &entity;
    }
    return nullptr;
  }

  void reconcile(const Entity& replica) {
    if (!forecast->reconcile(replica)) return;
    ++stats.replays;
    double distance = 0;
    for (motion::Glide& glide : glides) distance = std::max(distance, glide.correct(forecast->entity()));
    if (distance == 0) return;
    ++stats.corrections;
    stats.last_correction = distance;
  }

  bool may_run_ahead() const {
    constexpr double waiting_on_the_server = 4;
    const double seconds = motion::seconds_in(client_->stats().round_trip) + motion::seconds_in(options_.patience);
    return client_->state() != ClientState::disconnected &&
           static_cast<double>(forecast->pending()) < seconds / tick_seconds_ + waiting_on_the_server;
  }

  // A key press does not wait for the next tick: that tick's input is taken early, and shown over a longer time. So
  // the entity answers within the frame, and nothing that was shown has to be taken back.
  bool is_urgent(const std::string& input) {
    if (lead_ > tick_seconds_ || input == last_input_ || last_input_.empty() || glides.empty()) return false;
    return outcome_of(input) != outcome_of(last_input_);
  }

  std::vector<motion::Parts> outcome_of(std::string_view input) {
    std::vector<motion::Parts> values;
    forecast->preview(input, [&] {
      for (const motion::Glide& glide : glides) values.push_back(glide.value_of(forecast->entity()));
    });
    return values;
  }

  void send(double now) {
    constexpr int most_commands = 16;
    if (client_->state() != ClientState::connected || !translator_) return;
    sent_at_ = now;
    motion::InputRun run = forecast->unanswered();
    for (motion::TickInput& input : run.inputs) input.bytes = translator_->translate(input.bytes);
    for (int sent = 0; sent < most_commands && !run.inputs.empty(); ++sent)
      client_->messages().send(controls_.command, run.take_command(), forecast->entity().id());
  }

  Handle<Client> client_;
  const RawControls controls_;
  PredictionOptions options_;
  std::uint64_t session_ = 0;
  bool has_server_layout_ = false;  // In this session.
  std::optional<motion::InputTranslator> translator_;
  bool may_have_entity_ = true;
  bool has_lost_entity_ = false;
  Tick news_at_ = 0;
  std::string last_input_;
  double tick_seconds_ = 0, updated_at_ = 0, sent_at_ = 0;
  double lead_ = 0;  // The seconds of inputs taken that have yet to be shown.
  std::vector<ScopedSubscription> subscriptions_;
};

RawPrediction::RawPrediction(Client& client, const RawControls& controls, const PredictionOptions& options)
    : impl_(std::make_unique<Impl>(client, controls, options)) {}
RawPrediction::RawPrediction(RawPrediction&&) noexcept = default;
RawPrediction& RawPrediction::operator=(RawPrediction&&) noexcept = default;
RawPrediction::~RawPrediction() = default;

void RawPrediction::smooth(PropertyId id, const Teleports& teleports) { impl_->smooth(id, teleports); }

int RawPrediction::update(const std::string& input, std::optional<Moment> seen) { return impl_->update(input, seen); }

const Entity* RawPrediction::entity() const { return impl_->forecast ? &impl_->forecast->entity() : nullptr; }

void RawPrediction::read(PropertyId id, void* value) const {
  const auto found = std::ranges::find(impl_->glides, id, &motion::Glide::property);
  if (found != impl_->glides.end()) found->read(value);
}

PredictionStats RawPrediction::stats() const {
  PredictionStats stats = impl_->stats;
  stats.pending = impl_->forecast ? impl_->forecast->pending() : 0;
  return stats;
}

}  // namespace tandem::detail
