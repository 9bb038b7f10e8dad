#include "motion/input_sequence.hpp"

#include <cmath>

#include <tandem/archive.hpp>

// The body is one run of bytes: the first number, and then for each input a signed varint and perhaps its fields. The
// varint is twice the change in `seen`, in 256ths of a tick, plus 1 if fields follow. Otherwise the fields repeat.

namespace tandem::motion {
namespace {

constexpr double steps_per_tick = 256;
constexpr double latest_moment = 0x1p44;
constexpr std::size_t most_inputs = 128;

std::int64_t steps_in(Moment moment) {
  return moment > 0 ? std::llround(std::min(moment, latest_moment) * steps_per_tick) : 0;
}

}  // namespace

Row InputSequence::take_command() {
  constexpr std::size_t full = 160;
  static_assert(full + longest_input + max_name_bytes + 64 <= max_unreliable_bytes);
  std::string bytes;
  OutputArchive out(bytes);
  out(first);
  std::size_t count = 0;
  for (std::int64_t steps = 0; count < std::min(inputs.size(), most_inputs) && bytes.size() < full; ++count) {
    const TickInput& input = inputs[count];
    const bool differs = count == 0 || input.bytes != inputs[count - 1].bytes;
    const std::int64_t change = steps_in(input.seen) - steps;
    steps += change;
    out(change * 2 + (differs ? 1 : 0));
    if (differs) bytes += input.bytes;
  }
  inputs.erase(inputs.begin(), inputs.begin() + static_cast<std::ptrdiff_t>(count));
  first += count;
  return {{"", Property::from_text(Kind::bytes, std::move(bytes))}};
}

InputSequence InputSequence::read(const Row& body, std::size_t input_bytes) {
  if (body.size() != 1 || body[0].value.kind() != Kind::bytes) return {};
  try {
    InputSequence run;
    InputArchive in(body[0].value.stored<std::string>());
    in(run.first);
    for (TickInput input; !in.rest().empty(); run.inputs.push_back(input)) {
      std::int64_t head = 0;
      in(head);
      const bool differs = (head & 1) != 0;
      InputArchive::require(run.inputs.size() < most_inputs && (differs || !run.inputs.empty()), "no run of inputs");
      input.seen += static_cast<double>(head >> 1) / steps_per_tick;
      if (differs) input.bytes = in.take(input_bytes);
    }
    return run;
  } catch (const cereal::Exception&) {
    return {};
  }
}

}  // namespace tandem::motion
