#include <deque>
#include <unordered_map>
#include <variant>

#include <tandem/client.hpp>
#include <tandem/recording.hpp>
#include <tandem/server.hpp>

#include "base/logger.hpp"
#include "recording/frame_writer.hpp"
#include "recording/notes.hpp"
#include "recording/recent_frames.hpp"
#include "recording/world_copy.hpp"

namespace tandem {

class Recorder::Impl {
 public:
  using Sink = std::variant<recording::FileWriter, recording::RecentFrames>;

  Impl(Sink sink, RecorderOptions options) : sink_(std::move(sink)), options_(std::move(options)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { close(); }

  template <class Source>
  static Result<Recorder> start(Source& source, const std::string& path, RecorderOptions options) {
    Result<recording::FileWriter> file = recording::FileWriter::create(path, options.secrets);
    if (!file) return file.error();
    return begin(source, *std::move(file), std::move(options));
  }

  template <class Source>
  static Result<Recorder> keep_last(Source& source, double seconds, RecorderOptions options) {
    if (!(seconds > 0)) return Error{ErrorCode::invalid_argument, "keep_last() needs a length of more than 0"};
    recording::RecentFrames recent(seconds, options.max_memory_bytes);
    return begin(source, std::move(recent), std::move(options));
  }

  void close() {
    hook_.cancel();
    event_hook_.cancel();
    frame_writer_.reset();
    world_copy_.reset();
    history_.reset();
    auto* file = std::get_if<recording::FileWriter>(&sink_);
    if (!std::exchange(is_closed_, true) && status && file != nullptr) check(file->finish(tick_));
  }

  std::uint64_t bytes_written() const {
    return std::visit([](const auto& sink) { return sink.size(); }, sink_);
  }

  Result<std::string> copy() const {
    if (const auto* recent = std::get_if<recording::RecentFrames>(&sink_)) return recent->copy(tick_);
    return Error{ErrorCode::invalid_argument, "the recorder writes to a file; open that, or use Recorder::keep_last()"};
  }

  Status status;

 private:
  template <class Source>
  static Recorder begin(Source& source, Sink sink, RecorderOptions options) {
    auto impl = std::make_unique<Impl>(std::move(sink), std::move(options));
    impl->follow(source);
    return Recorder(std::move(impl));
  }

  void follow(Server& server) {
    frame_writer_.emplace(options_.secrets ? world_copy_.emplace(server.entities()).history()
                                           : history_.emplace(server.entities(), server.changes().tick() + 1));
    const auto handle = server.handle();
    event_hook_ = server.messages().on_sent([this, handle](To to, std::string_view name, const Row& values) {
      const bool is_about_entity = to.kind == To::Kind::viewers;
      if (to.kind != To::Kind::everyone && !is_about_entity && !options_.secrets) return;
      const EntityId subject(is_about_entity ? to.number : 0);
      if (is_about_entity && (!subject || is_local(subject))) return;
      unsent_.push_back({handle->current_tick() + 1, std::string(name), values, subject});
    });
    hook_ = server.on_ticked([this, handle](const ChangeSet& changes) { record(*handle, changes); });
  }

  void record(const Server& server, const ChangeSet& changes) {
    if (history_ && changes.tick() > history_->now()) history_->commit(changes);
    if (history_ && !history_->has_begun()) return;
    if (!has_begun_) write_label({0, std::clamp(server.tick_rate(), 1, max_tick_rate)});
    // An event that was sent from on_ticked() leaves with the tick after.
    for (; !unsent_.empty() && unsent_.front().tick <= changes.tick(); unsent_.pop_front()) {
      if (can_be_seen(unsent_.front().subject, server, changes)) notes_.events.push_back(std::move(unsent_.front()));
    }
    record(changes.tick());
  }

  static bool can_be_seen(EntityId subject, const Server& server, const ChangeSet& changes) {
    if (!subject || server.entities().find(subject) != nullptr) return true;
    return std::ranges::any_of(
        changes, [&](const Change& change) { return change.entity().id() == subject && !change.created(); });
  }

  void follow(Client& client) {
    frame_writer_.emplace(world_copy_.emplace(client.entities()).history());
    const auto handle = client.handle();
    event_hook_ = client.messages().on_any([this, handle](std::string_view name, const Row& values, EntityId subject) {
      if (!follow_session(*handle)) return;
      const Tick tick = handle->messages().tick();
      notes_.events.push_back(
          {tick + tick_offset_, std::string(name), values, subject, handle->snapshot_of(tick) - tick});
    });
    hook_ = client.on_polled([this, handle](std::span<const EntityUpdate> updates) { record(*handle, updates); });
  }

  /// False while there is nothing to record.
  bool follow_session(const Client& client) {
    if (client.tick_rate() == 0 || (!has_begun_ && !client.synced())) return false;
    if (std::exchange(session_, client.session()) == client.session()) return true;
    // Another session may be with another server, whose ticks are behind or far ahead, and of another length.
    if (has_begun_) tick_offset_ = tick_ + 1 - client.server_tick();
    if (client.tick_rate() != tick_rate_) write_label({has_begun_ ? tick_ + 1 : 0, client.tick_rate(), client.id()});
    return true;
  }

  void record(const Client& client, std::span<const EntityUpdate> updates) {
    if (!follow_session(client)) {
      if (has_begun_ && !notes_.events.empty()) record(tick_);  // They came with a redirect.
      return;
    }
    const Tick tick = client.server_tick() + tick_offset_;
    if (has_begun_ && tick == tick_ && !world_copy_->has_news() && notes_.events.empty()) return;
    notes_.lists_all_updates = frame_writer_->is_in_key(tick);
    if (notes_.lists_all_updates) intervals_.clear();
    for (const EntityUpdate& update : updates) {
      const EntityId id = update.entity->id();
      const Tick interval = client.interval_of(id);
      if (note_interval(id, interval) || notes_.lists_all_updates || update.tick != client.server_tick())
        notes_.updates.push_back({id, update.tick + tick_offset_, interval});
    }
    record(tick);
  }

  /// Whether the interval is news to a reader that began at the last key.
  bool note_interval(EntityId id, Tick interval) {
    if (interval == 1) return intervals_.erase(id) != 0;
    return std::exchange(intervals_[id], interval) != interval;
  }

  void record(Tick tick) {
    tick_ = tick;
    has_begun_ = true;
    do {
      const bool says_something = frame_writer_->write_frame(
          tick, world_copy_ ? world_copy_->commit() : std::vector<EntityId>(), std::exchange(notes_, {}).encode(tick));
      // An empty frame each second shows how long a recording went on before it was cut off.
      if (!says_something && tick < written_tick_ + tick_rate_) continue;
      written_tick_ = tick;
      write(frame_writer_->frame());
    } while (world_copy_ && world_copy_->has_news());
    if (!status) close();
  }

  void write_label(const recording::Label& label) {
    tick_rate_ = label.tick_rate;
    write(label);
    Tick interval = options_.seek_interval;
    if (const auto* recent = std::get_if<recording::RecentFrames>(&sink_); recent != nullptr && interval == 0)
      interval = recent->seek_interval(tick_rate_);
    frame_writer_->set_seek_interval(interval);
  }

  template <class Block>
  void write(const Block& block) {
    if (status) check(std::visit([&](auto& sink) { return sink.write(block); }, sink_));
  }

  void check(const Status& outcome) {
    if (!outcome) status = logger_.fail(outcome.error().code, "the recording stops: " + outcome.error().message);
  }

  Sink sink_;
  RecorderOptions options_;
  Logger logger_{options_.log};
  std::optional<replication::SnapshotHistory> history_;  // Of a server, unless it is copied for its secrets.
  std::optional<recording::WorldCopy> world_copy_;
  std::optional<recording::FrameWriter> frame_writer_;
  std::deque<recording::Notes::Event> unsent_;  // A server's events, until the tick with which they leave.
  recording::Notes notes_;                      // For the next frame.
  std::unordered_map<EntityId, Tick> intervals_;
  int tick_rate_ = 0;
  std::uint64_t session_ = 0;
  Tick tick_offset_ = 0;
  Tick tick_ = 0;
  Tick written_tick_ = 0;
  bool has_begun_ = false;
  bool is_closed_ = false;
  ScopedSubscription hook_, event_hook_;
};

Result<Recorder> Recorder::start(Server& server, const std::string& path, RecorderOptions options) {
  return Impl::start(server, path, std::move(options));
}
Result<Recorder> Recorder::start(Client& client, const std::string& path, RecorderOptions options) {
  return Impl::start(client, path, std::move(options));
}
Result<Recorder> Recorder::keep_last(Server& server, std::chrono::duration<double> length, RecorderOptions options) {
  return Impl::keep_last(server, length.count(), std::move(options));
}
Result<Recorder> Recorder::keep_last(Client& client, std::chrono::duration<double> length, RecorderOptions options) {
  return Impl::keep_last(client, length.count(), std::move(options));
}

Recorder::Recorder(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Recorder::Recorder(Recorder&&) noexcept = default;
Recorder& Recorder::operator=(Recorder&&) noexcept = default;
Recorder::~Recorder() = default;

Status Recorder::status() const { return impl_->status; }
std::uint64_t Recorder::bytes_written() const { return impl_->bytes_written(); }
Result<std::string> Recorder::copy() const { return impl_->copy(); }

Result<void> Recorder::close() {
  impl_->close();
  return impl_->status;
}

}  // namespace tandem
