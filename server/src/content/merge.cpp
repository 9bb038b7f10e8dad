#include "content/merge.hpp"

namespace tandem::content {
namespace {

bool is_map(const Property* value) { return value != nullptr && value->kind() == Kind::map; }

Property merge_maps(const Collection& before, const Collection& now, Collection saved) {
  for (const auto& [key, value] : now.entries()) {
    if (!is_same(before.find({.key = key}), &value)) saved.set(key, value);
  }
  for (const auto& [key, value] : before.entries()) {
    if (now.find({.key = key}) == nullptr) saved.apply({.op = Edit::Op::erase, .key = key});
  }
  return saved;
}

/// Keeps an entity where the files have put it: it no longer walks back to its old home, or rides on what it boarded.
void settle_at(const Schema& schema, const PropertyInfo& position, const Description& now, Row& saved) {
  erase_value(saved, home_of(position.name));
  const AttachmentInfo* attachment = schema.attachment();
  if (attachment == nullptr || attachment->position != &position) return;
  for (const PropertyId id :
       std::initializer_list<PropertyId>{attachment->parent, attachment->boarded_at, attachment->boarded_facing}) {
    const std::string& name = schema.find(id)->name;
    erase_value(saved, name);
    if (const Property* stated = now.find(name)) set_value(saved, name, *stated);
  }
}

}  // namespace

const Property* Description::find(std::string_view name) const {
  const Property* own = find_value(values, name);
  return own != nullptr ? own : find_value(defaults, name);
}

void merge(const Schema& schema, const Description& before, const Description& now, bool removes, Row& saved,
           const std::function<void(const std::string&)>& on_change) {
  const auto merge_one = [&](const std::string& name) {
    const Property* old = before.find(name);
    const Property* next = now.find(name);
    if (is_same(old, next)) return;
    const PropertyInfo* info = schema.find(name);
    if (info == nullptr || info->options.transient) return;

    const Property* played = find_value(saved, name);
    const bool is_stated = find_value(now.values, name) != nullptr;
    if (!is_stated && (!is_same(old, played) || (next == nullptr && !removes))) return;
    Property merged = next != nullptr ? *next : Property();
    if (is_map(old) && is_map(next) && is_map(played)) {
      if (!convert(*played, *info, Conversion::exact)) return;  // The migration reports it.
      merged = merge_maps(old->stored<Collection>(), next->stored<Collection>(), played->stored<Collection>());
    }
    if (played != nullptr ? *played == merged : merged.empty()) return;

    if (merged.empty())
      erase_value(saved, name);
    else
      set_value(saved, name, std::move(merged));
    settle_at(schema, *info, now, saved);
    on_change(name);
  };
  for (const Row* row : {&now.values, &now.defaults, &before.values, &before.defaults}) {
    for (const NamedValue& each : *row) merge_one(each.name);
  }
}

}  // namespace tandem::content
