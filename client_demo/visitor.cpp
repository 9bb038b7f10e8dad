#include "visitor.hpp"

#include <fmt/format.h>

#include <tandem/ticket.hpp>

namespace demo {

tandem::Result<std::unique_ptr<Visitor>> Visitor::connect(const Options& options, std::size_t number) {
  tandem::ClientOptions client_options{.simulate = options.link};
  if (client_options.simulate) client_options.simulate->seed = number + 1;
  if (!options.server_key_file.empty()) {
    const auto key = tandem::ServerPublicKey::load(options.server_key_file);
    if (!key) return key.error();
    client_options.server_key = *key;
  }

  auto visitor = std::make_unique<Visitor>(client_options);
  if (!options.ticket_files.empty()) {
    const auto ticket = tandem::load_ticket(options.ticket_files[number]);
    if (!ticket) return ticket.error();
    if (const auto accepted = visitor->client_.set_ticket(*ticket); !accepted) return accepted.error();
  }
  if (const auto connecting = visitor->client_.connect(options.address); !connecting) return connecting.error();
  return visitor;
}

Visitor::Visitor(const tandem::ClientOptions& options) : client_(options) {
  client_.on_synced([this] { has_synced_ = true; });
  client_.on_disconnected([this](tandem::Reason reason) { end_ = std::move(reason); });
}

std::optional<std::string> Visitor::failure() const {
  using tandem::ReasonCode;
  if (end_ && end_->code != ReasonCode::server_closed && end_->code != ReasonCode::client_left)
    return fmt::format("disconnected with reason {}, {:?}", static_cast<int>(end_->code), end_->text);
  if (client_.stats().desyncs > 0) return "the mirror was found to differ from the server's world";
  if (client_.state() == tandem::ClientState::resuming) return "the link dropped, and did not come back";
  if (client_.state() == tandem::ClientState::connecting) return "no server had answered; is one running there?";
  if (!has_synced_) return "the world had not arrived by the end";
  return std::nullopt;
}

}  // namespace demo
