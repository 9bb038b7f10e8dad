#include "endpoint/session.hpp"

namespace tandem::endpoint {

Session::Session(ClientId id, Replicator& replicator, const ServerOptions& options, const Logger& logger)
    : replicator_(replicator),
      options_(options),
      id_(id),
      tick_length_(1'000'000 / options.tick_rate),
      book_(replicator.first_book),
      logger_(logger),
      viewer_(replicator.journal),
      courier_(viewer_, replicator.encoder) {
  replicator.views.add_client(id, view_, viewer_);
  set_budget(options.bytes_per_second);
}

void Session::set_budget(std::uint32_t bytes_per_second) { bytes_per_tick_ = bytes_per_second / options_.tick_rate; }

void Session::attach(transport::Connections& transport, transport::Peer peer) {
  if (next_heartbeat_ != 0) ++counts_.resumes;
  channel_->reconnect(courier_);
  channel_->set_packet_size(transport.packet_size(peer));
  transport_ = &transport;
  peer_ = peer;
  welcomed_at_ = replicator_.journal.now();
  // Clients' heartbeats are spread over the second.
  next_heartbeat_ = welcomed_at_ + 1 + id_.value() % options_.tick_rate;
}

TANDEM_WHOLE void Session::warm_tables() const {
  channel_->warm();
  courier_.warm();
}

void Session::detach() { transport_ = nullptr; }

TANDEM_WHOLE void Session::receive(std::string_view packet, Time now) {
  ++counts_.packets_received;
  counts_.bytes_received += packet.size();
  const auto arrival = channel_->receive(packet, now, courier_);
  if ((packet.front() & messaging::flag::segment) != 0) {
    while (const auto message = channel_->incoming().read(options_.max_message_bytes)) read_message(*message);
  }
  if (arrival) read_letters(*arrival);
}

TANDEM_SELDOM Correspondence& Session::mail() {
  if (!mail_) mail_ = std::make_unique<Correspondence>(channel_->outgoing(), options_);
  return *mail_;
}

TANDEM_SELDOM void Session::read_letters(const messaging::Channel::Arrival& arrival) {
  channel_->accept(arrival.sequence);
  for (InputArchive items(arrival.items); !items.rest().empty();) {
    InputArchive letter(wire::read_letter(items));
    mail().receive(letter, Delivery::unreliable);
  }
}

TANDEM_SELDOM void Session::read_message(std::string_view message) {
  InputArchive in(message);
  const Topic topic = read_topic(in);
  if (topic == Topic::form) return mail().learn_form(in);
  if (topic == Topic::letter) return mail().receive(in, Delivery::reliable);
  if (topic == Topic::goodbye) {
    said_goodbye_ = true;
    return;
  }
  wire::require(topic == Topic::desync || topic == Topic::resync, "a message is of no known kind");
  wire::require(synced_ && !resyncs_, "a client asked to be synced while it was being synced");
  resyncs_ = true;
  if (topic == Topic::resync) return;
  ++counts_.desyncs;
  logger_.write(LogLevel::warning, "client " + std::to_string(id_.value()) +
                                       " reports a desync and is synced afresh: " + printable(in.rest()));
}

TANDEM_SELDOM void Session::start_afresh() {
  viewer_ = replication::Viewer(replicator_.journal);
  courier_.forget_everything();
  view_.start_afresh();
  syncing_since_ = replicator_.journal.now();
  resyncs_ = synced_ = false;
}

TANDEM_WHOLE void Session::tick(Time now, std::size_t own_spawns) {
  const Tick tick = replicator_.journal.now();
  // A fresh sync costs as much as a join, and any client can ask for one.
  if (resyncs_ && (syncing_since_ == 0 || tick >= syncing_since_ + options_.tick_rate)) start_afresh();
  viewer_.update(replicator_.views.look(view_));
  courier_.reconcile(tick);
  const bool is_attached = transport_ != nullptr;
  if (is_attached) channel_->expire(now, courier_);
  const bool is_told_all =
      synced_ && book_ == replicator_.encoder.book() && catalog_ == replicator_.journal.catalog().size();
  if (is_attached && !is_told_all) announce();
  if (mail_) mail_->write_reliable(viewer_, tick, syncing_since_ != 0 && !synced_);
  if (is_attached) send(now, own_spawns);
  if (mail_) mail_->end_tick();
}

TANDEM_SELDOM void Session::announce() {
  messaging::StreamWriter& stream = channel_->outgoing();
  const wire::Catalog& catalog = replicator_.journal.catalog();
  if (catalog.size() != catalog_) {
    catalog_mark_ = stream.write(compose(Topic::catalog, [&](auto& out) { catalog.save_additions(out, catalog_); }));
    if (!synced_) first_catalog_mark_ = catalog_mark_;
    catalog_ = catalog.size();
  }
  if (next_book_ && stream.has_delivered(next_book_mark_)) {
    book_ = std::move(next_book_);
    ++epoch_;
  }
  if (!next_book_ && book_ != replicator_.encoder.book()) {
    next_book_ = replicator_.encoder.book();
    next_book_mark_ = stream.write(replicator_.codes_since(book_));
  }
  if (!synced_ && viewer_.has_first_view()) {
    synced_ = true;
    synced_mark_ = stream.write(compose(Topic::synced, [&](auto& out) { out(syncing_since_); }));
  }
}

messaging::Packer::Send Session::transmitter() {
  return [this](std::string_view packet) {
    ++counts_.packets_sent;
    counts_.bytes_sent += packet.size();
    transport_->send(peer_, as_bytes(packet));
  };
}

bool Session::is_heartbeat_due() {
  if (replicator_.journal.now() < next_heartbeat_) return false;
  next_heartbeat_ = replicator_.journal.now() + options_.tick_rate;
  return true;
}

// The client still needs acknowledgements, and the tick.
void Session::wait(Time now) {
  if (mail_) mail_->skip_tick();
  if (transport_ == nullptr) return;
  channel_->expire(now, courier_);
  const messaging::Packer::Send transmit = transmitter();
  messaging::Packer packer(*channel_, {now, tick_length_, bytes_per_tick_, replicator_.journal.now()}, transmit);
  if (is_heartbeat_due()) packer.add_heartbeat();
  packer.finish();
}

std::optional<Linger> Session::part(Time now, const Reason& reason, const Welcome& welcome) {
  if (!mail_) return {};
  mail_->leave();
  mail_->write_reliable(viewer_, replicator_.journal.now(), false);
  const messaging::Packer::Send transmit = transmitter();
  messaging::Packer packer(*channel_, {now, tick_length_, 64 << 10, replicator_.journal.now(), epoch_}, transmit);
  if (!channel_->outgoing().has_delivered(mail_->last_mark())) packer.add_stream(0);
  mail_->send_unreliable(packer, 0);
  packer.finish();
  mail_->end_tick();
  if (channel_->outgoing().has_delivered(mail_->last_mark())) return {};
  return Linger(channel_, mail_->last_mark(), reason, welcome.write());
}

void Session::send(Time now, std::size_t own_spawns) {
  const Tick tick = replicator_.journal.now();
  const messaging::Packer::Send transmit = transmitter();
  // What a tick overdraws is paid back, and a little of what it leaves is kept.
  credit_ = std::min(credit_, std::max<std::ptrdiff_t>(bytes_per_tick_ / 4, 2 * messaging::packet_overhead)) +
            bytes_per_tick_;
  // A small debt is paid back over several ticks, because a blank tick would hold up what the client owns.
  const bool owes_little = credit_ > -bytes_per_tick_ * options_.tick_rate / 4;
  const std::ptrdiff_t budget = owes_little ? std::max(credit_, bytes_per_tick_ / 4) : credit_;
  messaging::Packer packer(*channel_, {now, tick_length_, budget, tick, epoch_}, transmit);
  const messaging::StreamWriter& stream = channel_->outgoing();
  const bool has_room = packer.allowance() > 0;

  // Reliable data and state get half of the room each, and whatever the other leaves.
  if (stream.due()) packer.add_stream(stream.has_sent(first_catalog_mark_) ? packer.allowance() / 2 : 0);
  if (mail_) mail_->send_unreliable(packer, packer.allowance() - packer.allowance() / 4);
  const bool gets_state = stream.has_sent(first_catalog_mark_) && !(mail_ && mail_->is_leaving());
  if (gets_state) {
    courier_.send(packer, {tick, *book_, replicator_.scheduler, view_, own_spawns, budget != credit_, has_room,
                           stream.has_delivered(catalog_mark_)});
  }
  if (mail_) mail_->send_unreliable(packer, 0);
  if (has_room && deferred_told_ != courier_.updates_deferred()) tell_deferred(packer);
  if (has_room && is_heartbeat_due()) {
    packer.add_heartbeat();
    if (gets_state && synced_ && options_.checks_per_second != 0 && stream.has_delivered(synced_mark_)) {
      replicator_.auditor.send(options_.checks_per_second, viewer_, packer);
    }
  }
  if (stream.due()) packer.add_stream(0);
  credit_ -= packer.finish();
}

// So that a client can tell a tight budget from loss. A few times a second will do.
TANDEM_SELDOM void Session::tell_deferred(messaging::Packer& packer) {
  constexpr std::size_t most_bytes = 11;
  if (replicator_.journal.now() % (options_.tick_rate / 4 + 1) != 0 || packer.room() < most_bytes) return;
  std::string item(1, static_cast<char>(wire::first_byte_of(wire::ItemKind::deferred)));
  OutputArchive(item).write_varint(deferred_told_ = courier_.updates_deferred());
  packer.add(item, 0);
}

bool Session::settled() const {
  return synced_ && !resyncs_ && viewer_.settled() && queued_bytes() == 0 && (!mail_ || mail_->settled());
}

ClientStats Session::stats() const {
  ClientStats stats{counts_, courier_.updates_sent(), viewer_.size(), transport_ != nullptr};
  stats.round_trip = channel_->congestion().round_trip();
  stats.loss = channel_->congestion().loss();
  stats.loss_in = channel_->loss_in();
  stats.updates_deferred = courier_.updates_deferred();
  return stats;
}

}  // namespace tandem::endpoint
