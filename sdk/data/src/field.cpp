#include "field.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::data {

std::string Field::place() const {
  return *file_ + ":" + std::to_string(node_->source().begin.line) + (path_.empty() ? "" : ": " + path_);
}

void Field::refuse(const Error& error) const { throw LoadError{{error.code, place() + ": " + error.message}}; }

const toml::table& Field::table() const {
  if (!is_table()) refuse("expected a table, such as { key = value }");
  return *node_->as_table();
}

Field Field::child(const toml::node& node, std::string_view name) const {
  Field field(node, *file_);
  field.name_ = name;
  field.path_ = is_table() ? path_ + (path_.empty() ? "" : ".") + field.name_ : path_ + '[' + field.name_ + ']';
  return field;
}

std::vector<Field> Field::members() const {
  std::vector<Field> all;
  for (const auto& [key, node] : table()) all.push_back(child(node, key.str()));
  std::ranges::sort(all,
                    [](const Field& a, const Field& b) { return a.node_->source().begin < b.node_->source().begin; });
  return all;
}

std::optional<Field> Field::find(std::string_view key) const {
  const toml::node* node = table().get(key);
  return node != nullptr ? std::optional(child(*node, key)) : std::nullopt;
}

Field Field::operator[](std::string_view key) const {
  std::optional<Field> member = find(key);
  if (!member) refuse("the key `" + std::string(key) + "` is missing");
  return *std::move(member);
}

void Field::allow_only(const std::vector<std::string>& keys) const {
  for (const Field& member : members()) {
    if (std::ranges::find(keys, member.name()) != keys.end()) continue;
    std::string message = "unknown key; the keys here are";
    for (const std::string& key : keys) message += (&key == keys.data() ? " " : ", ") + key;
    member.refuse(message);
  }
}

std::vector<Field> Field::elements() const {
  if (!node_->is_array()) refuse("expected an array, such as [a, b], or tables headed [[" + path_ + "]]");
  std::vector<Field> all;
  for (const toml::node& node : *node_->as_array()) all.push_back(child(node, std::to_string(all.size())));
  return all;
}

std::vector<Field> Field::elements_of(std::string_view key) const {
  const std::optional<Field> member = find(key);
  return member ? member->elements() : std::vector<Field>();
}

double Field::finite() const {
  const auto number = as<double>();
  if (!std::isfinite(number)) refuse("it must be a finite number");
  return number;
}

double Field::amount() const {
  if (finite() < 0) refuse("it must be 0 or more");
  return finite();
}

double Field::positive() const {
  if (finite() <= 0) refuse("it must be more than 0");
  return finite();
}

Property Field::value() const {
  if (const auto* flag = node_->as_boolean()) return flag->get();
  if (const auto* whole = node_->as_integer()) return whole->get();
  if (const auto* real = node_->as_floating_point()) return real->get();
  if (const auto* text = node_->as_string()) return text->get();
  Collection items(is_table() ? Kind::map : Kind::list);
  if (is_table()) {
    for (const Field& member : members()) items.set(member.name(), member.value());
  } else if (node_->is_array()) {
    for (const Field& element : elements()) items.push_back(element.value());
  } else {
    refuse("no property holds a date or time; put it in quotes");
  }
  return items;
}

Property Field::value(const ValueType& type) const {
  if (type.kind != Kind::list || !node_->is_array()) return accept(convert(value(), type, Conversion::from_data));
  Collection list;  // One at a time, so that an error has the element's own line.
  for (const Field& element : elements()) list.push_back(element.value({.kind = type.element, .bits = type.bits}));
  return accept(convert(list, type));
}

}  // namespace tandem::data
