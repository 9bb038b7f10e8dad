#include <cmath>
#include <list>

#include <tandem/interpolation_source.hpp>
#include <tandem/recording.hpp>

#include "base/scope_exit.hpp"
#include "model/access.hpp"
#include "recording/frame_player.hpp"
#include "recording/replay_messages.hpp"
#include "recording/tick_rates.hpp"

namespace tandem {

/// Keeps the time of a replay, and hands out its events.
class Replay::Impl final : public InterpolationSource {
 public:
  Impl(const Schema& schema, bool adopts_schema, ReplayOptions options)
      : mirror(schema, options.log),
        messages(options.log),
        options_(std::move(options)),
        player_(mirror, adopts_schema, options_, std::bind_front(&Impl::after_frame, this)) {
    detail::Access::make_mirror(mirror);
  }

  /// Runs one of the calls that move the mirror.
  template <class Step>
  Status run(Step step) {
    if (busy_)
      return Error{ErrorCode::invalid_state, "a replay cannot be opened or moved from one of its own callbacks"};
    busy_ = true;
    const detail::ScopeExit done([&] { busy_ = false; });
    return step();
  }

  Status open(Result<recording::FileReader> opened) {
    if (Status valid = mirror.schema().status(); !valid) return valid;
    if (!opened) return opened.error();
    file = *std::move(opened);
    player_.reset();
    Status shown = seek(0);
    if (!shown) file.reset();
    return shown;
  }

  Status advance(double seconds) {
    if (!file) return not_open();
    if (!(seconds >= 0))
      return Error{ErrorCode::invalid_argument, "a replay advances by 0 or more; use seek() to go back"};
    // A tick's length is seldom exact as a double, and advancing by it must not fall just short.
    constexpr double slack = 1e-6;
    const Tick ahead = file->index().last_tick - tick();
    const double ticks = recording::ticks_after(file->index().labels, tick(), fraction_, seconds);
    const double whole = std::floor(ticks + slack);
    const bool passes_end = whole > static_cast<double>(ahead);
    fraction_ = passes_end ? 0 : ticks - whole;
    target_ = tick() + (passes_end ? ahead : static_cast<Tick>(whole));
    phase_ = Phase::advancing;
    if (!is_interpolated_) deliver_events(UINT64_MAX);
    const Status played = play_to_target();
    if (is_interpolated_) deliver_events(tick() < file->index().last_tick ? tick() : UINT64_MAX);
    return played && passes_end ? file->end_status() : played;
  }

  Status seek(Tick wanted) {
    if (!file) return not_open();
    const recording::Index& index = file->index();
    target_ = std::clamp(wanted, index.first_tick(), index.last_tick);
    fraction_ = moment_ = 0;
    // No advance leads to the first tick, so its events run with the one that leaves it.
    events_from_ = target_ == index.first_tick() ? target_ : target_ + 1;
    events_.clear();
    ++epoch_;
    phase_ = Phase::jumping;
    // To blend at the target, an Interpolation needs the samples before it as well as those after.
    const Tick start = target_ - std::min(margin(), target_ - index.points.front().whole_at);
    Status played = player_.jump(*file, start, events_from_);
    phase_ = Phase::filling_margin;
    if (is_interpolated_) report_all();
    if (played) played = play_to_target();
    return played && wanted > target_ ? file->end_status() : played;
  }

  void read_ahead() {
    is_interpolated_ = true;
    player_.follow_updates();
  }

  Tick tick() const { return std::min(target_, player_.tick()); }

  EntityManager& entities() override { return mirror; }
  Tick tick_of(const Entity& entity) const override { return player_.tick_of(entity); }
  int tick_rate() const override { return file ? recording::label_at(file->index().labels, tick())->tick_rate : 0; }
  Moment moment() const override { return moment_; }
  std::uint64_t epoch() const override { return epoch_; }
  Tick interval_of(EntityId entity) const override { return player_.interval_of(entity); }

  // A server's recording lacks nothing. A client's may lack two snapshots in a row, or a slow frame's. And a client
  // that does not interpolate is not told of long intervals, so an entity's own last gap counts too.
  Tick longest_loss(EntityId id) const override {
    const Entity* entity = mirror.find(id);
    if (entity == nullptr || !is_of_client()) return 1;
    const Tick slow_frame = static_cast<Tick>(tick_rate()) / 10;
    return std::max(3 * interval_of(id) + slow_frame, std::min(2 * player_.previous_gap(*entity), margin()));
  }

  EntityManager mirror;
  recording::ReplayMessages messages;
  std::optional<recording::FileReader> file;

 private:
  enum class Phase : std::uint8_t { jumping, filling_margin, advancing };

  static Error not_open() { return {ErrorCode::invalid_state, "the replay has no recording; open() one first"}; }

  bool is_of_client() const { return file && file->index().labels.front().client; }

  /// How many ticks the mirror is kept ahead. Half a second spans the gaps in what a client was sent.
  Tick margin() const {
    if (!is_interpolated_) return 0;
    if (!is_of_client()) return 1;
    return static_cast<Tick>(std::ceil(recording::ticks_after(file->index().labels, target_, 1, 0.5)));
  }

  Status play_to_target() {
    Status played = player_.play(*file, target_ + std::min(margin(), file->index().last_tick - target_));
    // Only now, or an Interpolation would take the samples on the way for late ones.
    moment_ = std::min(static_cast<Moment>(target_) + std::max(fraction_, 0.0), static_cast<Moment>(player_.tick()));
    return played;
  }

  void after_frame(recording::Notes& notes) {
    if (player_.tick() >= events_from_) std::ranges::move(notes.events, std::back_inserter(events_));
    if (is_interpolated_ && phase_ != Phase::jumping) updated(player_.updates());
    if (!is_interpolated_ && phase_ == Phase::advancing) deliver_events(UINT64_MAX);
  }

  void deliver_events(Tick until) {
    for (auto next = events_.begin(); next != events_.end();) {
      const Tick shown_at = next->tick + next->until_snapshot;
      if (shown_at > until) {
        ++next;
        continue;
      }
      const recording::Notes::Event event = std::move(*next);
      next = events_.erase(next);
      received(std::min(shown_at, tick()), event.name, event.values, event.subject);
      messages.deliver(event);
    }
  }

  void report_all() {
    std::vector<EntityUpdate> updates;
    for (const Entity& entity : mirror) {
      if (entity.is_replica()) updates.push_back({&entity, tick_of(entity)});
    }
    updated(updates);
  }

  ReplayOptions options_;
  recording::FramePlayer player_;
  bool busy_ = false;
  bool is_interpolated_ = false;
  Phase phase_ = Phase::jumping;
  Tick target_ = 0;
  double fraction_ = 0;  // Of a tick, played since the target.
  Moment moment_ = 0;
  std::uint64_t epoch_ = 0;
  Tick events_from_ = 0;
  std::list<recording::Notes::Event> events_;  // Those that were read before their time.
};

Replay::Replay(const Schema& schema, ReplayOptions options)
    : impl_(std::make_unique<Impl>(schema, false, std::move(options))) {}
Replay::Replay(ReplayOptions options) : impl_(std::make_unique<Impl>(Schema(), true, std::move(options))) {}
Replay::Replay(Replay&&) noexcept = default;
Replay& Replay::operator=(Replay&&) noexcept = default;
Replay::~Replay() = default;

Result<void> Replay::open(const std::string& path) {
  return impl_->run([&] { return impl_->open(recording::FileReader::open(path)); });
}
Result<void> Replay::open(const Recorder& recorder) {
  const Result<std::string> bytes = recorder.copy();
  if (!bytes) return bytes.error();
  return impl_->run([&] { return impl_->open(recording::FileReader::in_memory(*bytes)); });
}
Result<void> Replay::advance(std::chrono::duration<double> time) {
  return impl_->run([&] { return impl_->advance(time.count()); });
}
Result<void> Replay::seek(Tick tick) {
  return impl_->run([&] { return impl_->seek(tick); });
}

Tick Replay::tick() const { return impl_->tick(); }
Tick Replay::first_tick() const { return impl_->file ? impl_->file->index().first_tick() : 0; }
Tick Replay::last_tick() const { return impl_->file ? impl_->file->index().last_tick : 0; }
int Replay::tick_rate() const { return impl_->tick_rate(); }
std::chrono::duration<double> Replay::time_of(Tick tick) const {
  if (!impl_->file) return {};
  return std::chrono::duration<double>(recording::seconds_between(impl_->file->index().labels, first_tick(), tick));
}
bool Replay::is_cut_off() const { return impl_->file && impl_->file->is_cut_off(); }
ClientId Replay::recorded_by() const { return impl_->file ? impl_->file->index().labels.front().client : ClientId(); }

EntityManager& Replay::entities() { return impl_->mirror; }
const EntityManager& Replay::entities() const { return impl_->mirror; }
const Schema& Replay::schema() const { return impl_->mirror.schema(); }
ClientMessages& Replay::messages() { return impl_->messages; }

Replay::operator InterpolationSource&() {
  impl_->read_ahead();
  return *impl_;
}

}  // namespace tandem
