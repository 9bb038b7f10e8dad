#pragma once

#include <deque>

#include "recording/recording_file.hpp"

namespace tandem::recording {

/// The end of a recording, in memory. Playing must begin at a key, so frames are dropped a key at a time.
class RecentFrames {
 public:
  RecentFrames(double seconds, std::size_t max_bytes) : seconds_(seconds), max_bytes_(max_bytes) {}

  /// With keys this far apart, it holds at most half as much again as it was asked to.
  Tick seek_interval(int tick_rate) const;
  Status write(const Label& label);
  Status write(const Frame& frame);
  std::uint64_t size() const { return bytes_; }

  /// The seconds up to `last_tick`, as the bytes of a file.
  Result<std::string> copy(Tick last_tick) const;

 private:
  /// The frames from the start of a key to the start of the next.
  struct Run {
    std::optional<Tick> whole_at;
    std::vector<Frame> frames;
    std::size_t bytes = 0;
  };

  bool is_long_enough(Tick from, Tick to) const;
  void drop_old(Tick now);

  double seconds_;
  std::size_t max_bytes_;
  std::vector<Label> labels_;
  std::deque<Run> runs_;
  std::size_t bytes_ = 0;
};

}  // namespace tandem::recording
