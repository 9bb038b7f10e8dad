#pragma once

// The zones of a store, for a login service or an operator.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <tandem/ids.hpp>
#include <tandem/keys.hpp>

namespace tandem::dedicated {

struct ZoneInfo {
  std::string name;
  bool up = false;  ///< Its server takes clients, and was heard from in the last two seconds.
  std::string address;
  ServerPublicKey key;
  std::uint64_t clients = 0;  ///< With those on their way from other zones.
  std::uint64_t capacity = 0;
  std::uint64_t entities = 0;
};

/// What a client needs to join a zone.
struct Pass {
  std::string zone;
  std::string address;
  std::string ticket;
};

/// Each call waits for the database, so keep them off a server's main thread. Any thread may call.
class Directory {
 public:
  /// `location` is as in StoreOptions. It connects when first asked, and again after a failure.
  explicit Directory(std::string location);
  ~Directory();

  /// By name.
  Result<std::vector<ZoneInfo>> zones();
  /// A pass to the zone that holds the user's entities. A new user gets `zone`, or with "" the emptiest. Fails with
  /// not_found if there is no such zone, refused if it is down, and limit_exceeded if it is full.
  Result<Pass> pass(const TicketSecretKey& signing_key, UserId user, const std::string& zone = {},
                    const std::string& ticket_data = {});

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tandem::dedicated
