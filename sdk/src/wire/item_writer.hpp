#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <tandem/ids.hpp>

namespace tandem::wire {

/// The most that an item may measure. It then fits in a packet with any header.
constexpr std::size_t max_item_size = 1140;

/// A packet names the epoch of its codes modulo this.
constexpr unsigned epochs_told_apart = 32;

/// Takes one tick's items for one peer and fills packets with them. An item is lost or delivered whole.
class ItemWriter {
 public:
  virtual ~ItemWriter() = default;

  /// How many more bytes may be sent this tick. The last item may overdraw it.
  virtual std::ptrdiff_t allowance() const = 0;
  /// How large an item fits in the packet being filled. A larger one starts the next.
  virtual std::size_t room() const = 0;
  /// Items are numbered from 0 in the order added, and are reported delivered or lost under that number.
  /// `bytes` may hold a run of `count` of them, which then share a packet; or with 0, something that needs
  /// no report. Even no bytes tell the peer the tick.
  virtual void add(std::string_view bytes, std::size_t count) = 0;
};

/// The items that travelled in one packet.
struct SentItems {
  Tick tick;
  std::uint64_t first;
  std::uint64_t end;
};

/// Gets the delivery notifications of items. This one ignores them.
class DeliveryListener {
 public:
  virtual ~DeliveryListener() = default;

  /// May follow lost(), which is only a guess. A tentative item is one that builds on another that was still in
  /// flight. Unless the peer `took_tentative` ones, it may have had to skip them.
  virtual void delivered(const SentItems& /*sent_items*/, bool /*took_tentative*/) {}
  virtual void lost(const SentItems& /*sent_items*/) {}
  /// Nothing more will be heard of the items before this one.
  virtual void forget_before(std::uint64_t /*item*/) {}
};

}  // namespace tandem::wire
