#pragma once

#include <string>

#include <tandem/property.hpp>

namespace tandem::data {

/// Changes only the letters of ASCII, whatever the locale.
std::string in_lower_case(std::string text);

/// Reads the values of one file, as a spreadsheet spells them.
class CellReader {
 public:
  /// The file is expected to use this mark. The other is taken too, wherever it cannot be a thousands separator.
  explicit CellReader(char decimal_mark) : decimal_mark_(decimal_mark) {}

  Result<Property> read(const std::string& text, const ValueType& type);

 private:
  Result<Property> read_number(const std::string& text, const ValueType& type);

  char decimal_mark_;
  // A file that has both of these is refused, since the second puts the first in doubt.
  std::string taken_on_trust_;   ///< A number that is a fraction only if the mark is as expected, such as 1.200.
  std::string with_other_mark_;  ///< Such as 1,5.
};

}  // namespace tandem::data
