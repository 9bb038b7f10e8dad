#include "base/describe.hpp"
#include "base/scope_exit.hpp"
#include "c/context.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

static_assert(TANDEM_UNRELIABLE == int(Delivery::unreliable) && TANDEM_TO_VIEWERS == int(To::Kind::viewers));

/// `Message` is a Command or an Event.
template <class Message>
std::pair<Message, Row> message_from_c(const tandem_message* message) {
  non_null(message, "the message");
  return {Message{non_null(message->name, "name"), checked_enum(message->delivery, Delivery::unreliable, "delivery")},
          from_c(message->fields, message->field_count)};
}

Result<Row>& answer_in(tandem_context& context) {
  if (context.answer == nullptr) fail(ErrorCode::invalid_state, "only a command's handler can reply or refuse");
  return *context.answer;
}

}  // namespace

tandem_status tandem_client_send(tandem_context* context, tandem_handle client, const tandem_message* command,
                                 tandem_entity target) {
  return call(context, [&] {
    ClientMessages& messages = context->client(client).messages();
    const auto [message, body] = message_from_c<Command<>>(command);
    must(messages.send(message, body, EntityId(target)));
  });
}

tandem_status tandem_client_ask(tandem_context* context, tandem_handle client, const tandem_message* command,
                                tandem_entity target, uint64_t question) {
  return call(context, [&] {
    ClientMessages& messages = context->client(client).messages();
    Notices& pending = context->endpoint(client).pending;
    const auto [message, body] = message_from_c<Command<>>(command);
    must(messages.ask(message, body, EntityId(target), [&pending, question](const Result<Row>& reply) {
      tandem_notice& notice = pending.add(TANDEM_ON_REPLY);
      notice.number = question;
      if (reply) return pending.storage.fields_to_c(*reply, notice);
      notice.code = static_cast<tandem_status>(reply.error().code);
      notice.text = pending.storage.text_to_c(reply.error().message);
    }));
  });
}

tandem_status tandem_client_subscribe(tandem_context* context, tandem_handle client, const char* name) {
  return call(context, [&] {
    ClientMessages& messages = context->client(client).messages();
    Object& endpoint = context->endpoint(client);
    const Event<> event{non_null(name, "name")};
    endpoint.handlers[event.name] =
        messages.on(event, [&pending = endpoint.pending, event](const Row& body, EntityId subject) {
          tandem_notice& notice = pending.add(TANDEM_ON_EVENT);
          notice.entity = subject.value();
          notice.text = pending.storage.text_to_c(event.name);
          pending.storage.fields_to_c(body, notice);
        });
  });
}

tandem_status tandem_server_send(tandem_context* context, tandem_handle server, const tandem_message* event,
                                 uint32_t to, uint64_t whom) {
  return call(context, [&] {
    ServerMessages& messages = context->server(server).messages();
    if (to == TANDEM_TO_CLIENT && whom > UINT32_MAX) fail(ErrorCode::out_of_range, "`whom` is not a client's ID");
    const auto [message, body] = message_from_c<Event<>>(event);
    must(messages.send({checked_enum(to, To::Kind::viewers, "to"), whom}, message, body));
  });
}

tandem_status tandem_server_handle(tandem_context* context, tandem_handle server, const char* name, int32_t open,
                                   tandem_command_handler handler, void* user) {
  return call(context, [&] {
    ServerMessages& messages = context->server(server).messages();
    const Command<> command{.name = non_null(name, "name"), .open = open != 0};
    ScopedSubscription& subscription = context->endpoint(server).handlers[command.name];
    subscription.cancel();
    if (handler == nullptr) return;
    subscription = messages.on(command, [context, command, handler, user](const Request& request, const Row& body) {
      tandem_notice notice{.type = TANDEM_ON_COMMAND,
                           .client = request.sender.value(),
                           .entity = request.target != nullptr ? request.target->id().value() : 0,
                           .number = request.user.value(),
                           .text = command.name.c_str()};
      OutputStorage storage;
      storage.fields_to_c(body, notice);
      Result<Row> answer = Row();
      const detail::ScopeExit done(
          [context, outer = std::exchange(context->answer, &answer)] { context->answer = outer; });
      handler(user, &notice);
      return answer;
    });
  });
}

tandem_status tandem_reply(tandem_context* context, const tandem_field* fields, size_t field_count) {
  return call(context, [&] { answer_in(*context) = from_c(fields, field_count); });
}

tandem_status tandem_refuse(tandem_context* context, const char* text) {
  return call(context, [&] { answer_in(*context) = Error{ErrorCode::refused, non_null(text, "text")}; });
}

tandem_status tandem_server_check_writes(tandem_context* context, tandem_handle server, tandem_property property,
                                         tandem_write_check check, void* user) {
  return call(context, [&] {
    ServerMessages& messages = context->server(server).messages();
    const PropertyInfo& info = property_in(context->schema(server), property);
    if (!info.options.owner_writes)
      fail(ErrorCode::invalid_argument, "property " + detail::in_quotes(info.name) + " is not `owner_writes`");
    ScopedSubscription& subscription = context->endpoint(server).checks[property];
    subscription.cancel();
    if (check == nullptr) return;
    subscription = messages.check_writes(info.id, [check, user](const Entity& entity, const Property& value) {
      OutputStorage storage;
      const tandem_value converted = storage.to_c(value);
      return check(user, entity.id().value(), &converted) != 0;
    });
  });
}
