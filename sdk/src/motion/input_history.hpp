#pragma once

#include <deque>

#include "motion/input_sequence.hpp"
#include "motion/input_translator.hpp"

namespace tandem::motion {

/// A client's recent inputs, one for each tick: for replays, and to be sent until the server has them.
class InputHistory {
 public:
  /// What decides how often an input is sent.
  struct Link {
    double now = 0;
    double overdue = 0;  ///< The seconds after which an input that has not been acknowledged counts as lost.
    double loss = 0;
  };

  explicit InputHistory(std::string defaults) : defaults_(std::move(defaults)) {}

  /// The next input follows this one.
  void restart(InputNumber received);
  void add(TickInput input) { entries_.push_back({std::move(input)}); }
  void acknowledge(InputNumber received) { received_ = std::clamp(received, received_, newest()); }
  void forget_before(InputNumber oldest);

  InputNumber newest() const { return first_ + entries_.size() - 1; }
  /// The default, for one that is not here.
  std::string_view operator[](InputNumber number) const;

  /// The bodies of the commands to send now.
  std::vector<std::string> take_commands(const InputTranslator& translator, const Link& link);

 private:
  struct Entry {
    TickInput input;
    int sends = 0;
    double sent_at = 0;
  };

  Entry& at(InputNumber number) { return entries_[static_cast<std::size_t>(number - first_)]; }
  InputNumber first_sent_fewer_than(int times);
  std::vector<std::string> encode(InputNumber from, bool uses_baseline, const InputTranslator& translator);

  std::string defaults_;
  InputNumber first_ = 1, received_ = 0;
  std::deque<Entry> entries_;
};

}  // namespace tandem::motion
