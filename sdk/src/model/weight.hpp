#pragma once

// Estimates of the memory that values take, for a client's cap on it. They err on the high side.

#include "model/access.hpp"

namespace tandem::detail {

/// Of a list or map of this many elements, without their text.
constexpr std::size_t weight_of_items(Kind kind, std::size_t count) {
  constexpr std::size_t overhead = 48;  // A node of the table, or the block of a string.
  return 640 + count * (sizeof(Property) + overhead) * (kind == Kind::map ? 2 : 1);
}

inline std::size_t weight_of(const Collection& items) {
  return weight_of_items(items.kind(), items.size()) + items.byte_size();
}

inline std::size_t weight_of(const Property& value) {
  return is_collection(value.kind()) ? weight_of(value.stored<Collection>()) : value.byte_size();
}

/// Beyond its place in the entity.
inline std::size_t weight_of(const Entity& entity, const Column& column) {
  if (is_collection(column.kind)) return weight_of(Access::value<Collection>(entity, column));
  return is_text(column.kind) ? Access::value<std::string>(entity, column).capacity() : 0;
}

inline std::size_t weight_of(const Entity& entity) {
  constexpr std::size_t overhead = 128;  // The entity, and its entries in the tables by ID and by slot.
  std::size_t bytes = overhead + Access::layout(entity).total_bytes;
  for (const Column& column : Access::layout(entity).columns) bytes += weight_of(entity, column);
  return bytes;
}

}  // namespace tandem::detail
