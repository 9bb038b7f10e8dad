#pragma once

// Consecutive inputs, as one command holds them.

#include <string>
#include <vector>

#include <tandem/blend.hpp>
#include <tandem/controls.hpp>

namespace tandem::motion {

/// In bytes. A narrow integer is stored in 32 bits.
constexpr std::size_t longest_input = 4 * max_input_bytes;

struct TickInput {
  std::string bytes;
  Moment seen = 0;
};

struct InputSequence {
  std::uint64_t first = 0;  ///< The number of the first input. An entity's inputs count from 1, whoever sent them.
  std::vector<TickInput> inputs;

  /// Gives the body of a command with as many of `inputs` as fit, and moves on past those.
  Row take_command();
  /// Empty if the body is not a run of inputs of this size.
  static InputSequence read(const Row& body, std::size_t input_bytes);
};

}  // namespace tandem::motion
