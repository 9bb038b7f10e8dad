#include "fleet/hand_offs.hpp"

#include <algorithm>

namespace tandem::fleet {
namespace {

constexpr std::chrono::seconds hand_off_timeout{5};

Error closing() { return {ErrorCode::invalid_state, "the server is closing"}; }

}  // namespace

/// Runs when the hand-off is requested, and again just before its entities are unloaded.
Status HandOffs::check(const Transfer& transfer) {
  const EntityManager& entities = context_.server->entities();
  if (entities.find(transfer.order.entity) == nullptr)
    return Error{ErrorCode::not_found, "there is no " + store::label_of(transfer.order.entity)};
  for (const EntityId id : transfer.order.with) {
    const Entity* entity = entities.find(id);
    if (entity == nullptr) continue;
    if (!context_.saver.records().is_saved(*entity))
      return Error{ErrorCode::invalid_argument,
                   store::label_of(id) + " is transient or local, so it cannot be handed off"};
    if (entity->owner() != transfer.client && (entity->owner() || id == transfer.order.entity))
      return Error{ErrorCode::invalid_argument, store::label_of(id) + " has another owner than the rest"};
  }
  if (!transfer.client) return {};
  if (users_.has_left(transfer.client)) return Error{ErrorCode::invalid_state, "the entity's owner has left"};
  if (!users_.user_of(transfer.client))
    return Error{ErrorCode::invalid_state,
                 "the entity's owner must have joined with a ticket, to be known in another zone"};
  if (!context_.options.signing_key)
    return Error{ErrorCode::invalid_state, "a client cannot follow without a ticket; give the store a signing_key"};
  return {};
}

bool HandOffs::overlaps(const Transfer& transfer) const {
  return busy_clients_.contains(transfer.client) ||
         std::ranges::any_of(transfer.order.with, [&](EntityId id) { return busy_entities_.contains(id); });
}

Status HandOffs::begin(dedicated::HandOff order) {
  if (closed_) return closing();
  if (Status named = store::attempt("", [&] { store::require_zone_name(order.zone); }); !named) return named;
  if (order.zone == context_.lease.zone())
    return Error{ErrorCode::invalid_argument, "the entity is in that zone already"};
  order.with.push_back(order.entity);
  const Entity* entity = context_.server->entities().find(order.entity);
  const ClientId client = entity != nullptr ? entity->owner() : ClientId();
  const auto transfer = std::make_shared<Transfer>(Transfer{std::move(order), client, Clock::now() + hand_off_timeout});
  if (Status valid = check(*transfer); !valid) return valid;
  if (overlaps(*transfer)) return Error{ErrorCode::already_exists, "the entity is being handed off already"};
  if (Status works = context_.database_works(); !works) return works;

  busy_entities_.insert(transfer->order.with.begin(), transfer->order.with.end());
  if (client) busy_clients_.insert(client);
  pending_.push_back(transfer);
  context_.worker.query([zone = transfer->order.zone, user = users_.user_of(client)](
                            Database& database) { return reserve_place(database, zone, user); },
                        [this, transfer](const Result<Result<ZoneInfo>>& answer) {
                          if (!answer || !*answer) {
                            transfer->outcome = answer ? answer->error() : answer.error();
                            return;
                          }
                          transfer->target = **answer;
                          context_.saver.save_soon();
                        });
  return {};
}

bool HandOffs::has_departures() const { return std::ranges::any_of(pending_, &Transfer::may_leave); }

void HandOffs::add_departures(std::vector<store::Departure>& departures) {
  for (auto next = pending_.begin(); next != pending_.end();) {
    const auto place = next++;
    const std::shared_ptr<Transfer> transfer = *place;
    if (!transfer->may_leave()) continue;
    transfer->outcome = check(*transfer);
    if (!transfer->outcome) continue;

    store::Departure departure = transfer->client ? users_.depart(transfer->client) : store::Departure();
    departure.zone = transfer->order.zone;
    std::ranges::copy_if(transfer->order.with, std::back_inserter(departure.entities),
                         [&](EntityId id) { return context_.server->entities().find(id) != nullptr; });
    departures.push_back(std::move(departure));
    context_.saver.when_durable(context_.server->current_tick() + 1, [this, transfer] { finish(*transfer); });
    pending_.erase(place);
  }
}

void HandOffs::poll() {
  for (auto next = pending_.begin(); next != pending_.end();) {
    const auto place = next++;
    const std::shared_ptr<Transfer> transfer = *place;
    if (transfer->outcome && Clock::now() > transfer->deadline)
      transfer->outcome = Error{ErrorCode::io, "the database did not answer in time"};
    if (transfer->outcome) continue;
    pending_.erase(place);
    finish(*transfer);
  }
}

// The game's callback runs first, so that any message it sends to the client arrives before the redirect.
void HandOffs::finish(const Transfer& transfer) {
  for (const EntityId id : transfer.order.with) busy_entities_.erase(id);
  busy_clients_.erase(transfer.client);
  ++(transfer.outcome ? completed_ : refused_);
  if (transfer.order.done) transfer.order.done(transfer.outcome);
  if (transfer.outcome && transfer.client) users_.send_to(transfer.client, *transfer.target);
}

void HandOffs::close() {
  closed_ = true;
  for (const auto& transfer : pending_) transfer->outcome = closing();
  poll();
}

}  // namespace tandem::fleet
