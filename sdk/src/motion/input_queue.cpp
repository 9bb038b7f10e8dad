#include "motion/input_queue.hpp"

namespace tandem::motion {

InputQueue::InputQueue(const Rules& rules, ClientId player, InputNumber applied, Tick tick)
    : rules_(&rules),
      player_(player),
      applied_(applied),
      received_(applied),
      tick_(tick),
      held_(rules.format.defaults()),
      seen_(static_cast<Moment>(tick)) {}

const TickInput* InputQueue::find(InputNumber number) const {
  const auto found = inputs_.find(number);
  return found != inputs_.end() ? &found->second.input : nullptr;
}

std::string_view InputQueue::before(InputNumber number) const {
  const TickInput* input = find(number - 1);
  return input != nullptr ? input->bytes : held_;
}

bool InputQueue::receive(std::string_view body, Tick tick) {
  InputSequence run =
      InputSequence::read(body, rules_->format, {applied_, tick, std::bind_front(&InputQueue::find, this)});
  const InputNumber furthest = applied_ + rules_->buffer + rules_->catch_up + rules_->second;
  for (TickInput& input : run.inputs) {
    const InputNumber number = run.first++;
    if (number > received_ && number <= furthest) inputs_.try_emplace(number, Entry{std::move(input)});
  }
  advance_received();
  return !run.inputs.empty();
}

// An input that missed its tick is dropped, unless it has a press.
void InputQueue::advance_received() {
  for (auto next = inputs_.find(received_ + 1); next != inputs_.end() && next->first == received_ + 1; ++next) {
    const auto& [input, was_taken] = next->second;
    if (++received_ > applied_ || was_taken) continue;
    if (rules_->format.has_press(before(received_), input.bytes) && presses_.size() <= rules_->catch_up)
      presses_.push_back({input, received_});
    // A client that is always late still steers, by what it sent last.
    if (applied_ - received_ < silence_) {
      held_ = rules_->format.held(before(received_), input.bytes);
      silence_ = applied_ - received_;
    }
  }
  const InputNumber oldest = std::min(applied_, received_);
  while (!inputs_.empty() && inputs_.begin()->first + 2 * InputSequence::oldest_baseline < oldest)
    inputs_.erase(inputs_.begin());
}

void InputQueue::begin(Tick tick, bool is_paused) {
  const Tick passed = tick - std::exchange(tick_, tick);
  if (passed == 0) {
    due_ = 0;
  } else if (waits()) {
    due_ = catch_up(tick, passed);
  } else {
    due_ = !is_paused || margin() > 0 ? 1 : 0;
  }
}

// Normally one input is due in a tick. So each late one leaves the queue one longer, and it grows into a jitter buffer.
// What is beyond the longest buffer, or has not been needed lately, is caught up on, as far as there is credit.
Tick InputQueue::catch_up(Tick tick, Tick passed) {
  credit_ = std::min(credit_ + passed, rules_->catch_up + 1);
  const Tick waiting = received_ - applied_;
  Tick due = std::max(waiting, rules_->buffer + 1) - rules_->buffer;
  to_shed_ = std::max(to_shed_, surplus_.note(margin() - 1 - to_shed_, tick, rules_->second * 3 / 2));
  if (to_shed_ > 0) {
    --to_shed_;
    ++due;
  }
  due = std::min({due, waiting, credit_});
  credit_ -= due;
  return due;
}

std::optional<InputQueue::Due> InputQueue::take() {
  if (due_ == 0) return std::nullopt;
  --due_;
  const auto found = inputs_.find(++applied_);
  Due due = found != inputs_.end() ? Due{found->second.input, applied_} : guess();
  if (found != inputs_.end()) {
    found->second.was_taken = true;
    held_ = rules_->format.held(before(applied_), due.input.bytes);
    seen_ = due.input.seen;
    silence_ = 0;
    if (!presses_.empty() && held_ != due.input.bytes) presses_.push_back(due);
  }
  if (!presses_.empty()) {
    due = std::move(presses_.front());
    presses_.pop_front();
  }
  if (margin() < -static_cast<int>(rules_->catch_up)) received_ = applied_ - rules_->catch_up;
  advance_received();
  return due;
}

InputQueue::Due InputQueue::guess() {
  if (++silence_ > rules_->repeat || rules_->when_missing == WhenMissing::neutral) held_ = rules_->format.defaults();
  return {{held_, ++seen_}, applied_};
}

}  // namespace tandem::motion
