#include "endpoint/client/client_router.hpp"

#include "base/describe.hpp"

namespace tandem::endpoint {
namespace {

template <class T>
T take_front(std::deque<T>& queue) {
  T front = std::move(queue.front());
  queue.pop_front();
  return front;
}

}  // namespace

Subscription ClientRouter::handle(const std::string& name, std::function<Status(const Row&, EntityId)> handler) {
  return handlers_.add(name, std::move(handler));
}

// Until the server has told its limit, flush() applies it.
std::size_t ClientRouter::most_bytes() const {
  const std::size_t limit = state_ == ClientState::connecting ? SIZE_MAX : session_->welcome().max_message_bytes;
  return limit - Message::most_overhead;
}

Status ClientRouter::post(const std::string& name, Delivery delivery, Row values, EntityId target, OnReply on_reply) {
  if (state_ == ClientState::disconnected) {
    return logger_.fail(ErrorCode::invalid_state,
                        "command " + detail::in_quotes(name) + " cannot be sent while the client is disconnected");
  }
  before_post();
  auto command = Message::encode(name, values, delivery, most_bytes(), "the server's max_message_bytes");
  if (!command) return logger_.fail(command.error());
  if (delivery == Delivery::unreliable && state_ != ClientState::connected) return {};
  if (outgoing_.bytes() + command->size() + (session_ ? session_->queued_bytes() : 0) > options_.max_queued_bytes) {
    return logger_.fail(ErrorCode::limit_exceeded,
                        "more commands are waiting to be sent than ClientOptions::max_queued_bytes allows");
  }
  command->kind = on_reply ? Message::Kind::ask : Message::Kind::tell;
  command->entity = session_ ? session_->mirror().life_of(target) : wire::Life{target, wire::Life::any};
  outgoing_.push(*std::move(command));
  if (on_reply) unsent_asks_.push_back(std::move(on_reply));
  return {};
}

ClientRouter::OnReply ClientRouter::take_on_reply(const Message& command) {
  return command.kind == Message::Kind::ask ? take_front(unsent_asks_) : OnReply();
}

void ClientRouter::flush() {
  while (!outgoing_.empty()) {
    Message command = outgoing_.pop();
    OnReply on_reply = take_on_reply(command);
    if (command.size() <= most_bytes()) {
      if (on_reply) sent_asks_[++asks_] = std::move(on_reply);
      session_->post(std::move(command));
      continue;
    }
    const Error error = logger_.fail(ErrorCode::limit_exceeded, "command " + detail::in_quotes(command.name()) +
                                                                    " is larger than the server's max_message_bytes");
    if (on_reply) unanswered_.emplace_back(std::move(on_reply), error);
  }
}

void ClientRouter::end_session(bool is_redirect) {
  const auto fail = [&](OnReply on_reply, const char* why) {
    if (on_reply) unanswered_.emplace_back(std::move(on_reply), Error{ErrorCode::invalid_state, why});
  };
  asks_ = 0;
  for (auto& [number, on_reply] : std::exchange(sent_asks_, {}))
    fail(std::move(on_reply), "the session ended before the reply came; the command may have been carried out");
  for (std::size_t count = outgoing_.size(); count > 0; --count) {
    Message command = outgoing_.pop();
    OnReply on_reply = take_on_reply(command);
    if (is_redirect && !command.entity.id) {
      outgoing_.push(std::move(command));
      if (on_reply) unsent_asks_.push_back(std::move(on_reply));
    } else {
      fail(std::move(on_reply), "the session ended before the command could be sent");
    }
  }
}

std::optional<ClientRouter::Redirect> ClientRouter::deliver(
    const std::function<void(const wire::Malformed&)>& give_up) {
  // A handler may disconnect or connect, and so replace the session.
  while (const std::optional<Message> message = session_ ? session_->take_message() : std::nullopt) {
    Row values;
    try {
      wire::require(message->kind != Message::Kind::ask && (!message->is_answer() || sent_asks_.contains(message->ask)),
                    "a reply answers nothing");
      values = message->decode();
    } catch (const wire::Malformed& error) {
      give_up(error);
      break;
    }
    if (message->kind == Message::Kind::redirect) {
      return Redirect{value_in<std::string>(values, "address").value_or(""),
                      value_in<std::string>(values, "ticket").value_or("")};
    }
    run_handler(*message, values);
  }
  if (state_ == ClientState::disconnected) end_session();
  while (!unanswered_.empty()) {
    const auto [on_reply, error] = take_front(unanswered_);
    on_reply(error);
  }
  return {};
}

void ClientRouter::run_handler(const Message& message, const Row& values) {
  tick_ = message.tick;
  if (message.is_answer()) {
    const OnReply on_reply = std::move(sent_asks_.extract(message.ask).mapped());
    if (message.kind == Message::Kind::reply) return on_reply(values);
    return on_reply(Error{value_in<ErrorCode>(values, "code").value_or(ErrorCode::refused),
                          value_in<std::string>(values, "text").value_or("")});
  }
  // If its ID has returned meanwhile, the entity that the event is about cannot be found under it.
  const Tick born = session_->mirror().life_of(message.entity.id).born;
  const EntityId subject = born == message.entity.born || born == wire::Life::any ? message.entity.id : EntityId();
  handlers_.run(message.name(), values, subject);
}

}  // namespace tandem::endpoint
