#pragma once

#include <string>
#include <utility>

#include <tandem/store.hpp>

#include "store/database.hpp"

namespace tandem::store {

/// Follows a job that goes through many entities. It logs a line every two seconds, so a short job logs none.
class Progress {
 public:
  explicit Progress(dedicated::JobOptions options, std::string stage = {})
      : options_(std::move(options)), stage_(std::move(stage)) {}

  /// Starts the count again. `stage` says what is being done, as in "loading".
  void begin(std::string stage) {
    stage_ = std::move(stage);
    count_ = 0;
  }

  /// Counts one row. Throws if the job has been cancelled.
  void step() { reach(count_ + 1); }

  /// The same for a job that has a count of its own.
  void reach(std::uint64_t count) {
    count_ = count;
    if (options_.cancelled && options_.cancelled()) throw Failure(ErrorCode::invalid_state, "it was cancelled");
    if (!options_.log || Clock::now() < next_line_) return;
    next_line_ = Clock::now() + interval;
    options_.log(LogLevel::info, stage_ + ": " + std::to_string(count_) + " so far");
  }

 private:
  static constexpr std::chrono::seconds interval{2};

  dedicated::JobOptions options_;
  std::string stage_;
  std::uint64_t count_ = 0;
  Clock::time_point next_line_ = Clock::now() + interval;
};

}  // namespace tandem::store
