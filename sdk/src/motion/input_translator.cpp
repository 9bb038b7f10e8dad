#include "motion/input_translator.hpp"

#include "motion/input_sequence.hpp"
#include "motion/layout_reader.hpp"

namespace tandem::motion {

using detail::InputLayout;

Result<InputTranslator> InputTranslator::between(std::string_view own, std::string_view servers) {
  InputTranslator translator;
  LayoutReader here(own);
  LayoutReader there(servers);
  while (!here.is_done() && !there.is_done()) {
    if (here.next() == there.next()) {
      const std::size_t from = here.defaults.size();
      const std::size_t to = there.defaults.size();
      here.advance();
      there.advance();
      if (const std::size_t size = there.defaults.size() - to; size != 0)
        translator.shared_.push_back({from, to, size});
    } else if (here.next() == InputLayout::close || there.next() == InputLayout::close) {
      here.skip_to_end_of_struct();
      there.skip_to_end_of_struct();
    } else {
      return Error{ErrorCode::wrong_type, "field " + std::to_string(translator.shared_.size() + 1) +
                                              " of the input is " + there.name_of_next() + " on the server and " +
                                              here.name_of_next() + " on the client"};
    }
  }
  if (!here.is_done() || !there.is_done() || there.defaults.size() > longest_input)
    return Error{ErrorCode::malformed, "the server's input has an impossible layout"};
  translator.format_ = InputFormat({std::string(servers), {}});
  return translator;
}

std::string InputTranslator::translate(std::string_view input) const {
  std::string bytes = format_.defaults();
  for (const auto& [from, to, size] : shared_) input.copy(&bytes[to], size, from);
  return bytes;
}

}  // namespace tandem::motion
