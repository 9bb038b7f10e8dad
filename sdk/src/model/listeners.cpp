#include "model/listeners.hpp"

#include <algorithm>
#include <utility>

namespace tandem::detail {

void Listeners::Entry::cancel() {
  if (owner != nullptr) std::exchange(owner, nullptr)->remove(*this);
}

std::shared_ptr<Listeners::Entry> Listeners::add(Interest interest, NoticeCallback callback, std::uint64_t since) {
  auto entry = std::make_shared<Entry>();
  entry->owner = this;
  entry->interest = std::move(interest);
  entry->callback = std::move(callback);
  entry->since = since;
  if (entry->interest.properties.empty()) lists_[0].push_back(entry);
  for (const PropertyId property : entry->interest.properties) {
    if (property.index + 1 >= lists_.size()) lists_.resize(property.index + 2);
    lists_[property.index + 1].push_back(entry);
    layouts_.set_observed(property, true);
  }
  return entry;
}

void Listeners::remove(const Entry& entry) {
  const auto is_it = [&](const auto& other) { return other.get() == &entry; };
  if (entry.interest.properties.empty()) std::erase_if(lists_[0], is_it);
  for (const PropertyId property : entry.interest.properties) {
    List& list = lists_[property.index + 1];
    std::erase_if(list, is_it);
    layouts_.set_observed(property, !list.empty());
  }
}

void Listeners::cancel_all() {
  const std::vector<List> lists = std::exchange(lists_, std::vector<List>(1));
  for (const List& list : lists) {
    for (const auto& entry : list) entry->owner = nullptr;
  }
}

bool Listeners::any(const PropertyInfo* property, Topic first, Topic last) const {
  return std::ranges::any_of(
      of(property), [&](const auto& entry) { return entry->interest.topic >= first && entry->interest.topic <= last; });
}

bool Listeners::need_old(const PropertyInfo& property) const {
  return std::ranges::any_of(of(&property), [](const auto& entry) { return entry->interest.needs_old; });
}

}  // namespace tandem::detail
