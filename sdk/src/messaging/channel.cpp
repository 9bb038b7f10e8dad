#include "messaging/channel.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "wire/malformed.hpp"

namespace tandem::messaging {
namespace {

constexpr std::size_t longest_header = 5;          // flags, sequence, tick
constexpr std::size_t segment_header = 6 + 2;      // offset, size
constexpr std::size_t least_useful_segment = 256;  // A smaller one is mostly header.
static_assert(longest_header + wire::max_item_size <= least_packet_size);

// Headers are fixed-width and read by hand: an archive costs more to construct than a whole packet does to handle.
inline std::string_view take(std::string_view& bytes, std::size_t size) {
  wire::require(size <= bytes.size(), "a packet ends in its header");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

template <std::size_t size>
std::uint64_t take_number(std::string_view& bytes) {
  std::uint64_t number = 0;
  std::memcpy(&number, take(bytes, size).data(), size);
  return number;
}

template <std::size_t size>
char* put_number(char* out, std::uint64_t number) {
  std::memcpy(out, &number, size);
  return out + size;
}

// Acknowledgements have a count, shifted past these bits. Each says that a bitmap follows.
constexpr unsigned has_gaps = 1, has_skips = 2, count_shift = 2;

// Bit `i` is that of packet `newest - i`.
template <class Bitset>
char* put_bitmap(char* out, const Bitset& packets, std::uint64_t newest, std::size_t count) {
  const std::size_t size = (count + 7) / 8;
  std::memset(out, 0, size);
  for (std::size_t i = 0; i < count; ++i) {
    if (packets[(newest - i) % packets.size()]) out[i / 8] = static_cast<char>(out[i / 8] | 1 << i % 8);
  }
  return out + size;
}

bool has_bit(std::string_view bitmap, std::uint64_t bit) { return (bitmap[bit / 8] >> bit % 8 & 1) != 0; }

}  // namespace

std::optional<Channel::Arrival> Channel::receive(std::string_view packet, Time now, wire::DeliveryListener& listener) {
  ++counts_.packets_received;
  counts_.bytes_received += packet.size();
  const std::uint64_t flags = take_number<1>(packet);
  const auto top = static_cast<std::uint16_t>(flags >> flag::top_shift);
  const bool is_long = (flags & (flag::segment | flag::items)) != 0;
  if ((flags & flag::acks) != 0) read_acks(packet, now, listener);
  if (!is_long && top == 0) {
    wire::require(packet.empty(), "a packet goes on past its end");
    return {};
  }

  Arrival arrival{expand(static_cast<std::uint16_t>(take_number<2>(packet)), after_newest_received_)};
  const auto age = static_cast<std::int64_t>(after_newest_received_ - arrival.sequence);
  if (static_cast<std::int64_t>(arrival.sequence) < 0 || age >= static_cast<std::int64_t>(ack_window)) return {};
  if (age > 0 && received_[arrival.sequence % ack_window]) return {};
  if ((flags & flag::segment) != 0) {
    const std::uint64_t offset = take_number<6>(packet);
    const std::size_t size = take_number<2>(packet);
    incoming_.store(offset, take(packet, size));
  }
  if (is_long && (flags & flag::items) == 0) {
    wire::require(packet.empty(), "a packet goes on past its end");
    accept(arrival.sequence);
    return {};
  }
  arrival.stamp = is_long ? PacketStamp::Bits{false, static_cast<std::uint16_t>(take_number<2>(packet)), top}
                          : PacketStamp::Bits{true, static_cast<std::uint16_t>(top - 1), 0};
  arrival.items = packet;
  return arrival;
}

void Channel::accept(std::uint64_t sequence, bool took_tentative) {
  if (sequence + ack_window <= after_newest_received_) return;
  after_newest_received_ = std::max(after_newest_received_, sequence - std::min<std::uint64_t>(sequence, ack_window));
  for (; after_newest_received_ <= sequence; ++after_newest_received_) {
    received_[after_newest_received_ % ack_window] = false;
    skipped_tentative_[after_newest_received_ % ack_window] = false;
  }
  received_[sequence % ack_window] = true;
  skipped_tentative_[sequence % ack_window] = !took_tentative;
  repeat_from_[0] = owes_acks_ ? std::min(repeat_from_[0], sequence) : sequence;
  owes_acks_ = true;
}

LinkStats Channel::stats() const {
  const std::uint64_t recent = std::min<std::uint64_t>(after_newest_received_, 64);
  std::size_t missing = 0;
  for (std::uint64_t back = 1; back <= recent; ++back)
    missing += received_[(after_newest_received_ - back) % ack_window] ? 0 : 1;
  LinkStats stats = counts_;
  stats.round_trip = congestion_.round_trip();
  stats.loss = congestion_.loss();
  stats.loss_in = missing == 0 ? 0 : static_cast<double>(missing) / static_cast<double>(recent);
  return stats;
}

char* Channel::write_acks(char* out) {
  const std::uint64_t newest = after_newest_received_ - 1;
  const std::uint64_t count = std::min<std::uint64_t>(newest - std::ranges::min(repeat_from_), ack_window - 1);
  std::uint64_t head = count << count_shift;
  for (std::uint64_t sequence = newest - count; sequence <= newest; ++sequence) {
    if (!received_[sequence % ack_window]) head |= has_gaps;
    if (skipped_tentative_[sequence % ack_window]) head |= has_skips;
  }
  out = put_number<2>(out, newest);
  out = head < 0x80 ? put_number<1>(out, head) : put_number<1>(put_number<1>(out, head | 0x80), head >> 7);
  if ((head & has_gaps) != 0) out = put_bitmap(out, received_, newest - 1, count);
  if ((head & has_skips) != 0) out = put_bitmap(out, skipped_tentative_, newest, count + 1);
  std::shift_right(repeat_from_.begin(), repeat_from_.end(), 1);
  owes_acks_ = false;
  return out;
}

void Channel::read_acks(std::string_view& bytes, Time now, wire::DeliveryListener& listener) {
  const std::uint64_t newest = expand(static_cast<std::uint16_t>(take_number<2>(bytes)), sent_.next());
  std::uint64_t head = take_number<1>(bytes);
  if (head >= 0x80) head = (head & 0x7f) | take_number<1>(bytes) << 7;
  const std::size_t count = head >> count_shift;
  const std::string_view earlier = take(bytes, (head & has_gaps) != 0 ? (count + 7) / 8 : 0);
  const std::string_view skips = take(bytes, (head & has_skips) != 0 ? count / 8 + 1 : 0);
  if (newest < sent_.first() || newest >= sent_.next()) return;
  const std::uint64_t first_unheard = std::exchange(after_newest_acked_, std::max(after_newest_acked_, newest + 1));
  const Time newest_at = sent_[newest].at;
  Time span{};
  const std::uint64_t oldest = newest - std::min<std::uint64_t>(count, newest - sent_.first());
  for (std::uint64_t sequence = oldest; sequence <= newest; ++sequence) {
    if (sequence != newest && !earlier.empty() && !has_bit(earlier, newest - 1 - sequence)) continue;
    SentPacket& packet = sent_[sequence];
    if (packet.status == SentPacket::Status::delivered) continue;
    congestion_.delivered(packet.size, packet.status == SentPacket::Status::lost);
    // Acknowledgements are repeated, so this may not be a packet's first, and would time it too long. It is the first
    // for those that left with the newest, and for one that earlier acknowledgements showed to be missing.
    if (packet.at == newest_at || sequence < first_unheard) {
      congestion_.measure(packet.at, now);
    } else {
      span = std::max(span, newest_at - packet.at);
    }
    packet.status = SentPacket::Status::delivered;
    if (packet.segment_size != 0) outgoing_.delivered({packet.segment_offset, packet.segment_size});
    if (packet.has_items && sequence >= first_of_epoch_)
      acked_tick_ = std::max(acked_tick_.value_or(0), packet.sent_items.tick);
    listener.delivered(packet.sent_items, skips.empty() || !has_bit(skips, newest - sequence));
  }
  congestion_.acknowledged_together(span);
}

bool Channel::may_shorten_header(Tick tick, unsigned epoch) {
  if (std::exchange(epoch_, epoch) != epoch) {
    first_of_epoch_ = sent_.next();
    acked_tick_.reset();
  }
  return acked_tick_ && tick - *acked_tick_ < PacketStamp::short_ticks;
}

void Channel::declare_lost(SentPacket& packet, wire::DeliveryListener& listener) {
  congestion_.lost(packet.size);
  packet.status = SentPacket::Status::lost;
  if (packet.segment_size != 0) outgoing_.lost({packet.segment_offset, packet.segment_size});
  listener.lost(packet.sent_items);
}

void Channel::expire(Time now, wire::DeliveryListener& listener) {
  bool timed_out = false;
  for (; first_open_ < sent_.next(); ++first_open_) {
    SentPacket& packet = sent_[first_open_];
    if (packet.status != SentPacket::Status::open) continue;
    const bool overtaken = first_open_ < after_newest_acked_;
    if (now - packet.at <= congestion_.loss_timeout(overtaken)) break;
    timed_out |= !overtaken;
    declare_lost(packet, listener);
  }
  if (timed_out) congestion_.timed_out();

  // A packet that was declared lost may only be late, which is how a longer round trip is discovered.
  std::uint64_t kept = sent_.first();
  for (; kept < first_open_; ++kept) {
    const SentPacket& packet = sent_[kept];
    const bool may_be_late = kept >= after_newest_acked_ || now - packet.at <= 2 * congestion_.loss_timeout(true);
    if (packet.status == SentPacket::Status::lost && may_be_late && sent_.next() - kept < ack_window / 2) break;
  }
  if (kept == sent_.first()) return;
  listener.forget_before(sent_[kept - 1].sent_items.end);
  sent_.drop_before(kept);
}

void Channel::reconnect(wire::DeliveryListener& listener) {
  for (; first_open_ < sent_.next(); ++first_open_) {
    if (sent_[first_open_].status == SentPacket::Status::open) declare_lost(sent_[first_open_], listener);
  }
  listener.forget_before(items_sent_);
  sent_.drop_before(sent_.next());
  congestion_ = {};
}

// NOLINTNEXTLINE(*-member-init): clearing the packet would cost more than filling it
PacketWriter::PacketWriter(Channel& channel, const Params& params, const Send& send)
    : channel_(channel), params_(params), send_(send), first_item_(channel.items_sent_) {
  end_ = packet_.data();
  const bool acks_would_lag = channel.sent_.size() >= Channel::ack_window;
  allowed_ = acks_would_lag ? 0 : std::min(params.budget, channel.congestion_.allowance(params.interval));
  spent_ = packet_overhead;
  if (channel.owes_acks_) end_ = channel.write_acks(put_number<1>(end_, flag::acks));
}

void PacketWriter::open_numbered() {
  if (has(flag::segment | flag::items)) return;
  if (end_ == packet_.data()) end_ = put_number<1>(end_, 0);
  end_ = put_number<2>(end_, channel_.sent_.next());
}

void PacketWriter::add_stream(std::ptrdiff_t reserve) {
  while (channel_.outgoing_.due() && allowance() > reserve) {
    if (has(flag::segment | flag::items)) send_packet();
    open_numbered();
    const std::size_t wanted = std::max(static_cast<std::ptrdiff_t>(least_useful_segment), allowance() - reserve);
    add_segment(channel_.outgoing_.take(std::min(wanted, room() - segment_header)));
  }
}

void PacketWriter::add_segment(wire::Segment segment) {
  segment_ = segment;
  end_ = put_number<2>(put_number<6>(end_, segment.offset), segment.size);
  if (segment.size != 0) end_ += channel_.outgoing_.bytes(segment).copy(end_, segment.size);
  packet_[0] |= flag::segment;
  parts_ |= flag::segment;
}

void PacketWriter::add_probe() {
  if (has(flag::segment | flag::items)) return;
  open_numbered();
  add_segment({});
}

std::size_t PacketWriter::room() const {
  const std::size_t used = (end_ - packet_.data()) + (has(flag::items) ? 0 : longest_header);
  return channel_.packet_size_ - std::min(used, channel_.packet_size_);
}

void PacketWriter::add_heartbeat() {
  if (has(flag::items)) return;
  if (room() == 0) send_packet();
  open_numbered();
  if (channel_.may_shorten_header(params_.tick, params_.epoch) && !has(flag::segment)) {
    packet_[0] |= static_cast<char>((1 + params_.tick % PacketStamp::short_ticks) << flag::top_shift);
  } else {
    packet_[0] |= static_cast<char>(flag::items | params_.epoch % wire::epochs_told_apart << flag::top_shift);
    end_ = put_number<2>(end_, params_.tick);
  }
  parts_ |= flag::items;
}

void PacketWriter::add(std::string_view bytes, std::size_t count) {
  if (bytes.size() > room()) send_packet();
  add_heartbeat();
  end_ += bytes.copy(end_, bytes.size());
  channel_.items_sent_ += count;
}

void PacketWriter::send_packet() {
  const std::size_t size = end_ - packet_.data();
  if (has(flag::segment | flag::items)) {
    Channel::SentPacket& sent = channel_.sent_.push();
    sent.at = params_.now;
    sent.sent_items = {params_.tick, first_item_, channel_.items_sent_};
    sent.segment_offset = segment_.offset;
    sent.segment_size = static_cast<std::uint16_t>(segment_.size);
    sent.size = static_cast<std::uint16_t>(size + packet_overhead);
    sent.status = Channel::SentPacket::Status::open;
    sent.has_items = has(flag::items);
    channel_.congestion_.sent(size + packet_overhead, params_.now);
  }
  ++channel_.counts_.packets_sent;
  channel_.counts_.bytes_sent += size;
  send_({packet_.data(), size});
  spent_ += static_cast<std::ptrdiff_t>(size + packet_overhead);
  first_item_ = channel_.items_sent_;
  segment_ = {};
  parts_ = 0;
  end_ = packet_.data();
}

std::ptrdiff_t PacketWriter::finish() {
  if (params_.budget > 0 && channel_.congestion_.wants_probe(params_.now)) add_probe();
  if (end_ != packet_.data()) send_packet();
  const std::ptrdiff_t spent = spent_ - static_cast<std::ptrdiff_t>(packet_overhead);
  if (allowed_ < params_.budget && 2 * spent >= allowed_) channel_.congestion_.held_back();
  return spent;
}

}  // namespace tandem::messaging
