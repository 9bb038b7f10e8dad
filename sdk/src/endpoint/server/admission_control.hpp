#pragma once

#include "endpoint/server/session_manager.hpp"

namespace tandem::endpoint {

/// Decides who joins: by the room that is left, by ticket, and by the game's hook.
class AdmissionControl final : public Admission {
 public:
  AdmissionControl(SessionManager& sessions, const ServerOptions& options, const Logger& logger);

  Subscription set_hook(std::function<void(const Applicant&)> hook) override { return hook_.set(std::move(hook)); }
  Status accept(ClientId client) override;
  Status reject(ClientId client, const Reason& reason) override;
  void hold(ClientId client) override;
  void release(ClientId client) override;
  const Applicant* find(ClientId client) const override;

 private:
  SessionManager::Screening screen(const Hello& hello, Time time_left);
  SessionManager::Screening check_ticket(const Hello& hello, Time time_left);
  ClientEntry* evictable() const;
  Result<ClientEntry*> applicant(ClientId client);

  SessionManager& sessions_;
  const ServerOptions& options_;
  const Logger& logger_;
  std::optional<transport::TicketChecker> tickets_;
  Callback<void(const Applicant&)> hook_;
};

}  // namespace tandem::endpoint
