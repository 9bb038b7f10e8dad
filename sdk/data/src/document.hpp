#pragma once

#include <tandem/data/load.hpp>

#include "base/native_path.hpp"
#include "field.hpp"

namespace tandem::data {

/// Parses the source and hands its root to `read`.
template <class T, class Read>
Result<T> with_document(const Source& source, Read read) {
  std::error_code ignored;
  if (!source.parsed && !source.text && !std::filesystem::is_regular_file(native_path(source.name), ignored)) {
    return Error{ErrorCode::io, source.name + ": there is no such file"};
  }
  try {
    if (!source.parsed)
      source.parsed =
          std::make_shared<toml::table>(source.text ? toml::parse(*source.text) : toml::parse_file(source.name));
    const auto& root = *static_cast<const toml::table*>(source.parsed.get());
    if (root.empty()) return Error{ErrorCode::malformed, source.name + ":1: the file holds nothing to load"};
    return read(Field(root, source.name));
  } catch (const toml::parse_error& error) {
    const std::string line = std::to_string(error.source().begin.line);
    return Error{ErrorCode::malformed, source.name + ":" + line + ": " + std::string(error.description()) +
                                           " (expected TOML, saved as UTF-8)"};
  } catch (const LoadError& refusal) {
    return refusal.error;
  }
}

}  // namespace tandem::data
