#include "passwords.hpp"

#include <algorithm>
#include <string_view>

namespace tandem::dedicated {
namespace {

constexpr std::string_view hidden_password = "***";

std::size_t next_of(const std::string& text, const char* letters, std::size_t from) {
  return std::min(text.find_first_of(letters, from), text.size());
}

void hide_in_urls(std::string& text) {
  for (std::size_t word = 0; word < text.size(); word = next_of(text, " \n", word) + 1) {
    std::string_view url = std::string_view(text).substr(word, next_of(text, " \n", word) - word);
    const std::size_t scheme = url.find(":/");
    const std::size_t colon =
        url.find(':', scheme != std::string_view::npos && scheme == url.find(':') ? scheme + 1 : 0);
    if (colon == std::string_view::npos) continue;
    // In what is surely a database's URL, the password may hold a space.
    if (url.substr(0, colon).find("postg") != std::string_view::npos)
      url = std::string_view(text).substr(word, next_of(text, "\n", word) - word);
    const std::size_t at = url.rfind('@');
    if (at != std::string_view::npos && at > colon) text.replace(word + colon + 1, at - colon - 1, hidden_password);
  }
}

void hide_in_keywords(std::string& text) {
  constexpr std::string_view keyword = "password=";
  for (std::size_t start = 0; (start = text.find(keyword, start)) != std::string::npos;) {
    start += keyword.size();
    const bool is_quoted = text[start] == '\'' || text[start] == ' ';
    text.replace(start, next_of(text, is_quoted ? "\n" : " \n", start) - start, hidden_password);
  }
}

}  // namespace

std::string without_passwords(std::string text) {
  hide_in_urls(text);
  hide_in_keywords(text);
  return text;
}

}  // namespace tandem::dedicated
