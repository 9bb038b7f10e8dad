#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "transport/connection/server.hpp"
#include "transport/memory/hub.hpp"
#include "transport/udp/listen.hpp"

namespace tandem::transport {
namespace {

// A server's connections on all its transports, under one run of peer numbers.
class Multiplexer final : public Connections, Listener {
 public:
  explicit Multiplexer(ListenSettings settings) : settings_(std::move(settings)), hub_(Hub::of(settings_.network)) {
    if (!settings_.key) settings_.key = ServerSecretKey::generate();
  }

  Status listen(Binding binding) override {
    if (auto* transport = std::get_if<std::unique_ptr<Transport>>(&binding)) return add(std::move(*transport));
    if (port_ != 0) return Error{ErrorCode::invalid_state, "the server is already listening; close() it first"};
    auto address = Address::parse(std::get<std::string_view>(binding));
    if (!address) return address.error();
    auto transport = hub_ ? listen_in_memory(hub_, *address) : listen_on_udp(*address, crowd_warning_);
    if (!transport) return transport.error();
    port_ = address->port;
    return add(*std::move(transport));
  }

  void poll(Listener& listener) override {
    constexpr std::size_t few_connections = 100;  // A system's default socket buffer serves these without loss.
    listener_ = &listener;
    for (polled_ = 0; polled_ < sources_.size(); ++polled_) sources_[polled_].connections->poll(*this);
    if (routes_.size() > few_connections && !crowd_warning_.empty())
      settings_.logger.write(LogLevel::warning, std::exchange(crowd_warning_, {}));
  }

  std::size_t packet_size(Peer peer) const override {
    return routes_[peer].connections->packet_size(routes_[peer].peer);
  }
  void send(Peer peer, Bytes bytes) override {
    if (peer < routes_.size()) routes_[peer].connections->send(routes_[peer].peer, bytes);
  }
  void close(Peer peer, const Reason& reason) override {
    if (peer < routes_.size()) routes_[peer].connections->close(routes_[peer].peer, reason);
  }
  void flush() override {
    for (const Source& source : sources_) source.connections->flush();
  }
  bool closing() const override {
    return std::ranges::any_of(sources_, [](const Source& source) { return source.connections->closing(); });
  }

  bool is_lossless(Peer peer) const override { return routes_[peer].connections->is_lossless(routes_[peer].peer); }
  Time now() const override { return time_on(hub_); }
  std::uint16_t port() const override { return port_; }
  ServerPublicKey server_key() const override { return settings_.key->public_key(); }

 private:
  // A transport reuses its own numbers, so each keeps for good the one that it first gets here.
  struct Source {
    std::unique_ptr<Connections> connections;
    std::vector<std::optional<Peer>> peers;
  };
  struct Route {
    Connections* connections;
    Peer peer;
  };

  Status add(std::unique_ptr<Transport> transport) {
    ThreadPool* const pool = settings_.pool;
    // A MemoryNetwork's clock belongs to its thread.
    const bool leaves_thread = pool && pool->threads() > 1 && !hub_ && transport && transport->allows_any_thread();
    auto served = serve(std::move(transport), settings_);
    if (!served) return served.error();
    sources_.push_back({leaves_thread ? run_in_background(*std::move(served), *pool) : *std::move(served)});
    return {};
  }

  void on_opened(Peer peer) override {
    auto& [connections, peers] = sources_[polled_];
    peers.resize(std::max<std::size_t>(peers.size(), peer + 1));
    if (!peers[peer]) {
      peers[peer] = static_cast<Peer>(routes_.size());
      routes_.push_back({connections.get(), peer});
    }
    listener_->on_opened(*peers[peer]);
  }
  void on_datagram(Peer peer, Bytes bytes) override { listener_->on_datagram(*sources_[polled_].peers[peer], bytes); }
  void on_closed(Peer peer, const Reason& reason) override {
    listener_->on_closed(*sources_[polled_].peers[peer], reason);
  }

  ListenSettings settings_;
  std::shared_ptr<Hub> hub_;
  std::uint16_t port_ = 0;
  std::string crowd_warning_;
  std::vector<Source> sources_;
  std::vector<Route> routes_;  // By peer.

  // Of the poll that is under way.
  Listener* listener_ = nullptr;
  std::size_t polled_ = 0;
};

}  // namespace

Result<std::unique_ptr<Connections>> listen(Binding binding, const ListenSettings& settings) {
  const ConnectionLimits& limits = settings.limits;
  const Status valid = require({
      {settings.timeout > Time{0}, "timeout must be above zero"},
      {limits.connections_per_address > 0, "connections_per_address must be above zero"},
      {limits.half_open_connections > 0, "half_open_connections must be above zero"},
      {limits.handshakes_per_poll > 0, "handshakes_per_poll must be above zero"},
      {limits.datagrams_per_second > 0, "datagrams_per_second must be above zero"},
  });
  if (!valid) return valid.error();
  auto server = std::make_unique<Multiplexer>(settings);
  if (const Status bound = server->listen(std::move(binding)); !bound) return bound.error();
  return {std::move(server)};
}

}  // namespace tandem::transport
