#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <numeric>
#include <thread>
#include <vector>

namespace bench {

class Samples {
 public:
  void add(double sample) { samples_.push_back(sample); }

  double median() const {
    if (samples_.empty()) return 0;
    std::vector<double> sorted = samples_;
    std::sort(sorted.begin(), sorted.end());
    return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
  }
  double mean() const {
    if (samples_.empty()) return 0;
    return std::accumulate(samples_.begin(), samples_.end(), 0.0) / static_cast<double>(samples_.size());
  }
  double worst() const { return samples_.empty() ? 0 : *std::max_element(samples_.begin(), samples_.end()); }

 private:
  std::vector<double> samples_;
};

inline double cpu_clock_ms(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

inline double thread_cpu_ms() { return cpu_clock_ms(CLOCK_THREAD_CPUTIME_ID); }

inline double clock_cost_ms() {
  static const double cost = [] {
    Samples samples;
    for (int i = 0; i < 5001; ++i) {
      const double start = thread_cpu_ms();
      samples.add(thread_cpu_ms() - start);
    }
    return samples.median();
  }();
  return cost;
}

/// The CPU time that this thread spends in `work`, less the cost of reading the clock.
template <class Work>
double cpu_ms(Work&& work) {
  const double cost = clock_cost_ms();
  const double start = thread_cpu_ms();
  work();
  return std::max(0.0, thread_cpu_ms() - start - cost);
}

/// Paces a loop in real time.
class Metronome {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Metronome(int rate) : period_(Clock::duration(std::chrono::seconds(1)) / rate) {}

  /// Sleeps until the next beat. False if it has passed, in which case the beats start afresh.
  bool wait() {
    const Clock::time_point now = Clock::now();
    const bool on_time = now <= beat_ + period_;
    beat_ = on_time ? beat_ + period_ : now;
    std::this_thread::sleep_until(beat_);
    return on_time;
  }

 private:
  Clock::duration period_;
  Clock::time_point beat_ = Clock::now();
};

}  // namespace bench
