#pragma once

#include <optional>

#include "base/slot_map.hpp"
#include "model/reach.hpp"
#include "replication/seats.hpp"

namespace tandem::replication {

/// What one client sees, by slot. An open view lists only its exceptions; any other lists all that it holds.
class Sights {
 public:
  struct Sight {
    Reach reach = 0;
    std::uint32_t seat = none;  ///< An own one. With no reach, the client is being told that the entity left.
    bool operator==(const Sight&) const = default;
  };

  bool is_open() const { return open_; }
  /// What is listed stays so until it is set again.
  void set_open(bool open) { open_ = open; }
  /// Of the entities that are not listed.
  Reach usual_reach() const { return open_ ? reach::onlooker : 0; }

  std::size_t size() const { return plain_.size() + others_.size(); }
  bool lists(std::uint32_t slot) const { return others_.find(slot) != nullptr || plain_.find(slot) != nullptr; }
  Sight operator[](std::uint32_t slot) const {
    if (const Sight* sight = others_.find(slot)) return *sight;
    return {open_ || plain_.find(slot) != nullptr ? reach::onlooker : 0};
  }

  void set(std::uint32_t slot, Sight sight) {
    if (sight == Sight{usual_reach()}) return erase(slot);
    if (sight == Sight{reach::onlooker}) {
      others_.erase(slot);
      plain_[slot];
    } else {
      plain_.erase(slot);
      others_[slot] = sight;
    }
  }
  void erase(std::uint32_t slot) {
    plain_.erase(slot);
    others_.erase(slot);
  }

  /// `visit(slot)` must change nothing.
  template <class Visit>
  void for_each(Visit visit) const {
    plain_.for_each_slot(visit);
    others_.for_each_slot(visit);
  }
  /// Of those listed, how many the client does not see.
  std::size_t hidden() const {
    std::size_t count = 0;
    others_.for_each([&](std::uint32_t, Sight sight) { count += sight.reach == 0 ? 1 : 0; });
    return count;
  }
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
  bool open_ = false;
  SlotMap<Sight> others_;
  SlotSet plain_;  // Onlookers with no seat, which is most of a view, in a third of the bytes.
};

}  // namespace tandem::replication
