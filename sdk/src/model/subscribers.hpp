#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <tandem/detail/notice.hpp>
#include <tandem/subscription.hpp>

#include "model/layouts.hpp"

namespace tandem::detail {

/// One manager's subscriptions, by what they listen to.
class Subscribers {
 public:
  struct Entry final : Cancellable {
    void cancel() override;

    Subscribers* owner = nullptr;  ///< Null once cancelled.
    NoticeFilter filter;
    NoticeCallback callback;
    std::uint64_t since = 0;  ///< The number of the first notice that it hears.
  };
  using List = std::vector<std::shared_ptr<Entry>>;

  explicit Subscribers(Layouts& layouts) : layouts_(layouts) {}

  std::shared_ptr<Entry> add(NoticeFilter filter, NoticeCallback callback, std::uint64_t since);
  void cancel_all();

  /// Those of one property, whatever their kind; for null, those of the kinds that have no property.
  const List& of(const PropertyInfo* property) const {
    const std::size_t index = property != nullptr ? property->id.index + 1 : 0;
    return index < lists_.size() ? lists_[index] : none_;
  }
  bool any(const PropertyInfo* property, NoticeKind first, NoticeKind last) const;
  bool need_old(const PropertyInfo& property) const;

 private:
  void remove(const Entry& entry);

  Layouts& layouts_;
  std::vector<List> lists_{1};
  List none_;
};

}  // namespace tandem::detail
