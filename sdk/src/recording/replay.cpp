#include <cmath>

#include <tandem/recording.hpp>

#include "base/printable.hpp"
#include "base/scope_exit.hpp"
#include "model/access.hpp"
#include "recording/recording_file.hpp"
#include "replication/client/mirror.hpp"

namespace tandem {

class Replay::Impl {
 public:
  Impl(const Schema& schema, bool adopts_schema, ReplayOptions options)
      : entities(schema, options.log), options_(std::move(options)), adopts_schema_(adopts_schema) {
    detail::Access::make_mirror(entities);
  }

  /// Runs one of the calls that move the mirror.
  template <class Step>
  Status run(Step step) {
    if (std::exchange(busy_, true))
      return Error{ErrorCode::invalid_state, "a replay cannot be opened or moved from one of its own callbacks"};
    const detail::ScopeExit done([&] { busy_ = false; });
    return step();
  }

  Status open(const std::string& path) {
    if (Status valid = entities.schema().status(); !valid) return valid;
    Result<recording::FileReader> opened = recording::FileReader::open(path);
    if (!opened) return opened.error();
    file = *std::move(opened);
    mirror_.reset();
    Status shown = seek(0);
    if (!shown) file.reset();
    return shown;
  }

  Status advance(double seconds) {
    if (!file) return not_open();
    if (!(seconds >= 0))
      return Error{ErrorCode::invalid_argument, "a replay advances by 0 or more; use seek() to go back"};
    if (!mirror_) return failure_;
    // A tick's length is seldom exact as a double, and advancing by it must not fall just short.
    constexpr double slack = 1e-6;
    const Tick ahead = file->index().last_tick - tick;
    const double ticks = fraction_ + seconds * file->header().tick_rate;
    const double whole = std::floor(ticks + slack);
    const bool passes_end = whole > static_cast<double>(ahead);
    fraction_ = passes_end ? 0 : ticks - whole;
    const Status played = play(tick + (passes_end ? ahead : static_cast<Tick>(whole)));
    return played && passes_end ? file->end_status() : played;
  }

  Status seek(Tick wanted) {
    if (!file) return not_open();
    const recording::Index& index = file->index();
    const Tick target = std::clamp(wanted, index.points.front().whole_at, index.last_tick);
    const recording::SeekPoint point =
        *--std::ranges::upper_bound(index.points, target, {}, &recording::SeekPoint::whole_at);
    const Batch batch(entities);
    fraction_ = 0;
    const bool restarts = !mirror_ || target < tick || point.offset > file->offset();
    if (restarts) {
      mirror_.emplace(entities, adopts_schema_,
                      replication::Mirror::Limits{options_.max_entities, options_.max_entity_bytes}, true);
      file->go_to(point.offset);
      is_fresh_ = in_first_key_ = true;
      epoch_ = 0;
      tick = 0;
    }
    const Status played = play(target);
    // Part of a key is not the world of any tick.
    if (!played && in_first_key_) abandon(played);
    // What is left from before the seek goes only now, since an entity may be younger than the key.
    if (restarts && mirror_) mirror_->remove_older_than(1);
    return played && wanted > target ? file->end_status() : played;
  }

  EntityManager entities;
  std::optional<recording::FileReader> file;
  Tick tick = 0;

 private:
  static Error not_open() { return {ErrorCode::invalid_state, "the replay has no recording; open() one first"}; }

  Status play(Tick target) {
    while (true) {
      const std::uint64_t offset = file->offset();
      const Result<bool> read = file->read(frame_, target);
      if (!read) return read.error();
      if (!*read) break;
      const Batch batch(entities);
      try {
        apply();
      } catch (const wire::Refusal& refusal) {
        const bool is_limit = refusal.code == ReasonCode::limit_exceeded;
        return abandon(Error{is_limit ? ErrorCode::limit_exceeded : ErrorCode::wrong_type,
                             "cannot play the recording: " + printable(refusal.what())});
      } catch (const wire::Malformed& error) {
        return abandon(file->damaged(offset, error.what()));
      }
      tick = frame_.tick;
    }
    tick = target;
    return {};
  }

  void apply() {
    InputArchive in(frame_.body);
    const Tick stream_tick = in.read_varint();
    wire::require(stream_tick > mirror_->newest() && stream_tick >> 62 == 0, "a tick is out of order");
    const bool is_fresh = std::exchange(is_fresh_, false);
    wire::require(frame_.starts_key || !is_fresh, "a seek point is at no key");
    if (frame_.starts_key) read_news(in, is_fresh);
    read_news(in, !is_fresh);
    wire::require(
        mirror_->apply(stream_tick, epoch_ % wire::epochs_told_apart, in.rest()) && mirror_->take_mismatch().empty(),
        "a tick does not follow from those before it");
    if (frame_.ends_key) in_first_key_ = false;
  }

  void read_news(InputArchive& in, bool is_needed) {
    InputArchive catalog(in.take(in.read_varint()));
    InputArchive codes(in.take(in.read_varint()));
    if (is_needed && !catalog.rest().empty()) mirror_->remote_schema().load_catalog(catalog, options_.max_properties);
    if (!is_needed || codes.rest().empty()) return;
    mirror_->remote_schema().load_codes(codes);
    ++epoch_;
  }

  /// Empties the mirror, which is of no use until the next seek.
  Status abandon(Status why) {
    mirror_.reset();
    for (Entity& entity : entities) {
      if (entity.is_replica()) detail::Access::destroy(entity, Removal::left_view);
    }
    return failure_ = std::move(why);
  }

  ReplayOptions options_;
  bool adopts_schema_;
  bool busy_ = false;
  std::optional<replication::Mirror> mirror_;
  bool is_fresh_ = false;
  bool in_first_key_ = false;
  unsigned epoch_ = 0;
  double fraction_ = 0;  // Of a tick, played since the one shown.
  recording::Frame frame_;
  Status failure_;
};

Replay::Replay(const Schema& schema, ReplayOptions options)
    : impl_(std::make_unique<Impl>(schema, false, std::move(options))) {}
Replay::Replay(ReplayOptions options) : impl_(std::make_unique<Impl>(Schema(), true, std::move(options))) {}
Replay::Replay(Replay&&) noexcept = default;
Replay& Replay::operator=(Replay&&) noexcept = default;
Replay::~Replay() = default;

Result<void> Replay::open(const std::string& path) {
  return impl_->run([&] { return impl_->open(path); });
}
Result<void> Replay::advance(std::chrono::duration<double> time) {
  return impl_->run([&] { return impl_->advance(time.count()); });
}
Result<void> Replay::seek(Tick tick) {
  return impl_->run([&] { return impl_->seek(tick); });
}

Tick Replay::tick() const { return impl_->tick; }
Tick Replay::first_tick() const { return impl_->file ? impl_->file->index().points.front().whole_at : 0; }
Tick Replay::last_tick() const { return impl_->file ? impl_->file->index().last_tick : 0; }
int Replay::tick_rate() const { return impl_->file ? impl_->file->header().tick_rate : 0; }
bool Replay::is_cut_off() const { return impl_->file && impl_->file->is_cut_off(); }
ClientId Replay::recorded_by() const { return impl_->file ? impl_->file->header().client : ClientId(); }

EntityManager& Replay::entities() { return impl_->entities; }
const EntityManager& Replay::entities() const { return impl_->entities; }
const Schema& Replay::schema() const { return impl_->entities.schema(); }

}  // namespace tandem
