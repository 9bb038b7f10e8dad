#pragma once

// The desync check: the server sends fingerprints of a few entities at a time, and the client compares.

#include "replication/mirror/dictionary.hpp"
#include "replication/viewer.hpp"
#include "wire/outbox.hpp"

namespace tandem::replication {

/// Writes checks for any client.
class Auditor {
 public:
  explicit Auditor(const Journal& journal) : journal_(journal) {}

  /// Checks the size of a synced client's view, and its next `entities`.
  void send(std::size_t entities, Viewer& viewer, wire::Outbox& outbox);

 private:
  const Journal& journal_;
  wire::Check check_;
  std::string bytes_;
};

/// Names what differs from the check, or gives nothing.
std::string find_mismatch(const wire::Check& check, const EntityManager& mirror, const Dictionary& dictionary,
                          Tick tick);
std::string describe_mismatch(const Entity& entity, const std::string& property, const char* how);

}  // namespace tandem::replication
