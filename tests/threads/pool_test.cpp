#include <doctest/doctest.h>

#include <algorithm>
#include <future>
#include <optional>
#include <stdexcept>

#include "base/thread_pool.hpp"
#include "threads/jobs.hpp"

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

// Gives the thread that had each index.
std::vector<std::size_t> share_out(ThreadPool& pool, std::size_t count, std::size_t reserved) {
  std::vector<std::size_t> threads(count);
  std::vector<int> turns(count);
  pool.for_each(count, reserved, 1, [&](ThreadPool::Batch batch) {
    for (std::size_t i = batch.begin; i < batch.end; ++i) {
      threads[i] = batch.thread;
      ++turns[i];
    }
  });
  CHECK(turns == std::vector(count, 1));
  return threads;
}

TEST_CASE("a loop gives each index to one thread, and the reserved ones to the owner") {
  ThreadPool pool(4, nullptr);
  REQUIRE(pool.start());
  for (std::size_t count = 0; count < 3000; count += 1 + count / 8) {
    const std::vector<std::size_t> threads = share_out(pool, count, count / 3);
    CHECK(std::all_of(threads.begin(), threads.begin() + count / 3, [](std::size_t thread) { return thread == 0; }));
    CHECK(std::ranges::all_of(threads, [](std::size_t thread) { return thread < 4; }));
  }
}

TEST_CASE("the pool's own threads work beside the owner") {
  ThreadPool pool(2, nullptr);
  REQUIRE(pool.start());
  std::promise<void> helped;
  const std::future<void> help = helped.get_future();
  pool.for_each(2, 1, 1, [&](ThreadPool::Batch batch) {
    if (batch.begin == 1) helped.set_value();
    if (batch.begin == 0) CHECK(help.wait_for(60s) == std::future_status::ready);
  });
}

TEST_CASE("a job system that is stuck holds nothing up, is given few jobs, and may run them after the pool has gone") {
  HeldJobs jobs;
  {
    ThreadPool pool(3, jobs.submit());
    for (int i = 0; i < 10; ++i) CHECK(share_out(pool, 100, 0) == std::vector<std::size_t>(100, 0));
    ThreadPool::Task task(pool, [] { FAIL_CHECK("a task ran after its end"); });
    task.run_soon();
  }
  CHECK(jobs.size() == 2);
  jobs.run();
}

TEST_CASE("what a helper throws reaches the owner, and the pool goes on") {
  ThreadPool pool(2, run_at_once);
  const auto fail = [](ThreadPool::Batch batch) {
    if (batch.thread != 0) throw std::length_error("too long");
  };
  CHECK_THROWS_AS(pool.for_each(10, 0, 1, fail), std::length_error);
  CHECK(share_out(pool, 3, 1) == std::vector<std::size_t>{0, 1, 1});
}

TEST_CASE("a task runs at its time, and may ask to run again") {
  ThreadPool pool(3, nullptr);
  REQUIRE(pool.start());
  std::promise<void> done;
  const std::future<void> end = done.get_future();
  int runs = 0;
  std::optional<ThreadPool::Task> task;
  task.emplace(pool, [&] { ++runs < 5 ? task->run_at(ThreadPool::Clock::now() + 1ms) : done.set_value(); });
  task->run_at(ThreadPool::Clock::now() + 24h);
  task->run_at(ThreadPool::Clock::now() + 1ms);
  REQUIRE(end.wait_for(60s) == std::future_status::ready);
  CHECK(runs == 5);
}

}  // namespace
}  // namespace tandem::test
