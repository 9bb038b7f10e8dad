#include "transport/memory/endpoints.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "transport/memory/hub.hpp"
#include "transport/poll_clock.hpp"
#include "transport/reasons.hpp"

namespace tandem::transport {
namespace {

using News = Hub::News;

class MemoryServer final : public Transport {
 public:
  MemoryServer(std::uint16_t port, const ListenSettings& settings, const ServerPublicKey& key)
      : hub_(Hub::of(*settings.network)),
        station_{.port = port, .key = key, .timeout = settings.timeout, .max_calls = settings.max_connections} {}
  ~MemoryServer() override { hub_->remove(station_); }

  bool bind() { return hub_->add(station_); }

  void poll(Listener& listener) override {
    station_.active = now();
    hub_->find_silent_calls(station_, clock_.advance(now()));
    station_.inbox.drain([&](Peer peer, News news, Bytes bytes) {
      if (news == News::opened) return accept(peer, listener);
      if (!is_open(peer)) return;
      if (news == News::datagram) return listener.on_datagram(peer, bytes);

      const Reason reason = news == News::silent ? timed_out(station_.timeout) : decode_reason(bytes);
      close(peer, reason);
      listener.on_closed(peer, reason);
    });
  }

  void send(Peer peer, Bytes bytes) override {
    if (!is_open(peer)) return;
    if (station_.flushed) hub_->route(station_);  // These bytes must wait for a flush of their own.
    station_.outbox.add(peer, News::datagram, bytes);
  }

  void flush() override {
    station_.active = now();
    station_.flushed = !station_.outbox.empty();
    if (hub_->tapped()) hub_->route();
  }

  void close(Peer peer, const Reason& reason) override {
    if (!is_open(peer)) return;
    open_[peer] = 0;
    hub_->signal(hub_->detach(station_, peer), Direction::to_client, News::closed, station_.timeout,
                 encode_reason(reason));
  }

  bool closing() const override { return false; }  // The hub does the repeating, and outlives this endpoint.
  Time now() const override { return hub_->now(); }
  std::uint16_t port() const override { return station_.port; }
  ServerPublicKey server_key() const override { return station_.key; }

 private:
  bool is_open(Peer peer) const { return peer < open_.size() && open_[peer] != 0; }

  void accept(Peer peer, Listener& listener) {
    if (peer >= open_.size()) open_.resize(peer + 1);
    open_[peer] = 1;
    hub_->signal(station_.calls[peer], Direction::to_client, News::opened, station_.timeout);
    listener.on_opened(peer);
  }

  std::shared_ptr<Hub> hub_;
  std::vector<std::uint8_t> open_;  // By peer, as the listener has been told.
  Hub::Station station_;
  PollClock clock_{station_.timeout};
};

class MemoryClient final : public Transport {
 public:
  MemoryClient(Address address, const ConnectSettings& settings)
      : hub_(Hub::of(*settings.network)),
        call_(hub_->new_call(settings.link)),
        address_(std::move(address)),
        timeout_(settings.timeout),
        connect_timeout_(settings.connect_timeout),
        heard_(now()) {
    clock_.advance(now());
    call_->port = address_.port;
    call_->expected_key = settings.server_key;
    if (settings.simulate) simulate(*settings.simulate);
    hub_->signal(call_, Direction::to_server, News::opened, connect_timeout_);
  }
  ~MemoryClient() override { call_->hung_up = true; }

  void poll(Listener& listener) override {
    if (call_->hung_up) return;
    hub_->route();
    heard_ = std::min(heard_ + clock_.advance(now()), now());
    keep_alive();
    call_->inbox.drain([&](Peer, News news, Bytes bytes) {
      if (call_->hung_up) return;
      if (news == News::closed) return end(decode_reason(bytes), listener);
      heard_ = now();
      if (!std::exchange(open_, true)) listener.on_opened(0);
      if (news == News::datagram && !call_->hung_up) listener.on_datagram(0, bytes);
    });
    if (!call_->hung_up && now() - heard_ >= (open_ ? timeout_ : connect_timeout_)) {
      end(open_ ? timed_out(timeout_) : unreachable(address_.text(), connect_timeout_), listener);
    }
  }

  void send(Peer /*peer*/, Bytes bytes) override {
    if (open_ && !call_->hung_up) outbox_.add(0, News::datagram, bytes);
  }

  void flush() override {
    if (call_->hung_up) return;
    keep_alive();
    outbox_.drain([&](Peer, News, Bytes bytes) { hub_->carry(call_, Direction::to_server, bytes); });
  }

  void close(Peer /*peer*/, const Reason& reason) override {
    if (call_->hung_up) return;
    flush();
    call_->hung_up = true;
    hub_->signal(call_, Direction::to_server, News::closed, timeout_, encode_reason(reason));
  }

  bool closing() const override { return false; }
  Time now() const override { return hub_->now(); }
  ServerPublicKey server_key() const override { return call_->station ? call_->station->key : ServerPublicKey{}; }
  std::size_t link() const override { return call_->link->number; }

  void simulate(const LinkConditions& conditions) override {
    hub_->set_conditions(link(), Direction::to_server, conditions);
    hub_->set_conditions(link(), Direction::to_client, conditions);
  }

 private:
  // Stands for keep-alives in both directions.
  void keep_alive() {
    if (!call_->station) return;
    Hub::Link& both_ways = *call_->link;
    if (!both_ways[Direction::to_server].lane.cut()) call_->client_heard = now();
    if (open_ && !both_ways[Direction::to_client].lane.cut()) heard_ = std::max(heard_, call_->station->active);
  }

  void end(const Reason& reason, Listener& listener) {
    close(0, reason);
    listener.on_closed(0, reason);
  }

  std::shared_ptr<Hub> hub_;
  std::shared_ptr<Hub::Call> call_;
  Address address_;
  Time timeout_;
  Time connect_timeout_;
  Time heard_;
  PollClock clock_{std::min(timeout_, connect_timeout_)};
  bool open_ = false;
  Hub::Mail outbox_;
};

}  // namespace

Result<std::unique_ptr<Transport>> listen_in_memory(const Address& address, const ListenSettings& settings,
                                                    const ServerSecretKey& key) {
  auto server = std::make_unique<MemoryServer>(address.port, settings, key.public_key());
  if (!server->bind()) {
    return Error{ErrorCode::io, "cannot listen on " + address.text() +
                                    ": the port is in use on this MemoryNetwork; choose another, or 0 for a free one"};
  }
  return {std::move(server)};
}

Result<std::unique_ptr<Transport>> connect_in_memory(const Address& address, const ConnectSettings& settings) {
  return {std::make_unique<MemoryClient>(address, settings)};
}

}  // namespace tandem::transport
