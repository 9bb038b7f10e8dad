#include "motion/input_format.hpp"

#include <algorithm>

#include "motion/layout_reader.hpp"

namespace tandem::motion {

InputFormat::InputFormat(const detail::InputLayout& layout) {
  constexpr std::size_t longest_path = 16;  // A server's layout may nest to any depth.
  LayoutReader reader(layout.bytes);
  std::vector<int> place{0};
  while (!reader.is_done()) {
    const char code = reader.next();
    Field field{{reader.defaults.size()}, reader.kind()};
    reader.advance();
    if (code == detail::InputLayout::open) {
      place.push_back(0);
      continue;
    }
    if (code == detail::InputLayout::close && place.size() > 1) place.pop_back();
    field.size = reader.defaults.size() - field.offset;
    if (field.size != 0) {
      field.is_click = fields_.size() < layout.is_click.size() && layout.is_click[fields_.size()];
      for (std::size_t i = 1; i < std::min(place.size(), longest_path); ++i)
        field.path.append(".").append(std::to_string(place[i]));
      for (std::size_t at = 0; at < field.size; at += 4)
        words_.push_back({field.offset + at, std::min<std::size_t>(field.size - at, 4)});
      fields_.push_back(std::move(field));
    }
    ++place.back();
  }
  defaults_ = std::move(reader.defaults);
}

std::string InputFormat::held(std::string_view before, std::string_view input) const {
  std::string result(input);
  for (const Field& field : fields_) {
    if (field.is_click || (!is_real(field.kind) && is_default(field, before)))
      field.in(defaults_).copy(&result[field.offset], field.size);
  }
  return result;
}

bool InputFormat::has_key_change(std::string_view before, std::string_view input) const {
  return std::ranges::any_of(words_,
                             [&](const Span& word) { return is_default(word, before) != is_default(word, input); });
}

std::string InputFormat::with_clicks(std::string_view input, std::string_view other) const {
  std::string result(input);
  for (const Field& field : fields_) {
    if (field.is_click && !is_default(field, other)) result[field.offset] = other[field.offset];
  }
  return result;
}

}  // namespace tandem::motion
