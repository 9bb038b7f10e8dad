#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include <tandem/address.hpp>
#include <tandem/callbacks.hpp>
#include <tandem/memory_network.hpp>

#include "transport/conditions.hpp"
#include "transport/datagram_queue.hpp"

namespace tandem::transport {

/// What a MemoryNetwork and its transports share. Only datagrams that carry data are tapped, counted and subject to a
/// link's conditions. The rest take its latency, and are stopped only when it is cut.
class Hub {
 public:
  struct Route;

  /// One transport's end of the hub.
  struct Socket {
    Socket() = default;
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket();

    DatagramQueue inbox;
    std::unordered_map<Remote, std::shared_ptr<Route>> routes;
  };

  struct Link {
    struct Path {
      LinkSimulator simulator;
      MemoryNetwork::Traffic traffic;
    };
    Path& operator[](Direction direction) { return paths[static_cast<std::size_t>(direction)]; }
    void set(const LinkConditions& conditions) {
      for (Path& path : paths) path.simulator.set(conditions);
    }

    std::size_t number;
    std::array<Path, 2> paths;
    std::weak_ptr<Route> newest;
  };

  /// One dial. It leads to whichever server has the port when its first datagram arrives, and never to another.
  struct Route {
    Link* link;
    std::uint16_t port;
    Remote remote;
    Socket* client = nullptr;  ///< Each is null once it has gone.
    Socket* server = nullptr;
    bool is_bound = false;
  };

  explicit Hub(const LinkConditions& conditions) : conditions_(conditions) {}
  static std::shared_ptr<Hub> of(const MemoryNetwork* network) { return network ? network->hub_ : nullptr; }

  Time now() const { return std::chrono::duration_cast<Time>(now_); }
  void advance(std::chrono::nanoseconds duration);

  Link& link(std::size_t number);
  std::size_t links() const { return links_in_use_; }
  void set_conditions(const LinkConditions& conditions);
  Subscription set_tap(MemoryNetwork::Tap tap) { return tap_.set(std::move(tap)); }
  MemoryNetwork::Traffic traffic(Direction direction) const { return traffic_[static_cast<std::size_t>(direction)]; }

  /// Replaces port 0 with a free one. Null if the port is taken.
  std::shared_ptr<Socket> listen(std::uint16_t& port);
  std::shared_ptr<Socket> dial(std::uint16_t port, std::size_t link_number);
  void send(const std::shared_ptr<Route>& route, Direction direction, Bytes datagram);
  /// For bytes that a test has made. As on UDP, no session is ever handed an empty or an oversized packet.
  static bool is_packet(Bytes bytes) { return !bytes.empty() && bytes.size() <= default_packet_size; }
  /// Puts it in the inbox at that end. False if nobody is there.
  static bool deliver(const Route& route, Direction direction, DatagramType type, Bytes rest);

  /// Transports hold it in each call, since those of a LocalTransport may be on different threads.
  std::mutex mutex;

 private:
  struct Label {
    std::shared_ptr<Route> route;
    Direction direction{};
    DatagramType type{};
    Time deadline{};  // For waiting at a cut link or a vacant port.
  };

  void arrive(const Label& label, Bytes rest);
  void retry_waiting();

  std::chrono::nanoseconds now_{0};
  LinkConditions conditions_;
  std::map<std::size_t, Link> links_;
  std::size_t links_in_use_ = 0;
  std::map<std::uint16_t, std::weak_ptr<Socket>> servers_;
  Remote last_remote_ = 0;
  DelayLine<Label> in_flight_;
  std::vector<std::pair<Label, std::vector<std::uint8_t>>> waiting_;
  Callback<void(MemoryNetwork::Datagram&)> tap_;
  MemoryNetwork::Datagram tapped_;
  std::array<MemoryNetwork::Traffic, 2> traffic_;
};

/// The hub's virtual time, or with no hub the steady clock's.
inline Time time_on(const std::shared_ptr<Hub>& hub) { return hub ? hub->now() : steady_now(); }

/// Replaces port 0 in `address` with the one that it picked.
Result<std::unique_ptr<Transport>> listen_in_memory(const std::shared_ptr<Hub>& hub, Address& address);
Result<std::unique_ptr<Transport>> dial_in_memory(const std::shared_ptr<Hub>& hub, std::string_view address,
                                                  std::size_t link);

}  // namespace tandem::transport
