#include "replication/server/per_client_indexes.hpp"

#include <cassert>

#include "base/recycle.hpp"

namespace tandem::replication {

std::uint32_t PerClientIndexes::occupy(Entry entry, AckState ack) {
  while (first_free_page_ < pages() && baselines_.page(first_free_page_).members == ~IndexMask{0}) ++first_free_page_;
  const std::uint32_t page = first_free_page_;
  if (page == pages()) resize(page + 1);
  const std::uint32_t number = page * page_size + std::countr_one(baselines_.page(page).members);
  if (number >= entries_.size()) grow(entries_, number + 4);
  entries_[number] = entry;
  ++taken_;
  baselines_.put(page, bit_of(number), ack);
  if (entry.active != none) pages_[page].active_ones |= bit_of(number);
  if (entry.audience_mask == 0) {
    pages_[page].leaving |= bit_of(number);
    ++leaving_;
  }
  return number;
}

std::uint32_t PerClientIndexes::occupy_destroyed(AudienceMask audience_mask, AckState ack,
                                                 const std::shared_ptr<const Remains>& remains) {
  const std::uint32_t number = occupy({none, none, audience_mask}, ack);
  set_remains(number, remains);
  return number;
}

void PerClientIndexes::destroy(std::uint32_t number, const std::shared_ptr<const Remains>& remains) {
  const AudienceMask audience_mask = entries_[number].audience_mask;
  if (!is_pinned(number) && (baselines_.unheard_of(page_of(number)) & bit_of(number)) == 0) {
    assert((baselines_.page(page_of(number)).due & bit_of(number)) != 0);
    set_remains(number, remains);
  } else if (const AckState ack = vacate(number); ack.offered) {
    occupy_destroyed(audience_mask, ack, remains);
  }
}

void PerClientIndexes::set_remains(std::uint32_t number, const std::shared_ptr<const Remains>& remains) {
  entries_[number].slot = entries_[number].active = none;
  pages_[page_of(number)].active_ones &= ~bit_of(number);
  pages_[page_of(number)].destroyed |= bit_of(number);
  removed_[number] = {remains->life, remains};
}

AckState PerClientIndexes::vacate(std::uint32_t number) {
  const AckState ack = baselines_.take(number);
  free(page_of(number), bit_of(number));
  return ack;
}

void PerClientIndexes::free(std::size_t page, IndexMask indexes) {
  pages_[page].active_ones &= ~indexes;
  pages_[page].destroyed &= ~indexes;
  pages_[page].pinned &= ~indexes;
  leaving_ -= count_of(pages_[page].leaving & indexes);
  pages_[page].leaving &= ~indexes;
  taken_ -= count_of(indexes);
  first_free_page_ = std::min(first_free_page_, static_cast<std::uint32_t>(page));
  if (removed_.size() != 0) for_each_index(page, indexes, [&](std::uint32_t number) { removed_.erase(number); });
}

void PerClientIndexes::set_active(std::uint32_t number, std::uint32_t active) {
  entries_[number].active = active;
  IndexMask& active_ones = pages_[page_of(number)].active_ones;
  active_ones = active != none ? active_ones | bit_of(number) : active_ones & ~bit_of(number);
  baselines_.unbind(page_of(number), bit_of(number));
}

void PerClientIndexes::pin(std::uint32_t number) {
  pages_[page_of(number)].pinned |= bit_of(number);
  baselines_.unbind(page_of(number), bit_of(number));
}

void PerClientIndexes::advance(const SnapshotHistory& history) {
  const Tick now = history.now();
  for (std::size_t page = 0; page < pages(); ++page) {
    IndexMask changed = 0;
    IndexMask unbound = 0;
    for_each_index(page, pages_[page].active_ones, [&](std::uint32_t number) {
      const Entry& entry = entries_[number];
      const ActiveEntity& active = history.active(entry.active);
      const AudienceMask audience_mask = active.changed_at == now ? entry.audience_mask : 0;
      changed |= (active.changed_for & audience_mask) != 0 ? bit_of(number) : 0;
      unbound |= (active.unbound_for & audience_mask) != 0 ? bit_of(number) : 0;
    });
    changes_[now][page] = changed;
    baselines_.unbind(page, unbound);
  }
  baselines_.advance(now, changes_);
}

void PerClientIndexes::resize(std::size_t pages) {
  pages_.resize(pages);
  baselines_.resize(pages);
  changes_.resize(pages);
}

void PerClientIndexes::drop_empty_pages(std::size_t kept) {
  std::size_t count = pages();
  while (count > kept && baselines_.page(count - 1).members == 0) --count;
  resize(count);
  first_free_page_ = std::min(first_free_page_, static_cast<std::uint32_t>(count));
  entries_.resize(count == 0 ? 0 : (count - 1) * page_size + wire::width_of(baselines_.page(count - 1).members));
  if (entries_.capacity() <= 2 * entries_.size()) return;
  entries_.shrink_to_fit();
  pages_.shrink_to_fit();
}

}  // namespace tandem::replication
