#pragma once

#include <atomic>
#include <string>
#include <unordered_map>
#include <vector>

#include <tandem/client.hpp>

#include "internet.hpp"
#include "process.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace bench {

enum class Check : char {
  none,
  recent,    ///< In a sample of the mirrors, each entity is as it was on some recent tick.
  current,   ///< A sample of the mirrors is exactly up to date.
  everyone,  ///< All of them are. This ends the run, and posts the clients' figures.
};

/// What the server's side and the clients' side tell each other, also when they are two processes.
class Board {
 public:
  struct Notes {
    // From the server's side.
    std::atomic<std::uint16_t> port;
    std::atomic<std::uint64_t> tick;  ///< The workload's, posted before the server sends it.
    std::atomic<bool> measuring;
    std::atomic<Internet::Clock::time_point> ticked_at;  ///< In real time: when the server's last tick ended,
    std::atomic<Check> check;                            ///< and how to check it.
    // From the clients' side.
    std::atomic<bool> synced;
    std::atomic<std::uint64_t> checks, faults;
    std::atomic<std::uint64_t> answered_ticks;  ///< Of the measured ones. Clients that fall behind skip some.
    std::atomic<double> client_ms, visible;
  };

  explicit Board(const Workload& workload) : ids(workload.truth.capacity()), owners(workload.clients) {}

  Notes* operator->() const { return notes_.data(); }

  SharedArray<tandem::EntityId> ids;     ///< By index.
  SharedArray<tandem::ClientId> owners;  ///< Of each avatar.

 private:
  SharedArray<Notes> notes_{1};
};

/// All the clients of a run, and the checks of their mirrors.
class Crowd {
 public:
  /// Starts connecting, over UDP when there is no `network`, and then through `internet` if there is one.
  Crowd(const Workload& workload, const Board& board, tandem::MemoryNetwork* network, Internet* internet);

  /// Call after each tick of the workload, once its IDs are on the board.
  void learn_ids();
  void poll();
  /// Closes a tick's account of the clients' time, and checks their mirrors.
  void end_tick(Check check);

 private:
  void check_recent(const tandem::Client& client);
  void check_current(const tandem::Client& client, bool thorough);
  void check_view(const tandem::Client& client, const Views& views);
  void check_present(const tandem::Client& client, Index index);
  void fault(const tandem::Client& client, const std::string& what);
  void fault(const tandem::Client& client, tandem::EntityId entity, const std::string& what);

  const Workload& workload_;
  const Board& board_;
  std::vector<tandem::Client> clients_;
  std::unordered_map<tandem::EntityId, Index> indexes_;
  std::uint64_t checked_tick_ = 0;
  double polling_ms_ = 0;
  Samples client_ms_;
};

}  // namespace bench
