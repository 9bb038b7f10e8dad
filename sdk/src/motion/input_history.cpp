#include "motion/input_history.hpp"

#include <cmath>

namespace tandem::motion {

void InputHistory::restart(InputNumber received) {
  entries_.clear();
  received_ = received;
  first_ = received + 1;
}

// The last one that was acknowledged stays, as the baseline.
void InputHistory::forget_before(InputNumber oldest) {
  for (; first_ < std::min(oldest, received_); ++first_) entries_.pop_front();
}

std::string_view InputHistory::operator[](InputNumber number) const {
  return number - first_ < entries_.size() ? entries_[static_cast<std::size_t>(number - first_)].input.bytes
                                           : defaults_;
}

InputNumber InputHistory::first_sent_fewer_than(int times) {
  InputNumber number = received_ + 1;
  while (number < newest() && at(number).sends >= times) ++number;
  return number;
}

// Each input goes with the next few, so that a loss costs a tick and not a round trip: as often as the link's loss
// calls for, and more often while that is cheap. If that fails, all that the server lacks is sent again.
std::vector<std::string> InputHistory::take_commands(const InputTranslator& translator, const Link& link) {
  constexpr double tolerated_loss = 0.004;
  constexpr int most_copies = 6;
  constexpr std::size_t cheap = 26;
  if (received_ == newest()) return {};
  const Entry& oldest = at(received_ + 1);
  InputNumber from = received_ + 1;
  std::vector<std::string> commands;
  if (oldest.sends > 0 && link.now - oldest.sent_at > link.overdue) {
    commands = encode(from, false, translator);
  } else {
    const double needed = std::log(tolerated_loss) / std::log(std::clamp(link.loss, tolerated_loss, 0.9));
    for (int copies = most_copies;; --copies) {
      from = first_sent_fewer_than(copies);
      commands = encode(from, true, translator);
      if (copies - 1 < std::max(needed, 2.0) || commands.front().size() <= cheap) break;
    }
  }
  for (InputNumber number = from; number <= newest(); ++number) {
    // Copies ride along within a few ticks, and must not put off the verdict on a loss.
    if (at(number).sends++ == 0 || link.now - at(number).sent_at > link.overdue) at(number).sent_at = link.now;
  }
  return commands;
}

std::vector<std::string> InputHistory::encode(InputNumber from, bool uses_baseline, const InputTranslator& translator) {
  constexpr std::size_t most_commands = 16;
  const auto for_server = [&](InputNumber number) {
    return TickInput{translator.translate(at(number).input.bytes), at(number).input.seen};
  };
  InputSequence run{from};
  if (uses_baseline && received_ >= first_) run.baseline = {received_, for_server(received_)};
  for (InputNumber number = from; number <= newest(); ++number) run.inputs.push_back(for_server(number));
  std::vector<std::string> commands;
  while (!run.inputs.empty() && commands.size() < most_commands)
    commands.push_back(run.take_command(translator.format()));
  return commands;
}

}  // namespace tandem::motion
