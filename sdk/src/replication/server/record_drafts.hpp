#pragma once

#include <vector>

#include "replication/server/record_writer.hpp"

namespace tandem::replication {

/// The records that one worker has drafted in this tick. Clients that need the same one share it, whatever their
/// network indexes. Its memory serves again in the next tick.
class RecordDrafts {
 public:
  struct Key {
    Life life;
    Tick since;
    AudienceMask audience_mask;
    bool is_tentative;

    bool operator==(const Key&) const = default;
  };

  /// The draft, and whether it is new and must be filled in. It lasts until the next call of another function.
  std::pair<RecordDraft&, bool> find_or_add(const Key& key) {
    std::uint32_t& head = head_of(key);
    for (std::uint32_t at = head; at != none; at = entries_[at].next) {
      if (entries_[at].key == key) return {entries_[at].draft, false};
    }
    Entry& entry = entries_[used_];
    entry.key = key;
    entry.next = std::exchange(head, used_++);
    return {entry.draft, true};
  }

  /// Makes room for so many more, by forgetting all if need be.
  void reserve(std::size_t count) {
    constexpr std::size_t most_drafts = 16'384;
    if (used_ + count > most_drafts) clear();
    most_wanted_ = std::max(most_wanted_, used_ + count);
    if (used_ + count <= entries_.size()) return;
    entries_.resize(std::min(std::bit_ceil(used_ + count), most_drafts));
    rebuild_heads();
  }

  void clear() {
    for (; used_ > 0; --used_) head_of(entries_[used_ - 1].key) = none;
  }

  /// Also gives a burst's memory back.
  void begin_tick() {
    constexpr unsigned ticks_per_review = 32;
    clear();
    if (++ticks_ % ticks_per_review != 0 || entries_.size() <= 2 * std::bit_ceil(std::exchange(most_wanted_, 0)))
      return;
    entries_ = std::vector<Entry>();
    heads_ = std::vector<std::uint32_t>();
  }

 private:
  struct Entry {
    Key key{};
    std::uint32_t next = none;
    RecordDraft draft;
  };

  std::uint32_t& head_of(const Key& key) {
    return heads_[((key.life.id.value() + (key.since << 20)) * 0x9e3779b97f4a7c15 >> 40) & (heads_.size() - 1)];
  }
  void rebuild_heads() {
    heads_.assign(2 * entries_.size(), none);
    for (std::uint32_t at = 0; at < used_; ++at) entries_[at].next = std::exchange(head_of(entries_[at].key), at);
  }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> heads_;  // Of the chains of entries with one hash.
  std::uint32_t used_ = 0;
  std::size_t most_wanted_ = 0;  // Since the last review.
  unsigned ticks_ = 0;
};

}  // namespace tandem::replication
