#include "transport/udp/connection.hpp"

#include <algorithm>
#include <utility>

#include "transport/crypto/little_endian.hpp"
#include "transport/reasons.hpp"

namespace tandem::transport {
namespace {

using namespace std::chrono_literals;

constexpr Time close_interval = 50ms;
constexpr Time close_patience = 1s;

std::array<std::uint8_t, 1> associated_with(Channel channel) { return {static_cast<std::uint8_t>(channel)}; }

}  // namespace

Connection::Connection(Outlet& outlet, Peer peer, noise::Keys keys, Time timeout, Time now)
    : outlet_(outlet), peer_(peer), timeout_(timeout), last_sent_(now), last_heard_(now), keys_(std::move(keys)) {}

// Enough that a run of losses does not look like silence, even to a side with a much shorter timeout.
Time Connection::keep_alive_interval(Time timeout) { return std::min<Time>(timeout / 16, 250ms); }

void Connection::open(Listener& listener, Time now) {
  state_ = State::open;
  transmit(Channel::keep_alive, {}, now);  // A server waits for proof that the client has the keys.
  listener.on_opened(peer_);
}

std::optional<Bytes> Connection::unwrap(Channel channel, Bytes message, Buffer& buffer, Time now) {
  if (is_over() || message.size() < nonce_size + tag_size || message.size() > max_message_size) return std::nullopt;
  const std::uint64_t nonce = window_.widen(static_cast<std::uint32_t>(number_in(message.first(nonce_size))));
  const Bytes sealed = message.subspan(nonce_size);
  if (!window_.is_fresh(nonce) || !unseal(keys_.receiving, nonce, associated_with(channel), sealed, buffer.data())) {
    return std::nullopt;
  }
  window_.mark(nonce);
  last_heard_ = now;
  return Bytes(buffer).first(sealed.size() - tag_size);
}

void Connection::handle(Channel channel, Bytes contents, Listener& listener, Time now) {
  if (channel == Channel::data) {
    if (is_open() && !contents.empty()) listener.on_datagram(peer_, contents);
  } else if (channel == Channel::close) {
    transmit(Channel::close_seen, {}, now);
    if (std::exchange(state_, State::over) == State::open) listener.on_closed(peer_, decode_reason(contents));
  } else if (channel == Channel::close_seen && is_closing()) {
    state_ = State::over;
  }
}

void Connection::maintain(Listener& listener, Time now) {
  if (is_open()) {
    if (now - last_heard_ >= timeout_) return abandon(timed_out(timeout_), listener, now);
    if (now - last_sent_ >= keep_alive_interval(timeout_)) transmit(Channel::keep_alive, {}, now);
  } else if (is_closing()) {
    if (now - last_sent_ >= close_interval) transmit(Channel::close, farewell_, now);
    if (now >= close_deadline_) state_ = State::over;
  }
}

void Connection::send(Bytes bytes, Time now) {
  if (is_open() && bytes.size() <= payload_size) transmit(Channel::data, bytes, now);
}

void Connection::close(const Reason& reason, Time now) {
  if (is_closing() || is_over()) return;
  state_ = State::closing;
  farewell_ = encode_reason(reason);
  close_deadline_ = now + close_patience;
  transmit(Channel::close, farewell_, now);
}

void Connection::abandon(const Reason& reason, Listener& listener, Time now) {
  close(reason, now);
  state_ = State::over;
  listener.on_closed(peer_, reason);
}

void Connection::transmit(Channel channel, Bytes contents, Time now) {
  std::array<std::uint8_t, max_message_size> message;
  store(next_nonce_, std::span(message).first(nonce_size));
  seal(keys_.sending, next_nonce_++, associated_with(channel), contents, &message[nonce_size]);
  outlet_.transmit(peer_, channel, Bytes(message).first(nonce_size + contents.size() + tag_size));
  last_sent_ = now;
}

}  // namespace tandem::transport
