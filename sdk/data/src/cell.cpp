#include "cell.hpp"

#include <algorithm>
#include <cmath>

#include <tandem/data/dump.hpp>

#include "base/parse_number.hpp"
#include "base/printable.hpp"

namespace tandem::data {
namespace {

Error bad_cell(const std::string& text, const std::string& why) {
  return {ErrorCode::wrong_type, '"' + printable(text) + "\" " + why};
}

Result<Property> read_bool(const std::string& text) {
  const std::string lower = in_lower_case(text);
  if (lower == "true" || lower == "1") return Property(true);
  if (lower == "false" || lower == "0") return Property(false);
  return bad_cell(text, "is not TRUE, FALSE, 1 or 0");
}

/// Whether a mark at this place could separate thousands, as in 12,500.
bool may_group_thousands(std::string_view number, std::size_t mark) {
  const std::size_t first = number.starts_with('-') ? 1 : 0;
  return number[first] != '0' && mark > first && mark - first <= 3 && number.size() - mark == 4 &&
         number.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

std::string in_lower_case(std::string text) {
  for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return text;
}

Result<Property> CellReader::read_number(const std::string& text, const ValueType& type) {
  std::string number = text.substr(text.starts_with('+') ? 1 : 0);
  if (number.starts_with("\xE2\x88\x92")) number.replace(0, 3, "-");  // The minus sign of Nordic locales.
  const std::size_t mark = number.find_first_of(".,");
  const bool has_mark = mark != std::string::npos;
  const bool has_other_mark = has_mark && number[mark] != decimal_mark_;
  const bool may_be_thousands = has_mark && may_group_thousands(number, mark);
  if (has_mark) number[mark] = '.';

  double real = 0;
  if (!parse_whole(number, real) || std::isnan(real))
    return bad_cell(text, "is not a plain number; format the column without units or thousands separators");
  if (may_be_thousands) taken_on_trust_ = text;
  if (has_other_mark) with_other_mark_ = text;
  if ((may_be_thousands && !is_real(type.kind)) || (!taken_on_trust_.empty() && !with_other_mark_.empty())) {
    const std::string beside = with_other_mark_.empty() || with_other_mark_ == taken_on_trust_
                                   ? ""
                                   : ", in a file that has \"" + with_other_mark_ + '"';
    return bad_cell(taken_on_trust_, "could be a fraction or thousands" + beside +
                                         "; format its column without thousands separators, or with "
                                         "another number of decimals");
  }
  if (is_real(type.kind)) return convert(real, type);

  if (number.find_first_of("eE") != std::string::npos) {
    return bad_cell(text,
                    "is how a spreadsheet shortens a long number, and may have lost digits; format the column as "
                    "text and enter it again");
  }
  if (has_mark && number.find_first_not_of('0', mark + 1) != std::string::npos)
    return bad_cell(text, "is not a whole number");
  Result<Property> whole = convert(number.substr(0, mark), type, Conversion::from_data);
  return whole ? whole : bad_cell(text, "is outside the range of " + name_of(type));
}

Result<Property> CellReader::read(const std::string& text, const ValueType& type) {
  if (is_text(type.kind) || type.kind == Kind::none) return text.empty() ? Property() : Property(text);
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string::npos) return Property();
  const std::string trimmed = text.substr(first, text.find_last_not_of(" \t") + 1 - first);
  if (type.kind == Kind::boolean) return read_bool(trimmed);
  if (!is_vector(type.kind) && !is_collection(type.kind)) return read_number(trimmed, type);

  Result<Property> value = from_json(trimmed, type);
  if (value) return value;
  const char* example = type.kind == Kind::map ? R"({"key": 1})" : "[1, 2, 3]";
  return bad_cell(trimmed, "is not a " + name_of(type) + " in JSON, such as " + example + ": " + value.error().message);
}

}  // namespace tandem::data
