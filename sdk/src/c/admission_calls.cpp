// Keys, tickets, and who joins and leaves a server.

#include <tandem/ticket.hpp>

#include "c/context.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

template <class Secret>
void generate_key(OutputStorage& storage, const char*& secret_key, const char*& public_key) {
  const Secret key = Secret::generate();
  secret_key = storage.text_to_c(key.text());
  public_key = storage.text_to_c(key.public_key().text());
}

Reason reason_from_c(std::uint16_t code, const char* text) { return {ReasonCode{code}, non_null(text, "text")}; }

}  // namespace

tandem_status tandem_key_generate(tandem_context* context, uint32_t use, const char** secret_key,
                                  const char** public_key) {
  return call(context, [&] {
    const bool is_ticket = checked_enum(use, KeyUse::ticket, "use") == KeyUse::ticket;
    context->secrets = {};
    (is_ticket ? generate_key<TicketSecretKey> : generate_key<ServerSecretKey>)(context->secrets,
                                                                                *non_null(secret_key, "secret_key"),
                                                                                *non_null(public_key, "public_key"));
  });
}

tandem_status tandem_server_public_key(tandem_context* context, tandem_handle server, const char** public_key) {
  return call(context, [&] {
    const std::string text = context->server(server).public_key().text();
    context->secrets = {};
    *non_null(public_key, "public_key") = context->secrets.text_to_c(text);
  });
}

tandem_status tandem_ticket_mint(tandem_context* context, const char* secret_key, const tandem_ticket* ticket,
                                 const char** text) {
  return call(context, [&] {
    const auto data = non_null(non_null(ticket, "ticket")->data, ticket->data_size, "data");
    Ticket claim{UserId(ticket->user),
                 must(ServerPublicKey::parse(non_null(ticket->server_key, "server_key"))),
                 {data.begin(), data.end()}};
    if (ticket->lifetime_seconds != 0) claim.lifetime = std::chrono::seconds(ticket->lifetime_seconds);
    const std::string minted =
        must(mint_ticket(must(TicketSecretKey::parse(non_null(secret_key, "secret_key"))), claim));
    context->secrets = {};
    *non_null(text, "text") = context->secrets.text_to_c(minted);
  });
}

tandem_status tandem_server_screen(tandem_context* context, tandem_handle server, int32_t on) {
  return call(context, [&] {
    Admission& admission = context->server(server).admission();
    Endpoint& endpoint = context->endpoint(server);
    endpoint.hook.cancel();
    if (on == 0) return;
    endpoint.hook = admission.set_hook([&pending = endpoint.pending](const Applicant& applicant) {
      tandem_notice& notice = pending.add(TANDEM_ON_APPLICANT);
      notice.client = applicant.client.value();
      notice.number = applicant.user.value();
      notice.value = pending.storage.to_c(Property::from_text(Kind::bytes, applicant.data));
    });
  });
}

tandem_status tandem_server_accept(tandem_context* context, tandem_handle server, tandem_client_id client) {
  return call(context, [&] { must(context->server(server).admission().accept(ClientId(client))); });
}

tandem_status tandem_server_reject(tandem_context* context, tandem_handle server, tandem_client_id client,
                                   uint16_t code, const char* text) {
  return call(context,
              [&] { must(context->server(server).admission().reject(ClientId(client), reason_from_c(code, text))); });
}

tandem_status tandem_server_hold(tandem_context* context, tandem_handle server, tandem_client_id client, int32_t held) {
  return call(context, [&] {
    Admission& admission = context->server(server).admission();
    held != 0 ? admission.hold(ClientId(client)) : admission.release(ClientId(client));
  });
}

tandem_status tandem_server_identify(tandem_context* context, tandem_handle server, tandem_client_id client,
                                     uint64_t* user, tandem_value* data) {
  return call(context, [&] {
    const Applicant* applicant = context->server(server).admission().find(ClientId(client));
    if (applicant == nullptr) fail(ErrorCode::not_found, "there is no client " + std::to_string(client));
    set_out(user, applicant->user.value());
    set_out(data, context->endpoint(server).reads.to_c(Property::from_text(Kind::bytes, applicant->data)));
  });
}

tandem_status tandem_server_list_clients(tandem_context* context, tandem_handle server, tandem_client_id* clients,
                                         size_t capacity, size_t* count) {
  return call(context, [&] {
    const Server& found = context->server(server);
    Listing listing(clients, capacity, count);
    for (const ClientId client : found.clients()) listing.add(client.value());
  });
}

tandem_status tandem_server_disconnect(tandem_context* context, tandem_handle server, tandem_client_id client,
                                       uint16_t code, const char* text) {
  return call(context, [&] { must(context->server(server).disconnect(ClientId(client), reason_from_c(code, text))); });
}

tandem_status tandem_server_redirect(tandem_context* context, tandem_handle server, tandem_client_id client,
                                     const char* address, const char* ticket) {
  return call(context, [&] {
    must(context->server(server).redirect(ClientId(client), non_null(address, "address"),
                                          ticket != nullptr ? ticket : ""));
  });
}

tandem_status tandem_server_close(tandem_context* context, tandem_handle server, uint16_t code, const char* text) {
  return call(context, [&] { context->server(server).close(reason_from_c(code, text)); });
}
