#pragma once

// Each side's way to send and handle messages. Handlers run in poll().

#include <functional>
#include <type_traits>

#include <tandem/entity.hpp>
#include <tandem/message.hpp>
#include <tandem/subscription.hpp>

namespace tandem {

/// Who sent a command, and at what.
struct Request {
  ClientId sender;
  UserId user;     ///< None without a ticket.
  Entity* target;  ///< Null if it was aimed at nothing. Otherwise the sender owns it, or the command is open.
};

/// The clients that get an event.
struct To {
  enum class Kind : std::uint8_t { everyone, client, room, viewers };

  static To everyone() { return {}; }
  static To client(ClientId client) { return {Kind::client, client.value()}; }
  static To room(RoomId room) { return {Kind::room, room.value()}; }
  /// Whoever sees the entity when the tick ends, or saw it until it was destroyed in this tick.
  static To viewers_of(EntityId entity) { return {Kind::viewers, entity.value()}; }

  Kind kind = Kind::everyone;
  std::uint64_t number = 0;
};

namespace detail {
using Answer = std::function<void(Result<MessageBody>)>;
}

/// Gives a command's reply, at any later time on the server's thread. Only the first call counts, and does nothing once
/// the session or the server is gone. If the last copy is destroyed first, the command is refused.
template <class Reply>
class Responder {
 public:
  explicit Responder(detail::Answer answer) : answer_(std::move(answer)) {}

  void operator()(const Result<Reply>& reply) const {
    answer_(reply ? Result<detail::MessageBody>(detail::pack(*reply)) : reply.error());
  }

 private:
  detail::Answer answer_;
};

class ServerMessages {
 public:
  virtual ~ServerMessages() = default;

  /// `handler(const Request&, const Body&)` gives a Reply or a Result<Reply>; if the Reply is a Row, it may give
  /// nothing or a Status. A sender that asked for a reply gets that, or the error. A command has one handler; a new one
  /// replaces it.
  ///
  /// To reply later, take a third parameter, a `Responder<Reply>`, and return nothing.
  template <class Body, class Reply, class Handler>
  Subscription on(const Command<Body, Reply>& command, Handler handler) {
    return handle(command.name, {command.open, command.rate_limit},
                  [handler](const Request& request, const Row& values, const detail::Answer& answer) mutable {
                    const Result<Body> body = detail::unpack<Body>(values);
                    if (!body) {
                      answer(body.error());
                    } else if constexpr (std::invocable<Handler&, const Request&, const Body&>) {
                      answer(reply_of<Reply>([&] { return handler(request, *body); }));
                    } else {
                      handler(request, *body, Responder<Reply>(answer));
                    }
                  });
  }

  /// It leaves with the next tick. A reliable one is handled only once the client has that tick's state, or a later
  /// one, of each entity in its view that the event names: in `to`, or anywhere in the body.
  template <class Body>
  Status send(To to, const Event<Body>& event, const std::type_identity_t<Body>& body = {}) {
    return post(to, {event.name, event.delivery, event.after_view}, detail::pack(body));
  }
  /// Hears of each event that send() accepts, as a recorder does.
  virtual Subscription on_sent(std::function<void(To to, std::string_view name, const Row& values)> callback) = 0;

  /// `accepts(const Entity&, const T& value)` says whether the owner's write to a property that is `owner_writes` may
  /// stand. Without a check, each write of the right type and range does. A property has one check.
  template <class T, class Check>
  Subscription check_writes(Key<T> key, Check accepts) {
    return guard(key, [accepts](const Entity& entity, const Property& value) mutable -> bool {
      return accepts(entity, detail::from_stored<T>(value.data()));
    });
  }
  Subscription check_writes(PropertyId id, std::function<bool(const Entity&, const Property&)> accepts) {
    return guard(id, std::move(accepts));
  }

 protected:
  struct CommandRules {
    bool open = false;
    double rate_limit = 0;
  };
  using RawHandler = std::function<void(const Request&, const Row&, const detail::Answer&)>;
  virtual Subscription handle(const std::string& name, CommandRules rules, RawHandler handler) = 0;
  virtual Status post(To to, const Event<>& event, const detail::MessageBody& body) = 0;
  virtual Subscription guard(PropertyId id, std::function<bool(const Entity&, const Property&)> accepts) = 0;

 private:
  template <class Reply, class Run>
  static Result<detail::MessageBody> reply_of(Run run) {
    using Returned = decltype(run());
    static_assert(std::same_as<Reply, Row> || !(std::is_void_v<Returned> || std::derived_from<Returned, Status>),
                  "this command has a reply, so its handler must return a Reply or a Result<Reply>");
    if constexpr (std::is_void_v<Returned>) {
      run();
    } else if constexpr (std::derived_from<Returned, Status>) {
      if (const Status done = run(); !done) return done.error();
    } else {
      const Result<Reply> reply = run();
      return reply ? Result<detail::MessageBody>(detail::pack(*reply)) : reply.error();
    }
    return detail::MessageBody{};
  }
};

namespace detail {

/// Unpacks an event's values for its handler.
template <class Body, class Handler>
std::function<Status(const Row&, EntityId)> event_handler(Handler handler) {
  return [handler = std::move(handler)](const Row& values, EntityId subject) mutable -> Status {
    const Result<Body> body = detail::unpack<Body>(values);
    if (!body) return body.error();
    if constexpr (std::invocable<Handler&, const Body&>) {
      handler(*body);
    } else {
      handler(*body, subject);
    }
    return {};
  };
}

}  // namespace detail

class ClientMessages {
 public:
  virtual ~ClientMessages() = default;

  /// `handler(const Body&)` or `handler(const Body&, EntityId)`, with the entity of To::viewers_of. It runs after the
  /// entities' callbacks.
  template <class Body, class Handler>
  Subscription on(const Event<Body>& event, Handler handler) {
    return handle(event.name, detail::event_handler<Body>(std::move(handler)));
  }

  /// Hears of every event, before its own handlers.
  virtual Subscription on_any(
      std::function<void(std::string_view name, const Row& values, EntityId subject)> callback) = 0;
  /// Inside the handler of an event or a reply: the server's tick with which it left.
  virtual Tick tick() const = 0;

  /// It leaves with the next poll(), or once the client is connected. Fails while it is disconnected.
  template <class Body, class Reply>
  Status send(const Command<Body, Reply>& command, const std::type_identity_t<Body>& body = {}, EntityId target = {}) {
    return post(command.name, command.delivery, detail::pack(body).values, target, {});
  }

  /// Sends a reliable command. Unless this fails, `on_reply(Result<Reply>)` runs once: with the handler's reply, or
  /// with why there is none. By then the mirror shows what the handler did to the target, and to any entity in the
  /// reply.
  template <class Body, class Reply, class OnReply>
  Status ask(const Command<Body, Reply>& command, const std::type_identity_t<Body>& body, EntityId target,
             OnReply on_reply) {
    return post(command.name, Delivery::reliable, detail::pack(body).values, target,
                [on_reply](const Result<Row>& reply) mutable {
                  on_reply(reply ? detail::unpack<Reply>(*reply) : Result<Reply>(reply.error()));
                });
  }

 protected:
  virtual Subscription handle(const std::string& name, std::function<Status(const Row&, EntityId)> handler) = 0;
  virtual Status post(const std::string& name, Delivery delivery, Row values, EntityId target,
                      std::function<void(const Result<Row>&)> on_reply) = 0;
};

}  // namespace tandem
