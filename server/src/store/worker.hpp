#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "store/database.hpp"

namespace tandem::store {

/// Runs jobs on a connection in a thread of its own, in order, and brings their outcomes back in the same order. A job
/// that fails is not repeated. Its connection is dropped, which rolls back its transaction, and the next job
/// reconnects.
class Worker {
 public:
  using Job = std::function<void(Database&)>;
  using Done = std::function<void(const Status&)>;

  static constexpr std::chrono::milliseconds heartbeat_interval{250};
  static constexpr std::chrono::milliseconds file_heartbeat_interval{1000};  ///< For SQLite, to write less when idle.

  /// `heartbeat` runs between the jobs, however busy or idle the caller's thread is.
  Worker(std::string location, std::chrono::milliseconds timeout, Job heartbeat);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  void post(Job job, Done done);
  /// `done(const Result<T>&)` gets what `job` returns.
  template <class Query, class Take, class T = std::invoke_result_t<Query, Database&>>
  void query(Query job, Take done) {
    const auto answer = std::make_shared<std::optional<T>>();
    post([=](Database& database) { answer->emplace(job(database)); },
         [=](const Status& status) { done(status ? Result<T>(std::move(**answer)) : Result<T>(status.error())); });
  }

  /// Runs `done` for the jobs that have ended, after waiting this long for the first.
  void deliver(std::chrono::milliseconds wait = {});
  /// The outcome of the last heartbeat.
  Status last_heartbeat() const;
  /// Waits for the running job, and drops the rest. Then runs `last`, unless the database is unreachable.
  void stop(const Job& last = {});

 private:
  struct Task {
    Job job;
    Done done;
    Status outcome{};
  };

  void work();
  Status perform(const Job& job);

  std::string location_;
  std::chrono::milliseconds timeout_;
  Job heartbeat_;
  std::unique_ptr<Database> database_;

  mutable std::mutex mutex_;
  std::condition_variable posted_, ended_;
  std::deque<Task> waiting_, finished_;
  Status last_heartbeat_;
  bool stopping_ = false;
  std::thread thread_{[this] { work(); }};
};

}  // namespace tandem::store
