#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <tandem/link.hpp>
#include <tandem/transport.hpp>

namespace bench {

/// A bad link: 5% loss each way, and round trips spread from 30 to 200 ms, or 100 ms for a lone client.
tandem::LinkConditions internet_link(std::size_t client, std::size_t clients);

/// Loses and delays the datagrams of clients on UDP. ClientOptions::simulate delivers only inside a client's poll, and
/// polling thousands every few milliseconds would take a core from the server. Here a client polls once a tick, and its
/// answers are held for the whole round trip, which a server cannot tell from half each way.
class Internet {
 public:
  using Clock = std::chrono::steady_clock;

  tandem::Dialer dialer(const std::string& address, const tandem::LinkConditions& conditions);
  /// What the clients send from now on answers what the server sent at this time.
  void start_round_trips(Clock::time_point time) { started_ = time; }
  /// Sends what is due.
  void release();

 private:
  class Path;
  struct Held {
    std::weak_ptr<tandem::Transport> socket;
    std::vector<std::uint8_t> bytes;
  };

  Clock::time_point started_ = Clock::now();
  std::multimap<Clock::time_point, Held> held_;
};

}  // namespace bench
