#include <fmt/format.h>

#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <algorithm>
#include <csignal>
#include <deque>
#include <fstream>
#include <thread>
#include <utility>

#include <tandem/data/dump.hpp>

#include "report.hpp"
#include "script/runner.hpp"
#include "window.hpp"

namespace demo {
namespace {

volatile std::sig_atomic_t told_to_stop = 0;

int fail(const std::string& message, int status = 1) {
  fmt::print(stderr, "tandem-demo: {}\n", message);
  return status;
}

int fail_for_window(const tandem::Error& error) {
  return fail("cannot open a window: " + error.message + "; run it with --headless", bad_usage);
}

bool has_time_left(Clock::time_point start, const Options& options) {
  return !told_to_stop && (!options.seconds || Clock::now() - start < std::chrono::duration<double>(*options.seconds));
}

tandem::Status write_dump(const std::string& file, const tandem::EntityManager& entities, tandem::Tick tick) {
  if (file.empty() || std::ofstream(file, std::ios::binary) << tandem::data::dump(entities, tick) << std::flush)
    return {};
  return tandem::Error{tandem::ErrorCode::io, "cannot write " + file + ": " + std::generic_category().message(errno)};
}

/// A client takes two sockets while it connects, and the usual limit is 1,024. If this fails, connecting says so.
void make_room_for([[maybe_unused]] std::size_t clients) {
#ifndef _WIN32
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::clamp<rlim_t>(2 * clients + 64, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
#endif
}

/// The sessions of one run, with their scripts and the recorder.
class SessionGroup {
 public:
  explicit SessionGroup(const Options& options) : options_(options) {}

  tandem::Status connect(const std::optional<Script>& script) {
    make_room_for(options_.clients);
    while (sessions_.size() < options_.clients) {
      auto session = Session::connect(options_, sessions_.size());
      if (!session) return session.error();
      sessions_.push_back(*std::move(session));
      if (script) runners_.emplace_back(*script, sessions_.back()->client());
    }
    if (options_.record_file.empty()) return {};
    auto recorder = tandem::Recorder::start(first().client(), options_.record_file);
    if (!recorder) return recorder.error();
    recorder_ = *std::move(recorder);
    return {};
  }

  /// False once every session or script has ended, the time is up or a signal has arrived.
  bool poll() {
    for (const auto& session : sessions_) session->poll();
    for (Runner& runner : runners_) runner.poll();
    const bool is_over = runners_.empty() ? std::ranges::all_of(sessions_, &Session::has_ended)
                                          : std::ranges::all_of(runners_, &Runner::has_ended);
    return !is_over && has_time_left(start_, options_);
  }

  /// Writes the files and the report, and gives the exit status.
  int finish() {
    Failures failures;
    for (std::size_t i = 0; i < sessions_.size(); ++i) {
      auto failure = sessions_[i]->failure();
      if (!failure && !runners_.empty()) failure = runners_[i].failure();
      if (failure) ++failures[*failure];
    }
    const auto note = [&](const tandem::Status& status) {
      if (!status) ++failures[status.error().message];
    };
    if (recorder_) note(recorder_->close());
    if (first().has_synced())
      note(write_dump(options_.dump_file, first().client().entities(), first().client().server_tick()));
    report(sessions_, failures, Clock::now() - start_, options_.json);
    if (failures.empty() && !runners_.empty() && !options_.json) fmt::print("{} passed\n", options_.script_file);
    return failures.empty() ? 0 : 1;
  }

  Session& first() { return *sessions_.front(); }

 private:
  const Options& options_;
  Clock::time_point start_ = Clock::now();
  Sessions sessions_;
  std::deque<Runner> runners_;
  std::optional<tandem::Recorder> recorder_;
};

int run_sessions(const Options& options) {
  constexpr std::chrono::milliseconds frame{4};
  std::optional<Script> script;
  if (!options.script_file.empty()) {
    tandem::Result<Script> read = read_script(options.script_file);
    if (!read) return fail(read.error().message, bad_usage);
    script = *std::move(read);
  }
  SessionGroup group(options);
  if (const tandem::Status started = group.connect(script); !started) return fail(started.error().message);
  if (options.headless) {
    for (Clock::time_point now = Clock::now(); group.poll(); now = Clock::now())
      std::this_thread::sleep_until(now + frame);
  } else if (const tandem::Status shown = show_session(group.first(), options, [&] { return group.poll(); }); !shown) {
    return fail_for_window(shown.error());
  }
  return group.finish();
}

/// Reads every tick on the way, so that it finds any damage.
tandem::Status play_through(tandem::Replay& replay, std::optional<double> seconds) {
  return replay.advance(std::chrono::duration<double>(seconds.value_or(std::numeric_limits<double>::infinity())));
}

tandem::Status go_to(tandem::Replay& replay, tandem::Tick tick) {
  if (tandem::Status moved = replay.seek(tick); !moved || replay.tick() == tick) return moved;
  return tandem::Error{tandem::ErrorCode::out_of_range, fmt::format("the recording has no tick {}", tick)};
}

/// The window's Interpolation has the mirror read ahead, and a dump must be of the tick that was shown.
tandem::Status reopen_at_its_tick(tandem::Replay& replay, const std::string& path) {
  const tandem::Tick tick = std::exchange(replay, tandem::Replay()).tick();
  const tandem::Status opened = replay.open(path);
  return opened ? go_to(replay, tick) : opened;
}

int play_recording(const Options& options) {
  tandem::Replay replay;
  tandem::Status failure = replay.open(options.replay_file);
  if (failure && options.tick) failure = go_to(replay, *options.tick);
  if (failure && !options.headless) {
    const Clock::time_point start = Clock::now();
    const tandem::Status shown = show_replay(
        replay, options, [&] { return has_time_left(start, options); }, failure);
    if (!shown) return fail_for_window(shown.error());
    if (failure) failure = reopen_at_its_tick(replay, options.replay_file);
  } else if (failure && (!options.tick || options.seconds)) {
    failure = play_through(replay, options.seconds);
  }
  if (failure) failure = write_dump(options.dump_file, replay.entities(), replay.tick());
  report(replay, failure, options.json);
  return failure ? 0 : 1;
}

}  // namespace
}  // namespace demo

int main(int argc, char** argv) {
  const auto parsed = demo::parse_command_line(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  const auto& options = std::get<demo::Options>(parsed);
  const bool has_no_loop = options.headless && !options.replay_file.empty();
  if (!has_no_loop) {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { demo::told_to_stop = 1; });
  }
  return options.replay_file.empty() ? demo::run_sessions(options) : demo::play_recording(options);
}
