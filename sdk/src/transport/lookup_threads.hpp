#pragma once

#include <atomic>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <type_traits>
#include <utility>

#include <tandem/result.hpp>

namespace tandem::transport {

/// DNS can neither be polled nor cancelled, so each lookup gets a thread. An attempt to connect may end without waiting
/// for it. But no thread may outlive the last Client, since the library may then be unloaded. So each Client holds a
/// share of this, and the last to let go waits.
class LookupThreads {
 public:
  static std::shared_ptr<LookupThreads> shared() {
    static std::mutex mutex;
    static std::weak_ptr<LookupThreads> current;
    const std::lock_guard lock(mutex);
    std::shared_ptr<LookupThreads> threads = current.lock();
    if (!threads) current = threads = std::make_shared<LookupThreads>();
    return threads;
  }

  /// The future does not wait when it is destroyed.
  template <class Lookup, class Answer = std::invoke_result_t<Lookup>>
  Result<std::future<Answer>> start(Lookup lookup) {
    std::packaged_task<Answer()> task(std::move(lookup));
    std::future<Answer> answer = task.get_future();
    const std::lock_guard lock(mutex_);
    threads_.remove_if([](const Thread& each) { return each.is_done || !each.thread.joinable(); });
    Thread& added = threads_.emplace_back();
    try {
      added.thread = std::thread([&added, run = std::move(task)]() mutable {
        run();
        added.is_done = true;
      });
    } catch (const std::system_error& error) {
      return Error{ErrorCode::io, error.what()};
    }
    return answer;
  }

 private:
  struct Thread {
    ~Thread() {
      if (thread.joinable()) thread.join();
    }

    std::atomic<bool> is_done = false;
    std::thread thread;
  };

  std::mutex mutex_;
  std::list<Thread> threads_;
};

}  // namespace tandem::transport
