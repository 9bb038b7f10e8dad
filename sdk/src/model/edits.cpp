#include "model/edits.hpp"

#include <algorithm>

namespace tandem::detail {
namespace {

using Op = Edit::Op;
using Visit = std::function<void(const Edit&, const Property&)>;

/// At least one, so that the limit on bytes also bounds the count.
std::size_t element_bytes(const Edit& edit, const Property& value) {
  return std::max<std::size_t>(1, edit.key.byte_size() + value.byte_size());
}

void list_differences(const Collection::Elements& from, const Collection::Elements& to, const Visit& visit) {
  const auto start = static_cast<std::size_t>(std::ranges::mismatch(from, to).in1 - from.begin());
  std::size_t from_end = from.size();
  std::size_t to_end = to.size();
  while (from_end > start && to_end > start && from[from_end - 1] == to[to_end - 1]) {
    --from_end;
    --to_end;
  }
  const std::size_t common_end = std::min(from_end, to_end);
  for (std::size_t i = start; i < common_end; ++i) {
    if (from[i] != to[i]) visit({Op::assign, i, {}, to[i]}, from[i]);
  }
  for (std::size_t i = from_end; i > common_end; --i) visit({Op::erase, i - 1, {}, {}}, from[i - 1]);
  for (std::size_t i = common_end; i < to_end; ++i) visit({Op::insert, i, {}, to[i]}, {});
}

void map_differences(const Collection::Entries& from, const Collection::Entries& to, const Visit& visit) {
  for (const auto& [key, old] : from) {
    if (!to.contains(key)) visit({Op::erase, 0, key, {}}, old);
  }
  for (const auto& [key, value] : to) {
    const auto old = from.find(key);
    if (old == from.end()) {
      visit({Op::insert, 0, key, value}, {});
    } else if (old->second != value) {
      visit({Op::assign, 0, key, value}, old->second);
    }
  }
}

}  // namespace

bool in_bounds(const Collection& items, const Edit& edit) {
  return items.kind() != Kind::list || edit.index < items.size() + (edit.op == Op::insert ? 1 : 0);
}

const Property* displaced_by(const Collection& items, const Edit& edit) {
  return items.kind() == Kind::list && edit.op == Op::insert ? nullptr : items.find(edit);
}

std::size_t byte_size_after(const Collection& items, const Edit& edit) {
  const Property* old = displaced_by(items, edit);
  return items.byte_size() + (edit.op != Op::erase ? element_bytes(edit, edit.value) : 0) -
         (old != nullptr ? element_bytes(edit, *old) : 0);
}

void for_each_difference(const Collection& from, const Collection& to, const Visit& visit) {
  list_differences(from.elements(), to.elements(), visit);
  map_differences(from.entries(), to.entries(), visit);
}

}  // namespace tandem::detail
