#pragma once

// The server's part of the desync check.

#include "replication/server/replication_state.hpp"
#include "wire/item_writer.hpp"

namespace tandem::replication {

/// Writes checks for any client, in memory that serves again.
class CheckWriter {
 public:
  /// Sends a synced client the size of its view, and fingerprints of the next `entities` in it.
  void send(std::size_t entities, ReplicationState& state, wire::ItemWriter& writer);

 private:
  wire::Check check_;
  std::string bytes_;
};

}  // namespace tandem::replication
