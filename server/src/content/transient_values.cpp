#include "content/transient_values.hpp"

#include <algorithm>

namespace tandem::content {

TransientValues::TransientValues(const Schema& schema, dedicated::Content* content) : schema_(schema) {
  if (content == nullptr) return;
  for (const Item& item : content->state().items) {
    const Entry& entry = item.entry;
    if (std::ranges::any_of(entry.values, [&](const NamedValue& value) { return is_transient(value); }))
      entries_[entry.id ? entry.id.value() : entry.key] = &entry;
  }
}

void TransientValues::add_to(store::LoadedEntity& entity) {
  if (entries_.empty()) return;
  auto found = entries_.find(entity.id.value());
  if (found == entries_.end()) found = entries_.find(origin_in(entity.values));
  if (found == entries_.end()) return;
  for (NamedValue& value : scattered(found->second->values, found->second->scatter, random_)) {
    if (is_transient(value)) set_value(entity.values, value.name, std::move(value.value));
  }
}

}  // namespace tandem::content
