#pragma once

// For the parts of the SDK that attach to a server or a client from outside.

#include <tandem/client.hpp>
#include <tandem/server.hpp>

#include "endpoint/replicator.hpp"

namespace tandem::endpoint {

class Uplink;

struct Inside {
  static Replicator& replicator(Server& server);
  /// At the end of each poll() of a client that has had a session.
  static Subscription on_polled(Client& client, std::function<void(const Uplink&)> callback);
  /// Logs the reason as an error, and disconnects with it.
  static void refuse(Client& client, const Reason& reason);
  /// The slots of the entities that the last poll() had news of; one may repeat, or have been freed since. They are
  /// listed only from the first call on.
  static const std::vector<std::uint32_t>& updated(Client& client);
};

}  // namespace tandem::endpoint
