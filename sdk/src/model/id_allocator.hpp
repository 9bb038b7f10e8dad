#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <tandem/entity_manager.hpp>

#include "base/keyed_hash.hpp"

namespace tandem::detail {

/// Hands out each ID at most once.
class IdAllocator {
 public:
  IdRange free() const { return {EntityId(next_), end_ - next_}; }
  /// None once the range has run out.
  EntityId next() { return next_ < end_ ? EntityId(next_++) : EntityId(); }
  /// For when the range has run out. These start at a random place above 2^62, so they all but never collide.
  EntityId next_spare() {
    if (next_spare_ == 0) next_spare_ = first_local / 2 + (KeyedHash::random_key() >> 3);
    return EntityId(next_spare_++);
  }
  EntityId next_local() { return EntityId(next_local_++); }

  /// Notes an ID that came from elsewhere, so that next() never gives it.
  void skip_past(EntityId id) {
    if (id.value() >= next_ && id.value() < end_) next_ = id.value() + 1;
  }

  Result<IdRange> reserve(std::uint64_t count) {
    if (count > end_ - next_) {
      return Error{ErrorCode::limit_exceeded, "too few IDs are left; give the manager more with use_ids"};
    }
    return IdRange{EntityId(std::exchange(next_, next_ + count)), count};
  }

  Status use(IdRange range) {
    const std::uint64_t first = range.first.value();
    if (first == 0 || first >= first_local || range.count > first_local - first) {
      return Error{ErrorCode::out_of_range, "a range of IDs must lie between 1 and 2^63 - 1"};
    }
    if (start_ < next_) spent_.emplace_back(std::exchange(start_, next_), next_);
    for (const auto& [from, to] : spent_) {
      if (first < to && from < first + range.count) {
        return Error{ErrorCode::already_exists, "the range holds IDs that were handed out before; choose another"};
      }
    }
    start_ = next_ = first;
    end_ = first + range.count;
    return {};
  }

 private:
  static constexpr std::uint64_t first_local = std::uint64_t{1} << 63;

  std::uint64_t start_ = 1;
  std::uint64_t next_ = 1;
  std::uint64_t end_ = first_local;
  std::uint64_t next_spare_ = 0;
  std::uint64_t next_local_ = first_local + 1;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> spent_;
};

}  // namespace tandem::detail
