#include "model/notifier.hpp"

#include <algorithm>

#include "base/recycle.hpp"
#include "base/scope_exit.hpp"
#include "model/edits.hpp"

namespace tandem::detail {
namespace {

using Stage = Access::Stage;

Notice element_notice(Entity& entity, const PropertyInfo& property, const Edit& edit, const Property& old) {
  const NoticeKind kind = edit.op == Edit::Op::erase ? NoticeKind::removed
                          : old.empty()              ? NoticeKind::added
                                                     : NoticeKind::replaced;
  const Property key = property.kind == Kind::list ? Property(std::uint64_t{edit.index}) : edit.key;
  return {kind, &entity, &property, old, key, edit.value};
}

const Collection& items_of(const Property& value, Kind kind) {
  return (value.empty() ? Property::zero(kind) : value).stored<Collection>();
}

}  // namespace

bool Notifier::observes(const Entity& entity, const PropertyInfo& property) const {
  return Access::stage(entity) == Stage::alive && layouts_.observed(Access::layout(entity), property.id.index);
}

std::uint32_t Notifier::latest_change(const Entity& entity) const {
  const std::uint32_t slot = entity.slot();
  const std::uint32_t index = slot < latest_of_slot_.size() ? latest_of_slot_[slot] : none;
  if (index >= pending_.size() || pending_[index].entity != &entity) return none;
  return pending_[index].kind == NoticeKind::changed || pending_[index].kind == NoticeKind::owner ? index : none;
}

Notifier::Queued* Notifier::pending_change(const Entity& entity, const PropertyInfo* property) {
  for (std::uint32_t index = latest_change(entity); index != none; index = pending_[index].earlier) {
    if (pending_[index].property == property) return &pending_[index];
  }
  return nullptr;
}

Notifier::Queued& Notifier::add(Notice notice) {
  return pending_.emplace_back(Queued{std::move(notice), notices_made_++});
}

Notifier::Queued& Notifier::add_change(Notice notice) {
  const std::uint32_t earlier = latest_change(*notice.entity);
  const std::uint32_t slot = notice.entity->slot();
  if (slot >= latest_of_slot_.size()) latest_of_slot_.resize(slot + 1);
  latest_of_slot_[slot] = static_cast<std::uint32_t>(pending_.size());
  Queued& change = add(std::move(notice));
  change.earlier = earlier;
  return change;
}

void Notifier::created(Entity& entity) { add({NoticeKind::created, &entity}); }

void Notifier::assigning(Entity& entity, const PropertyInfo& property, const Property& value) {
  if (!observes(entity, property)) return;
  const Property old = entity.get(property.id);
  if (pending_change(entity, &property) == nullptr) add_change({NoticeKind::changed, &entity, &property, old});
  if (!subscribers_.any(&property, NoticeKind::added, NoticeKind::removed)) return;
  for_each_difference(items_of(old, property.kind), items_of(value, property.kind),
                      [&](const Edit& edit, const Property& was) { add(element_notice(entity, property, edit, was)); });
}

void Notifier::editing(Entity& entity, const PropertyInfo& property, const Edit& edit, const Property& old) {
  if (!observes(entity, property)) return;
  if (pending_change(entity, &property) == nullptr) {
    const Property whole = subscribers_.need_old(property) ? entity.get(property.id) : Property();
    add_change({NoticeKind::changed, &entity, &property, whole}).in_place = true;
  }
  if (subscribers_.any(&property, NoticeKind::added, NoticeKind::removed))
    add(element_notice(entity, property, edit, old));
}

void Notifier::changing_owner(Entity& entity) {
  if (!subscribers_.any(nullptr, NoticeKind::owner, NoticeKind::owner)) return;
  if (Access::stage(entity) != Stage::alive || pending_change(entity, nullptr) != nullptr) return;
  add_change({.kind = NoticeKind::owner, .entity = &entity, .old_owner = entity.owner()});
}

void Notifier::destroying(Entity& entity, Removal removal) {
  add({.kind = NoticeKind::destroyed, .entity = &entity, .removal = removal});
}

void Notifier::close_batch() {
  if (--open_batches_ > 0) return;
  merge();
  if (!delivering_) deliver_all();
}

bool Notifier::is_real_change(const Queued& change) {
  if (change.kind == NoticeKind::owner) return change.old_owner != change.entity->owner();
  const void* value = change.entity->find_value(change.property->id);
  if (change.old.empty()) return change.in_place || value != nullptr;
  return value == nullptr || !change.old.equals(value);
}

void Notifier::merge() {
  for (const Queued& notice : pending_) {
    if ((notice.kind == NoticeKind::changed || notice.kind == NoticeKind::owner) && !is_real_change(notice)) continue;
    queue_.push_back(notice);
    if (notice.kind == NoticeKind::changed) queue_groups(notice);
    if (notice.kind == NoticeKind::created) {
      if (!notice.entity->is_destroyed()) Access::set_stage(*notice.entity, Stage::alive);
      queue_elements(notice);
    }
  }
  pending_.clear();
}

void Notifier::queue_elements(const Queued& created) {
  Entity& entity = *created.entity;
  for (const Column& column : Access::layout(entity).columns) {
    if (!is_collection(column.kind) || !subscribers_.any(column.info, NoticeKind::added, NoticeKind::added)) continue;
    for_each_difference(Collection(column.kind), Access::value<StoredCollection>(entity, column).items,
                        [&](const Edit& edit, const Property& was) {
                          queue_.push_back({element_notice(entity, *column.info, edit, was), created.number});
                        });
  }
}

// A group's notice follows that of the first of its members to have changed.
void Notifier::queue_groups(const Queued& change) {
  Entity& entity = *change.entity;
  for (const auto& subscriber : subscribers_.of(change.property)) {
    if (subscriber->filter.kind != NoticeKind::group) continue;
    Collection old_values;
    bool is_first = true;
    for (const PropertyId id : subscriber->filter.properties) {
      const PropertyInfo* member = entity.schema().find(id);
      const Queued* pending = pending_change(entity, member);
      if (pending != nullptr && pending->number < change.number && is_real_change(*pending)) is_first = false;
      const Property old = pending != nullptr ? pending->old : entity.get(id);
      old_values.push_back(old.empty() ? member->options.default_value : old);
    }
    if (is_first)
      queue_.push_back({{NoticeKind::group, &entity, nullptr, old_values}, change.number, none, subscriber});
  }
}

void Notifier::deliver_all() {
  delivering_ = true;
  const ScopeExit done([this] {
    delivering_ = false;
    recipients_.clear();
  });
  std::size_t busiest = 0;
  while (true) {
    while (delivered_ < round_.size()) deliver(round_[delivered_++]);
    busiest = std::max(busiest, round_.size());
    round_.clear();
    delivered_ = 0;
    round_.swap(queue_);
    if (!round_.empty()) continue;
    if (tasks_.empty()) break;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    task();
  }
  // Small batches often come between a client's large ones, so only many in a row show that a burst is over.
  const bool is_small = 8 * busiest < std::max({pending_.capacity(), queue_.capacity(), round_.capacity()});
  small_batches_ = is_small ? small_batches_ + 1 : 0;
  if (small_batches_ < 64) return;
  for (std::vector<Queued>* buffer : {&pending_, &queue_, &round_}) recycle(*buffer);
}

void Notifier::deliver(Queued& notice) {
  if (notice.group) {
    recipients_.assign(1, notice.group);
  } else {
    recipients_ = subscribers_.of(notice.property);
  }
  if (notice.kind == NoticeKind::changed) {
    if (notice.old.empty()) notice.old = notice.property->options.default_value;
    notice.entity->on_property_changed(notice.property->id, notice.in_place ? Property::zero(Kind::none) : notice.old);
  }
  for (const auto& subscriber : recipients_) {
    const bool hears = subscriber->filter.kind == notice.kind && notice.number >= subscriber->since;
    if (hears && subscriber->owner != nullptr) subscriber->callback(notice);
  }
}

}  // namespace tandem::detail
