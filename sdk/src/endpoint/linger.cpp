#include "endpoint/linger.hpp"

namespace tandem::endpoint {

void Linger::receive(std::string_view datagram, Time now) {
  constexpr std::size_t longest_message = 16 << 20;
  if (is_greeting(datagram)) {
    owes_welcome_ = !welcome_.empty();
    return;
  }
  try {
    channel_->receive(datagram, now, *this);
    while (channel_->incoming().read(longest_message)) continue;
  } catch (const wire::Malformed&) {
    last_end_ = 0;
  }
}

bool Linger::update(transport::Connections& transport, transport::Peer peer) {
  const Time now = transport.now();
  age_.advance(now);
  if (channel_->outgoing().has_delivered(last_end_) || age_.now() >= longest) {
    close(transport, peer);
    return true;
  }
  const messaging::PacketWriter::Send transmit = [&](std::string_view packet) {
    transport.send(peer, as_bytes(packet));
  };
  if (std::exchange(owes_welcome_, false)) transmit(welcome_);
  channel_->expire(now, *this);
  messaging::PacketWriter writer(*channel_, {now, interval, budget}, transmit);
  writer.add_stream(0);
  writer.finish();
  return false;
}

}  // namespace tandem::endpoint
