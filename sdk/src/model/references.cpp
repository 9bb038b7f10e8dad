#include "model/references.hpp"

#include <map>
#include <set>
#include <utility>

#include "model/edits.hpp"
#include "model/errors.hpp"

namespace tandem::detail {
namespace {

/// Counts the references from each holder to each target, and reports a pair only once every notice has been delivered.
/// So both entities have had their on_created, and a reference that merely moves within a list causes no callback.
class ReferenceWatcher final : public Cancellable, public std::enable_shared_from_this<ReferenceWatcher> {
 public:
  ReferenceWatcher(World& world, const PropertyInfo& property, std::function<void(Entity&, Entity&)> arrived,
                   std::function<void(Entity&, EntityId)> left)
      : world_(world), property_(property), arrived_(std::move(arrived)), left_(std::move(left)) {}

  /// Its subscriptions own it.
  void start() {
    for (const Entity& holder : world_.manager) count_all(holder);
    for (auto& [pair, link] : links_) link.resolved = world_.index.find(pair.first) != nullptr;
    listen({NoticeKind::created});
    listen({NoticeKind::destroyed});
    if (property_.kind == Kind::entity) {
      listen({NoticeKind::changed, {property_.id}});
    } else {
      for (const NoticeKind kind : {NoticeKind::added, NoticeKind::replaced, NoticeKind::removed})
        listen({kind, {property_.id}});
    }
  }

  void cancel() override {
    for (Subscription& subscription : std::exchange(subscriptions_, {})) subscription.cancel();
  }

 private:
  using Pair = std::pair<EntityId, EntityId>;
  struct Link {
    int count = 0;
    bool resolved = false;     ///< The game was last told that the target is here.
    bool target_left = false;  ///< The target has left since then. It may be back already.
  };

  void listen(NoticeFilter filter) {
    const auto hear = [self = shared_from_this()](const Notice& notice) { self->hear(notice); };
    subscriptions_.emplace_back(world_.notifier.listen(std::move(filter), hear));
  }

  void hear(const Notice& notice) {
    const EntityId id = notice.entity->id();
    if (notice.kind >= NoticeKind::added) {
      count(id, notice.old, -1);
      count(id, notice.value, +1);
      if (notice.kind != NoticeKind::replaced) count(id, notice.key, notice.kind == NoticeKind::added ? +1 : -1);
      return;
    }
    if (notice.kind != NoticeKind::created) release_targets_of(id, notice.kind == NoticeKind::destroyed);
    if (notice.kind != NoticeKind::destroyed && property_.kind == Kind::entity) count_all(*notice.entity);
    if (notice.kind == NoticeKind::changed) return;
    for (auto link = links_.lower_bound({id, {}}); link != links_.end() && link->first.first == id; ++link) {
      if (notice.kind == NoticeKind::destroyed) link->second.target_left = true;
      report_later(link->first);
    }
  }

  void count_all(const Entity& holder) {
    const Property value = holder.get(property_.id);
    count(holder.id(), value, +1);
    if (!is_collection(value.kind())) return;
    for_each_difference(Collection(value.kind()), value.stored<Collection>(), [&](const Edit& edit, const Property&) {
      count(holder.id(), edit.key, +1);
      count(holder.id(), edit.value, +1);
    });
  }

  void count(EntityId holder, const Property& value, int change) {
    if (value.kind() != Kind::entity || !value.stored<EntityId>()) return;
    const Pair pair{value.stored<EntityId>(), holder};
    links_[pair].count += change;
    targets_.emplace(holder, pair.first);
    report_later(pair);
  }

  void release_targets_of(EntityId holder, bool is_gone) {
    for (auto held = targets_.lower_bound({holder, {}}); held != targets_.end() && held->first == holder; ++held) {
      Link& link = links_[{held->second, holder}];
      link.count = 0;
      if (is_gone) link.resolved = false;  // If it comes back, it is told afresh.
      report_later({held->second, holder});
    }
  }

  void report_later(Pair pair) {
    if (subscriptions_.empty()) return;
    world_.notifier.afterwards([weak = weak_from_this(), pair] {
      if (const auto self = weak.lock(); self && !self->subscriptions_.empty()) self->report(pair);
    });
  }

  void report(Pair pair) {
    const auto found = links_.find(pair);
    if (found == links_.end()) return;
    Link& link = found->second;
    Entity* target = world_.index.find(pair.first);
    Entity* holder = world_.index.find(pair.second);
    if (link.count <= 0 || holder == nullptr) {
      targets_.erase({pair.second, pair.first});
      links_.erase(found);
    } else if (std::exchange(link.target_left, false) && link.resolved) {
      link.resolved = false;
      report_later(pair);
      if (left_) left_(*holder, pair.first);
    } else if (!link.resolved && target != nullptr) {
      link.resolved = true;
      if (arrived_) arrived_(*holder, *target);
    }
  }

  World& world_;
  const PropertyInfo& property_;
  std::function<void(Entity&, Entity&)> arrived_;
  std::function<void(Entity&, EntityId)> left_;
  std::vector<Subscription> subscriptions_;
  std::map<Pair, Link> links_;  ///< By target, then holder.
  std::set<Pair> targets_;      ///< The same pairs by holder, then target.
};

}  // namespace

Subscription watch_references(World& world, PropertyId property, std::function<void(Entity&, Entity&)> arrived,
                              std::function<void(Entity&, EntityId)> left) {
  const PropertyInfo* info = world.schema.find(property);
  if (info == nullptr) {
    world.fail(foreign_key());
    return {};
  }
  if (info->kind != Kind::entity && info->element != Kind::entity && info->key != Kind::entity) {
    world.fail(about_property(info->name, {ErrorCode::wrong_type, "it holds no EntityId, so it has no targets"}));
    return {};
  }
  const auto watcher = std::make_shared<ReferenceWatcher>(world, *info, std::move(arrived), std::move(left));
  watcher->start();
  return Subscription(watcher);
}

}  // namespace tandem::detail
