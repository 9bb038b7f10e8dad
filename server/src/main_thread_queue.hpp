#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>

#include "schedule.hpp"

namespace tandem::dedicated {

/// Tasks that other threads need run on the main thread, which ticks the server and runs them between ticks. A task is
/// a series of short steps, so that none delays a tick or another task.
class MainThreadQueue {
 public:
  /// Returns true when the task is done, and false to be called again.
  using Step = std::function<bool()>;

  /// Waits for the task to finish, and rethrows what a step threw. False on a timeout, or if the queue is closed. No
  /// step runs after this has returned, so steps may use the caller's variables.
  bool submit(const Step& step, Clock::duration timeout);

  /// Main thread only. Runs steps until the given time, and sleeps while there are none.
  void work_until(Clock::time_point until);
  /// Fails the tasks that are waiting, and all later ones.
  void close();

  /// Main thread only. The total time spent in steps.
  Seconds spent() const { return spent_; }

 private:
  struct Task {
    const Step& step;
    bool done = false;
    bool abandoned = false;
    std::exception_ptr thrown{};
  };

  void run_next(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable ended_;
  std::deque<Task*> waiting_;
  const Task* running_ = nullptr;
  bool closed_ = false;
  Seconds spent_{};
};

}  // namespace tandem::dedicated
