#pragma once

// Moves a long run of numbered bytes in segments that may be lost. The reliable stream and oversized records use it.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tandem::wire {

/// How far a sender may run ahead of the first byte that is still missing.
constexpr std::uint64_t flow_window = 256 << 10;

struct Segment {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Which bytes have arrived.
class Coverage {
 public:
  void add(Segment segment);
  /// Every byte before this one has.
  std::uint64_t whole() const { return whole_; }
  std::size_t islands() const { return islands_.size(); }

 private:
  std::uint64_t whole_ = 0;
  std::map<std::uint64_t, std::uint64_t> islands_;  // start -> end
};

/// Decides which bytes to send next. The caller holds the bytes.
class Outflow {
 public:
  void extend(std::uint64_t size) { end_ += size; }
  std::uint64_t end() const { return end_; }
  /// Every byte before this one has arrived.
  std::uint64_t arrived() const { return arrived_.whole(); }

  std::uint64_t unsent() const { return unsent_; }

  bool due() const { return !lost_.empty() || (unsent_ < end_ && unsent_ < arrived() + flow_window); }
  /// Lost bytes come first. Only while due().
  Segment take(std::uint64_t most);
  void delivered(Segment segment);
  void lost(Segment segment);

 private:
  std::uint64_t unsent_ = 0;
  std::uint64_t end_ = 0;
  std::vector<Segment> lost_;  // The earliest last.
  Coverage arrived_;
};

class Inflow {
 public:
  /// Throws Malformed if the sender has overrun the window.
  void store(std::uint64_t offset, std::string_view bytes);

  /// What has arrived without a gap and was not consumed. It lasts until the next store().
  std::string_view ready() const {
    return {buffer_.data() + (consumed_ - start_), static_cast<std::size_t>(stored_.whole() - consumed_)};
  }
  void consume(std::size_t size) { consumed_ += size; }

 private:
  Coverage stored_;
  std::uint64_t start_ = 0;  // The number of buffer_[0].
  std::uint64_t consumed_ = 0;
  std::string buffer_;
};

/// Erases the `spent` first bytes once they are most of the buffer, so the cost per byte is constant. Gives how many
/// it erased.
std::size_t drop_front(std::string& buffer, std::size_t spent);

}  // namespace tandem::wire
