#pragma once

#include <string>
#include <string_view>

namespace tandem::test {

inline std::string hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += {"0123456789abcdef"[byte >> 4 & 15], "0123456789abcdef"[byte & 15]};
  return text;
}

}  // namespace tandem::test
