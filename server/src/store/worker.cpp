#include "store/worker.hpp"

#include <utility>

namespace tandem::store {

Worker::Worker(std::string location, std::chrono::milliseconds timeout, Job heartbeat)
    : location_(std::move(location)), timeout_(timeout), heartbeat_(std::move(heartbeat)) {}

void Worker::post(Job job, Done done) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back({std::move(job), std::move(done)});
  posted_.notify_one();
}

void Worker::deliver(std::chrono::milliseconds wait) {
  std::unique_lock lock(mutex_);
  if (wait.count() > 0) ended_.wait_for(lock, wait, [&] { return !finished_.empty(); });
  while (!finished_.empty()) {
    const Task task = std::move(finished_.front());
    finished_.pop_front();
    lock.unlock();
    task.done(task.outcome);
    lock.lock();
  }
}

Status Worker::last_heartbeat() const {
  const std::lock_guard lock(mutex_);
  return last_heartbeat_;
}

void Worker::stop(const Job& last) {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_one();
  if (thread_.joinable()) thread_.join();
  if (last && (database_ || last_heartbeat_)) perform(last);
  database_.reset();
}

void Worker::work() {
  Clock::time_point next_heartbeat = Clock::now();
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (Clock::now() >= next_heartbeat) {
      lock.unlock();
      const Status outcome = perform(heartbeat_);
      next_heartbeat = Clock::now() + (outcome && !is_shared(location_) ? file_heartbeat_interval : heartbeat_interval);
      lock.lock();
      last_heartbeat_ = outcome;
    } else if (waiting_.empty()) {
      posted_.wait_until(lock, next_heartbeat);
    } else {
      Task task = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      task.outcome = perform(std::exchange(task.job, {}));
      lock.lock();
      finished_.push_back(std::move(task));
      ended_.notify_one();
    }
  }
}

Status Worker::perform(const Job& job) {
  Status outcome = attempt("", [&] {
    if (!database_) database_ = connect(location_, Access::write, timeout_);
    job(*database_);
  });
  if (!outcome) database_.reset();
  return outcome;
}

}  // namespace tandem::store
