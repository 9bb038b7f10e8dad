#pragma once

// Checks what C passes in. Within this folder a failure is a thrown Error, which call() turns into a status.

#include <span>
#include <string>

#include <tandem/tandem.h>
#include <tandem/key.hpp>
#include <tandem/result.hpp>

namespace tandem::c {

[[noreturn]] void fail(ErrorCode code, std::string message);
[[noreturn]] void fail_as_null(const char* name);

inline void must(const Status& status) {
  if (!status) fail(status.error().code, status.error().message);
}

template <class T>
  requires(!std::is_void_v<T>)
T must(Result<T> result) {
  if (!result) fail(result.error().code, result.error().message);
  return *std::move(result);
}

template <class T>
T* non_null(T* pointer, const char* name) {
  if (pointer == nullptr) fail_as_null(name);
  return pointer;
}

template <class T>
std::span<T> non_null(T* first, std::size_t count, const char* name) {
  return {count > 0 ? non_null(first, name) : first, count};
}

template <class Enum>
Enum checked_enum(std::uint32_t number, Enum last, const char* name) {
  if (number > static_cast<std::uint32_t>(last))
    fail(ErrorCode::invalid_argument, std::string("`") + name + "` is not one of its constants");
  return static_cast<Enum>(number);
}

/// Sets a result that the caller may not want.
template <class T>
void set_out(T* result, const T& value) {
  if (result != nullptr) *result = value;
}

/// Fills the caller's array as far as it goes, and counts the rest.
template <class T>
class Listing {
 public:
  Listing(T* first, std::size_t capacity, std::size_t* count)
      : items_(non_null(first, capacity, "the array")), count_(*non_null(count, "count") = 0) {}

  void add(T item) {
    if (count_ < items_.size()) items_[count_] = item;
    ++count_;
  }

 private:
  std::span<T> items_;
  std::size_t& count_;
};

inline tandem_property to_c(PropertyId id) { return std::uint64_t{id.tag} << 32 | id.index; }
inline PropertyId property_id(tandem_property number) {
  return {static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(number >> 32)};
}

}  // namespace tandem::c
