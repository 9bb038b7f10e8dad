#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <csignal>

#include "recording/studio.hpp"

namespace tandem::test {

TEST_CASE_FIXTURE(Studio, "a recording of format 1 plays") {
  play(120);
  check_recording(TANDEM_SOURCE_DIR "/tests/recording/fixtures/format1.tandem");
}

TEST_CASE_FIXTURE(Studio, "a recording of format 2 plays") {
  ids_return = true;
  play(120);
  check_recording(TANDEM_SOURCE_DIR "/tests/recording/fixtures/format2.tandem");
}

TEST_CASE_FIXTURE(Studio, "a recording in which IDs return plays, with or without secrets") {
  ids_return = true;
  SUBCASE("without") { with_secrets = false; }
  SUBCASE("with") { with_secrets = true; }
  record_game(200, {.secrets = with_secrets, .seek_interval = 20});
  check_recording(path);
}

TEST_CASE_FIXTURE(Studio, "make: the fixture of a new format" * doctest::skip()) {
  ids_return = true;
  record_game(120, {.seek_interval = 50});
  std::filesystem::copy_file(
      path, TANDEM_SOURCE_DIR "/tests/recording/fixtures/format" + std::to_string(recording_format) + ".tandem");
}

TEST_CASE_FIXTURE(Studio, "a recording that is cut off plays up to the cut") {
  std::map<std::uint64_t, Tick> tick_ending_at;
  {
    const Recorder recorder = record(*server, {.seek_interval = 10});
    for (int i = 0; i < 30; ++i) {
      play(1);
      tick_ending_at[recorder.bytes_written()] = server->current_tick();
    }
    Replay meanwhile;
    REQUIRE(meanwhile.open(path));
    CHECK(meanwhile.is_cut_off());
    CHECK(meanwhile.last_tick() == 30);
  }
  const std::string whole = read_file();
  for (std::size_t size = 0; size <= whole.size(); size += size < 80 || size + 80 > whole.size() ? 1 : 37) {
    CAPTURE(size);
    write_file(std::string_view(whole).substr(0, size));
    Replay replay;
    const Status opened = replay.open(path);
    const auto next = tick_ending_at.upper_bound(size);
    REQUIRE(static_cast<bool>(opened) == (next != tick_ending_at.begin()));
    if (!opened) continue;
    REQUIRE(outcome(replay.seek(1000)) == "fine");
    REQUIRE(replay.tick() == std::prev(next)->second);
    REQUIRE(shows_truth(replay));
    if (next != tick_ending_at.end() || size == whole.size()) CHECK(replay.is_cut_off() == (size != whole.size()));
  }
}

TEST_CASE_FIXTURE(Studio, "damage anywhere is reported, and never shows as a wrong world") {
  Recorder recorder = record(*server, {.seek_interval = 10});
  play(30);
  const std::size_t frames_end = recorder.bytes_written();
  SUBCASE("in a finished file") { REQUIRE(recorder.close()); }
  SUBCASE("in one that is cut off") {}
  const std::string whole = read_file();
  for (std::size_t at = 27; at < whole.size(); at += 29) {
    CAPTURE(at);
    std::string bytes = whole;
    bytes[at] ^= 0x10;
    write_file(bytes);
    Replay replay;
    const Status opened = replay.open(path);
    const Status played = opened ? replay.advance(1h) : opened;
    if (at < frames_end) REQUIRE(mentions(outcome(played), path + " is damaged at byte"));
    if (opened) REQUIRE(shows_truth(replay));
    if (at >= frames_end) REQUIRE(replay.tick() == 30);
  }
}

TEST_CASE_FIXTURE(Studio, "other files are refused by name") {
  CHECK(mentions(outcome(Replay().open(path)), "cannot read " + path + ": No such file"));
  CHECK(Replay().open(std::filesystem::temp_directory_path().string()).error().code == ErrorCode::io);
  record_game(3);
  const std::string whole = read_file();
  const auto outcome_of = [&](const std::string& bytes) {
    write_file(bytes);
    return outcome(Replay().open(path));
  };
  CHECK(mentions(outcome_of(std::string(whole).replace(25, 1, "12")), "has format 12, and this version plays up to 2"));
  CHECK(mentions(outcome_of(std::string(whole).insert(26, "\r")), "copy it again as binary"));
  CHECK(mentions(outcome_of(whole.substr(0, 70)), "is cut off before the end of its first tick"));
  CHECK(mentions(outcome_of("[properties]\nhealth = \"int32\"\n"), "is not a Tandem recording"));
}

TEST_CASE_FIXTURE(Studio, "a recorder replaces no file, and leaves no empty one") {
  CHECK(record(*server).close());
  CHECK(!std::filesystem::exists(path));
  CHECK(Recorder::start(*server, path + "/below").error().code == ErrorCode::io);
  write_file("precious");
  CHECK(Recorder::start(*server, path).error().code == ErrorCode::already_exists);
  CHECK(read_file() == "precious");
}

#ifndef _WIN32
TEST_CASE_FIXTURE(Studio, "a full disk stops the recording with an error, and what came before plays") {
  Recorder recorder = record(*server);
  play(20);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{static_cast<rlim_t>(recorder.bytes_written() + 10), usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  play(5);
  setrlimit(RLIMIT_FSIZE, &usual);
  play(5);
  CHECK(mentions(outcome(recorder.close()), "the recording stops: cannot write " + path + ": File too large"));
  CHECK(log.size() == 1);

  Replay replay;
  REQUIRE(replay.open(path));
  REQUIRE(replay.advance(1h));
  CHECK(replay.is_cut_off());
  CHECK(replay.tick() == 20);
  CHECK(shows_truth(replay));
}
#endif

}  // namespace tandem::test
