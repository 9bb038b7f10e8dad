#include "endpoint/client/client_session.hpp"

namespace tandem::endpoint {

ClientSession::ClientSession(const Welcome& welcome, EntityManager& entities, bool adopts_schema,
                             const ClientOptions& options, const Logger& logger)
    : welcome_(welcome),
      options_(options),
      logger_(logger),
      mirror_(entities, adopts_schema, {options.max_entities, options.max_entity_bytes, options.max_memory_bytes}) {
  mirror_.catch_up(welcome.tick);
}

void ClientSession::resume(const Welcome& welcome) {
  ++resumes_;
  channel_->reconnect(*this);
  mirror_.catch_up(welcome.tick);
}

void ClientSession::receive(std::string_view packet, Time now) {
  if (synced_ && mirror_.follow_schema()) {
    synced_ = false;
    channel_->outgoing().write(compose(Topic::resync, [](auto&) {}));
  }
  const auto arrival = channel_->receive(packet, now, *this);
  has_new_codes_ = false;
  while (const auto entry = channel_->incoming().read(options_.max_message_bytes)) read_entry(*entry);
  mirror_.require_memory(reliable_.bytes() + unreliable_.bytes() + timing_.bytes());
  const auto stamp = arrival ? stamps_.read(arrival->sequence, arrival->stamp, mirror_.newest()) : std::nullopt;
  if (!stamp) return;
  const auto [tick, epoch] = *stamp;
  wire::require(static_cast<std::int64_t>(tick) > 0, "a packet is from before the first tick");
  const bool whole = mirror_.apply(tick, epoch, arrival->items);
  report_mismatch();
  if (!whole) return;  // A duplicate of such a packet is read again, so its messages do not count.
  channel_->accept(arrival->sequence, mirror_.took_tentative());
  for (const std::string_view item : mirror_.messages()) {
    InputArchive in(item);
    messaging::Message event = codec_.read_unreliable(in, tick);
    wire::require(event.kind == messaging::Message::Kind::tell, "a reply came unreliably");
    unreliable_.push_received(std::move(event), options_.max_queued_bytes);
  }
}

std::optional<messaging::Message> ClientSession::take_message() {
  if (!unreliable_.empty()) return unreliable_.pop();
  if (reliable_.empty()) return {};
  messaging::Message& next = reliable_.front();
  if (next.awaits_view && next.tick > released_) return {};
  while (!next.awaited.empty() && (next.tick <= released_ || mirror_.has_news(next.awaited.back(), next.tick)))
    next.awaited.pop_back();
  return next.awaited.empty() ? std::optional(reliable_.pop()) : std::nullopt;
}

void ClientSession::post(messaging::Message command) {
  command.delivery == Delivery::reliable ? codec_.send_reliable(command)
                                         : unreliable_commands_.push(std::move(command));
}

void ClientSession::follow_intervals(std::chrono::milliseconds least_delay) {
  const auto ticks =
      static_cast<Tick>(std::clamp<std::int64_t>(least_delay.count(), 0, 60'000) * welcome_.tick_rate / 1000);
  channel_->outgoing().write(compose(Topic::follow, [&](auto& out) { out(ticks); }));
}

void ClientSession::read_entry(std::string_view entry) {
  InputArchive in(entry);
  switch (read_topic(in)) {
    case Topic::catalog:
      mirror_.remote_schema().load_catalog(in, options_.max_properties);
      break;
    case Topic::codes:
      // Each set costs a copy of the whole book, and a server sends the next only when the last has arrived.
      wire::require(!std::exchange(has_new_codes_, true), "two sets of code tables came at once");
      mirror_.remote_schema().load_codes(in);
      break;
    case Topic::synced:
      wire::require(!synced_, "the server synced a client twice");
      if (const Tick since = in.read_varint()) mirror_.remove_older_than(since);
      synced_ = just_synced_ = true;
      break;
    case Topic::names:
      codec_.read_names(in);
      break;
    case Topic::message:
      reliable_.push_received(codec_.read_reliable(in), options_.max_queued_bytes);
      break;
    case Topic::release:
      in(released_);
      break;
    case Topic::timing:
      timing_.read_timing(in);
      break;
    case Topic::rates:
      timing_.read_rates(in);
      break;
    default:
      wire::require(false, "a message is of no known kind");
  }
  wire::require(in.rest().empty(), "a message goes on past its end");
}

void ClientSession::report_mismatch() {
  constexpr int most_untaken_reports = 256;
  const std::string mismatch = mirror_.take_mismatch();
  if (mismatch.empty() || !synced_) return;
  untaken_reports_ = channel_->outgoing().has_delivered(reports_end_) ? 0 : untaken_reports_ + 1;
  wire::require(untaken_reports_ < most_untaken_reports, "the server takes no reports of desyncs");
  synced_ = false;
  ++desyncs_;
  logger_.write(LogLevel::warning,
                "the mirror differs from the server's view and is synced afresh: " + printable(mismatch));
  reports_end_ = channel_->outgoing().write(
      compose(Topic::desync, [&](auto& out) { out.write(mismatch.data(), mismatch.size()); }));
}

// Each datagram costs the server a system call. So acknowledgements wait for the next input of a game that sends one
// in each tick, and a probe waits for the next acknowledgement. Otherwise they go at once: baselines age meanwhile.
bool ClientSession::waits_for_next_packet(Time now) {
  const Time longest_interval = std::min(Time(1'500'000) / welcome_.tick_rate, Time(50'000));
  if (channel_->outgoing().due() || !unreliable_commands_.empty()) {
    messages_sent_.note(now);
  } else if (messages_sent_.expects_more(now, longest_interval) ||
             (!channel_->owes_acks() && acks_sent_.expects_more(now, longest_interval))) {
    return true;
  }
  if (channel_->owes_acks()) acks_sent_.note(now);
  return false;
}

void ClientSession::send(transport::Connections& connection) {
  constexpr Time usual_frame{16'000};
  constexpr std::ptrdiff_t most_per_poll = 32 << 10;
  const messaging::PacketWriter::Send transmit = [&](std::string_view packet) { connection.send(0, as_bytes(packet)); };
  const Time now = connection.now();
  channel_->set_packet_size(connection.packet_size(0));
  channel_->expire(now, *this);
  if (waits_for_next_packet(now)) return;
  messaging::PacketWriter writer(*channel_, {now, usual_frame, most_per_poll}, transmit);
  writer.add_stream(unreliable_commands_.empty() ? 0 : writer.allowance() / 2);
  while (!unreliable_commands_.empty() && writer.allowance() > 0)
    codec_.send_unreliable(unreliable_commands_.pop(), writer, 0);
  unreliable_commands_ = {};
  writer.add_stream(0);
  if (now >= next_probe_) {
    next_probe_ = now + std::chrono::seconds(1);
    writer.add_probe();
  }
  writer.finish();
}

std::optional<Linger> ClientSession::part(transport::Connections& connection, const Reason& reason) {
  messaging::StreamWriter& stream = channel_->outgoing();
  // The goodbye follows the commands, so that the server hears of it even if this client never polls again.
  const bool has_arrived = stream.has_delivered(codec_.last_end());
  const std::uint64_t last_end = has_arrived ? 0 : stream.write(compose(Topic::goodbye, [](auto&) {}));
  if (!has_arrived || !unreliable_commands_.empty()) send(connection);
  return has_arrived ? std::nullopt : std::optional(Linger(channel_, last_end, reason));
}

LinkStats ClientSession::stats() const {
  LinkStats stats = channel_->stats();
  stats.resumes = resumes_;
  stats.desyncs = desyncs_;
  stats.updates_deferred = mirror_.updates_deferred();
  return stats;
}

}  // namespace tandem::endpoint
