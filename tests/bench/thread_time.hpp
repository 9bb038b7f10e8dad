#pragma once

#include <fstream>
#include <utility>

#include "timing.hpp"

namespace bench {

/// What some calls cost the thread that made them, in milliseconds.
struct ThreadTime {
  double cpu = 0;
  double elapsed = 0;
  double waiting = 0;  ///< Asleep, as on a lock. Waiting for a core does not count.

  ThreadTime operator+(const ThreadTime& more) const {
    return {cpu + more.cpu, elapsed + more.elapsed, waiting + more.waiting};
  }
};

/// Times work on the thread that made it.
class Stopwatch {
 public:
  template <class Work>
  ThreadTime time(Work&& work) {
    const double queued_before = queued_ms();
    const auto start = std::chrono::steady_clock::now();
    const double cpu = cpu_ms(work);
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    const double busy = cpu + 2 * clock_cost_ms() + queued_ms() - queued_before;
    return {cpu, elapsed.count(), std::max(0.0, elapsed.count() - busy)};
  }

  /// The CPU time of the process's other threads since the last call. It is exact only while they sleep.
  double other_threads_ms() {
    const double total = cpu_clock_ms(CLOCK_PROCESS_CPUTIME_ID) - thread_cpu_ms();
    return std::max(0.0, total - std::exchange(others_ms_, total));
  }

 private:
  // How long this thread has been ready to run with no core. On a kernel that does not say, that counts as waiting.
  double queued_ms() {
    double running_ns = 0;
    double queued_ns = 0;
    schedstat_.seekg(0) >> running_ns >> queued_ns;
    return queued_ns / 1e6;
  }

  std::ifstream schedstat_{"/proc/thread-self/schedstat"};
  double others_ms_ = 0;
};

}  // namespace bench
