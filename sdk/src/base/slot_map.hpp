#pragma once

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "base/hints.hpp"

namespace tandem {

/// A hash map from an entity's slot to a small value. Every client has one, so it is flat and small.
template <class Value>
class SlotMap {
 public:
  std::size_t size() const { return size_; }

  Value* find(std::uint32_t slot) { return const_cast<Value*>(std::as_const(*this).find(slot)); }
  const Value* find(std::uint32_t slot) const {
    if (size_ == 0) return nullptr;
    const Entry& entry = entries_[probe(slot)];
    return entry.slot == slot ? &entry.value : nullptr;
  }

  /// Starts to load what find() will read.
  void warm(std::uint32_t slot) const { prefetch(entries_.data() + home(slot)); }

  /// Adds a default value when absent. It moves the others.
  Value& operator[](std::uint32_t slot) {
    if (Value* found = find(slot)) return *found;
    if (4 * (size_ + 1) > 3 * entries_.size()) rehash();
    Entry& entry = entries_[probe(slot)];
    entry.slot = slot;
    ++size_;
    return entry.value;
  }

  void erase(std::uint32_t slot) {
    if (size_ == 0) return;
    std::size_t hole = probe(slot);
    if (entries_[hole].slot != slot) return;
    // Later entries move up into the hole unless that would put them before their home.
    for (std::size_t at = after(hole); entries_[at].slot != vacant; at = after(at)) {
      if (distance(home(entries_[at].slot), at) < distance(hole, at)) continue;
      entries_[hole] = std::move(entries_[at]);
      hole = at;
    }
    entries_[hole] = {};
    if (6 * --size_ + 32 < entries_.size()) rehash();
  }

  /// `visit(slot, value)` must not change the map.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Entry& entry : entries_) {
      if (entry.slot != vacant) visit(entry.slot, entry.value);
    }
  }

  template <class Visit>
  void for_each_slot(Visit visit) const {
    for_each([&](std::uint32_t slot, const Value&) { visit(slot); });
  }

  /// For going round the map a few at a time: the slot at a place below capacity(), or ~0.
  std::size_t capacity() const { return entries_.size(); }
  std::uint32_t slot_at(std::size_t place) const { return entries_[place].slot; }

 private:
  static constexpr std::uint32_t vacant = ~0U;

  struct Entry {
    std::uint32_t slot = vacant;
    [[no_unique_address]] Value value{};
  };

  // The capacity salts the hash. Otherwise what is left after erasing in the map's own order would pile up when it
  // shrinks.
  std::size_t home(std::uint32_t slot) const {
    const std::uint64_t mixed = (slot ^ std::uint64_t{entries_.size()} << 32) * 0x9e3779b97f4a7c15;
    return static_cast<std::size_t>(((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 32) * entries_.size() >> 32);
  }
  std::size_t after(std::size_t at) const { return at + 1 == entries_.size() ? 0 : at + 1; }
  std::size_t distance(std::size_t from, std::size_t to) const { return to - from + (to < from ? entries_.size() : 0); }

  std::size_t probe(std::uint32_t slot) const {
    std::size_t at = home(slot);
    while (entries_[at].slot != slot && entries_[at].slot != vacant) at = after(at);
    return at;
  }

  void rehash() {
    std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(size_ * (size_ < 512 ? 7 : 10) / 4 + 4));
    for (Entry& entry : old) {
      if (entry.slot != vacant) entries_[probe(entry.slot)] = std::move(entry);
    }
  }

  std::vector<Entry> entries_;
  std::size_t size_ = 0;
};

using SlotSet = SlotMap<std::monostate>;

}  // namespace tandem
