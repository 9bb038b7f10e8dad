#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <tandem/memory_network.hpp>

#include "transport/batch.hpp"
#include "transport/conditions.hpp"

namespace tandem::transport {

/// What a MemoryNetwork and its endpoints share.
///
/// A server only appends to its outbox and drains its inbox. Routing, conditions and timeouts are worked out within
/// the clients' calls and advance(), so that timing a server measures the server.
class Hub {
 public:
  enum class News : std::uint8_t { datagram, opened, closed, silent };
  using Mail = Batch<News>;
  struct Call;

  struct Link {
    struct Way {
      Lane lane;
      MemoryNetwork::Traffic traffic;
    };
    Way& operator[](Direction direction) { return ways[static_cast<std::size_t>(direction)]; }

    std::size_t number;
    std::array<Way, 2> ways;
    std::weak_ptr<Call> newest;
  };

  /// A listening endpoint.
  struct Station {
    Mail inbox;
    Mail outbox;
    bool flushed = false;  ///< The outbox has been sent, and waits only to be routed.
    Time active{0};        ///< When it last polled or flushed.

    std::uint16_t port = 0;
    ServerPublicKey key;
    Time timeout{0};
    std::size_t max_calls = 0;
    std::vector<std::shared_ptr<Call>> calls;  ///< By peer.
    std::vector<Peer> free_peers;
    Time next_timeout{0};  ///< No call can time out before this.
  };

  /// One connection, from the client's first attempt on.
  struct Call {
    Link* link = nullptr;
    std::uint16_t port = 0;
    std::optional<ServerPublicKey> expected_key;
    Station* station = nullptr;  ///< Set while the server holds the connection.
    Peer peer = 0;
    bool hung_up = false;  ///< The client reads no more.
    Time client_heard{0};  ///< When the server last could have heard from the client.
    Mail inbox;            ///< The client's.
  };

  explicit Hub(const LinkConditions& conditions) : conditions_(conditions) {}
  static const std::shared_ptr<Hub>& of(const MemoryNetwork& network) { return network.hub_; }

  Time now() const { return std::chrono::duration_cast<Time>(now_); }
  void advance(std::chrono::nanoseconds duration);

  Link& link(std::size_t number);
  std::size_t links() const { return links_in_use_; }
  void set_conditions(const LinkConditions& conditions);
  void set_conditions(std::size_t number, Direction direction, const LinkConditions& conditions);
  void set_tap(MemoryNetwork::Tap tap);
  bool tapped() const { return tap_ != nullptr; }
  MemoryNetwork::Traffic traffic(Direction direction);

  /// Gives the station a port if it has none. False if its port is taken.
  bool add(Station& station);
  void remove(Station& station);
  /// Frees a peer's number, and hands back its call.
  std::shared_ptr<Call> detach(Station& station, Peer peer);
  std::shared_ptr<Call> new_call(std::optional<std::size_t> link_number);

  /// Sends what the stations have flushed on its way.
  void route();
  void route(Station& station);
  void carry(const std::shared_ptr<Call>& call, Direction direction, Bytes bytes);
  /// Puts news in the inbox at that end. False if nobody is there.
  static bool deliver(Call& call, Direction direction, News news, Bytes bytes);

  /// Opens or closes. It stands for an exchange that is repeated until it succeeds or `patience` runs out.
  void signal(const std::shared_ptr<Call>& call, Direction direction, News news, Time patience, Bytes bytes = {});
  /// `stall` is time in which the station did not poll, and does not count as silence.
  void find_silent_calls(Station& station, Time stall) const;

 private:
  struct Flight {
    std::shared_ptr<Call> call;
    Direction direction{};
  };
  struct Signal {
    Flight flight;
    News news;
    std::vector<std::uint8_t> bytes;
    Time due;
    Time deadline;
  };

  Station* station_at(std::uint16_t port) const;
  bool try_signal(const Signal& signal);
  void retry_signals();
  void answer(Station& station, const std::shared_ptr<Call>& call);

  std::chrono::nanoseconds now_{0};
  LinkConditions conditions_;
  std::map<std::size_t, Link> links_;
  std::size_t links_in_use_ = 0;
  std::vector<Station*> stations_;
  DelayLine<Flight> in_flight_;
  std::vector<Signal> signals_;
  MemoryNetwork::Tap tap_;
  MemoryNetwork::Datagram tapped_;
  std::array<MemoryNetwork::Traffic, 2> traffic_;
};

}  // namespace tandem::transport
