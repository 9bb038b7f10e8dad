#pragma once

#include "replication/network_index.hpp"

namespace tandem::replication {

/// A bit set of small numbers, such as slots, that finds its lowest member quickly.
class NumberSet {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  bool contains(std::uint32_t n) const { return page_of(n) < words_.size() && (words_[page_of(n)] & bit_of(n)) != 0; }

  void insert(std::uint32_t n) {
    if (contains(n)) return;
    if (page_of(n) >= words_.size()) words_.resize(page_of(n) + 1);
    words_[page_of(n)] |= bit_of(n);
    first_word_ = std::min(first_word_, page_of(n));
    ++size_;
  }

  /// Says whether it was there.
  bool erase(std::uint32_t n) {
    if (!contains(n)) return false;
    words_[page_of(n)] &= ~bit_of(n);
    if (--size_ == 0) *this = {};
    return true;
  }

  /// The set must not be empty.
  std::uint32_t lowest() {
    while (words_[first_word_] == 0) ++first_word_;
    return first_word_ * page_size + std::countr_zero(words_[first_word_]);
  }

  /// The first member at or after `cursor`, going round, or `none`. It moves the cursor past it.
  std::uint32_t next(std::size_t& cursor) const {
    if (empty()) return none;
    for (;; cursor += page_size - cursor % page_size) {
      if (cursor >= words_.size() * page_size) cursor = 0;
      const IndexMask ahead = words_[cursor / page_size] >> cursor % page_size;
      if (ahead == 0) continue;
      cursor += std::countr_zero(ahead) + 1;
      return static_cast<std::uint32_t>(cursor - 1);
    }
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for_each_except(NumberSet(), visit);
  }

  template <class Visit>
  void for_each_except(const NumberSet& except, Visit visit) const {
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for_each_index(word, words_[word] & ~(word < except.words_.size() ? except.words_[word] : 0), visit);
    }
  }

 private:
  std::vector<IndexMask> words_;
  std::uint32_t first_word_ = none;
  std::uint32_t size_ = 0;
};

}  // namespace tandem::replication
