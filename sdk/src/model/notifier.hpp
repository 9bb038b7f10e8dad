#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "model/access.hpp"
#include "model/subscribers.hpp"

namespace tandem::detail {

/// Collects notices while a Batch is open, merges them when it closes, and delivers them one at a time.
class Notifier {
 public:
  explicit Notifier(Layouts& layouts) : layouts_(layouts), subscribers_(layouts) {}

  std::shared_ptr<Cancellable> listen(NoticeFilter filter, NoticeCallback callback) {
    return subscribers_.add(std::move(filter), std::move(callback), notices_made_);
  }
  void cancel_all() { subscribers_.cancel_all(); }

  /// From a callback: runs the task once no notice is waiting.
  void afterwards(std::function<void()> task) { tasks_.push_back(std::move(task)); }

  void open_batch() { ++open_batches_; }
  void close_batch();
  /// Whether no notice waits that could point to a destroyed entity.
  bool idle() const { return open_batches_ == 0 && !delivering_; }

  // Each needs an open batch, and all but the first come before the change.
  void created(Entity& entity);
  /// `value` is empty for a removal.
  void assigning(Entity& entity, const PropertyInfo& property, const Property& value);
  /// `old` is the element that the edit displaces, or empty.
  void editing(Entity& entity, const PropertyInfo& property, const Edit& edit, const Property& old);
  void changing_owner(Entity& entity);
  void destroying(Entity& entity, Removal removal);

 private:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  struct Queued : Notice {
    std::uint64_t number = 0;
    std::uint32_t earlier = none;               ///< The entity's previous pending change of a property or its owner.
    std::shared_ptr<Subscribers::Entry> group;  ///< The only subscriber of a group's notice.
  };

  bool observes(const Entity& entity, const PropertyInfo& property) const;
  std::uint32_t latest_change(const Entity& entity) const;
  Queued* pending_change(const Entity& entity, const PropertyInfo* property);
  Queued& add(Notice notice);
  Queued& add_change(Notice notice);

  void merge();
  static bool is_real_change(const Queued& change);
  void queue_elements(const Queued& created);
  void queue_groups(const Queued& change);
  void deliver_all();
  void deliver(Queued& notice);

  Layouts& layouts_;
  Subscribers subscribers_;
  std::vector<Queued> pending_;                ///< Of the open batch.
  std::vector<std::uint32_t> latest_of_slot_;  ///< Each entity's latest change in pending_; may be stale.
  std::vector<Queued> queue_;
  std::vector<Queued> round_;  ///< Being delivered, while callbacks add to queue_.
  std::size_t delivered_ = 0;
  std::deque<std::function<void()>> tasks_;
  Subscribers::List recipients_;  ///< A copy, since callbacks subscribe and cancel.
  std::uint64_t notices_made_ = 0;
  int open_batches_ = 0;
  std::uint64_t small_batches_ = 0;  ///< In a row, that left the buffers nearly empty.
  bool delivering_ = false;
};

}  // namespace tandem::detail
