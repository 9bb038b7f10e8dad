#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace tandem {

/// Empties a list that is refilled each tick. It keeps its memory, unless that is left over from a burst.
template <class T>
void recycle(std::vector<T>& list, std::size_t always_kept = std::max<std::size_t>(4096, 65'536 / sizeof(T))) {
  const bool oversized = list.capacity() > always_kept && list.capacity() > 8 * list.size();
  list.clear();
  if (oversized) list.shrink_to_fit();
}

/// Makes room in a table that is as long as the world is large, with less slack than doubling leaves.
template <class T>
void reserve(std::vector<T>& table, std::size_t size) {
  if (size > table.capacity()) table.reserve(std::max(size, table.capacity() + table.capacity() / 8 + 4));
}

/// Resizes such a table.
template <class T>
void grow(std::vector<T>& table, std::size_t size, const T& value = {}) {
  tandem::reserve(table, size);
  table.resize(size, value);
}

}  // namespace tandem
