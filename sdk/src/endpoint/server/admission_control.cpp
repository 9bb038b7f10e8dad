#include "endpoint/server/admission_control.hpp"

namespace tandem::endpoint {

AdmissionControl::AdmissionControl(SessionManager& sessions, const ServerOptions& options, const Logger& logger)
    : sessions_(sessions), options_(options), logger_(logger) {
  if (options.ticket_key)
    tickets_.emplace(*options.ticket_key, sessions.public_key(), transport::TicketChecker::Clocks{});
  sessions.screen = std::bind_front(&AdmissionControl::screen, this);
  sessions.on_applicant = [this](const Applicant& who) { hook_ ? hook_(who) : void(accept(who.client)); };
}

SessionManager::Screening AdmissionControl::screen(const Hello& hello, Time time_left) {
  const std::size_t usual_most = options_.network != nullptr ? SIZE_MAX : Transport::default_max_connections;
  const std::size_t most = options_.max_clients != 0 ? options_.max_clients : usual_most;
  const bool is_full = sessions_.count() >= most;
  ClientEntry* const evicted = is_full ? evictable() : nullptr;
  if (is_full && evicted == nullptr)
    return Reason{ReasonCode::server_full, "the server is full: max_clients is " + std::to_string(most)};
  SessionManager::Screening outcome = tickets_ ? check_ticket(hello, time_left) : Applicant{};
  if (is_full && std::holds_alternative<Applicant>(outcome))
    sessions_.end(*evicted, {ReasonCode::server_full, "the link dropped, and a newcomer needed the place"});
  return outcome;
}

SessionManager::Screening AdmissionControl::check_ticket(const Hello& hello, Time time_left) {
  auto outcome = tickets_->admit(hello.ticket, {}, time_left);
  if (Ticket* ticket = std::get_if<Ticket>(&outcome)) return Applicant{{}, ticket->user, std::move(ticket->data)};
  const Reason* refusal = std::get_if<Reason>(&outcome);
  if (refusal == nullptr) return transport::TicketChecker::TooEarly{};
  if (refusal->code == ReasonCode::ticket_expired)
    logger_.write(LogLevel::warning, "a client is refused: " + refusal->text);
  return *refusal;
}

// With max_clients set, a dropped user keeps its place. An anonymous client does not: those could hold them all.
ClientEntry* AdmissionControl::evictable() const {
  const auto dropped = std::ranges::find_if(sessions_.admitted(), [&](const ClientEntry* client) {
    return client->stage == ClientEntry::Stage::dropped && (options_.max_clients == 0 || !client->applicant.user);
  });
  return dropped != sessions_.admitted().end() ? *dropped : nullptr;
}

Result<ClientEntry*> AdmissionControl::applicant(ClientId client) {
  ClientEntry* const found = sessions_.find(client);
  if (found != nullptr && found->stage == ClientEntry::Stage::applying) return found;
  return Error{ErrorCode::not_found, describe(client) + " is not waiting to be admitted"};
}

Status AdmissionControl::accept(ClientId client) {
  const Result<ClientEntry*> found = applicant(client);
  if (!found) return found.error();
  sessions_.accept(**found);
  return {};
}

Status AdmissionControl::reject(ClientId client, const Reason& reason) {
  const Result<ClientEntry*> found = applicant(client);
  if (!found) return found.error();
  sessions_.dismiss(**found, reason);
  return {};
}

void AdmissionControl::hold(ClientId client) {
  if (ClientEntry* found = sessions_.find(client)) ++found->holds;
}

void AdmissionControl::release(ClientId client) {
  if (ClientEntry* found = sessions_.find(client); found != nullptr && found->holds != 0) --found->holds;
}

const Applicant* AdmissionControl::find(ClientId client) const {
  const ClientEntry* const found = sessions_.find(client);
  return found != nullptr ? &found->applicant : nullptr;
}

}  // namespace tandem::endpoint
