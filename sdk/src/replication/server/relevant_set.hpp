#pragma once

#include <optional>

#include "base/slot_map.hpp"
#include "model/audience_mask.hpp"
#include "replication/network_index.hpp"

namespace tandem::replication {

/// What one client sees, by slot. A global view holds every entity and lists only the exceptions to that. Any
/// other view lists all that it holds.
class RelevantSet {
 public:
  struct Entry {
    AudienceMask audience_mask = 0;
    std::uint32_t net_index =
        none;  ///< A per-client one. With no audience, the client is being told that the entity left.
    bool operator==(const Entry&) const = default;
  };

  bool is_global() const { return is_global_; }
  /// What is listed stays so until it is set again.
  void set_global(bool global) { is_global_ = global; }
  /// Of the entities that are not listed.
  AudienceMask usual_audience_mask() const { return is_global_ ? audience::non_owner : 0; }

  std::size_t size() const { return plain_.size() + others_.size(); }
  bool lists(std::uint32_t slot) const { return others_.find(slot) != nullptr || plain_.find(slot) != nullptr; }
  Entry operator[](std::uint32_t slot) const {
    if (const Entry* entry = others_.find(slot)) return *entry;
    return {is_global_ || plain_.find(slot) != nullptr ? audience::non_owner : 0};
  }

  void warm(std::uint32_t slot) const {
    others_.warm(slot);
    plain_.warm(slot);
  }

  void set(std::uint32_t slot, Entry entry) {
    if (entry == Entry{usual_audience_mask()}) return erase(slot);
    if (entry == Entry{audience::non_owner}) {
      erase_other(slot);
      plain_[slot];
      return;
    }
    hidden_ += entry.audience_mask == 0 ? 1 : 0;
    if (Entry* old = others_.find(slot)) {
      hidden_ -= std::exchange(*old, entry).audience_mask == 0 ? 1 : 0;
    } else {
      plain_.erase(slot);
      others_[slot] = entry;
    }
  }
  void erase(std::uint32_t slot) {
    if (!erase_other(slot)) plain_.erase(slot);
  }

  /// `visit(slot)` must change nothing.
  template <class Visit>
  void for_each(Visit visit) const {
    plain_.for_each_slot(visit);
    others_.for_each_slot(visit);
  }
  /// Of those listed, how many the client does not see.
  std::size_t hidden() const { return hidden_; }
  /// The next listed slot, going round, or `none`.
  std::uint32_t next(std::size_t& cursor) const {
    if (size() == 0) return none;
    for (;;) {
      const std::size_t at = cursor++ % (plain_.capacity() + others_.capacity());
      const std::uint32_t slot = at < plain_.capacity() ? plain_.slot_at(at) : others_.slot_at(at - plain_.capacity());
      if (slot != none) return slot;
    }
  }

 private:
  bool erase_other(std::uint32_t slot) {
    const Entry* entry = others_.find(slot);
    if (entry == nullptr) return false;
    hidden_ -= entry->audience_mask == 0 ? 1 : 0;
    others_.erase(slot);
    return true;
  }

  bool is_global_ = false;
  std::uint32_t hidden_ = 0;
  SlotMap<Entry> others_;
  SlotSet plain_;  // Seen as a non-owner and with no index. That is most of a view, in a third of the bytes.
};

}  // namespace tandem::replication
