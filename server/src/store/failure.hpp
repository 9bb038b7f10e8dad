#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

#include <tandem/result.hpp>

#include "text.hpp"

namespace tandem::store {

using dedicated::label_of;

/// The store's internal exception. It never crosses the public API. Only ErrorCode::io is worth a retry.
struct Failure : std::runtime_error {
  Failure(ErrorCode error_code, const std::string& message) : std::runtime_error(message), code(error_code) {}
  explicit Failure(const Error& error) : Failure(error.code, error.message) {}
  ErrorCode code;
};

/// The database has understood a statement and refused it, as for a table that it lacks.
struct RefusedStatement : Failure {
  explicit RefusedStatement(const std::string& message) : Failure(ErrorCode::io, message) {}
};

template <class T>
T value_of(Result<T> result, const std::string& context = {}) {
  if (!result) throw Failure(result.error().code, context + result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

/// Turns a Failure into a result, with `context` in front of its message.
template <class Work, class T = std::invoke_result_t<Work>>
Result<T> attempt(const std::string& context, Work&& work) {
  try {
    if constexpr (std::is_void_v<T>) {
      work();
      return {};
    } else {
      return work();
    }
  } catch (const Failure& failure) {
    return Error{failure.code, context + failure.what()};
  }
}

}  // namespace tandem::store
