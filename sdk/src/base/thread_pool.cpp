#include "base/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <string>
#include <system_error>
#include <utility>

#include "base/scope_exit.hpp"

namespace tandem {

struct ThreadPool::State {
  using Lock = std::unique_lock<std::mutex>;

  /// A for_each() that is under way.
  struct Loop {
    // Batches shrink towards the end, so that all threads finish together.
    Batch take(std::size_t thread) {
      constexpr std::size_t largest_batch = 64;
      const std::size_t left = count - std::min(count, next.load());
      const std::size_t size = std::clamp<std::size_t>(left / (4 * threads), 1, largest_batch);
      const std::size_t begin = next.fetch_add(size);
      return {thread, begin, std::min(begin + size, count)};
    }

    std::exception_ptr run(Batch batch) try {
      if (batch.begin < batch.end) body(batch);
      while ((batch = take(batch.thread)).begin < count) body(batch);
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }

    const std::function<void(Batch)>& body;
    std::size_t count, threads;
    std::atomic<std::size_t> next;
    std::size_t joined = 0, running = 0;  // Helpers.
    std::exception_ptr error;
  };

  /// Does one thing that is due. False if nothing is.
  bool help(Lock& lock) {
    if (loop != nullptr && loop->joined + 1 < loop->threads && loop->next < loop->count) {
      join(*loop, lock);
    } else if (Task* task = earliest(); task != nullptr && task->due_ <= Clock::now()) {
      run(*task, lock);
    } else {
      return false;
    }
    finished.notify_all();
    return true;
  }

  static void join(Loop& loop, Lock& lock) {
    const std::size_t thread = ++loop.joined;
    ++loop.running;
    lock.unlock();
    std::exception_ptr error = loop.run(loop.take(thread));
    lock.lock();
    if (error) loop.error = std::move(error);
    --loop.running;
  }

  static void run(Task& task, Lock& lock) {
    task.due_ = Clock::time_point::max();
    task.is_running_ = true;
    lock.unlock();
    task.function_();
    lock.lock();
    task.is_running_ = false;
  }

  Task* earliest() const {
    Task* found = nullptr;
    for (Task* task : tasks) {
      if (!task->is_running_ && task->due_ < (found != nullptr ? found->due_ : Clock::time_point::max())) found = task;
    }
    return found;
  }

  void run_job() {
    Lock lock(mutex);
    while (help(lock)) continue;
    --jobs;
  }

  void run_thread() {
    for (Lock lock(mutex); !is_stopping;) {
      if (help(lock)) continue;
      if (const Task* task = earliest()) {
        wanted.wait_until(lock, Clock::time_point(task->due_));  // A copy, since the task may go meanwhile.
      } else {
        wanted.wait(lock);
      }
    }
  }

  std::mutex mutex;
  std::condition_variable wanted, finished;
  Loop* loop = nullptr;
  std::vector<Task*> tasks;
  std::size_t jobs = 0;  // Submitted, and not over.
  bool is_stopping = false;
};

ThreadPool::ThreadPool(std::size_t threads, Submit submit)
    : threads_(threads), submit_(std::move(submit)), state_(std::make_shared<State>()) {}

ThreadPool::~ThreadPool() {
  State::Lock lock(state_->mutex);
  state_->is_stopping = true;
  lock.unlock();
  state_->wanted.notify_all();
  for (std::thread& thread : own_) thread.join();
}

Status ThreadPool::start() try {
  while (!submit_ && own_.size() + 1 < threads_) own_.emplace_back(&State::run_thread, state_.get());
  return {};
} catch (const std::system_error& error) {
  return Error{ErrorCode::io, std::string("cannot start a thread: ") + error.what() + "; ask for fewer threads"};
}

void ThreadPool::wake(std::size_t helpers) {
  for (; helpers > 0; --helpers) {
    if (!submit_) {
      state_->wanted.notify_one();
      continue;
    }
    State::Lock lock(state_->mutex);
    if (state_->jobs + 1 >= threads_) return;
    ++state_->jobs;
    lock.unlock();
    submit_([state = state_] { state->run_job(); });
  }
}

void ThreadPool::for_each(std::size_t count, std::size_t reserved, std::size_t worth_a_helper,
                          const std::function<void(Batch)>& body) {
  const std::size_t helpers =
      worth_a_helper == 0 ? 0 : std::min(threads_ - 1, (count - reserved + worth_a_helper - 1) / worth_a_helper);
  if (helpers == 0) {
    if (reserved > 0) body({0, 0, reserved});
    if (count > reserved) body({0, reserved, count});
    return;
  }
  State::Loop loop{body, count, helpers + 1, reserved};
  {
    State::Lock lock(state_->mutex);
    state_->loop = &loop;
    lock.unlock();
    const detail::ScopeExit wait_for_helpers([&] {
      lock.lock();
      state_->loop = nullptr;
      state_->finished.wait(lock, [&] { return loop.running == 0; });
    });
    wake(helpers);
    if (const std::exception_ptr error = loop.run({0, 0, reserved})) std::rethrow_exception(error);
  }
  if (loop.error) std::rethrow_exception(loop.error);
}

ThreadPool::Task::Task(ThreadPool& pool, std::function<void()> function) : pool_(pool), function_(std::move(function)) {
  const State::Lock lock(pool_.state_->mutex);
  pool_.state_->tasks.push_back(this);
}

ThreadPool::Task::~Task() {
  State::Lock lock(pool_.state_->mutex);
  std::erase(pool_.state_->tasks, this);
  pool_.state_->finished.wait(lock, [&] { return !is_running_; });
}

void ThreadPool::Task::run_soon() {
  State::Lock lock(pool_.state_->mutex);
  due_ = Clock::time_point::min();
  if (is_running_) return;  // Its helper looks again when it ends.
  lock.unlock();
  pool_.wake(1);
}

void ThreadPool::Task::run_at(Clock::time_point time) {
  State::Lock lock(pool_.state_->mutex);
  if (time >= due_) return;
  due_ = time;
  if (is_running_) return;
  lock.unlock();
  pool_.state_->wanted.notify_one();
}

}  // namespace tandem
