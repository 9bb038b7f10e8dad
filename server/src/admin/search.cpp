#include "admin/search.hpp"

#include <iomanip>
#include <sstream>

namespace tandem::dedicated::admin {
namespace {

constexpr std::string_view search_spaces = " \t\r\n";

/// Each of these functions takes something off the front of `rest`.
std::string take_bytes(std::string_view& rest, std::size_t count) {
  std::string taken(rest.substr(0, count));
  rest.remove_prefix(taken.size());
  return taken;
}

void take_spaces(std::string_view& rest) { take_bytes(rest, rest.find_first_not_of(search_spaces)); }

std::string_view relation_at(std::string_view text) {
  for (const std::string_view relation : {"==", "!=", "<=", ">=", "=", "<", ">", ":"}) {
    if (text.starts_with(relation)) return relation;
  }
  return {};
}

/// Up to a relation, or to any of `ends`.
std::string take_name(std::string_view& rest, std::string_view ends) {
  std::size_t length = 0;
  while (length < rest.size() && ends.find(rest[length]) == std::string_view::npos &&
         relation_at(rest.substr(length)).empty())
    ++length;
  return take_bytes(rest, length);
}

std::string take_operand(std::string_view& rest) {
  if (rest.starts_with('[') && rest.find(']') != std::string_view::npos) return take_bytes(rest, rest.find(']') + 1);
  if (!rest.starts_with('"')) return take_bytes(rest, rest.find_first_of(search_spaces));
  std::istringstream stream{std::string(rest)};
  std::string text;
  stream >> std::quoted(text);
  rest.remove_prefix(stream ? static_cast<std::size_t>(stream.tellg()) : rest.size());
  return text;
}

SearchTerm take_quoted_term(std::string_view& rest) {
  const std::string text = take_operand(rest);
  std::string_view inside = text;
  std::string name = take_name(inside, "");
  std::string relation = take_bytes(inside, relation_at(inside).size());
  return {std::move(name), std::move(relation), std::string(inside), text, true};
}

SearchTerm take_term(std::string_view& rest) {
  if (rest.starts_with('"')) return take_quoted_term(rest);
  SearchTerm term;
  term.name = take_name(rest, search_spaces);
  take_spaces(rest);
  term.relation = take_bytes(rest, relation_at(rest).size());
  take_spaces(rest);
  if (!term.relation.empty()) term.operand = take_operand(rest);
  term.text = term.name + term.relation + term.operand;
  return term;
}

}  // namespace

std::vector<SearchTerm> split_search(std::string_view search) {
  std::vector<SearchTerm> terms;
  for (take_spaces(search); !search.empty(); take_spaces(search)) terms.push_back(take_term(search));
  return terms;
}

}  // namespace tandem::dedicated::admin
