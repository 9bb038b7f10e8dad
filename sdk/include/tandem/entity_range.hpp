#pragma once

#include <cstddef>
#include <iterator>
#include <vector>

namespace tandem {

class Entity;

/// Visits the entities for which `Select` gives a pointer. It is safe to create and destroy entities meanwhile: a
/// destroyed one is not visited, a new one may be, and the loop always ends.
template <class T, class Select>
class EntityIterator {
 public:
  using iterator_category = std::forward_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using pointer = T*;

  /// The end.
  EntityIterator() = default;
  EntityIterator(const std::vector<Entity*>& slots, Select select)
      : slots_(&slots), end_(slots.size()), select_(select) {
    ++*this;
  }

  T& operator*() const { return *current_; }
  T* operator->() const { return current_; }
  EntityIterator& operator++() {
    current_ = nullptr;
    while (current_ == nullptr && next_ < end_) {
      if (Entity* entity = (*slots_)[next_++]) current_ = select_(*entity);
    }
    return *this;
  }
  EntityIterator operator++(int) {
    EntityIterator before = *this;
    ++*this;
    return before;
  }
  bool operator==(const EntityIterator& other) const { return current_ == other.current_; }

 private:
  const std::vector<Entity*>* slots_ = nullptr;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  T* current_ = nullptr;
  Select select_{};
};

template <class T, class Select>
class EntityRange {
 public:
  EntityRange(const std::vector<Entity*>& slots, Select select) : slots_(&slots), select_(select) {}
  EntityIterator<T, Select> begin() const { return {*slots_, select_}; }
  EntityIterator<T, Select> end() const { return {}; }

 private:
  const std::vector<Entity*>* slots_;
  Select select_;
};

}  // namespace tandem
