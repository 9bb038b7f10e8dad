#include "c/named.hpp"

#include "base/describe.hpp"

namespace tandem::c {

Property NamedOptions::take(const char* name, Kind kind) {
  known_.append(known_.empty() ? "" : ", ").append(name);
  const auto found = std::ranges::find(unread_, name, &NamedValue::name);
  if (found == unread_.end()) return {};
  const Result<Property> value = convert(found->value, {kind});
  if (!value) fail(value.error().code, "option " + detail::in_quotes(name) + ": " + value.error().message);
  unread_.erase(found);
  return *value;
}

void NamedOptions::finish() const {
  if (unread_.empty()) return;
  fail(ErrorCode::invalid_argument,
       "option " + detail::in_quotes(unread_[0].name) + " is unknown, or was given twice; there are " + known_);
}

void NamedOptions::fail_as_outside(const char* name, std::uint64_t largest) {
  fail(ErrorCode::out_of_range, "option " + detail::in_quotes(name) + " must be from 0 to " + std::to_string(largest));
}

}  // namespace tandem::c
