#include "endpoint/server/event_sender.hpp"

#include "messaging/topic.hpp"

namespace tandem::endpoint {
namespace {

using messaging::Message;

// An event for the viewers of an entity is posted to all who may see it. For one that is destroyed, it is posted only
// to those who saw it.
bool is_for(const replication::ReplicationState& state, const Message& message) {
  if (!message.entity.id) return true;
  const replication::SnapshotHistory& history = state.history();
  const std::uint32_t slot = history.slot_of(message.entity.id);
  return !history.alive().contains(slot) || history.born(slot) != message.entity.born || state.audience_mask(slot) != 0;
}

}  // namespace

void EventSender::post(Message message) {
  has_some_for_viewers_ |= bool(message.entity.id);
  if (message.kind != Message::Kind::redirect) {
    (message.delivery == Delivery::reliable ? reliable_ : unreliable_).push(std::move(message));
  } else if (!redirect_) {
    redirect_ = std::move(message);
  }
}

void EventSender::write_reliable(replication::ReplicationState& state, bool is_resyncing) {
  replication::PendingEntities pending_entities(state);
  is_leaving_ |= redirect_.has_value();
  if (is_leaving_ || !is_resyncing) release(state, pending_entities);
  while (!reliable_.empty()) write(reliable_.pop(), state, pending_entities, is_resyncing);
  if (redirect_) codec_.send_reliable(*std::exchange(redirect_, {}));
}

void EventSender::write(Message message, replication::ReplicationState& state,
                        replication::PendingEntities& pending_entities, bool is_resyncing) {
  if (!is_for(state, message)) return;
  message.tick = std::min(message.tick, state.history().now());
  if (is_leaving_) message.awaited.clear();
  message.awaits_view &= !is_leaving_;
  if (message.awaits_view) {
    state.await_view();
    awaited_.emplace_back(message.tick, wire::Life{});
  }
  for (wire::Life& life : message.awaited) {
    const auto net_index = pending_entities.behind_on(life, message.tick);
    if (net_index) {
      life = state.source(*net_index).life;
      // An update that is still on its way bears an earlier tick, and the message would wait a round trip for its
      // release.
      state.baselines(net_index->space)
          .lost(replication::page_of(net_index->number), replication::bit_of(net_index->number));
    } else if (!is_resyncing) {
      life = {};
    }
    const std::pair awaited(message.tick, life);
    if (life.id && (awaited_.empty() || awaited_.back() != awaited)) awaited_.push_back(awaited);
  }
  std::erase(message.awaited, wire::Life{});
  codec_.send_reliable(message);
}

// The client cannot always tell that it has what a message awaits: the entity may have gone before it ever arrived.
void EventSender::release(const replication::ReplicationState& state, replication::PendingEntities& pending_entities) {
  const auto has_arrived = [&](const std::pair<Tick, wire::Life>& awaited) {
    return awaited.second.id ? !pending_entities.behind_on(awaited.second, awaited.first) : state.has_first_view();
  };
  Tick released = 0;
  while (!awaited_.empty() && (is_leaving_ || has_arrived(awaited_.front()))) {
    const Tick tick = awaited_.front().first;
    awaited_.pop_front();
    if (awaited_.empty() || awaited_.front().first != tick) released = tick;
  }
  if (released != 0)
    release_end_ = stream_.write(messaging::compose(messaging::Topic::release, [&](auto& out) { out(released); }));
}

void EventSender::send_unreliable(const replication::ReplicationState& state, wire::ItemWriter& writer,
                                  std::ptrdiff_t reserve) {
  while (!held_.empty() && writer.allowance() > reserve)
    codec_.send_unreliable(held_.pop(), writer, state.history().now());
  while (!unreliable_.empty() && writer.allowance() > reserve) {
    if (const Message message = unreliable_.pop(); is_for(state, message))
      codec_.send_unreliable(message, writer, state.history().now());
  }
}

void EventSender::hold_unreliable(const replication::ReplicationState& state) {
  while (!unreliable_.empty()) {
    if (Message message = unreliable_.pop(); is_for(state, message)) held_.push(std::move(message));
  }
}

void EventSender::end_tick(bool had_snapshot) {
  if (had_snapshot && !held_.empty()) held_ = {};
  unreliable_ = {};
  for (std::size_t count = std::exchange(has_some_for_viewers_, false) ? reliable_.size() : 0; count > 0; --count) {
    if (Message message = reliable_.pop(); !message.entity.id) reliable_.push(std::move(message));
  }
}

}  // namespace tandem::endpoint
