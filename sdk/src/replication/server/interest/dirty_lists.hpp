#pragma once

#include <utility>

#include "base/recycle.hpp"
#include "replication/network_index.hpp"

namespace tandem::replication {

/// For each client, the slots that the next tick must evaluate. All lists lie in one buffer, so that a client whose
/// watch has just moved allocates nothing and keeps nothing.
class DirtyLists {
 public:
  struct List {
    std::uint32_t first = none, last = none;
    std::uint32_t visibility_marks = 0;
    bool empty() const { return first == none; }
  };
  /// Its visibility may have changed; or it only became active or was destroyed.
  enum class Reason : bool { visibility, lifecycle };

  void add(List& list, std::uint32_t slot, Reason reason) {
    const auto index = static_cast<std::uint32_t>(marks_.size());
    marks_.push_back({slot & ~0U >> 1, reason == Reason::lifecycle, none});
    (list.empty() ? list.first : marks_[list.last].next) = index;
    list.last = index;
    list.visibility_marks += reason == Reason::visibility ? 1 : 0;
  }

  /// Calls `visit(slot, reason)` in order of marking, and empties the list.
  template <class Visit>
  void take(List& list, Visit visit) const {
    for (std::uint32_t index = std::exchange(list, {}).first; index != none; index = marks_[index].next)
      visit(std::uint32_t{marks_[index].slot}, Reason{marks_[index].is_lifecycle != 0});
  }

  /// Every list must have been emptied.
  void clear() { recycle(marks_); }

 private:
  struct Mark {
    std::uint32_t slot : 31;
    std::uint32_t is_lifecycle : 1;
    std::uint32_t next;
  };

  std::vector<Mark> marks_;
};

}  // namespace tandem::replication
