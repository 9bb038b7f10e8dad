#pragma once

#include <string>

#include <tandem/property.hpp>

namespace tandem::data {

/// A value as a spreadsheet spells it. `decimal_mark` is the one that the file is expected to use; the other is taken
/// too wherever it cannot be a thousands separator.
Result<Property> read_cell(const std::string& text, const ValueType& type, char decimal_mark);

}  // namespace tandem::data
