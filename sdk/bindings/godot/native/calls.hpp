#pragma once

// The C API as static methods for scripts, all on one context.

#include <optional>
#include <span>
#include <vector>

#include "variant.hpp"

namespace tandem::godot {

using ScriptArguments = std::span<const Variant* const>;

struct Method {
  const char* name;
  /// None for Godot's Error, and nil for any type.
  std::optional<Type> result;
  Variant (*body)(ScriptArguments);

  /// On a failure, reports it and gives an Error, or else the default of the result's type.
  Variant operator()(ScriptArguments arguments) const noexcept;
};

const std::vector<Method>& methods();

/// Makes the context, which then belongs to this thread.
void open_context();
void close_context();

}  // namespace tandem::godot
