#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace tandem {

/// A stranger's text, made safe for one line of a log.
inline std::string printable(std::string_view text) {
  constexpr std::size_t longest = 512;
  std::string line(text.substr(0, longest));
  std::ranges::replace_if(
      line, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return line;
}

}  // namespace tandem
