#pragma once

#include <memory>

#include <tandem/dedicated.hpp>
#include <tandem/directory.hpp>

#include "admin/bandwidth.hpp"
#include "admin/token.hpp"
#include "health.hpp"
#include "main_thread_queue.hpp"

namespace tandem::dedicated::admin {

/// What the main thread shares with the admin port. HTTP threads may use `server`, `store`, `times` and `sampler` only
/// from a task in `tasks`.
struct Context {
  Server& server;
  Health& health;
  Store* store = nullptr;
  std::unique_ptr<Directory> directory{};
  std::optional<TicketSecretKey> signing_key{};
  MainThreadQueue tasks{};
  TickTimes times{};
  BandwidthSampler sampler{};
};

/// Serves health, metrics, the JSON API and the inspector over HTTP, on threads of its own, until it is destroyed.
class Port {
 public:
  Port(Context& context, Token token, const AdminLimits& limits = {});
  ~Port();

  /// `address` is HOST:PORT; port 0 picks a free one. Gives the port.
  Result<int> listen(const std::string& address);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tandem::dedicated::admin
