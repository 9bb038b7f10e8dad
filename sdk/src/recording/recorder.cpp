#include <tandem/client.hpp>
#include <tandem/recording.hpp>
#include <tandem/server.hpp>

#include "base/logger.hpp"
#include "recording/frame_writer.hpp"
#include "recording/world_copy.hpp"

namespace tandem {

class Recorder::Impl {
 public:
  Impl(recording::FileWriter file, RecorderOptions options) : file_(std::move(file)), options_(std::move(options)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { close(); }

  template <class Source>
  static Result<Recorder> start(Source& source, const std::string& path, RecorderOptions options) {
    Result<recording::FileWriter> file = recording::FileWriter::create(path, options.secrets);
    if (!file) return file.error();
    auto impl = std::make_unique<Impl>(*std::move(file), std::move(options));
    impl->follow(source);
    return Recorder(std::move(impl));
  }

  void close() {
    hook_.cancel();
    frame_writer_.reset();
    world_copy_.reset();
    history_.reset();
    if (!std::exchange(is_closed_, true) && status) check(file_.finish(tick_));
  }

  std::uint64_t bytes_written() const { return file_.size(); }

  Status status;

 private:
  void follow(Server& server) {
    frame_writer_.emplace(options_.secrets ? world_copy_.emplace(server.entities()).history()
                                           : history_.emplace(server.entities(), server.changes().tick() + 1),
                          options_.seek_interval);
    header_.tick_rate = std::clamp(server.tick_rate(), 1, max_tick_rate);
    hook_ = server.on_ticked([this](const ChangeSet& changes) {
      if (history_ && changes.tick() > history_->now()) history_->commit(changes);
      if (!history_ || history_->has_begun()) record(changes.tick());
    });
  }

  void follow(Client& client) {
    frame_writer_.emplace(world_copy_.emplace(client.entities()).history(), options_.seek_interval);
    hook_ = client.on_polled([this, handle = client.handle()](auto /*updates*/) { record(*handle); });
  }

  void record(const Client& client) {
    if (client.tick_rate() == 0 || (!has_begun_ && !client.synced())) return;
    if (!has_begun_) header_ = {client.tick_rate(), client.id()};
    // Another session may be with another server, whose ticks are behind or far ahead.
    if (std::exchange(session_, client.session()) != client.session() && has_begun_)
      tick_offset_ = tick_ + 1 - client.server_tick();
    const Tick tick = client.server_tick() + tick_offset_;
    if (!has_begun_ || tick != tick_ || world_copy_->has_news()) record(tick);
  }

  void record(Tick tick) {
    tick_ = tick;
    if (!std::exchange(has_begun_, true)) check(file_.write(header_));
    do {
      const bool says_something =
          frame_writer_->write_frame(tick, world_copy_ ? world_copy_->commit() : std::vector<EntityId>());
      // An empty frame each second shows how long a recording went on before it was cut off.
      if (!status || (!says_something && tick < written_tick_ + header_.tick_rate)) continue;
      written_tick_ = tick;
      check(file_.write(frame_writer_->frame()));
    } while (world_copy_ && world_copy_->has_news());
    if (!status) close();
  }

  void check(const Status& outcome) {
    if (!outcome) status = logger_.fail(outcome.error().code, "the recording stops: " + outcome.error().message);
  }

  recording::FileWriter file_;
  RecorderOptions options_;
  Logger logger_{options_.log};
  std::optional<replication::SnapshotHistory> history_;  // Of a server, unless it is copied for its secrets.
  std::optional<recording::WorldCopy> world_copy_;
  std::optional<recording::FrameWriter> frame_writer_;
  recording::Header header_;
  std::uint64_t session_ = 0;
  Tick tick_offset_ = 0;
  Tick tick_ = 0;
  Tick written_tick_ = 0;
  bool has_begun_ = false;
  bool is_closed_ = false;
  ScopedSubscription hook_;
};

Result<Recorder> Recorder::start(Server& server, const std::string& path, RecorderOptions options) {
  return Impl::start(server, path, std::move(options));
}
Result<Recorder> Recorder::start(Client& client, const std::string& path, RecorderOptions options) {
  return Impl::start(client, path, std::move(options));
}

Recorder::Recorder(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Recorder::Recorder(Recorder&&) noexcept = default;
Recorder& Recorder::operator=(Recorder&&) noexcept = default;
Recorder::~Recorder() = default;

Status Recorder::status() const { return impl_->status; }
std::uint64_t Recorder::bytes_written() const { return impl_->bytes_written(); }

Result<void> Recorder::close() {
  impl_->close();
  return impl_->status;
}

}  // namespace tandem
