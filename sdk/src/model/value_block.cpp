#include "model/value_block.hpp"

#include "model/edits.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <utility>

namespace tandem::detail {
namespace {

constexpr std::size_t min_logged_bytes = std::size_t{16} << 10;

std::uint32_t bytes_of(const Edit& edit) {
  return static_cast<std::uint32_t>(edit.key.byte_size() + edit.value.byte_size());
}

template <class T>
T& at(const Column& column, std::byte* block) {
  return *std::launder(reinterpret_cast<T*>(block + column.offset));
}

template <class T>
const T& at(const Column& column, const std::byte* block) {
  return *std::launder(reinterpret_cast<const T*>(block + column.offset));
}

}  // namespace

std::optional<StoredCollection::Edits> StoredCollection::edits_after(Tick tick) const {
  if (tick < complete_after) return std::nullopt;
  // A linear search will do: the caller reads each edit that it passes.
  std::size_t first = log.size();
  while (first > first_logged && log[first - 1].tick > tick) --first;
  return Edits(log).subspan(first);
}

void StoredCollection::replace(const Collection& with, Tick now) {
  // An insertion or erasure in a list moves up to half of it, on every client.
  constexpr std::size_t most_moves = 1 << 20;
  const Collection old = std::exchange(items, with);
  if (now <= complete_after) return;
  std::vector<Edit> edits;
  std::size_t moves = 0;
  for_each_difference(old, items, [&](const Edit& edit, const Property& /*displaced*/) {
    if (edits.size() <= items.size() / 2) edits.push_back(edit);
    if (edit.op != Edit::Op::assign) moves += std::min(edit.index, std::max(old.size(), items.size()) - edit.index);
  });
  if (edits.size() > items.size() / 2 || moves > most_moves) return forget_edits(now);
  for (Edit& edit : edits) record(std::move(edit), now);
}

void StoredCollection::record(Edit edit, Tick tick) {
  if (tick <= complete_after) return;  // A client that lacks this tick is sent the whole collection.
  logged_bytes += bytes_of(edit);
  log.push_back({std::move(edit), tick});
  while (log.size() - first_logged > items.size() + 1 || logged_bytes > std::max(min_logged_bytes, items.byte_size())) {
    const LoggedEdit oldest = std::exchange(log[first_logged++], {});
    logged_bytes -= bytes_of(oldest);
    complete_after = oldest.tick;
  }
  if (first_logged <= log.size() / 4) return;
  log.erase(log.begin(), log.begin() + std::exchange(first_logged, 0));
  if (log.capacity() > 4 * log.size() + 16) log.shrink_to_fit();
}

void StoredCollection::forget_edits(Tick now) {
  log = std::vector<LoggedEdit>();
  first_logged = 0;
  logged_bytes = 0;
  complete_after = now;
}

std::size_t stored_size(Kind kind) {
  if (is_fixed(kind)) return fixed_size(kind);
  return is_text(kind) ? sizeof(std::string) : sizeof(StoredCollection);
}

void construct_value(const Column& column, std::byte* block) {
  if (is_text(column.kind)) new (block + column.offset) std::string();
  if (is_collection(column.kind)) new (block + column.offset) StoredCollection{Collection(column.kind)};
}

void destroy_value(const Column& column, std::byte* block) {
  if (is_text(column.kind)) std::destroy_at(&at<std::string>(column, block));
  if (is_collection(column.kind)) std::destroy_at(&at<StoredCollection>(column, block));
}

void move_value(const Column& from_column, std::byte* from, const Column& to_column, std::byte* to) {
  std::byte* place = to + to_column.offset;
  if (is_fixed(from_column.kind)) {
    std::memcpy(place, from + from_column.offset, fixed_size(from_column.kind));
  } else if (is_text(from_column.kind)) {
    new (place) std::string(std::move(at<std::string>(from_column, from)));
  } else {
    new (place) StoredCollection(std::move(at<StoredCollection>(from_column, from)));
  }
  destroy_value(from_column, from);
}

void copy_values(const Layout& layout, const std::byte* from, std::byte* to, Tick now) {
  std::copy_n(from, layout.fixed_bytes, to);
  for (const Column& column : layout.columns) {
    std::byte* place = to + column.offset;
    if (is_text(column.kind)) new (place) std::string(at<std::string>(column, from));
    if (is_collection(column.kind)) new (place) StoredCollection{at<StoredCollection>(column, from).items, now};
  }
}

void destroy_values(const Layout& layout, std::byte* block) {
  for (const Column& column : layout.columns) destroy_value(column, block);
}

Property read_value(const Column& column, const std::byte* block) {
  if (is_fixed(column.kind)) return Property::from_fixed(column.kind, block + column.offset);
  if (is_text(column.kind)) return Property::from_text(column.kind, at<std::string>(column, block));
  return at<StoredCollection>(column, block).items;
}

void write_text(std::string& stored, std::string_view text) {
  stored = text;
  if (stored.capacity() > 2 * stored.size() + 64) stored.shrink_to_fit();
}

void write_value(const Column& column, std::byte* block, const Property& value, Tick now) {
  if (is_fixed(column.kind)) {
    std::memcpy(block + column.offset, value.data(), fixed_size(column.kind));
  } else if (is_text(column.kind)) {
    write_text(at<std::string>(column, block), value.stored<std::string>());
  } else {
    auto& collection = at<StoredCollection>(column, block);
    collection.items = value.stored<Collection>();
    collection.forget_edits(now);
  }
}

}  // namespace tandem::detail
