#include "model/subscribers.hpp"

#include <algorithm>
#include <utility>

namespace tandem::detail {

void Subscribers::Entry::cancel() {
  if (owner != nullptr) std::exchange(owner, nullptr)->remove(*this);
}

std::shared_ptr<Subscribers::Entry> Subscribers::add(NoticeFilter filter, NoticeCallback callback,
                                                     std::uint64_t since) {
  auto entry = std::make_shared<Entry>();
  entry->owner = this;
  entry->filter = std::move(filter);
  entry->callback = std::move(callback);
  entry->since = since;
  if (entry->filter.properties.empty()) lists_[0].push_back(entry);
  for (const PropertyId property : entry->filter.properties) {
    if (property.index + 1 >= lists_.size()) lists_.resize(property.index + 2);
    lists_[property.index + 1].push_back(entry);
    layouts_.set_observed(property, true);
  }
  return entry;
}

void Subscribers::remove(const Entry& entry) {
  const auto is_it = [&](const auto& other) { return other.get() == &entry; };
  if (entry.filter.properties.empty()) std::erase_if(lists_[0], is_it);
  for (const PropertyId property : entry.filter.properties) {
    List& list = lists_[property.index + 1];
    std::erase_if(list, is_it);
    layouts_.set_observed(property, !list.empty());
  }
}

void Subscribers::cancel_all() {
  const std::vector<List> lists = std::exchange(lists_, std::vector<List>(1));
  for (const List& list : lists) {
    for (const auto& entry : list) entry->owner = nullptr;
  }
}

bool Subscribers::any(const PropertyInfo* property, NoticeKind first, NoticeKind last) const {
  return std::ranges::any_of(
      of(property), [&](const auto& entry) { return entry->filter.kind >= first && entry->filter.kind <= last; });
}

bool Subscribers::need_old(const PropertyInfo& property) const {
  return std::ranges::any_of(of(&property), [](const auto& entry) { return entry->filter.needs_old; });
}

}  // namespace tandem::detail
