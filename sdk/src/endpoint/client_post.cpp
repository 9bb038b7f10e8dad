#include "endpoint/client_post.hpp"

#include "base/recycle.hpp"
#include "model/messages.hpp"

namespace tandem::endpoint {

using messaging::Purpose;

Subscription ClientPost::handle(const std::string& name, std::function<Status(const Row&, EntityId)> handler) {
  return handlers_[name].add([this, name, handler = std::move(handler)](const Row& values, EntityId subject) {
    if (const Status read = handler(values, subject); !read)
      logger_.write(LogLevel::error, "event " + detail::in_quotes(name) + " cannot be read: " + read.error().message);
  });
}

// Until the server has told its limit, flush() applies it.
std::size_t ClientPost::most_bytes() const {
  const std::size_t limit = state_ == ClientState::connecting ? SIZE_MAX : uplink_->welcome().max_message_bytes;
  return limit - messaging::Envelope::most_overhead;
}

Status ClientPost::post(const std::string& name, Delivery delivery, Row values, EntityId target, OnReply on_reply) {
  if (state_ == ClientState::disconnected) {
    return logger_.fail(ErrorCode::invalid_state,
                        "command " + detail::in_quotes(name) + " cannot be sent while the client is disconnected");
  }
  before_post();
  auto letter = messaging::Letter::write(name, values, delivery, most_bytes(), "the server's max_message_bytes");
  if (!letter) return logger_.fail(letter.error().code, letter.error().message);
  if (delivery == Delivery::unreliable && state_ != ClientState::connected) return {};
  if (outgoing_bytes_ + letter->size() + (uplink_ ? uplink_->queued_bytes() : 0) > options_.max_queued_bytes) {
    return logger_.fail(ErrorCode::limit_exceeded,
                        "more commands are waiting to be sent than ClientOptions::max_queued_bytes allows");
  }
  outgoing_bytes_ += letter->size();
  const Purpose purpose = on_reply ? Purpose::ask : Purpose::tell;
  const wire::Life life = uplink_ ? uplink_->life_of(target) : wire::Life{target, wire::Life::any};
  outgoing_.push_back({{{purpose, life}, *std::move(letter)}, delivery, std::move(on_reply)});
  return {};
}

void ClientPost::flush() {
  for (auto& [mail, delivery, on_reply] : outgoing_) {
    if (mail.letter.size() <= most_bytes()) {
      if (on_reply) asked_.push_back(std::move(on_reply));
      uplink_->post(std::move(mail), delivery);
      continue;
    }
    const Error error = logger_.fail(ErrorCode::limit_exceeded, "command " + detail::in_quotes(mail.letter.name()) +
                                                                    " is larger than the server's max_message_bytes");
    if (on_reply) unanswered_.emplace_back(std::move(on_reply), error);
  }
  recycle(outgoing_);
  outgoing_bytes_ = 0;
}

void ClientPost::end_session(bool is_redirect) {
  for (OnReply& on_reply : std::exchange(asked_, {})) {
    unanswered_.emplace_back(std::move(on_reply),
                             Error{ErrorCode::invalid_state,
                                   "the session ended before the reply came; the command may have been carried out"});
  }
  outgoing_bytes_ = 0;
  for (Outgoing& command : std::exchange(outgoing_, {})) {
    if (is_redirect && !command.mail.envelope.entity.id) {
      outgoing_bytes_ += command.mail.letter.size();
      outgoing_.push_back(std::move(command));
    } else if (command.on_reply) {
      unanswered_.emplace_back(std::move(command.on_reply),
                               Error{ErrorCode::invalid_state, "the session ended before the command could be sent"});
    }
  }
}

std::optional<messaging::Opened> ClientPost::open_next() {
  std::optional<messaging::Mail> mail = uplink_ ? uplink_->take_mail() : std::nullopt;
  if (!mail) return {};
  const Purpose purpose = mail->envelope.purpose;
  const bool answers = purpose == Purpose::reply || purpose == Purpose::refusal;
  wire::require(purpose != Purpose::ask && !(answers && asked_.empty()), "a reply answers nothing");
  return messaging::Opened(std::move(*mail));
}

std::optional<ClientPost::Redirect> ClientPost::deliver(const std::function<void(const wire::Malformed&)>& give_up) {
  // A handler may disconnect or connect, and so replace the uplink.
  while (true) {
    std::optional<messaging::Opened> mail;
    try {
      mail = open_next();
    } catch (const wire::Malformed& error) {
      give_up(error);
    }
    if (!mail) break;
    const Row& values = mail->values;
    const Purpose purpose = mail->envelope.purpose;
    if (purpose == Purpose::redirect) {
      return Redirect{value_in<std::string>(values, "address").value_or(""),
                      value_in<std::string>(values, "ticket").value_or("")};
    }
    if (purpose == Purpose::tell) {
      // If its ID has returned meanwhile, the entity that the event is about cannot be found under it.
      const wire::Life subject = mail->envelope.entity;
      const Tick born = uplink_->life_of(subject.id).born;
      tell(mail->name, values, born == subject.born || born == wire::Life::any ? subject.id : EntityId());
      continue;
    }
    const OnReply on_reply = std::move(asked_.front());
    asked_.pop_front();
    on_reply(purpose == Purpose::reply ? Result<Row>(values) : messaging::read_refusal(values));
  }
  if (state_ == ClientState::disconnected) end_session();
  while (!unanswered_.empty()) {
    const auto [on_reply, error] = std::move(unanswered_.front());
    unanswered_.pop_front();
    on_reply(error);
  }
  return {};
}

void ClientPost::tell(std::string_view name, const Row& values, EntityId subject) {
  if (const auto found = handlers_.find(name); found != handlers_.end()) found->second(values, subject);
}

}  // namespace tandem::endpoint
