#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tandem/controls.hpp>

namespace tandem::motion {

/// Where an input's fields lie in its bytes, and which of them are presses.
///
/// A press happens once and must never be repeated. It is a Click, or a field other than a float that has just left its
/// default: only the next input can tell whether that is being held.
class InputFormat {
 public:
  struct Span {
    std::size_t offset = 0;
    std::size_t size = 0;

    std::string_view in(std::string_view input) const { return input.substr(offset, size); }
  };
  struct Field : Span {
    Kind kind = Kind::none;
    bool is_click = false;
    std::string path;  ///< Its place in each enclosing struct, such as ".0.2". Appending fields does not change it.
  };

  InputFormat() = default;
  explicit InputFormat(const detail::InputLayout& layout);

  const std::string& defaults() const { return defaults_; }
  const std::vector<Field>& fields() const { return fields_; }
  /// The fields, cut into pieces of up to four bytes.
  const std::vector<Span>& words() const { return words_; }

  /// The input less its presses.
  std::string held(std::string_view before, std::string_view input) const;
  bool has_press(std::string_view before, std::string_view input) const { return held(before, input) != input; }
  /// Whether a key went down or up: any number left its default or returned to it.
  bool has_key_change(std::string_view before, std::string_view input) const;
  /// The input, with the clicks of another as well.
  std::string with_clicks(std::string_view input, std::string_view other) const;

 private:
  bool is_default(const Span& span, std::string_view input) const { return span.in(input) == span.in(defaults_); }

  std::string defaults_;
  std::vector<Field> fields_;
  std::vector<Span> words_;
};

}  // namespace tandem::motion
