#pragma once

// Consecutive inputs, as one command holds them.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <tandem/blend.hpp>

#include "motion/input_format.hpp"

namespace tandem::motion {

/// In bytes. A narrow integer is stored in 32 bits.
constexpr std::size_t longest_input = 4 * max_input_bytes;

/// An entity's inputs count from 1, whoever sent them.
using InputNumber = std::uint64_t;

struct TickInput {
  std::string bytes;
  Moment seen = 0;
};

struct InputSequence {
  /// An earlier input that the server is known to have.
  struct Baseline {
    InputNumber number = 0;
    TickInput input;
  };
  /// What the server needs to read a sequence.
  struct Context {
    InputNumber applied = 0;
    Tick tick = 0;
    std::function<const TickInput*(InputNumber)> find;
  };
  static constexpr InputNumber oldest_baseline = 128;

  InputNumber first = 0;
  std::vector<TickInput> inputs;
  std::optional<Baseline> baseline;

  /// Gives the body of a command with as many of `inputs` as fit, and moves on past those.
  std::string take_command(const InputFormat& format);
  /// Empty if the body is not a run of inputs of this format, or needs a baseline that the server lacks.
  static InputSequence read(std::string_view body, const InputFormat& format, const Context& context);
};

}  // namespace tandem::motion
