#pragma once

#include <tandem/collection.hpp>

#include "model/errors.hpp"

namespace tandem::detail {

/// Whether the structs in a value, or in an element of one, pass the type's check.
inline Status check_structs(const Property& value, const ValueType& type) {
  if (type.check == nullptr) return {};
  const auto check = [&](const Property& single) -> Status {
    const Status read = single.kind() == Kind::structure ? type.check(single.stored<std::string>()) : Status();
    if (read) return {};
    return Error{ErrorCode::malformed, "the struct cannot be read: " + read.error().message};
  };
  if (!is_collection(value.kind())) return check(value);
  for (const Property& element : value.stored<Collection>().elements()) {
    if (Status read = check(element); !read) return read;
  }
  for (const auto& entry : value.stored<Collection>().entries()) {
    if (Status read = check(entry.second); !read) return read;
  }
  return {};
}

/// Bytes that cannot be read come from a save or a peer, where the caller cannot see whose they were.
inline Error name_entity_if_unreadable(EntityId id, const Error& error) {
  return error.code == ErrorCode::malformed ? Error{error.code, describe(id) + ": " + error.message} : error;
}

}  // namespace tandem::detail
