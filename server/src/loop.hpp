#pragma once

#include "admin/port.hpp"

namespace tandem::dedicated {

/// The main loop. Ticks a server on schedule, and between ticks polls it and runs the admin port's tasks.
class Loop {
 public:
  explicit Loop(admin::Context& context) : context_(context), schedule_(context.server.tick_rate(), Clock::now()) {}

  /// Runs `update` and one tick, and returns when the next is due.
  void tick(const std::function<void()>& update);

 private:
  Seconds receive_until(Clock::time_point due);
  void warn_of_overload();

  admin::Context& context_;
  Schedule schedule_;
  std::uint64_t skipped_when_warned_ = 0;
  Clock::time_point next_warning_;
};

}  // namespace tandem::dedicated
