#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tandem::dedicated::admin {

/// One term of a search, such as `wolf`, `type:wolf` or `health < 20`.
struct SearchTerm {
  std::string name;      ///< What comes before the relation.
  std::string relation;  ///< One of : = == != < <= > >=, or empty for a plain word.
  std::string operand;
  std::string text;  ///< The whole term, without its quotes.
  /// Whether the whole term was in quotes, so that it may be plain text that happens to hold a sign.
  bool is_quoted = false;
};

/// Spaces part the terms, except around a relation and within quotes or brackets.
std::vector<SearchTerm> split_search(std::string_view search);

}  // namespace tandem::dedicated::admin
