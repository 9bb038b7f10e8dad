#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace tandem {

/// Why a call failed. The numbers are stable.
enum class ErrorCode : std::uint16_t {
  invalid_argument = 1,
  invalid_state = 2,  ///< The call is right, but not now: listening twice, or writing to a destroyed entity.
  not_found = 3,
  already_exists = 4,
  wrong_type = 5,
  out_of_range = 6,
  read_only = 7,  ///< A write to a mirrored entity.
  limit_exceeded = 8,
  malformed = 9,  ///< A file or a run of bytes cannot be read.
  io = 10,        ///< The system refused: a port in use, a missing file.
  refused = 11,   ///< The server did not carry out a command.
};

struct Error {
  ErrorCode code;
  std::string message;  ///< Names the cause and the fix.
};

namespace detail {

[[noreturn]] inline void abort_with(const char* mistake, const char* cause = "") {
  std::fprintf(stderr, "tandem: %s%s\n", mistake, cause);
  std::fflush(stderr);
  std::abort();
}

}  // namespace detail

/// The outcome of a call that changes nothing when it fails and logs the failure, so it may be ignored.
class Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::make_shared<const Error>(std::move(error))) {}

  explicit operator bool() const { return error_ == nullptr; }
  /// After a success, this prints the mistake and aborts.
  const Error& error() const {
    if (error_ == nullptr) detail::abort_with("error() was read, but the call did not fail");
    return *error_;
  }

 private:
  std::shared_ptr<const Error> error_;
};

/// A value, or the error that prevented it. Test it before reading either: in every build, reading the value of a
/// failure prints the error's message and aborts.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : status_(std::move(error)) {}

  explicit operator bool() const { return value_.has_value(); }
  const Error& error() const { return status_.error(); }

  T& operator*() & { return *operator->(); }
  const T& operator*() const& { return *operator->(); }
  T&& operator*() && { return std::move(*operator->()); }
  T* operator->() {
    require_value();
    return std::addressof(*value_);
  }
  const T* operator->() const {
    require_value();
    return std::addressof(*value_);
  }

 private:
  void require_value() const {
    if (!value_) detail::abort_with("the value of a failed Result was read: ", error().message.c_str());
  }

  std::optional<T> value_;
  Status status_;
};

template <>
class [[nodiscard]] Result<void> : public Status {
 public:
  using Status::Status;
  Result(Status status) : Status(std::move(status)) {}
};

}  // namespace tandem
