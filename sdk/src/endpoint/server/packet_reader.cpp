#include "endpoint/server/packet_reader.hpp"

#include <algorithm>

#include "base/hints.hpp"
#include "base/scope_exit.hpp"

namespace tandem::endpoint {

void PacketReader::add(transport::Peer peer, ServerSession& session, transport::Bytes packet) {
  if (peer >= sender_of_.size()) sender_of_.resize(peer + 1);
  std::size_t& index = sender_of_[peer];
  if (index < senders_.size() && senders_[index].peer == peer) {
    packets_[std::exchange(senders_[index].last, packets_.size())].next = packets_.size();
  } else {
    index = senders_.size();
    senders_.push_back({peer, &session, packets_.size(), packets_.size()});
  }
  packets_.push_back({bytes_.size(), 0});
  bytes_.add(peer, packet);
}

const std::vector<PacketReader::Sender>& PacketReader::read(Time now) {
  constexpr std::size_t worth_a_helper = 192;
  read_.clear();
  read_.swap(senders_);
  const detail::ScopeExit done([&] { forget(); });
  pool_.for_each(
      read_.size(), std::min(read_.size(), worth_a_helper), worth_a_helper, [this, &now](ThreadPool::Batch batch) {
        for (std::size_t i = batch.begin; i < batch.end; ++i) {
          const auto ahead = [&](std::size_t turns) { return read_[std::min(i + turns, batch.end - 1)].session; };
          prefetch(ahead(3), sizeof(ServerSession));
          ahead(1)->prefetch_tables();
          read(read_[i], now);
        }
      });
  return read_;
}

void PacketReader::forget() {
  senders_.clear();
  packets_.clear();
  bytes_.clear();
}

void PacketReader::read(Sender& sender, Time now) const {
  ServerSession& session = *sender.session;
  if (session.peer() != sender.peer) return;  // It has ended meanwhile.
  const bool had_commands = session.has_commands();
  try {
    std::size_t next = sender.first;
    do {
      session.receive(as_text(bytes_.at(packets_[next].position).bytes), now);
    } while ((next = packets_[next].next) != 0 && !session.said_goodbye());
  } catch (const wire::Malformed& error) {
    sender.fault = reason_for(error);
  }
  sender.got_first_command = session.has_commands() && !had_commands;
  sender.said_goodbye = session.said_goodbye();
  sender.warning = session.take_warning();
}

}  // namespace tandem::endpoint
