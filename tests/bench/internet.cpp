#include "internet.hpp"

#include <random>

namespace bench {

tandem::LinkConditions internet_link(std::size_t client, std::size_t clients) {
  const std::size_t round_trip_us = clients == 1 ? 100'000 : 30'000 + 170'000 * client / (clients - 1);
  return {.latency = std::chrono::microseconds(round_trip_us / 2), .loss = 0.05, .seed = client + 1};
}

class Internet::Path final : public tandem::Transport, tandem::Transport::Receiver {
 public:
  Path(Internet& internet, std::unique_ptr<Transport> socket, const tandem::LinkConditions& conditions)
      : internet_(internet),
        socket_(std::move(socket)),
        round_trip_(2 * conditions.latency),
        is_lost_(conditions.loss) {
    std::seed_seq seed{conditions.seed};
    random_.seed(seed);
  }

  std::size_t payload_size() const override { return socket_->payload_size(); }
  tandem::Result<bool> is_ready() const override { return socket_->is_ready(); }
  std::uint32_t dial_id(Remote remote) const override { return socket_->dial_id(remote); }

  void receive(Transport::Receiver& receiver) override {
    receiver_ = &receiver;
    socket_->receive(*this);
  }

  void send(Remote /*to*/, Bytes datagram) override {
    if (is_lost_(random_)) return;
    internet_.held_.emplace(internet_.started_ + round_trip_, Held{socket_, {datagram.begin(), datagram.end()}});
  }

  void flush() override { internet_.release(); }

 private:
  void on_datagram(Remote from, Bytes datagram) override {
    if (!is_lost_(random_)) receiver_->on_datagram(from, datagram);
  }

  Internet& internet_;
  std::shared_ptr<Transport> socket_;
  Clock::duration round_trip_;
  std::bernoulli_distribution is_lost_;
  std::minstd_rand random_;
  Transport::Receiver* receiver_ = nullptr;
};

tandem::Dialer Internet::dialer(const std::string& address, const tandem::LinkConditions& conditions) {
  return [this, address, conditions](std::string_view) -> tandem::Result<std::unique_ptr<tandem::Transport>> {
    auto socket = tandem::dial_udp(address);
    if (!socket) return socket.error();
    return {std::make_unique<Path>(*this, *std::move(socket), conditions)};
  };
}

void Internet::release() {
  for (const Clock::time_point now = Clock::now(); !held_.empty() && held_.begin()->first <= now;) {
    const Held held = std::move(held_.extract(held_.begin()).mapped());
    if (const auto socket = held.socket.lock()) {
      socket->send(0, held.bytes);
      socket->flush();
    }
  }
}

}  // namespace bench
