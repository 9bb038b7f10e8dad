#include "fleet/hand_offs.hpp"

#include <algorithm>

namespace tandem::fleet {
namespace {

constexpr std::chrono::seconds time_to_leave{5};

Error closing() { return {ErrorCode::invalid_state, "the server is closing"}; }

}  // namespace

/// Asked at the start, and again at the moment of leaving.
Status HandOffs::check(const Journey& journey) {
  const auto name = [](EntityId id) { return "entity " + std::to_string(id.value()); };
  const EntityManager& entities = context_.server->entities();
  if (entities.find(journey.order.entity) == nullptr)
    return Error{ErrorCode::not_found, "there is no " + name(journey.order.entity)};
  for (const EntityId id : journey.order.with) {
    const Entity* entity = entities.find(id);
    if (entity == nullptr) continue;
    if (!context_.saver.records().is_saved(*entity))
      return Error{ErrorCode::invalid_argument, name(id) + " is transient or local, so it cannot be handed off"};
    if (entity->owner() != journey.client && (entity->owner() || id == journey.order.entity))
      return Error{ErrorCode::invalid_argument, name(id) + " has another owner than the rest"};
  }
  if (!journey.client) return {};
  if (users_.has_left(journey.client)) return Error{ErrorCode::invalid_state, "the entity's owner has left"};
  if (!users_.user_of(journey.client))
    return Error{ErrorCode::invalid_state,
                 "the entity's owner must have joined with a ticket, to be known in another zone"};
  if (!context_.options.signing_key)
    return Error{ErrorCode::invalid_state, "a client cannot follow without a ticket; give the store a signing_key"};
  return {};
}

bool HandOffs::overlaps(const Journey& journey) const {
  return booked_clients_.contains(journey.client) ||
         std::ranges::any_of(journey.order.with, [&](EntityId id) { return booked_entities_.contains(id); });
}

Status HandOffs::begin(dedicated::HandOff order) {
  if (closed_) return closing();
  if (Status named = store::attempt("", [&] { store::require_zone_name(order.zone); }); !named) return named;
  if (order.zone == context_.lease.zone())
    return Error{ErrorCode::invalid_argument, "the entity is in that zone already"};
  order.with.push_back(order.entity);
  const Entity* entity = context_.server->entities().find(order.entity);
  const ClientId client = entity != nullptr ? entity->owner() : ClientId();
  const auto journey = std::make_shared<Journey>(Journey{std::move(order), client, Clock::now() + time_to_leave});
  if (Status valid = check(*journey); !valid) return valid;
  if (overlaps(*journey)) return Error{ErrorCode::already_exists, "the entity is being handed off already"};
  if (Status works = context_.database_works(); !works) return works;

  booked_entities_.insert(journey->order.with.begin(), journey->order.with.end());
  if (client) booked_clients_.insert(client);
  pending_.push_back(journey);
  context_.worker.ask([zone = journey->order.zone, user = users_.user_of(client)](
                          Database& database) { return reserve_seat(database, zone, user); },
                      [this, journey](const Result<Result<ZoneInfo>>& answer) {
                        if (!answer || !*answer) {
                          journey->outcome = answer ? answer->error() : answer.error();
                          return;
                        }
                        journey->target = **answer;
                        context_.saver.hurry();
                      });
  return {};
}

bool HandOffs::has_departures() const { return std::ranges::any_of(pending_, &Journey::may_leave); }

void HandOffs::add_departures(std::vector<store::Departure>& departures) {
  for (auto next = pending_.begin(); next != pending_.end();) {
    const auto place = next++;
    const std::shared_ptr<Journey> journey = *place;
    if (!journey->may_leave()) continue;
    journey->outcome = check(*journey);
    if (!journey->outcome) continue;

    store::Departure departure = journey->client ? users_.depart(journey->client) : store::Departure();
    departure.zone = journey->order.zone;
    std::ranges::copy_if(journey->order.with, std::back_inserter(departure.entities),
                         [&](EntityId id) { return context_.server->entities().find(id) != nullptr; });
    departures.push_back(std::move(departure));
    context_.saver.when_durable(context_.server->current_tick() + 1, [this, journey] { finish(*journey); });
    pending_.erase(place);
  }
}

void HandOffs::poll() {
  for (auto next = pending_.begin(); next != pending_.end();) {
    const auto place = next++;
    const std::shared_ptr<Journey> journey = *place;
    if (journey->outcome && Clock::now() > journey->deadline)
      journey->outcome = Error{ErrorCode::io, "the database did not answer in time"};
    if (journey->outcome) continue;
    pending_.erase(place);
    finish(*journey);
  }
}

// The game hears first, so that what it then tells the client goes ahead of the redirection.
void HandOffs::finish(const Journey& journey) {
  for (const EntityId id : journey.order.with) booked_entities_.erase(id);
  booked_clients_.erase(journey.client);
  ++(journey.outcome ? completed_ : refused_);
  if (journey.order.done) journey.order.done(journey.outcome);
  if (journey.outcome && journey.client) users_.send_to(journey.client, *journey.target);
}

void HandOffs::close() {
  closed_ = true;
  for (const auto& journey : pending_) journey->outcome = closing();
  poll();
}

}  // namespace tandem::fleet
