#include "endpoint/uplink.hpp"

namespace tandem::endpoint {

Uplink::Uplink(const Welcome& welcome, EntityManager& entities, bool adopts_schema, const ClientOptions& options,
               const Logger& logger)
    : welcome_(welcome),
      options_(options),
      logger_(logger),
      mirror_(entities, adopts_schema, {options.max_entities, options.max_entity_bytes, options.max_memory_bytes}) {
  mirror_.catch_up(welcome.tick);
}

void Uplink::resume(const Welcome& welcome) {
  ++counts_.resumes;
  channel_->reconnect(*this);
  mirror_.catch_up(welcome.tick);
}

void Uplink::receive(std::string_view packet, Time now) {
  ++counts_.packets_received;
  counts_.bytes_received += packet.size();
  if (synced_ && mirror_.follow_schema()) {
    synced_ = false;
    channel_->outgoing().write(compose(Topic::resync, [](auto&) {}));
  }
  const auto arrival = channel_->receive(packet, now, *this);
  has_new_codes_ = false;
  while (const auto message = channel_->incoming().read(options_.max_message_bytes)) read_message(*message);
  mirror_.require_memory(reliable_.weight() + unreliable_.weight());
  if (!arrival) return;
  const Tick tick = messaging::expand(arrival->tick, mirror_.newest());
  wire::require(static_cast<std::int64_t>(tick) > 0, "a packet is from before the first tick");
  const bool whole = mirror_.apply(tick, arrival->epoch, arrival->items);
  report_mismatch();
  if (!whole) return;  // A duplicate of such a packet is read again, so its letters do not count.
  channel_->accept(arrival->sequence);
  for (const std::string_view letter : mirror_.letters()) {
    InputArchive in(letter);
    messaging::Mail mail = mailbox_.open(in);
    wire::require(mail.envelope.purpose == messaging::Purpose::tell, "a reply came unreliably");
    unreliable_.push(std::move(mail), options_.max_queued_bytes);
  }
}

std::optional<messaging::Mail> Uplink::take_mail() {
  if (!unreliable_.empty()) return unreliable_.pop();
  if (reliable_.empty()) return {};
  messaging::Envelope& next = reliable_.front().envelope;
  while (!next.awaited.empty() && (next.tick <= released_ || mirror_.has_news(next.awaited.back(), next.tick)))
    next.awaited.pop_back();
  return next.awaited.empty() ? std::optional(reliable_.pop()) : std::nullopt;
}

void Uplink::post(messaging::Mail mail, Delivery delivery) {
  if (delivery == Delivery::reliable) return mailbox_.send(mail.envelope, mail.letter, channel_->outgoing());
  to_send_once_.push_back(std::move(mail));
}

void Uplink::read_message(std::string_view message) {
  InputArchive in(message);
  switch (read_topic(in)) {
    case Topic::catalog:
      mirror_.dictionary().load_catalog(in, options_.max_properties);
      break;
    case Topic::codes:
      // Each set costs a copy of the whole book, and a server sends the next only when the last has arrived.
      wire::require(!std::exchange(has_new_codes_, true), "two sets of code tables came at once");
      mirror_.dictionary().load_codes(in);
      break;
    case Topic::synced:
      wire::require(!synced_, "the server synced a client twice");
      if (const Tick since = in.read_varint()) mirror_.remove_older_than(since);
      synced_ = just_synced_ = true;
      break;
    case Topic::form:
      mailbox_.learn_form(in);
      break;
    case Topic::letter:
      reliable_.push(mailbox_.open(in), options_.max_queued_bytes);
      break;
    case Topic::release:
      in(released_);
      break;
    default:
      wire::require(false, "a message is of no known kind");
  }
  wire::require(in.rest().empty(), "a message goes on past its end");
}

void Uplink::report_mismatch() {
  constexpr int most_untaken_reports = 256;
  const std::string mismatch = mirror_.take_mismatch();
  if (mismatch.empty() || !synced_) return;
  untaken_reports_ = channel_->outgoing().has_delivered(reports_mark_) ? 0 : untaken_reports_ + 1;
  wire::require(untaken_reports_ < most_untaken_reports, "the server takes no reports of desyncs");
  synced_ = false;
  ++counts_.desyncs;
  logger_.write(LogLevel::warning,
                "the mirror differs from the server's view and is synced afresh: " + printable(mismatch));
  reports_mark_ = channel_->outgoing().write(
      compose(Topic::desync, [&](auto& out) { out.write(mismatch.data(), mismatch.size()); }));
}

void Uplink::send(transport::Connections& transport) {
  constexpr Time usual_frame{16'000};
  constexpr std::ptrdiff_t most_per_poll = 32 << 10;
  const messaging::Packer::Send transmit = [&](std::string_view packet) {
    ++counts_.packets_sent;
    counts_.bytes_sent += packet.size();
    transport.send(0, as_bytes(packet));
  };
  const Time now = transport.now();
  channel_->expire(now, *this);
  channel_->set_packet_size(transport.packet_size(0));
  messaging::Packer packer(*channel_, {now, usual_frame, most_per_poll}, transmit);
  packer.add_stream(to_send_once_.empty() ? 0 : packer.allowance() / 2);
  for (const auto& [envelope, letter] : to_send_once_) {
    if (packer.allowance() > 0) mailbox_.send_once(envelope, letter, channel_->outgoing(), packer);
  }
  to_send_once_.clear();
  packer.add_stream(0);
  if (now >= next_probe_) {
    next_probe_ = now + std::chrono::seconds(1);
    packer.add_probe();
  }
  packer.finish();
}

std::optional<Linger> Uplink::part(transport::Connections& transport, const Reason& reason) {
  messaging::StreamWriter& stream = channel_->outgoing();
  // The goodbye follows the letters, so that the server hears of it even if this client never polls again.
  const bool has_arrived = stream.has_delivered(mailbox_.last_mark());
  const std::uint64_t mark = has_arrived ? 0 : stream.write(compose(Topic::goodbye, [](auto&) {}));
  if (!has_arrived || !to_send_once_.empty()) send(transport);
  return has_arrived ? std::nullopt : std::optional(Linger(channel_, mark, reason));
}

LinkStats Uplink::stats() const {
  LinkStats stats = counts_;
  stats.round_trip = channel_->congestion().round_trip();
  stats.loss = channel_->congestion().loss();
  stats.loss_in = channel_->loss_in();
  stats.updates_deferred = mirror_.updates_deferred();
  return stats;
}

}  // namespace tandem::endpoint
