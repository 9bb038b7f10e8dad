#pragma once

// Simulated link conditions, for the MemoryNetwork and for ClientOptions::simulate alike.

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <tandem/link.hpp>

#include "transport/connections.hpp"

namespace tandem::transport {

/// One direction of one link. It decides the fate of each datagram.
class LinkSimulator {
 public:
  /// Simulators with different numbers draw different fates from one seed.
  explicit LinkSimulator(std::uint64_t number, const LinkConditions& conditions = {})
      : conditions_(conditions), state_(mix(number)) {}

  void set(const LinkConditions& conditions) { conditions_ = conditions; }
  bool is_cut() const { return conditions_.loss >= 1; }
  Time latency() const { return conditions_.latency; }
  Time longest_delay() const { return conditions_.latency + conditions_.jitter; }

  /// Calls `arrive(delay)` for each copy that gets through: none, one or two.
  template <class Arrive>
  void carry(Arrive arrive) {
    if (happens(conditions_.loss)) return;
    arrive(delay());
    if (happens(conditions_.duplicate)) arrive(delay());
  }

 private:
  // SplitMix64. The distributions of <random> differ between standard libraries.
  static std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }
  std::uint64_t draw() { return mix((state_ += 0x9e3779b97f4a7c15) ^ mix(conditions_.seed)); }

  bool happens(double chance) { return chance > 0 && static_cast<double>(draw() >> 11) < chance * 0x1p53; }

  Time delay() {
    Time offset{0};
    if (const Time jitter = conditions_.jitter; jitter > Time{0}) {
      offset = Time(draw() % static_cast<std::uint64_t>(2 * jitter.count() + 1)) - jitter;
    }
    return std::max(conditions_.latency + offset, Time{0});
  }

  LinkConditions conditions_;
  std::uint64_t state_;
};

/// Holds datagrams until they are due, with a label each. It reuses its memory, so a steady flow allocates nothing.
template <class Label>
class DelayLine {
 public:
  bool empty() const { return held_.empty(); }

  void hold(Time due, Label label, Bytes bytes) {
    if (spare_.empty()) {
      held_.emplace(due, Entry{std::move(label), {bytes.begin(), bytes.end()}});
      return;
    }
    auto node = std::move(spare_.back());
    spare_.pop_back();
    node.key() = due;
    node.mapped().label = std::move(label);
    node.mapped().bytes.assign(bytes.begin(), bytes.end());
    held_.insert(std::move(node));
  }

  /// Calls `deliver(label, bytes)` for all that is due, earliest first and otherwise in the order held.
  template <class Deliver>
  void release(Time now, Deliver deliver) {
    while (!held_.empty() && held_.begin()->first <= now) {
      auto node = held_.extract(held_.begin());
      deliver(std::exchange(node.mapped().label, {}), Bytes(node.mapped().bytes));
      spare_.push_back(std::move(node));
    }
  }

 private:
  struct Entry {
    Label label;
    std::vector<std::uint8_t> bytes;
  };
  using Entries = std::multimap<Time, Entry>;

  Entries held_;
  std::vector<typename Entries::node_type> spare_;
};

}  // namespace tandem::transport
