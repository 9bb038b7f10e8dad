#pragma once

#include <cerrno>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>
#include <string_view>

namespace tandem {

/// False unless the whole text is a number that the type can hold. The locale makes no difference.
template <class Number>
bool parse_whole(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

#ifndef __cpp_lib_to_chars
/// libc++ before 20 has no from_chars for doubles. This keeps strtod to the same spellings.
inline bool parse_whole(std::string_view text, double& number) {
  if (text.empty() || text[0] == '+' || text.find_first_not_of("0123456789+-.eEinfatyINFATY") != std::string_view::npos)
    return false;
  std::string local(text);
  if (const std::size_t point = local.find('.'); point != std::string::npos)
    local.replace(point, 1, std::localeconv()->decimal_point);
  char* end = nullptr;
  errno = 0;
  number = std::strtod(local.c_str(), &end);
  return *end == '\0' && (errno != ERANGE || (number != 0 && std::isfinite(number)));
}
#endif

}  // namespace tandem
