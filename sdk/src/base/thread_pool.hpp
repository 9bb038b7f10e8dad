#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include <tandem/result.hpp>

namespace tandem {

/// Helps one thread, its owner, with threads of its own or with a game's job system. The owner never waits for a
/// helper to begin, so a job system that is busy or stuck can slow it but not stop it.
class ThreadPool {
  struct State;

 public:
  using Clock = std::chrono::steady_clock;
  using Submit = std::function<void(std::function<void()>)>;

  /// `threads` counts the owner's. With `submit` it starts none, and has jobs run through that instead.
  ThreadPool(std::size_t threads, Submit submit);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// Starts its threads, unless it has. Until then the owner does everything.
  Status start();
  std::size_t threads() const { return threads_; }

  /// Some indexes of a loop, and the number of the thread that has them, which is 0 for the owner.
  struct Batch {
    std::size_t thread, begin, end;
  };
  /// Shares out the indexes below `count`, and returns when `body` has had them all. The owner's first batch is exactly
  /// the first `reserved`, which may be none. A helper is woken for each `worth_a_helper` of the others, or part of
  /// that; 0 wakes none. It throws what `body` threw.
  void for_each(std::size_t count, std::size_t reserved, std::size_t worth_a_helper,
                const std::function<void(Batch)>& body);

  /// A function that a helper runs when asked, never twice at once.
  class Task {
   public:
    /// `function` must not throw.
    Task(ThreadPool& pool, std::function<void()> function);
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    /// Waits if it is running.
    ~Task();

    void run_soon();
    /// From any thread. The earliest time asked for counts. A job system has no timers, and may never run it.
    void run_at(Clock::time_point time);

   private:
    friend ThreadPool;
    ThreadPool& pool_;
    std::function<void()> function_;
    Clock::time_point due_ = Clock::time_point::max();
    bool is_running_ = false;
  };

 private:
  void wake(std::size_t helpers);

  std::size_t threads_;
  Submit submit_;
  std::shared_ptr<State> state_;  // A job may begin after the pool has gone.
  std::vector<std::thread> own_;
};

}  // namespace tandem
