#include "endpoint/post_office.hpp"

#include <cmath>

#include "base/recycle.hpp"
#include "model/messages.hpp"

namespace tandem::endpoint {
namespace {

using messaging::Purpose;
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
  if (value.kind() == Kind::float64) return std::isfinite(value.stored<double>());
  const std::size_t floats = is_real(value.kind()) ? fixed_size(value.kind()) / sizeof(float) : 0;
  return std::ranges::all_of(std::span(static_cast<const float*>(value.data()), floats),
                             [](float part) { return std::isfinite(part); });
}

}  // namespace

PostOffice::PostOffice(EntityManager& entities, Replicator& replicator, Lobby& lobby, const ServerOptions& options,
                       const Logger& logger)
    : entities_(entities), replicator_(replicator), lobby_(lobby), options_(options), logger_(logger) {
  handlers_.set(messaging::write_command.name, {false, std::bind_front(&PostOffice::write_properties, this)});
  lobby.before_close = std::bind_front(&PostOffice::hand_over_early, this);
}

Subscription PostOffice::handle(const std::string& name, bool open, RawHandler handler) {
  return handlers_.set(name, {open, std::move(handler)});
}

Subscription PostOffice::guard(PropertyId id, Check accepts) {
  const PropertyInfo* info = entities_.schema().find(id);
  if (info != nullptr && info->options.owner_writes && accepts) return checks_.set(id.index, std::move(accepts));
  logger_.write(LogLevel::error, "check_writes needs a check, and a property of this schema that is `owner_writes`");
  return {};
}

void PostOffice::handle_commands() {
  lobby_.for_each_command([&](ClientId client, const messaging::Opened& command) {
    // Replies are matched by their order, so even a handler that throws must give one.
    Result<detail::Parcel> reply = detail::Parcel{};
    try {
      reply = carry_out(client, command);
    } catch (...) {
      answer(client, command, Error{ErrorCode::refused, "the server's handler threw an exception"});
      throw;
    }
    answer(client, command, std::move(reply));
  });
}

void PostOffice::answer(ClientId client, const messaging::Opened& command, Result<detail::Parcel> reply) {
  if (command.envelope.purpose != Purpose::ask) {
    if (reply) return;
    return logger_.write(LogLevel::debug, "a command of client " + std::to_string(client.value()) +
                                              " is refused: " + printable(reply.error().message));
  }
  if (reply) {
    reply->hidden_references.push_back(command.envelope.entity.id);
    const Status sent = enqueue(To::client(client), Purpose::reply, "", Delivery::reliable, std::move(*reply));
    if (sent) return;
    reply = sent.error();
  }
  constexpr std::size_t longest_refusal = 400;  // It fits the least max_queued_bytes.
  const Error error{reply.error().code, reply.error().message.substr(0, longest_refusal)};
  enqueue(To::client(client), Purpose::refusal, "", Delivery::reliable,
          {messaging::describe_refusal(error), {command.envelope.entity.id}});
}

Entity* PostOffice::target_of(wire::Life life) const {
  const replication::Journal& journal = replicator_.journal;
  const std::uint32_t slot = journal.slot_of(life.id);
  const bool is_it =
      life.born == wire::Life::any || (journal.alive().contains(slot) && journal.born(slot) == life.born);
  return slot != none && is_it ? entities_.find(life.id) : nullptr;
}

Result<detail::Parcel> PostOffice::carry_out(ClientId client, const messaging::Opened& command) {
  const auto& [envelope, name, values] = command;
  const auto handler = handlers_.find(name);
  if (!handler) return Error{ErrorCode::not_found, "the server handles no command " + detail::in_quotes(name)};
  const EntityId id = envelope.entity.id;
  Entity* const target = target_of(envelope.entity);
  const bool open = handler->callback.open;
  // The answer does not tell a hidden entity from one that is gone.
  if (id && (target == nullptr || (target->owner() != client && !(open && replicator_.views.sees(client, id))))) {
    return Error{ErrorCode::refused, "command " + detail::in_quotes(name) + " is aimed at " + detail::describe(id) +
                                         ", which the sender does not " + (open ? "see" : "own")};
  }
  return handler->callback.run({client, lobby_.find(client)->user, target}, values);
}

Result<detail::Parcel> PostOffice::write_properties(const Request& request, const Row& values) {
  if (request.target == nullptr) return Error{ErrorCode::invalid_argument, "a write names no entity"};
  const Batch batch(entities_);
  detail::Parcel rejected;
  for (const auto& [name, value] : values) {
    const PropertyInfo* info = entities_.schema().find(name);
    const auto is_accepted = [&](const Result<Property>& converted) {
      if (!converted || !is_finite(*converted)) return false;
      const auto check = checks_.find(info->id.index);
      return (!check || check->callback(*request.target, *converted)) && request.target->set(info->id, *converted);
    };
    if (info == nullptr || !info->options.owner_writes || !is_accepted(convert(value, *info)))
      rejected.values.push_back({name, {}});
  }
  return rejected;
}

Status PostOffice::require_session(ClientId client) {
  const Result<Session*> session = lobby_.session(client);
  return session ? Status() : logger_.fail(session.error().code, session.error().message);
}

Status PostOffice::post(To to, const std::string& name, Delivery delivery, detail::Parcel parcel) {
  if (to.kind == To::Kind::client) {
    if (Status known = require_session(ClientId(static_cast<std::uint32_t>(to.number))); !known) return known;
  }
  return enqueue(to, Purpose::tell, name, delivery, std::move(parcel));
}

Status PostOffice::enqueue(To to, Purpose purpose, std::string_view name, Delivery delivery, detail::Parcel parcel) {
  Result<messaging::Letter> letter =
      messaging::Letter::write(name, parcel.values, delivery, options_.max_queued_bytes / 2, "max_queued_bytes");
  if (!letter) return logger_.fail(letter.error().code, letter.error().message);
  const EntityId subject(to.kind == To::Kind::viewers ? to.number : 0);
  const auto dispatch =
      std::make_shared<Dispatch>(Dispatch{purpose, delivery, *std::move(letter), {}, this->name(subject)});
  if (delivery == Delivery::reliable) {
    std::vector<EntityId>& ids = parcel.hidden_references;
    ids.push_back(subject);
    for (const NamedValue& each : parcel.values) add_references(each.value, ids);
    std::erase_if(ids, [](EntityId id) { return !id || is_local(id); });
    sort_uniquely(ids);
    for (const EntityId id : ids) dispatch->named.push_back(this->name(id));
  }
  outgoing_.emplace_back(to, dispatch);
  return {};
}

Status PostOffice::link(const std::vector<EntityId>& entities) {
  if (std::ranges::any_of(entities, [](EntityId id) { return !id || is_local(id); }))
    return logger_.fail(ErrorCode::invalid_argument, "a link names no entity, or a local one");
  if (entities.size() > 1) links_.push_back(entities);
  return {};
}

Status PostOffice::redirect(ClientId client, std::string_view address, std::string_view ticket) {
  const Row where{{"address", address}, {"ticket", ticket}};
  if (Status known = require_session(client); !known) return known;
  Status sent = enqueue(To::client(client), Purpose::redirect, "", Delivery::reliable, {where, {}});
  if (sent) lobby_.expect_to_leave(client);
  return sent;
}

void PostOffice::dispatch() {
  if (outgoing_.empty() && links_.empty()) return;
  for (const auto& [to, dispatch] : outgoing_) route(to, dispatch);
  for (const std::vector<EntityId>& link : links_) {
    std::vector<wire::Life> lives;
    for (const EntityId id : link) {
      for (const std::uint32_t slot : {slot_of_destroyed(id), replicator_.journal.slot_of(id)}) {
        if (!replicator_.journal.alive().contains(slot)) continue;
        lives.push_back(replicator_.journal.life(slot));
        replicator_.views.add_possible_viewers(slot, recipients_);
      }
    }
    sort_uniquely(recipients_);
    for (const ClientId client : recipients_) (*lobby_.session(client))->link(lives);
    recipients_.clear();
  }
  recycle(outgoing_);
  recycle(links_);
  recycle(destroyed_);
}

void PostOffice::route(To to, const std::shared_ptr<Dispatch>& dispatch) {
  for (Named& named : dispatch->named) resolve(named);
  if (dispatch->subject.life.id) resolve(dispatch->subject);
  const std::uint32_t slot = dispatch->subject.slot;
  const bool is_destroyed = slot != none && replicator_.journal.is_destroyed(slot);
  if (!is_destroyed) dispatch->for_viewers_of = slot;
  if (to.kind == To::Kind::everyone)
    return lobby_.for_each_session([&](ClientId, Session& session) { session.mail().post(dispatch); });
  if (to.kind == To::Kind::client) recipients_.emplace_back(static_cast<std::uint32_t>(to.number));
  if (to.kind == To::Kind::room) replicator_.views.add_members(RoomId(to.number), recipients_);
  if (slot != none) replicator_.views.add_possible_viewers(slot, recipients_);
  sort_uniquely(recipients_);
  for (const ClientId client : recipients_) {
    const Result<Session*> session = lobby_.session(client);
    if (!session || (!dispatch->can_wait() && !lobby_.is_admitted(client))) continue;
    // Until it follows this tick, a view is that of the last.
    if (!is_destroyed || (*session)->sees(slot)) (*session)->mail().post(dispatch);
  }
  recipients_.clear();
}

// The client will not see the next tick, so its view counts as that of the last.
void PostOffice::hand_over_early(ClientId client, Session& session) {
  const auto reaches = [&](To to, std::uint32_t slot) {
    if (to.kind == To::Kind::room) return replicator_.views.is_member(client, RoomId(to.number));
    if (to.kind == To::Kind::viewers) return replicator_.journal.alive().contains(slot) && session.sees(slot);
    return to.kind == To::Kind::everyone || to.number == client.value();
  };
  for (const auto& [to, dispatch] : outgoing_) {
    if (reaches(to, dispatch->subject.slot)) session.mail().post(dispatch);
  }
}

Named PostOffice::name(EntityId id) const {
  const std::uint32_t slot = replicator_.journal.slot_of(id);
  return {{id, replicator_.journal.born(slot)}, slot};
}

void PostOffice::resolve(Named& named) {
  const replication::Journal& journal = replicator_.journal;
  if (named.slot == none) named.slot = slot_of_destroyed(named.life.id);
  if (named.slot == none) named.slot = journal.slot_of(named.life.id);
  if (!journal.alive().contains(named.slot)) named.slot = none;
  named.life.born = named.slot != none ? journal.born(named.slot) : wire::Life::any;
}

std::uint32_t PostOffice::slot_of_destroyed(EntityId id) {
  const replication::Journal& journal = replicator_.journal;
  if (destroyed_.empty()) {
    for (const std::uint32_t track : journal.destroyed())
      destroyed_.emplace_back(journal.track(track).entity->id(), journal.track(track).slot);
    std::ranges::sort(destroyed_);
  }
  const auto found = std::ranges::lower_bound(destroyed_, std::pair(id, 0U));
  return found != destroyed_.end() && found->first == id ? found->second : none;
}

}  // namespace tandem::endpoint
