#include "motion/input_sequence.hpp"

#include <cmath>

#include "wire/bits.hpp"

// docs/wire-format.md describes the bits.

namespace tandem::motion {
namespace {

constexpr double steps_per_tick = 256;
constexpr std::size_t most_inputs = 128;

/// The low 32 bits of the moment, in 256ths of a tick.
std::uint32_t steps_in(Moment moment) {
  constexpr double latest = 0x1p44;
  return moment > 0 ? static_cast<std::uint32_t>(std::llround(std::min(moment, latest) * steps_per_tick)) : 0;
}

std::uint32_t word_of(const InputFormat::Span& span, std::string_view input) {
  std::uint32_t word = 0;
  span.in(input).copy(reinterpret_cast<char*>(&word), span.size);
  return word;
}

/// Tells a baseline from another input of the same number, which an earlier Prediction may have sent.
std::uint32_t checksum_of(const TickInput& input) {
  std::uint32_t sum = steps_in(input.seen);
  for (const char byte : input.bytes) sum = (sum ^ static_cast<std::uint8_t>(byte)) * 16'777'619U;
  return (sum ^ sum >> 16) & 0xffff;
}

/// Writes forwards what wire::BitReader reads.
class InputBits {
 public:
  void put(std::uint64_t value, unsigned count) {
    for (unsigned bit = 0; bit < count; ++bit, ++count_) {
      if (count_ % 8 == 0) bytes += '\0';
      bytes.back() = static_cast<char>(bytes.back() | static_cast<int>(value >> bit & 1) << count_ % 8);
    }
  }
  void put_change(std::uint32_t change) {
    const std::uint32_t folded = change << 1 ^ (0U - (change >> 31));
    put(folded != 0 ? 1 : 0, 1);
    if (folded == 0) return;
    put(wire::width_of(folded) - 1, 5);
    put(folded, wire::width_of(folded) - 1);
  }

  std::string bytes;

 private:
  std::size_t count_ = 0;
};

std::uint32_t get_change(wire::BitReader& in) {
  if (in.get(1) == 0) return 0;
  const auto low = static_cast<unsigned>(in.get(5));
  const auto folded = static_cast<std::uint32_t>(std::uint64_t{1} << low | in.get(low));
  return folded >> 1 ^ (0U - (folded & 1));
}

/// The view is expected to move on by a tick with each input.
std::uint32_t expected_steps(const TickInput& earlier, InputNumber distance) {
  return steps_in(earlier.seen) + static_cast<std::uint32_t>(distance * static_cast<InputNumber>(steps_per_tick));
}

}  // namespace

std::string InputSequence::take_command(const InputFormat& format) {
  constexpr std::size_t full = 120;
  static_assert(full + longest_input * 19 / 16 + max_name_bytes <= max_unreliable_bytes);
  InputNumber distance = baseline && first - baseline->number < oldest_baseline ? first - baseline->number : 0;
  InputBits out;
  out.put(first, 16);
  out.put(distance, 7);
  if (distance != 0) out.put(checksum_of(baseline->input), 16);
  const TickInput none{format.defaults()};
  const TickInput* before = distance != 0 ? &baseline->input : &none;
  std::size_t count = 0;
  for (; count < std::min(inputs.size(), most_inputs) && out.bytes.size() < full; ++count, distance = 1) {
    const TickInput& input = inputs[count];
    out.put(1, 1);
    out.put_change(steps_in(input.seen) - expected_steps(*before, distance));
    out.put(input.bytes != before->bytes ? 1 : 0, 1);
    if (input.bytes != before->bytes) {
      for (const auto& word : format.words()) out.put_change(word_of(word, input.bytes) - word_of(word, before->bytes));
    }
    before = &input;
  }
  inputs.erase(inputs.begin(), inputs.begin() + static_cast<std::ptrdiff_t>(count));
  first += count;
  return std::move(out.bytes);
}

InputSequence InputSequence::read(std::string_view body, const InputFormat& format, const Context& context) {
  wire::BitReader in(body);
  InputSequence run;
  run.first = context.applied + static_cast<InputNumber>(static_cast<std::int16_t>(in.get(16) - context.applied));
  InputNumber distance = in.get(7);
  TickInput input{format.defaults()};
  if (distance != 0) {
    const TickInput* baseline = context.find(run.first - distance);
    if (baseline == nullptr || checksum_of(*baseline) != in.get(16)) return {};
    input = *baseline;
  }
  const auto now = static_cast<Moment>(context.tick);
  for (; (in.peek() & 1) != 0; distance = 1) {
    in.skip(1);
    const std::uint32_t steps = expected_steps(input, distance) + get_change(in);
    input.seen = std::max(now + static_cast<std::int32_t>(steps - steps_in(now)) / steps_per_tick, 0.0);
    if (in.get(1) != 0) {
      for (const auto& word : format.words()) {
        const std::uint32_t value = word_of(word, input.bytes) + get_change(in);
        std::memcpy(&input.bytes[word.offset], &value, word.size);
      }
    }
    if (run.inputs.size() == most_inputs) return {};
    run.inputs.push_back(input);
  }
  return in.bytes_read() == body.size() ? run : InputSequence{};
}

}  // namespace tandem::motion
