#include "endpoint/server/message_router.hpp"

#include <cmath>

#include "base/describe.hpp"
#include "base/recycle.hpp"
#include "model/attachments.hpp"

namespace tandem::endpoint {
namespace {

using replication::none;

template <class T>
void sort_uniquely(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

void add_references(const Property& value, std::vector<EntityId>& found) {
  if (value.kind() == Kind::entity) found.push_back(value.stored<EntityId>());
  if (!is_collection(value.kind())) return;
  for (const Property& element : value.stored<Collection>().elements()) add_references(element, found);
  for (const auto& [key, element] : value.stored<Collection>().entries()) {
    add_references(key, found);
    add_references(element, found);
  }
}

bool is_finite(const Property& value) {
  const auto all_finite = [&]<class Real>(Real) {
    return std::ranges::all_of(std::span(static_cast<const Real*>(value.data()), value.byte_size() / sizeof(Real)),
                               [](Real part) { return std::isfinite(part); });
  };
  if (!is_real(value.kind())) return true;
  return component_of(value.kind()) == Kind::float64 ? all_finite(double{}) : all_finite(float{});
}

}  // namespace

/// Makes sure that a command is answered exactly once, even if its handler throws or drops its Responder.
class MessageRouter::OwedAnswer {
 public:
  OwedAnswer(std::shared_ptr<MessageRouter*> router, ClientId client, Message command)
      : router_(std::move(router)), client_(client), command_(std::move(command)) {}
  OwedAnswer(const OwedAnswer&) = delete;
  OwedAnswer& operator=(const OwedAnswer&) = delete;
  ~OwedAnswer() {
    if (router_) give(Error{ErrorCode::refused, "the server's handler threw an exception, or gave no reply"});
  }

  void give(Result<detail::MessageBody> reply) {
    const std::shared_ptr<MessageRouter*> router = std::exchange(router_, nullptr);
    if (router && *router != nullptr) (*router)->answer(client_, command_, std::move(reply));
  }

 private:
  std::shared_ptr<MessageRouter*> router_;
  ClientId client_;
  Message command_;
};

MessageRouter::MessageRouter(EntityManager& entities, SharedState& shared, SessionManager& sessions)
    : entities_(entities), shared_(shared), sessions_(sessions) {
  handlers_[messaging::write_command.name].run.set(
      [this](const Request& request, const Row& values, const detail::Answer& answer) {
        answer(write_properties(request, values));
      });
  sessions.on_commands = [this](ClientId client) { senders_.push_back(client); };
  sessions.before_parting = std::bind_front(&MessageRouter::route_early, this);
}

Subscription MessageRouter::handle(const std::string& name, CommandRules rules, RawHandler handler) {
  handlers_[name].rules = rules;
  return handlers_[name].run.set(std::move(handler));
}

Subscription MessageRouter::guard(PropertyId id, std::function<bool(const Entity&, const Property&)> accepts) {
  const PropertyInfo* info = entities_.schema().find(id);
  if (info != nullptr && info->options.owner_writes && accepts) return write_checks_[id.index].set(std::move(accepts));
  shared_.logger.write(LogLevel::error,
                       "check_writes needs a check, and a property of this schema that is `owner_writes`");
  return {};
}

void MessageRouter::handle_commands() {
  for (const ClientId id : senders_) {
    for (ClientEntry* client = sessions_.find(id); client != nullptr && !client->is_held();) {
      const std::optional<Message> command = client->session.take_command();
      if (!command) break;
      // What a client sent before it left still counts.
      const bool was_sent_away =
          client->stage == ClientEntry::Stage::gone && client->reason.code != ReasonCode::client_left;
      if (!was_sent_away && !client->leave_by) handle_command(*client, *command);
    }
  }
  std::erase_if(senders_,
                [&](ClientId id) { return !sessions_.find(id) || !sessions_.find(id)->session.has_commands(); });
}

void MessageRouter::handle_command(ClientEntry& client, const Message& command) {
  Row values;
  try {
    values = command.decode();
  } catch (const wire::Malformed& error) {
    return sessions_.expel(client, reason_for(error));
  }
  const Applicant& sender = client.applicant;
  const auto found = handlers_.find(command.name());
  if (found == handlers_.end() || !found->second.run) {
    return answer(sender.client, command,
                  Error{ErrorCode::not_found, "the server handles no command " + detail::in_quotes(command.name())});
  }
  const Result<Entity*> target = permit(client, command, found->second.rules);
  if (!target) return answer(sender.client, command, target.error());
  const auto owed = std::make_shared<OwedAnswer>(self_, sender.client, command);
  found->second.run(Request{sender.client, sender.user, *target}, values,
                    detail::Answer([owed](Result<detail::MessageBody> reply) { owed->give(std::move(reply)); }));
}

// Gives the command's target, which may be null, or why its handler must not run.
Result<Entity*> MessageRouter::permit(ClientEntry& client, const Message& command, const CommandRules& rules) {
  const auto refuse = [&](ErrorCode code, const std::string& why) {
    return Error{code, "command " + detail::in_quotes(command.name()) + why};
  };
  if (rules.rate_limit > 0) {
    const Time now = sessions_.now();
    const Time cost(std::llround(std::min(1e6 / rules.rate_limit, 1e15)));
    Time& paid_at = client.rate_debts[std::string(command.name())];
    if (std::max(paid_at, now) + cost > now + std::max<Time>(cost, std::chrono::milliseconds(1001)))
      return refuse(ErrorCode::limit_exceeded, " comes more often than its rate_limit allows");
    paid_at = std::max(paid_at, now) + cost;
  }
  Entity* const target = target_of(command.entity);
  if (!command.entity.id || (target != nullptr && target->owner() == client.applicant.client)) return target;
  const std::uint32_t slot = target != nullptr ? history_.slot_of(target->id()) : none;
  if (rules.open && client.session.sees(slot)) return target;
  // The answer does not tell a hidden entity from one that is gone.
  return refuse(ErrorCode::refused, " is aimed at " + detail::describe(command.entity.id) +
                                        ", which the sender does not " + (rules.open ? "see" : "own"));
}

Entity* MessageRouter::target_of(wire::Life life) const {
  const std::uint32_t slot = history_.slot_of(life.id);
  const bool is_it =
      life.born == wire::Life::any || (history_.alive().contains(slot) && history_.born(slot) == life.born);
  return slot != none && is_it ? entities_.find(life.id) : nullptr;
}

Result<detail::MessageBody> MessageRouter::write_properties(const Request& request, const Row& values) {
  if (request.target == nullptr) return Error{ErrorCode::invalid_argument, "a write names no entity"};
  const Batch batch(entities_);
  detail::MessageBody rejected;
  for (const auto& [name, value] : values) {
    const PropertyInfo* info = entities_.schema().find(name);
    const auto is_accepted = [&](const Result<Property>& converted) {
      if (!converted || !is_finite(*converted) || detail::is_carried(*request.target, info->id)) return false;
      const auto& check = write_checks_[info->id.index];
      return (!check || check(*request.target, *converted)) && request.target->set(info->id, *converted);
    };
    if (info == nullptr || !info->options.owner_writes || !is_accepted(convert(value, *info)))
      rejected.values.push_back({name, {}});
  }
  return rejected;
}

void MessageRouter::answer(ClientId client, const Message& command, Result<detail::MessageBody> reply) {
  if (command.kind != Message::Kind::ask) {
    if (reply) return;
    return shared_.logger.write(
        LogLevel::debug, "a command of " + describe(client) + " is refused: " + printable(reply.error().message));
  }
  if (reply) {
    reply->references.push_back(command.entity.id);
    const Status sent = enqueue(To::client(client), Message::Kind::reply, "", Delivery::reliable, *reply);
    if (!sent) reply = sent.error();
  }
  if (!reply) {
    constexpr std::size_t longest_refusal = 400;  // It fits the least max_queued_bytes.
    const Row refusal{{"code", reply.error().code}, {"text", reply.error().message.substr(0, longest_refusal)}};
    enqueue(To::client(client), Message::Kind::refusal, "", Delivery::reliable, {refusal, {command.entity.id}});
  }
  outgoing_.back().message.ask = command.ask;
}

Status MessageRouter::post(To to, const Event<>& event, const detail::MessageBody& body) {
  if (to.kind == To::Kind::client) {
    const auto known = sessions_.get(ClientId(static_cast<std::uint32_t>(to.number)));
    if (!known) return shared_.logger.fail(known.error());
  }
  if (event.after_view && event.delivery != Delivery::reliable) {
    return shared_.logger.fail(ErrorCode::invalid_argument,
                               "event " + detail::in_quotes(event.name) + " must be reliable to wait for the view");
  }
  if (Status sent = enqueue(to, Message::Kind::tell, event.name, event.delivery, body); !sent) return sent;
  outgoing_.back().message.awaits_view = event.after_view;
  sent_(to, event.name, body.values);
  return {};
}

Status MessageRouter::enqueue(To to, Message::Kind kind, std::string_view name, Delivery delivery,
                              const detail::MessageBody& body) {
  Result<Message> message =
      Message::encode(name, body.values, delivery, shared_.options.max_queued_bytes / 2, "max_queued_bytes");
  if (!message) return shared_.logger.fail(message.error());
  const EntityId subject(to.kind == To::Kind::viewers ? to.number : 0);
  Outgoing& event = outgoing_.emplace_back(Outgoing{to, *std::move(message), history_.slot_of(subject)});
  event.message.kind = kind;
  event.message.tick = history_.now() + 1;
  event.message.entity = {subject, history_.born(event.subject_slot)};
  if (delivery != Delivery::reliable) return {};
  std::vector<EntityId> named = body.references;
  named.push_back(subject);
  for (const NamedValue& each : body.values) add_references(each.value, named);
  sort_uniquely(named);
  for (const EntityId id : named) {
    if (!id || is_local(id)) continue;
    event.message.awaited.push_back({id});
    event.awaited_slots.push_back(history_.slot_of(id));
  }
  return {};
}

Status MessageRouter::link(const std::vector<EntityId>& entities) {
  if (std::ranges::any_of(entities, [](EntityId id) { return !id || is_local(id); }))
    return shared_.logger.fail(ErrorCode::invalid_argument, "a link names no entity, or a local one");
  if (entities.size() > 1) links_.push_back(entities);
  return {};
}

Status MessageRouter::redirect(ClientId client, std::string_view address, std::string_view ticket) {
  const Result<ClientEntry*> found = sessions_.get(client);
  if (!found) return shared_.logger.fail(found.error());
  const Row where{{"address", address}, {"ticket", ticket}};
  Status sent = enqueue(To::client(client), Message::Kind::redirect, "", Delivery::reliable, {where, {}});
  if (sent) sessions_.expect_to_leave(**found);
  return sent;
}

void MessageRouter::route_events() {
  for (Outgoing& event : outgoing_) route(event);
  for (const std::vector<EntityId>& link : links_) {
    std::vector<wire::Life> lives;
    for (const EntityId id : link) {
      for (const std::uint32_t slot : {slot_of_destroyed(id), history_.slot_of(id)}) {
        if (!history_.alive().contains(slot)) continue;
        lives.push_back(history_.life(slot));
        shared_.interest.add_possible_viewers(slot, recipients_);
      }
    }
    sort_uniquely(recipients_);
    for (const ClientId client : recipients_) sessions_.find(client)->session.add_atomic_group(lives);
    recipients_.clear();
  }
  recycle(outgoing_);
  recycle(links_);
  recycle(destroyed_);
}

void MessageRouter::route(Outgoing& event) {
  auto& [to, message, subject_slot, awaited_slots] = event;
  for (std::size_t i = 0; i < awaited_slots.size(); ++i) resolve(message.awaited[i], awaited_slots[i]);
  const std::uint32_t slot = message.entity.id ? resolve(message.entity, subject_slot) : none;
  if (to.kind == To::Kind::everyone) {
    for (ClientEntry* client : sessions_.admitted()) client->session.post(message);
    return;
  }
  if (to.kind == To::Kind::client) recipients_.emplace_back(static_cast<std::uint32_t>(to.number));
  if (to.kind == To::Kind::room) {
    for (const auto* member : shared_.interest.rules().members(RoomId(to.number))) recipients_.push_back(member->id);
  }
  if (message.kind == Message::Kind::tell) {
    for (const auto* spectator : shared_.interest.rules().spectators) {
      if (std::ranges::count(recipients_, spectator->spectated->id) != 0) recipients_.push_back(spectator->id);
    }
  }
  if (slot != none) shared_.interest.add_possible_viewers(slot, recipients_);
  sort_uniquely(recipients_);
  for (const ClientId id : recipients_) {
    ClientEntry* const client = sessions_.find(id);
    // Only a reliable event for a client or a room waits for a client that has yet to be admitted.
    if (client == nullptr || (!client->was_admitted && (slot != none || message.delivery != Delivery::reliable)))
      continue;
    // Until the client's work in this tick, its view is that of the last.
    if (slot == none || !history_.is_destroyed(slot) || client->session.sees(slot)) client->session.post(message);
  }
  recipients_.clear();
}

// The client will not see the next tick, so its view counts as that of the last.
void MessageRouter::route_early(ClientEntry& client) {
  const auto reaches = [&](To to, std::uint32_t slot) {
    if (to.kind == To::Kind::room)
      return shared_.interest.rules().by_id.at(client.applicant.client)->is_in(RoomId(to.number));
    if (to.kind != To::Kind::viewers)
      return to.kind == To::Kind::everyone || to.number == client.applicant.client.value();
    for (const Change& change : detail::Access::uncommitted(entities_)) {
      if (slot != none) break;
      if (change.destroyed() && change.entity().id() == EntityId(to.number)) slot = change.slot();
    }
    return client.session.sees(slot);
  };
  for (const Outgoing& event : outgoing_) {
    if (reaches(event.to, event.subject_slot)) client.session.post(event.message);
  }
}

// Completes the life of an entity that had this slot, or none, when an event named it. Gives its slot, or `none` if no
// client can see it in this tick.
std::uint32_t MessageRouter::resolve(wire::Life& life, std::uint32_t slot) {
  if (slot == none) slot = slot_of_destroyed(life.id);
  if (slot == none) slot = history_.slot_of(life.id);
  if (!history_.alive().contains(slot)) slot = none;
  life.born = slot != none ? history_.born(slot) : wire::Life::any;
  return slot;
}

// `none` unless an entity with this ID was destroyed in this tick.
std::uint32_t MessageRouter::slot_of_destroyed(EntityId id) {
  if (destroyed_.empty()) {
    for (const std::uint32_t active : history_.destroyed())
      destroyed_.emplace_back(history_.active(active).entity->id(), history_.active(active).slot);
    std::ranges::sort(destroyed_);
  }
  const auto found = std::ranges::lower_bound(destroyed_, std::pair(id, 0U));
  return found != destroyed_.end() && found->first == id ? found->second : none;
}

}  // namespace tandem::endpoint
