#include "transport/connection/connection.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "transport/crypto/little_endian.hpp"
#include "transport/reasons.hpp"

namespace tandem::transport {
namespace {

using namespace std::chrono_literals;

constexpr Time close_interval = 50ms;
constexpr Time close_patience = 1s;

}  // namespace

Result<std::size_t> packet_size_of(const Transport* transport) {
  if (!transport) return Error{ErrorCode::invalid_argument, "the transport is null"};
  const std::size_t size = std::min(transport->payload_size(), Transport::largest_payload_size);
  if (size >= Transport::least_payload_size) return size - datagram_overhead;
  return Error{ErrorCode::invalid_argument, "the transport's payload_size is " + std::to_string(size) +
                                                ", and must be at least " +
                                                std::to_string(Transport::least_payload_size)};
}

Connection::Connection(Send send, Peer peer, std::optional<noise::Keys> keys, Time timeout, Time now)
    : send_(std::move(send)),
      peer_(peer),
      timeout_(timeout),
      last_sent_(now),
      last_heard_(now),
      keys_(std::move(keys)) {}

// Enough that a run of losses does not look like silence, even to a side with a much shorter timeout.
Time Connection::keep_alive_interval(Time timeout) { return std::min<Time>(timeout / 16, 250ms); }

void Connection::open(Listener& listener, Time now) {
  state_ = State::open;
  transmit(DatagramType::keep_alive, {}, now);  // A server waits for proof that the client has the keys.
  listener.on_opened(peer_);
}

std::optional<Bytes> Connection::unwrap(Bytes datagram, Buffer& buffer, Time now) {
  if (is_over() || datagram.size() < (keys_ ? datagram_overhead : 1) || datagram.size() > buffer.size()) return {};
  Bytes contents = datagram.subspan(1);
  if (keys_) {
    const std::uint64_t nonce = window_.widen(static_cast<std::uint32_t>(number_in(contents.first(nonce_size))));
    const Bytes sealed = contents.subspan(nonce_size);
    if (!window_.is_fresh(nonce) || !unseal(keys_->receiving, nonce, datagram.first(1), sealed, buffer.data()))
      return {};
    window_.mark(nonce);
    contents = Bytes(buffer).first(sealed.size() - tag_size);
  }
  last_heard_ = now;
  return contents;
}

void Connection::handle(DatagramType type, Bytes contents, Listener& listener, Time now) {
  if (type == DatagramType::data) {
    if (is_open() && !contents.empty()) listener.on_datagram(peer_, contents);
  } else if (type == DatagramType::close) {
    transmit(DatagramType::close_seen, {}, now);
    if (std::exchange(state_, State::over) == State::open) listener.on_closed(peer_, decode_reason(contents));
  } else if (type == DatagramType::close_seen && is_closing()) {
    state_ = State::over;
  }
}

void Connection::maintain(Listener& listener, Time now) {
  if (is_open()) {
    if (now >= times_out_at()) return abandon(timed_out(timeout_), listener, now);
    if (now - last_sent_ >= keep_alive_interval(timeout_)) transmit(DatagramType::keep_alive, {}, now);
  } else if (is_closing()) {
    if (now - last_sent_ >= close_interval) transmit(DatagramType::close, close_reason_, now);
    if (now >= close_deadline_) state_ = State::over;
  }
}

void Connection::send(Bytes bytes, Time now) {
  if (is_open()) transmit(DatagramType::data, bytes, now);
}

void Connection::close(const Reason& reason, Time now) {
  if (is_closing() || is_over()) return;
  state_ = State::closing;
  close_reason_ = encode_reason(reason);
  close_deadline_ = now + close_patience;
  transmit(DatagramType::close, close_reason_, now);
}

void Connection::abandon(const Reason& reason, Listener& listener, Time now) {
  close(reason, now);
  state_ = State::over;
  listener.on_closed(peer_, reason);
}

void Connection::transmit(DatagramType type, Bytes contents, Time now) {
  Buffer datagram;
  datagram[0] = static_cast<std::uint8_t>(type);
  if (keys_) {
    store(next_nonce_, std::span(datagram).subspan(1, nonce_size));
    seal(keys_->sending, next_nonce_++, Bytes(datagram).first(1), contents, &datagram[1 + nonce_size]);
  } else {
    std::ranges::copy(contents, &datagram[1]);
  }
  send_(Bytes(datagram).first(contents.size() + (keys_ ? datagram_overhead : 1)));
  // A MemoryNetwork may lose all data and still carries keep-alives, so there data does not put them off.
  if (keys_ || type != DatagramType::data) last_sent_ = now;
}

}  // namespace tandem::transport
