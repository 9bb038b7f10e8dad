#include "loop.hpp"

namespace tandem::dedicated {

void Loop::tick(const std::function<void()>& update) {
  const Clock::time_point start = Clock::now();
  update();
  context_.server.tick();
  if (context_.store != nullptr) context_.store->after_tick();
  const Clock::time_point end = Clock::now();

  const Clock::time_point due = schedule_.next(end);
  context_.health.last_tick = end;
  context_.health.store_failing = context_.store != nullptr && !context_.store->ready();
  context_.times.overruns = schedule_.overruns();
  context_.times.skipped = schedule_.skipped();
  warn_of_overload();

  context_.times.add(end - start + receive_until(due));
  context_.sampler.after_tick(context_.server, context_.times);
}

Seconds Loop::receive_until(Clock::time_point due) {
  constexpr std::chrono::milliseconds poll_interval(4);  // Keeps the socket's buffer from filling between ticks.
  Seconds busy{};
  do {
    context_.tasks.work_until(std::min(due, Clock::now() + poll_interval));
    const Clock::time_point start = Clock::now();
    context_.server.poll();
    if (context_.store != nullptr) context_.store->poll();
    busy += Clock::now() - start;
  } while (Clock::now() < due);
  return busy;
}

void Loop::warn_of_overload() {
  if (schedule_.skipped() == skipped_when_warned_ || Clock::now() < next_warning_) return;
  skipped_when_warned_ = schedule_.skipped();
  next_warning_ = Clock::now() + std::chrono::seconds(10);
  log(LogLevel::warning, "cannot hold " + std::to_string(context_.server.tick_rate()) + " ticks a second: so far " +
                             std::to_string(schedule_.overruns()) + " have overrun, and the time of " +
                             std::to_string(skipped_when_warned_) + " has been given up");
}

}  // namespace tandem::dedicated
