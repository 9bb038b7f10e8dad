#pragma once

#include <functional>
#include <thread>
#include <utility>
#include <vector>

namespace tandem::test {

using Job = std::function<void()>;

/// A job system whose helper always gets there first, and so does all that a helper may.
inline void run_at_once(Job job) { std::thread(std::move(job)).join(); }

/// A job system that runs nothing until it is told to.
class HeldJobs {
 public:
  auto submit() {
    return [this](Job job) { jobs_.push_back(std::move(job)); };
  }
  std::size_t size() const { return jobs_.size(); }
  void run() {
    for (Job& job : std::exchange(jobs_, {})) run_at_once(std::move(job));
  }

 private:
  std::vector<Job> jobs_;
};

}  // namespace tandem::test
