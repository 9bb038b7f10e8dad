#include "endpoint/server/server_session.hpp"

#include "replication/server/prefetch.hpp"

namespace tandem::endpoint {

ServerSession::ServerSession(ClientId id, SharedState& shared)
    : shared_(shared), rule_set_(shared.interest.rules()), rules_(id, state_, rule_set_.watches) {
  shared.interest.add_client(rules_);
  set_budget(shared.options.bytes_per_second);
  set_send_rate(shared.options.send_rate);
}

void ServerSession::set_send_rate(int snapshots_per_second) {
  const auto tick_rate = static_cast<std::uint64_t>(shared_.options.tick_rate);
  sender_.rates().schedule = {tick_rate,
                              snapshots_per_second != 0 ? static_cast<std::uint64_t>(snapshots_per_second) : tick_rate};
}

void ServerSession::attach(transport::Peer peer, std::size_t packet_size) {
  if (next_heartbeat_ != 0) ++resumes_;
  channel_->reconnect(sender_);
  channel_->set_packet_size(packet_size);
  peer_ = peer;
  welcomed_at_ = shared_.history.now();
  // Clients' heartbeats are spread over the second.
  next_heartbeat_ = welcomed_at_ + 1 + rules_.id.value() % shared_.options.tick_rate;
}

std::optional<Linger> ServerSession::part(transport::Connections& connections, const Reason& reason,
                                          const Welcome& welcome) {
  events_.leave();
  events_.write_reliable(state_, false);
  const bool has_arrived = channel_->outgoing().has_delivered(events_.last_end());
  if (has_arrived && events_.settled()) return {};
  const messaging::PacketWriter::Send send = [&](std::string_view packet) {
    connections.send(*peer_, as_bytes(packet));
  };
  messaging::PacketWriter writer(*channel_, {connections.now(), Linger::interval, Linger::budget, welcome.tick, epoch_},
                                 send);
  writer.add_stream(0);
  events_.send_unreliable(state_, writer, 0);
  writer.finish();
  return has_arrived ? std::nullopt : std::optional(Linger(channel_, events_.last_end(), reason, welcome.write()));
}

void ServerSession::end() {
  detach();
  rules_.marked = {};
  rules_.stale = true;
  rules_.has_view = false;
}

void ServerSession::receive(std::string_view packet, Time now) {
  const auto arrival = channel_->receive(packet, now, sender_);
  if ((packet.front() & messaging::flag::segment) != 0) {
    while (const auto entry = channel_->incoming().read(shared_.options.max_message_bytes)) read_entry(*entry);
  }
  if (!arrival) return;
  channel_->accept(arrival->sequence);
  for (InputArchive items(arrival->items); !items.rest().empty();) {
    InputArchive command(wire::read_message_item(items));
    read_command(command, Delivery::unreliable);
  }
}

void ServerSession::read_entry(std::string_view entry) {
  InputArchive in(entry);
  const Topic topic = read_topic(in);
  if (topic == Topic::names) return codec_.read_names(in);
  if (topic == Topic::message) return read_command(in, Delivery::reliable);
  if (topic == Topic::follow) return sender_.rates().start_following(in.read_varint());
  if (topic == Topic::goodbye) {
    said_goodbye_ = true;
    return;
  }
  wire::require(topic == Topic::desync || topic == Topic::resync, "a message is of no known kind");
  wire::require(synced_ && !wants_resync_, "a client asked to be synced while it was being synced");
  wants_resync_ = true;
  if (topic == Topic::resync) return;
  ++desyncs_;
  warning_ = describe(rules_.id) + " reports a desync and is synced afresh: " + printable(in.rest());
}

void ServerSession::read_command(InputArchive& in, Delivery delivery) {
  using Kind = messaging::Message::Kind;
  messaging::Message command =
      delivery == Delivery::reliable ? codec_.read_reliable(in) : codec_.read_unreliable(in, 0);
  if (command.kind == Kind::ask) command.ask = ++asks_;
  wire::require(command.kind <= (delivery == Delivery::reliable ? Kind::ask : Kind::tell),
                "a client sent what only a server may");
  if (delivery == Delivery::reliable || commands_.size() < shared_.options.commands_per_tick)
    commands_.push_received(std::move(command), shared_.options.max_queued_bytes);
}

std::optional<messaging::Message> ServerSession::take_command() {
  if (std::exchange(commands_tick_, shared_.history.now()) != shared_.history.now()) commands_taken_ = 0;
  if (commands_.empty() || commands_taken_ == shared_.options.commands_per_tick) return {};
  ++commands_taken_;
  return commands_.pop();
}

void ServerSession::post(messaging::Message message) {
  // Before the first view, only reliable messages that are not for an entity's viewers outlast their tick.
  const bool lasts = !has_view() && message.delivery == Delivery::reliable && !message.entity.id;
  std::vector<EntityId>& needed = rules_.needed;
  if (message.entity.id) needed.push_back(message.entity.id);
  for (const wire::Life life : message.awaited) {
    needed.push_back(life.id);
    if (lasts) std::swap(needed.back(), needed[lastingly_needed_++]);
  }
  events_.post(std::move(message));
}

void ServerSession::add_atomic_group(std::span<const wire::Life> entities) {
  for (const wire::Life life : entities) rules_.needed.push_back(life.id);
  sender_.add_atomic_group(entities, shared_.history.now());
}

bool ServerSession::sees(std::uint32_t slot) const {
  return shared_.history.alive().contains(slot) && replication::settled_audience_mask(rule_set_, rules_, slot) != 0;
}

void ServerSession::plan(replication::InterestManager& interest) {
  const Tick tick = shared_.history.now();
  // A fresh sync costs as much as a join, and any client can ask for one.
  if (wants_resync_ && (resynced_at_ == 0 || tick >= resynced_at_ + shared_.options.tick_rate)) {
    state_ = replication::ReplicationState(shared_.history);
    sender_.forget_everything();
    rules_.stale = true;
    resynced_at_ = tick;
    wants_resync_ = synced_ = false;
  }
  interest.enlist(rules_, peer_ && sender_.wants_more_spawns());
}

void ServerSession::prefetch_tables() const {
  prefetch(channel_.get(), sizeof *channel_);
  replication::Prefetch::tables(state_, sender_.age());
}

void ServerSession::work(Time now, std::uint16_t sparsest_shared, Worker& worker) {
  if (has_view()) {
    const replication::ViewUpdate view = shared_.interest.update_of(rules_, worker.views);
    state_.update(view);
    if (sparsest_shared != 0) state_.share(sparsest_shared);
    if (!view.is_paused) worker.changes_in_partial_pages += state_.changes_in_partial_pages();
    sender_.reconcile();
    rider_links_.update(shared_.interest.hierarchy(), view, state_, sender_);
    lastingly_needed_ = 0;
  } else {
    rules_.needed.resize(lastingly_needed_);
  }
  if (peer_) channel_->expire(now, sender_);
  const bool has_snapshot = rates().schedule.sends_at(shared_.history.now());
  if (has_snapshot && peer_) announce_timing();
  if (has_snapshot && has_view() && peer_) announce(worker);
  if (has_view()) events_.write_reliable(state_, resynced_at_ != 0 && !synced_);
  if (has_snapshot && peer_) send(now, worker);
  if (!has_snapshot && peer_) acknowledge(now, worker);
  if (!has_snapshot && has_view()) events_.hold_unreliable(state_);
  events_.end_tick(has_snapshot);
}

// With snapshots far apart, the client would take its packets for lost, and send fewer.
void ServerSession::acknowledge(Time now, Worker& worker) {
  constexpr std::uint64_t least_rate = 10;
  const replication::SendSchedule& schedule = rates().schedule;
  if (schedule.send_rate >= least_rate || shared_.history.now() % (schedule.tick_rate / least_rate + 1) != 0) return;
  const messaging::PacketWriter::Send send = [&](std::string_view packet) {
    worker.packets.add(*peer_, as_bytes(packet));
  };
  credit_ -= messaging::PacketWriter(*channel_, {now, Time(), 0}, send).finish();
}

void ServerSession::announce_timing() {
  constexpr std::size_t most_per_entry = 16;  // That fits the least max_message_bytes.
  messaging::StreamWriter& stream = channel_->outgoing();
  if (const Timing timing{rates().schedule.send_rate, shared_.time_scale}; std::exchange(timing_, timing) != timing)
    stream.write(compose(Topic::timing, [&](auto& out) { out(timing.send_rate, timing.time_scale); }));
  if (!rates().is_following() || state_.is_paused()) return;
  const replication::ClientRates::News news = sender_.rates().review(state_, shared_.pacing, rules_);
  for (std::span rest(news); !rest.empty(); rest = rest.subspan(std::min(rest.size(), most_per_entry))) {
    stream.write(compose(Topic::rates, [&](auto& out) {
      for (const auto& [id, rate] : rest.first(std::min(rest.size(), most_per_entry)))
        out(id.value(), rate.interval, rate.since, rate.old_delay, rate.delay);
    }));
  }
}

// Tells the client of new properties, types and codes, and that its first view is complete.
void ServerSession::announce(Worker& worker) {
  messaging::StreamWriter& stream = channel_->outgoing();
  const wire::Catalog& catalog = shared_.history.catalog();
  if (catalog.size() != catalog_) {
    catalog_end_ = stream.write(compose(Topic::catalog, [&](auto& out) { catalog.save_additions(out, catalog_); }));
    if (!synced_) first_catalog_end_ = catalog_end_;
    catalog_ = catalog.size();
  }
  if (next_book_ && stream.has_delivered(next_book_end_)) {
    book_ = std::move(next_book_);
    ++epoch_;
  }
  if (!next_book_ && book_ != shared_.learner.book()) {
    next_book_ = shared_.learner.book();
    next_book_end_ = stream.write(worker.codes_between(book_, next_book_));
  }
  if (!synced_ && state_.has_first_view()) {
    synced_ = true;
    synced_end_ = stream.write(compose(Topic::synced, [&](auto& out) { out(resynced_at_); }));
  }
}

void ServerSession::send(Time now, Worker& worker) {
  const ServerOptions& options = shared_.options;
  const Tick ticks = rates().schedule.next_from(shared_.history.now() + 1) - shared_.history.now();  // To the next.
  const std::ptrdiff_t earned = bytes_per_tick_ * static_cast<std::ptrdiff_t>(ticks);
  // What a snapshot overdraws is paid back, and a little of what it leaves is kept.
  credit_ = std::min(credit_, std::max<std::ptrdiff_t>(earned / 4, 2 * messaging::packet_overhead)) + earned;
  // A small debt is paid back over several ticks, because a blank tick would hold up what the client owns.
  const bool owes_little = credit_ > -bytes_per_tick_ * options.tick_rate / 4;
  const std::ptrdiff_t budget = owes_little ? std::max(credit_, earned / 4) : credit_;
  const messaging::PacketWriter::Send send = [&](std::string_view packet) {
    worker.packets.add(*peer_, as_bytes(packet));
  };
  messaging::PacketWriter writer(
      *channel_, {now, Time(1'000'000 * ticks / options.tick_rate), budget, shared_.history.now(), epoch_}, send);
  const messaging::StreamWriter& stream = channel_->outgoing();
  const bool has_room = writer.allowance() > 0;

  // Reliable data and state get half of the room each, and whatever the other leaves.
  writer.add_stream(stream.has_sent(first_catalog_end_) ? writer.allowance() / 2 : 0);
  const bool gets_state = has_view() && stream.has_sent(first_catalog_end_) && !events_.is_leaving();
  if (has_view()) events_.send_unreliable(state_, writer, writer.allowance() - writer.allowance() / 4);
  if (gets_state) {
    sender_.send({writer, worker.encoder, worker.scheduler, *book_, rules_, rules_.quota, budget != credit_, has_room,
                  stream.has_delivered(catalog_end_)});
  }
  if (has_view()) events_.send_unreliable(state_, writer, 0);
  if (has_room && deferred_told_ != sender_.updates_deferred()) tell_deferred(writer, ticks);
  if (has_room && shared_.history.now() >= next_heartbeat_) {
    next_heartbeat_ = shared_.history.now() + options.tick_rate;
    writer.add_heartbeat();
    if (gets_state && synced_ && !state_.is_paused() && options.checks_per_second != 0 &&
        stream.has_delivered(synced_end_))
      worker.checks.send(options.checks_per_second, state_, writer);
  }
  writer.add_stream(0);
  credit_ -= writer.finish();
}

// So that a client can tell a tight budget from loss. A few times a second will do.
void ServerSession::tell_deferred(messaging::PacketWriter& writer, Tick ticks) {
  constexpr std::size_t most_bytes = 11;
  if ((shared_.history.now() + ticks - 1) % (shared_.options.tick_rate / 4 + 1) >= ticks || writer.room() < most_bytes)
    return;
  std::string item(1, static_cast<char>(wire::first_byte_of(wire::ItemKind::deferred)));
  OutputArchive(item).write_varint(deferred_told_ = sender_.updates_deferred());
  writer.add(item, 0);
}

bool ServerSession::settled() const {
  return synced_ && !wants_resync_ && state_.settled() && queued_bytes() == 0 && events_.settled() && commands_.empty();
}

ClientStats ServerSession::stats() const {
  ClientStats stats{channel_->stats(), sender_.updates_sent(), state_.size(), peer_.has_value()};
  stats.updates_deferred = sender_.updates_deferred();
  stats.desyncs = desyncs_;
  stats.resumes = resumes_;
  stats.send_rate = static_cast<int>(rates().schedule.send_rate);
  return stats;
}

}  // namespace tandem::endpoint
