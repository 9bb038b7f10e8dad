#include <fmt/format.h>

#include <set>
#include <sstream>

#include <toml++/toml.h>

#include "script/script.hpp"

namespace demo {
namespace {

struct StepSyntax {
  Step::Kind kind;
  std::vector<std::string_view> keys;  // The first key identifies a step of this kind.
};

const std::vector<StepSyntax>& syntaxes() {
  static const std::vector<StepSyntax> all{
      {Step::Kind::command, {"command", "values", "target", "reply", "refused", "tolerance", "timeout"}},
      {Step::Kind::entity, {"entity", "values", "id", "owned", "count", "as", "tolerance", "timeout"}},
      {Step::Kind::event, {"event", "values", "tolerance", "timeout"}},
      {Step::Kind::write, {"write", "values", "accepted", "timeout"}},
      {Step::Kind::sleep, {"sleep"}}};
  return all;
}

/// Throws toml::parse_error, which has a place.
class ScriptReader {
 public:
  Script read(const toml::table& file) {
    allow_only(file, {"timeout", "step"});
    const double timeout = file.contains("timeout") ? amount(file["timeout"].node(), "timeout") : 10;
    const toml::array* steps = file["step"].as_array();
    if (steps == nullptr || !steps->is_array_of_tables())
      refuse(file.contains("step") ? *file["step"].node() : file, "a script needs tables that are headed [[step]]");
    Script script;
    for (const toml::node& step : *steps) script.push_back(read_step(*step.as_table(), timeout));
    return script;
  }

 private:
  [[noreturn]] static void refuse(const toml::node& node, const std::string& message) {
    throw toml::parse_error(message.c_str(), node.source());
  }

  static void allow_only(const toml::table& table, const std::vector<std::string_view>& keys) {
    for (const auto& [key, node] : table) {
      if (std::ranges::find(keys, key.str()) == keys.end())
        refuse(node, fmt::format("unknown key {:?}; the keys here are {}", key.str(), fmt::join(keys, ", ")));
    }
  }

  static double amount(const toml::node* node, std::string_view key) {
    const double number = node->is_number() ? node->value_or(-1.0) : -1;
    if (!(number >= 0 && number <= 999'999)) refuse(*node, fmt::format("`{}` takes a number from 0 to 999999", key));
    return number;
  }

  Step read_step(const toml::table& table, double timeout) {
    const auto syntax =
        std::ranges::find_if(syntaxes(), [&](const StepSyntax& each) { return table.contains(each.keys[0]); });
    if (syntax == syntaxes().end())
      refuse(table, "a step needs one of the keys command, entity, event, write and sleep");
    allow_only(table, syntax->keys);
    for (const auto& [key, node] : table) check_key(key.str(), node);
    if (table.contains("reply") && table.contains("refused"))
      refuse(table, "a step takes `reply` or `refused`, not both");
    if (table.contains("as") && table["count"].value_or(1) != 1)
      refuse(table, "`as` names one entity, so leave out `count`");
    if (const auto name = table["as"].value<std::string>()) names_.insert(*name);

    std::stringstream json;
    json << toml::json_formatter(table);
    return {syntax->kind, fmt::format("{}:{}", *table.source().path, table.source().begin.line),
            table["timeout"].value_or(timeout), Json::parse(json)};
  }

  void check_key(std::string_view key, const toml::node& node) const {
    const auto require = [&](bool holds, const char* what) {
      if (!holds) refuse(node, fmt::format("`{}` takes {}", key, what));
    };
    if (key == "values" || key == "reply") {
      require(node.is_table(), "a table, such as { health = 100 }");
      for (const auto& [name, value] : *node.as_table()) check_value(value);
    } else if (key == "target" || key == "id" || key == "write") {
      check_reference(node);
    } else if (key == "timeout" || key == "sleep" || key == "tolerance") {
      amount(&node, key);
    } else if (key == "count") {
      require(node.is_integer() && node.value_or(std::int64_t{0}) >= 0, "a whole number");
    } else if (key == "owned" || key == "accepted") {
      require(node.is_boolean(), "true or false");
    } else {
      require(node.is_string(), "text in quotes");
    }
  }

  void check_reference(const toml::node& node) const {
    if (node.is_integer() ? node.value_or(std::int64_t{0}) > 0
                          : node.is_string() && names_.contains(node.as_string()->get()))
      return;
    refuse(node, "expected an entity's ID, or a name that an earlier step gave with `as`");
  }

  void check_value(const toml::node& node) const {
    if (node.is_date() || node.is_time() || node.is_date_time())
      refuse(node, "no value is a date or time; put it in quotes");
    if (node.is_floating_point() && !std::isfinite(node.value_or(0.0))) refuse(node, "expected a finite number");
    if (const toml::array* array = node.as_array()) {
      for (const toml::node& element : *array) check_value(element);
    }
    if (!node.is_table()) return;
    for (const auto& [key, value] : *node.as_table()) {
      check_value(value);
      if ((key == "at_least" || key == "at_most") && !value.is_number()) refuse(value, "expected a number");
      if (node.as_table()->size() == 1) check_tag(key.str(), value);
    }
  }

  void check_tag(std::string_view tag, const toml::node& value) const {
    static const std::map<std::string_view, std::size_t> vectors{{"vec2", 2}, {"vec3", 3}, {"dvec3", 3}, {"quat", 4}};
    if (tag == "entity") check_reference(value);
    if (!vectors.contains(tag)) return;
    const toml::array* parts = value.as_array();
    const auto is_number = [](const toml::node& part) { return part.is_number(); };
    if (parts == nullptr || parts->size() != vectors.at(tag) || !std::all_of(parts->begin(), parts->end(), is_number))
      refuse(value, fmt::format("a {} takes {} numbers in brackets", tag, vectors.at(tag)));
  }

  std::set<std::string> names_;
};

}  // namespace

tandem::Result<Script> read_script(const std::string& file) {
  try {
    return ScriptReader().read(toml::parse_file(file));
  } catch (const toml::parse_error& error) {
    return tandem::Error{tandem::ErrorCode::malformed,
                         fmt::format("{}:{}: {}", file, error.source().begin.line, error.description())};
  }
}

}  // namespace demo
