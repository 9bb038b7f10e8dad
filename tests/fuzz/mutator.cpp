// Changes a script one step at a time, so that a change of size in one datagram does not garble all that follow.

#include <random>

#include "fuzz/script.hpp"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  using namespace tandem::fuzz;
  std::minstd_rand random(seed);
  Script script = Script::read(text_of(data, size));
  std::vector<Step>& steps = script.steps;
  if (steps.empty()) steps.emplace_back();
  const auto any_step = [&] { return steps.begin() + static_cast<std::ptrdiff_t>(random() % steps.size()); };
  const auto step = any_step();
  switch (random() % 16) {
    case 0:
      return LLVMFuzzerMutate(data, size, max_size);
    case 1:
      script.variant = static_cast<std::uint8_t>(random());
      break;
    case 2:
      steps.erase(step, random() % 2 == 0 ? step + 1 : steps.end());
      break;
    case 3:
      steps.insert(step, Step(*any_step()));
      break;
    case 4:
      std::iter_swap(step, any_step());
      break;
    case 5:
      step->move = static_cast<Move>(random() % static_cast<unsigned>(Move::count));
      break;
    case 6:
      step->bytes = step->bytes.substr(0, random() % (step->bytes.size() + 1));
      step->bytes += any_step()->bytes;
      step->bytes.resize(std::min(step->bytes.size(), tandem::transport::default_packet_size));
      break;
    default:
      const std::size_t used = step->bytes.size();
      step->bytes.resize(tandem::transport::default_packet_size);
      step->bytes.resize(
          LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(step->bytes.data()), used, step->bytes.size()));
  }
  return script.write().copy(reinterpret_cast<char*>(data), max_size);
}
// NOLINTEND(readability-identifier-naming)
