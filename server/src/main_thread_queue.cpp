#include "main_thread_queue.hpp"

namespace tandem::dedicated {

bool MainThreadQueue::submit(const Step& step, Clock::duration timeout) {
  Task task{step};
  std::unique_lock lock(mutex_);
  if (closed_) return false;
  waiting_.push_back(&task);
  arrived_.notify_one();
  ended_.wait_for(lock, timeout, [&] { return task.done || closed_; });
  if (running_ == &task) {
    task.abandoned = true;
    ended_.wait(lock, [&] { return running_ != &task; });
  }
  std::erase(waiting_, &task);
  if (task.thrown) std::rethrow_exception(task.thrown);
  return task.done;
}

void MainThreadQueue::work_until(Clock::time_point until) {
  // An overloaded server still gives tasks a little time, since that is when an operator needs the admin port.
  constexpr std::chrono::milliseconds allowance_when_late(1);
  const Clock::time_point start = Clock::now();
  const Clock::time_point limit = start < until ? until : start + allowance_when_late;

  std::unique_lock lock(mutex_);
  while (Clock::now() < limit && arrived_.wait_until(lock, until, [&] { return !waiting_.empty(); })) run_next(lock);
}

void MainThreadQueue::run_next(std::unique_lock<std::mutex>& lock) {
  Task& task = *waiting_.front();
  waiting_.pop_front();
  running_ = &task;
  lock.unlock();

  const Clock::time_point start = Clock::now();
  bool done = true;
  try {
    done = task.step();
  } catch (...) {
    task.thrown = std::current_exception();
  }
  spent_ += Clock::now() - start;

  lock.lock();
  running_ = nullptr;
  task.done = done;
  if (done || task.abandoned)
    ended_.notify_all();
  else
    waiting_.push_back(&task);
}

void MainThreadQueue::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  ended_.notify_all();
}

}  // namespace tandem::dedicated
