#include "admin/filter.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>

namespace tandem::dedicated::admin {
namespace {

// These limits bound the time that one step of a scan takes on the main thread.
constexpr std::size_t most_terms = 16;
constexpr std::size_t searched_bytes = 1024;

char lower_case(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter; }

bool mentions(std::string_view text, std::string_view word) {
  return !std::ranges::search(text.substr(0, searched_bytes), word, {}, lower_case, lower_case).empty();
}

/// Matches an entity's ID, or a substring of its type's name or of any string property.
Predicate word_term(const Schema& schema, const std::string& word) {
  std::vector<Key<std::string>> strings;
  for (std::size_t i = 0; i < schema.property_count(); ++i) {
    if (schema.property(i).kind == Kind::string) strings.push_back(*schema.find<std::string>(schema.property(i).name));
  }
  return [word, strings, id = EntityId(parse_number<std::uint64_t>(word).value_or(0))](const Entity& entity) {
    const auto has_word = [&](Key<std::string> key) { return entity.has(key) && mentions(entity.get(key), word); };
    return entity.id() == id || mentions(entity.type(), word) || std::ranges::any_of(strings, has_word);
  };
}

Predicate comparison_term(const PropertyInfo& info, const std::string& relation, const std::string& operand) {
  if (relation == "=" || relation == "!=") {
    const Result<Property> wanted = convert(operand, info, Conversion::from_data);
    if (!wanted) throw HttpError{400, info.name + ": " + wanted.error().message};
    return [id = info.id, value = *wanted, equal = relation == "="](const Entity& entity) {
      return entity.has(id) && (entity.get(id) == value) == equal;
    };
  }
  const std::optional<double> bound = parse_number<double>(operand);
  if (relation == "!" || !is_number(info.kind) || !bound)
    throw HttpError{400, info.name + relation + operand + ": use = or !=, or <, <=, > or >= between numbers"};
  return
      [id = info.id, than = *bound, less = relation[0] == '<', or_equal = relation.size() == 2](const Entity& entity) {
        const double value = number_in(entity.get(id));
        return (less ? value < than : value > than) || (or_equal && value == than);
      };
}

Predicate read_term(const Schema& schema, const std::string& term) {
  if (term.starts_with("type:")) return [type = term.substr(5)](const Entity& entity) { return entity.is_a(type); };
  if (term.starts_with("owner:")) {
    const std::optional<std::uint32_t> owner = parse_number<std::uint32_t>(term.substr(6));
    if (!owner) throw HttpError{400, "owner: takes a client's number, or 0 for none"};
    return [client = ClientId(*owner)](const Entity& entity) { return entity.owner() == client; };
  }
  const std::size_t sign = term.find_first_of("=!<>");
  const PropertyInfo* info = sign != std::string::npos ? schema.find(term.substr(0, sign)) : nullptr;
  if (info == nullptr) return word_term(schema, term);
  const std::size_t length = term[sign] != '=' && term[sign + 1] == '=' ? 2 : 1;
  return comparison_term(*info, term.substr(sign, length), term.substr(sign + length));
}

}  // namespace

Filter::Filter(Context& context, const ApiCall& call)
    : interest_(context.server.interest()), client_(call.number<std::uint32_t>("client", 0)) {
  std::vector<std::string> words;
  std::istringstream search(call.text("q"));
  for (std::string word; search >> std::quoted(word);) words.push_back(word);
  if (words.size() > most_terms) throw HttpError{400, "a search may have 16 terms at most"};
  on_main_thread(context, [&] {
    require_client(context.server, client_);
    for (const std::string& word : words) terms_.push_back(read_term(context.server.entities().schema(), word));
  });
}

double number_in(const Property& value) {
  if (!is_number(value.kind())) return std::nan("");
  return visit_fixed(value.kind(), [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(value.stored<T>());
    return std::nan("");
  });
}

}  // namespace tandem::dedicated::admin
