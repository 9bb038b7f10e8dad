#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <tandem/link.hpp>
#include <tandem/subscription.hpp>

namespace tandem {

namespace transport {
class Hub;
}

enum class Direction : std::uint8_t { to_server, to_client };

/// An in-process network on a virtual clock, for tests. Choose it with `options.network = &network`.
///
/// Each client has one link, which it keeps when it reconnects. Links are numbered from 0 in the order in which
/// clients first connect. Only the port of an address matters. Nothing is encrypted.
///
/// Opening, closing and keep-alives are not datagrams here: they take the link's latency, are stopped only by a `loss`
/// of 1, and are neither tapped nor counted. The network and its endpoints belong to one thread, and may be destroyed
/// in any order.
class MemoryNetwork {
 public:
  /// A datagram as it is sent, before the link's conditions apply. A tap may change the last three members.
  struct Datagram {
    std::size_t link = 0;
    Direction direction = Direction::to_server;
    std::vector<std::uint8_t> bytes;
    std::chrono::microseconds delay{0};  ///< Holds it back by this much more than the link does.
    bool drop = false;
  };
  /// May call now() and inject(), and nothing else of the network or its endpoints.
  using Tap = std::function<void(Datagram&)>;

  /// What was sent, whether or not it arrived.
  struct Traffic {
    std::uint64_t datagrams = 0;
    std::uint64_t bytes = 0;
  };

  MemoryNetwork();
  explicit MemoryNetwork(const LinkConditions& conditions);
  MemoryNetwork(const MemoryNetwork&) = delete;
  MemoryNetwork& operator=(const MemoryNetwork&) = delete;
  ~MemoryNetwork();

  /// Moves the clock on. What falls due is there at its receiver's next poll; with no latency, it is there at once.
  void advance(std::chrono::nanoseconds duration);
  /// The time since the network was made.
  std::chrono::microseconds now() const;

  /// For every link, present and future. Datagrams already on their way keep their fate.
  void set_conditions(const LinkConditions& conditions);
  /// For one link, which need not exist yet.
  void set_conditions(std::size_t link, const LinkConditions& conditions);
  void set_conditions(std::size_t link, Direction direction, const LinkConditions& conditions);

  /// Shows `tap` every datagram from now on, within the call that sends it. An empty one removes it.
  Subscription set_tap(Tap tap);
  /// Delivers bytes on the link's newest connection at once, past the tap and the conditions. False if it has none,
  /// or unless there are 1 to 1,152 bytes, as in any datagram.
  bool inject(std::size_t link, Direction direction, std::span<const std::uint8_t> bytes);

  /// How many links there are, which is also the number of the next.
  std::size_t links() const;
  Traffic traffic(Direction direction) const;
  Traffic traffic(std::size_t link, Direction direction) const;

 private:
  friend class transport::Hub;
  std::shared_ptr<transport::Hub> hub_;
};

}  // namespace tandem
