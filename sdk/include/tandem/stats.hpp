#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include <tandem/ids.hpp>
#include <tandem/result.hpp>

namespace tandem {

/// One side's view of a session. Counts run from its start; bytes are Tandem's own, without the 58 that IP, UDP,
/// ENet and the cipher add to each packet.
struct LinkStats {
  std::chrono::microseconds round_trip{};  ///< Smoothed. It includes the wait for each side's next poll.
  double loss = 0;                         ///< The share of recently sent packets that did not arrive.
  double loss_in = 0;                      ///< The same of the other side's.
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t packets_sent = 0;
  std::uint64_t packets_received = 0;
  /// Each tick adds the changed entities that had to wait for room in the budget or on the link.
  std::uint64_t updates_deferred = 0;
  std::uint64_t desyncs = 0;  ///< Times that the mirror was found to differ from the view.
  std::uint64_t resumes = 0;
};

struct ClientStats : LinkStats {
  std::uint64_t updates_sent = 0;  ///< Entities spawned, changed or removed.
  std::size_t entities_in_view = 0;
  bool connected = true;  ///< False while the server waits for it to resume.
  int send_rate = 0;      ///< Snapshots a second.
};

struct ByteCount {
  std::string name;
  std::uint64_t bytes;
};

/// What a server has sent.
class Stats {
 public:
  virtual ~Stats() = default;

  virtual Result<ClientStats> client(ClientId client) const = 0;
  /// The counts of all clients, past and present, added up.
  virtual ClientStats total() const = 0;

  /// Starts or stops counting bytes by property and by entity type. In a large game it samples clients and estimates.
  virtual void itemize(bool on) = 0;
  /// The bytes of values, for all clients, largest first.
  virtual std::vector<ByteCount> bytes_by_property() const = 0;
  virtual std::vector<ByteCount> bytes_by_type() const = 0;
};

}  // namespace tandem
