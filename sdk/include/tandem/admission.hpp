#pragma once

#include <functional>
#include <string>

#include <tandem/ids.hpp>
#include <tandem/reason.hpp>
#include <tandem/result.hpp>
#include <tandem/subscription.hpp>

namespace tandem {

/// A client that has shown a valid ticket, or that needs none.
struct Applicant {
  ClientId client;
  UserId user;       ///< None without a ticket.
  std::string data;  ///< The game's bytes from the ticket.
};

/// Lets the game decide who joins. Nothing of the world, not even the schema, is sent before that.
class Admission {
 public:
  virtual ~Admission() = default;

  /// `hook` runs in Server::poll(), and must accept() or reject() the applicant, there or within
  /// ServerOptions::admission_timeout. With no hook, every applicant is accepted.
  virtual Subscription set_hook(std::function<void(const Applicant&)> hook) = 0;
  /// Both fail if the applicant has gone or was already answered. on_connected follows in poll().
  virtual Status accept(ClientId client) = 0;
  virtual Status reject(ClientId client, const Reason& reason = {ReasonCode::rejected, "not admitted"}) = 0;

  /// Call it in on_connected, to keep the world and all events from a client whose view cannot be set up yet. It is
  /// connected but not synced until release(), and its commands and reliable events wait, up to `max_queued_bytes`.
  /// Holds are counted: each needs its own release(), so a Store's and the game's do not undo each other.
  virtual void hold(ClientId client) = 0;
  virtual void release(ClientId client) = 0;

  /// Who a client is, from the hook to the end of on_disconnected; otherwise null.
  virtual const Applicant* find(ClientId client) const = 0;
};

}  // namespace tandem
