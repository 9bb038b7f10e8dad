#include "base/describe.hpp"
#include "c/context.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

static_assert(TANDEM_UNRELIABLE == int(Delivery::unreliable) && TANDEM_TO_VIEWERS == int(To::Kind::viewers));

std::pair<Command<>, Row> command_from_c(const tandem_message* message) {
  non_null(message, "the message");
  return {{non_null(message->name, "name"), checked_enum(message->delivery, Delivery::unreliable, "delivery")},
          from_c(message->fields, message->field_count)};
}

std::pair<Event<>, Row> event_from_c(const tandem_message* message) {
  tandem_message plain = *non_null(message, "the message");
  const bool after_view = plain.delivery == TANDEM_AFTER_VIEW;
  if (after_view) plain.delivery = TANDEM_RELIABLE;
  auto [command, body] = command_from_c(&plain);
  return {Event<>{command.name, command.delivery, after_view}, std::move(body)};
}

struct DeferredReply final : Object {
  static constexpr const char* sort = "a responder";
  bool may_be_running() const override { return false; }

  std::optional<Responder<Row>> responder;
};

void answer_later(tandem_context& context, tandem_handle responder, const Result<Row>& answer) {
  (*context.get<DeferredReply>(responder).responder)(answer);
  context.release(responder);
}

Answer& answer_in(tandem_context& context) {
  if (context.answer == nullptr || !context.answer->responder)
    fail(ErrorCode::invalid_state,
         "only a command's handler can reply, refuse or defer, and not after it has deferred");
  return *context.answer;
}

}  // namespace

tandem_status tandem_client_send(tandem_context* context, tandem_handle client, const tandem_message* command,
                                 tandem_entity target) {
  return call(context, [&] {
    ClientMessages& messages = context->client(client).messages();
    const auto [message, body] = command_from_c(command);
    must(messages.send(message, body, EntityId(target)));
  });
}

tandem_status tandem_client_ask(tandem_context* context, tandem_handle client, const tandem_message* command,
                                tandem_entity target, uint64_t question) {
  return call(context, [&] {
    ClientMessages& messages = context->client(client).messages();
    Notices& pending = context->endpoint(client).pending;
    const auto [message, body] = command_from_c(command);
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
    auto& polled = context->get<Polled>(client);
    const Event<> event{non_null(name, "name")};
    polled.handlers[event.name] = polled.subscribe(event);
  });
}

tandem_status tandem_server_send(tandem_context* context, tandem_handle server, const tandem_message* event,
                                 uint32_t to, uint64_t whom) {
  return call(context, [&] {
    ServerMessages& messages = context->server(server).messages();
    const auto [message, body] = event_from_c(event);
    must(messages.send(to_from_c(to, whom, To::Kind::viewers), message, body));
  });
}

tandem_status tandem_server_handle(tandem_context* context, tandem_handle server, const char* name, int32_t open,
                                   tandem_command_handler handler, void* user) {
  return call(context, [&] {
    ServerMessages& messages = context->server(server).messages();
    Endpoint& endpoint = context->endpoint(server);
    const Command<> command{
        .name = non_null(name, "name"), .open = open != 0, .rate_limit = endpoint.rate_limits[name]};
    ScopedSubscription& subscription = endpoint.handlers[command.name];
    subscription.cancel();
    if (handler == nullptr) return;
    subscription = messages.on(
        command, [context, command, handler, user](const Request& request, const Row& body, Responder<Row> responder) {
          tandem_notice notice{.type = TANDEM_ON_COMMAND,
                               .client = request.sender.value(),
                               .entity = request.target != nullptr ? request.target->id().value() : 0,
                               .number = request.user.value(),
                               .text = command.name.c_str()};
          OutputStorage storage;
          storage.fields_to_c(body, notice);
          Answer answer{std::move(responder)};
          const detail::ScopeExit done(
              [context, outer = std::exchange(context->answer, &answer)] { context->answer = outer; });
          handler(user, &notice);
          if (answer.responder) (*answer.responder)(answer.reply);
        });
  });
}

tandem_status tandem_reply(tandem_context* context, const tandem_field* fields, size_t field_count) {
  return call(context, [&] { answer_in(*context).reply = from_c(fields, field_count); });
}

tandem_status tandem_refuse(tandem_context* context, const char* text) {
  return call(context, [&] { answer_in(*context).reply = Error{ErrorCode::refused, non_null(text, "text")}; });
}

tandem_status tandem_defer(tandem_context* context, tandem_handle* responder) {
  return call(context, [&] {
    context->make<DeferredReply>(responder,
                                 [&](DeferredReply& later) { later.responder.swap(answer_in(*context).responder); });
  });
}

tandem_status tandem_reply_later(tandem_context* context, tandem_handle responder, const tandem_field* fields,
                                 size_t field_count) {
  return call(context, [&] { answer_later(*context, responder, from_c(fields, field_count)); });
}

tandem_status tandem_refuse_later(tandem_context* context, tandem_handle responder, const char* text) {
  return call(context, [&] { answer_later(*context, responder, Error{ErrorCode::refused, non_null(text, "text")}); });
}

tandem_status tandem_server_limit_rate(tandem_context* context, tandem_handle server, const char* name,
                                       double per_second) {
  return call(context, [&] {
    context->server(server);
    if (!(per_second >= 0)) fail(ErrorCode::out_of_range, "`per_second` must be 0 or more");
    context->endpoint(server).rate_limits[non_null(name, "name")] = per_second;
  });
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
