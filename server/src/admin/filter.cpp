#include "admin/filter.hpp"

#include <cmath>

#include <tandem/data/dump.hpp>

#include "admin/search.hpp"

namespace tandem::dedicated::admin {
namespace {

// These limits bound the time that one step of a scan takes on the main thread.
constexpr std::size_t most_terms = 16;
constexpr std::size_t searched_bytes = 1024;

char lower_case(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter; }

bool mentions(std::string_view text, std::string_view word) {
  return !std::ranges::search(text.substr(0, searched_bytes), word, {}, lower_case, lower_case).empty();
}

/// Finds what a search calls `given`, whatever its case, among the `count` things that `thing_at` gives.
template <class ThingAt>
auto* find_named(std::string_view given, std::size_t count, ThingAt thing_at) {
  decltype(&thing_at(0)) found = nullptr;
  for (std::size_t i = 0; i < count; ++i) {
    if (thing_at(i).name == given) return &thing_at(i);
    if (std::ranges::equal(thing_at(i).name, given, {}, lower_case, lower_case)) found = &thing_at(i);
  }
  return found;
}

[[noreturn]] void refuse_term(const SearchTerm& term, const std::string& why) {
  throw HttpError{400, term.text + ": " + why};
}

/// Matches an entity's ID, or a substring of its type's name or of any string property.
Predicate word_term(const Schema& schema, const Viewer& viewer, const std::string& word) {
  std::vector<Key<std::string>> strings;
  for (std::size_t i = 0; i < schema.property_count(); ++i) {
    if (schema.property(i).kind == Kind::string) strings.push_back(*schema.find<std::string>(schema.property(i).name));
  }
  return [viewer, word, strings, id = EntityId(parse_number<std::uint64_t>(word).value_or(0))](const Entity& entity) {
    const auto has_word = [&](Key<std::string> key) {
      return viewer.sees(entity, key) && mentions(entity.get(key), word);
    };
    return entity.id() == id || mentions(entity.type(), word) || std::ranges::any_of(strings, has_word);
  };
}

/// A string is taken as it stands. Anything else is spelt as the editor shows it.
Result<Property> operand_as(const PropertyInfo& info, const std::string& operand) {
  const bool is_json = operand.starts_with('[') && !is_text(info.kind);
  return data::from_json(is_json ? operand : text_of(operand), info);
}

Predicate comparison_term(const PropertyInfo& info, const Viewer& viewer, const SearchTerm& term) {
  const std::string& relation = term.relation;
  if (relation[0] == '=' || relation == "!=") {
    const Result<Property> wanted = operand_as(info, term.operand);
    if (!wanted) refuse_term(term, wanted.error().message);
    return [viewer, id = info.id, value = *wanted, equal = relation[0] == '='](const Entity& entity) {
      return viewer.sees(entity, id) && (entity.get(id) == value) == equal;
    };
  }
  const std::optional<double> bound = parse_number<double>(term.operand);
  if (relation == ":" || !is_number(info.kind) || !bound || std::isnan(*bound))
    refuse_term(term, "use = or !=, or <, <=, > or >= between numbers");
  // A float that reads 0.1 is more than the double 0.1.
  const bool is_float = info.kind == Kind::float32 && std::abs(*bound) <= std::numeric_limits<float>::max();
  const double than = is_float ? static_cast<float>(*bound) : *bound;
  return
      [viewer, id = info.id, than, less = relation[0] == '<', or_equal = relation.size() == 2](const Entity& entity) {
        if (!viewer.sees(entity, id)) return false;
        const double value = number_in(entity.get(id));
        return (less ? value < than : value > than) || (or_equal && value == than);
      };
}

/// Empty unless the term begins with `type`, `owner` or `id`.
Predicate keyword_term(const Schema& schema, const SearchTerm& term) {
  const auto is = [&](std::string_view keyword) { return std::ranges::equal(term.name, keyword, {}, lower_case); };
  if (is("type")) {
    const TypeInfo* type =
        find_named(term.operand, schema.type_count(), [&](std::size_t i) -> auto& { return schema.type(i); });
    if (type == nullptr) refuse_term(term, "there is no type \"" + term.operand + "\"");
    return [type](const Entity& entity) { return entity.is_a(type->name); };
  }
  if (is("owner")) {
    const std::optional<std::uint32_t> owner = parse_number<std::uint32_t>(term.operand);
    if (!owner) refuse_term(term, "owner: takes a client's number, or 0 for none");
    return [client = ClientId(*owner)](const Entity& entity) { return entity.owner() == client; };
  }
  if (!is("id")) return {};
  const std::optional<std::uint64_t> number = parse_number<std::uint64_t>(term.operand);
  if (!number) refuse_term(term, "id: takes an entity's ID");
  return [id = EntityId(*number)](const Entity& entity) { return entity.id() == id; };
}

Predicate read_term(const Schema& schema, const Viewer& viewer, const SearchTerm& term) {
  if (term.relation.empty()) return word_term(schema, viewer, term.text);
  const PropertyInfo* info =
      find_named(term.name, schema.property_count(), [&](std::size_t i) -> auto& { return schema.property(i); });
  if (term.relation == ":" || (term.relation == "=" && info == nullptr)) {
    if (Predicate keyword = keyword_term(schema, term)) return keyword;
  }
  if (term.is_quoted && (info == nullptr || term.relation == ":")) return word_term(schema, viewer, term.text);
  if (info != nullptr) return comparison_term(*info, viewer, term);
  const std::string problem =
      term.name.empty() ? "a property's name must come first" : "there is no property \"" + term.name + "\"";
  refuse_term(term, problem + "; to look for this as text, put it in double quotes");
}

}  // namespace

Filter::Filter(Context& context, const ApiCall& call)
    : viewer_{context.server.interest(), ClientId(call.number<std::uint32_t>("client", 0))} {
  const std::vector<SearchTerm> terms = split_search(call.text("q"));
  if (terms.size() > most_terms) throw HttpError{400, "a search may have 16 terms at most"};
  on_main_thread(context, [&] {
    require_client(context.server, viewer_.client);
    for (const SearchTerm& term : terms) terms_.push_back(read_term(context.server.entities().schema(), viewer_, term));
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
