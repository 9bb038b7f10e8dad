#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <toml++/toml.h>

#include <tandem/collection.hpp>

namespace tandem::data {

/// Unwinds the reader. It is caught before it leaves the library.
struct LoadError {
  Error error;
};

/// A value in a TOML file with its location, so that each error names the file, line and key.
class Field {
 public:
  Field(const toml::node& root, const std::string& file) : node_(&root), file_(&file) {}

  const std::string& name() const { return name_; }
  /// Such as `world.toml:13: types.orc`.
  std::string place() const;
  bool is_table() const { return node_->is_table(); }

  [[noreturn]] void refuse(const Error& error) const;
  [[noreturn]] void refuse(const std::string& message) const { refuse({ErrorCode::malformed, message}); }
  template <class T>
  T accept(Result<T> result) const {
    if (!result) refuse(result.error());
    return *std::move(result);
  }

  /// The members of a table, in the file's order.
  std::vector<Field> members() const;
  std::optional<Field> find(std::string_view key) const;
  Field operator[](std::string_view key) const;
  /// Catches misspelt keys.
  void allow_only(const std::vector<std::string>& keys) const;
  /// The elements of an array.
  std::vector<Field> elements() const;
  /// The elements of the array under `key`, or none if the key is absent.
  std::vector<Field> elements_of(std::string_view key) const;

  /// As the file spells it: an array is a list, and a table is a map with string keys.
  Property value() const;
  Property value(const ValueType& type) const;
  double finite() const;
  /// Finite, and 0 or more.
  double amount() const;
  /// Finite, and more than 0.
  double positive() const;
  template <class T>
  T as() const {
    return detail::from_stored<T>(value(ValueTraits<T>::type).data());
  }
  template <class T>
  T get_or(std::string_view key, T otherwise) const {
    const std::optional<Field> member = find(key);
    return member ? member->as<T>() : otherwise;
  }

 private:
  const toml::table& table() const;
  Field child(const toml::node& node, std::string_view name) const;

  const toml::node* node_;
  const std::string* file_;
  std::string name_;
  std::string path_;
};

}  // namespace tandem::data
