#include "recording/recent_frames.hpp"

#include <cmath>

#include "recording/tick_rates.hpp"

namespace tandem::recording {

Tick RecentFrames::seek_interval(int tick_rate) const {
  constexpr double longest = 1e9;
  return static_cast<Tick>(std::clamp(std::floor(seconds_ * tick_rate / 2), 1.0, longest));
}

Status RecentFrames::write(const Label& label) {
  labels_.push_back(label);
  return {};
}

Status RecentFrames::write(const Frame& frame) {
  if (frame.starts_key) runs_.emplace_back();
  Run& run = runs_.back();
  if (frame.ends_key) run.whole_at = frame.tick;
  run.frames.push_back(frame);
  const std::size_t bytes = sizeof frame + frame.body.size() + frame.notes.size();
  run.bytes += bytes;
  bytes_ += bytes;
  drop_old(frame.tick);
  return {};
}

// A tick's length is seldom exact as a double, hence the slack.
bool RecentFrames::is_long_enough(Tick from, Tick to) const {
  constexpr double slack = 1e-9;
  return seconds_between(labels_, from, to) + slack >= seconds_;
}

void RecentFrames::drop_old(Tick now) {
  while (runs_.size() > 1) {
    const std::optional<Tick> next_start = runs_[1].whole_at;
    if (!next_start || (bytes_ <= max_bytes_ && !is_long_enough(*next_start, now))) break;
    bytes_ -= runs_.front().bytes;
    runs_.pop_front();
  }
  while (labels_.size() > 1 && labels_[1].from <= runs_.front().frames.front().tick) labels_.erase(labels_.begin());
}

Result<std::string> RecentFrames::copy(Tick last_tick) const {
  if (runs_.empty() || !runs_.front().whole_at)
    return Error{ErrorCode::invalid_state, "the recorder has recorded nothing yet"};
  Tick first_tick = last_tick;
  while (first_tick > runs_.front().frames.front().tick && !is_long_enough(first_tick, last_tick)) --first_tick;

  std::string bytes;
  FileWriter file = FileWriter::in_memory(bytes);
  Status written;
  const auto write = [&](const auto& block) { written = written ? file.write(block) : written; };
  // The first label says where playing begins.
  const std::span<const Label> labels(labels_);
  for (auto label = label_at(labels, first_tick); label != labels.end(); ++label)
    write(Label{std::max(label->from, first_tick), label->tick_rate, label->client});
  for (const Run& run : runs_) std::ranges::for_each(run.frames, write);
  if (written) written = file.finish(last_tick);
  if (!written) return written.error();
  return bytes;
}

}  // namespace tandem::recording
