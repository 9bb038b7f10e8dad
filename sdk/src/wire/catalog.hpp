#pragma once

#include <deque>

#include "wire/format.hpp"
#include "wire/record.hpp"

namespace tandem::wire {

/// The server's schema as clients know it. It only grows, and a format's address never changes.
class Catalog {
 public:
  struct Size {
    std::size_t properties = 0;
    std::size_t types = 1;  ///< The plain type needs no telling.
    bool operator==(const Size&) const = default;
  };

  Size size() const { return {by_index_.size(), types_.size()}; }
  const Format& operator[](std::size_t property) const { return *by_index_[property]; }
  const std::string& type_name(std::size_t type) const { return types_[type]; }
  std::uint32_t words() const { return words_; }
  /// Every audience that some property has.
  AudienceMask audiences() const { return audiences_; }

  /// Whether it has the record's type and properties. A record can overtake their announcement.
  bool describes(const RecordHeader& header) const;

  /// Takes in what the schema has gained.
  void follow(const Schema& schema);

  /// Writes what was added since it had that size. Server-only properties are left blank, names and all.
  void save_additions(OutputArchive& out, Size since) const;
  void load_additions(InputArchive& in, std::size_t limit);

 private:
  Format& add(std::string name, const ValueType& type, const PropertyOptions& options);

  std::deque<Format> formats_;
  std::vector<const Format*> by_index_;
  std::vector<std::string> types_{""};
  std::uint32_t words_ = 0;
  AudienceMask audiences_ = audience::everyone;
};

}  // namespace tandem::wire
