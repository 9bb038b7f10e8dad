#include <limits>
#include <utility>

#include "transport/memory/hub.hpp"
#include "transport/open.hpp"

namespace tandem {
namespace transport {
namespace {

class MemoryTransport final : public Transport {
 public:
  MemoryTransport(std::shared_ptr<Hub> hub, std::shared_ptr<Hub::Socket> socket, Direction sends)
      : hub_(std::move(hub)), socket_(std::move(socket)), sends_(sends) {}
  ~MemoryTransport() override {
    const std::lock_guard lock(hub_->mutex);
    socket_.reset();
  }

  std::size_t payload_size() const override { return default_packet_size + datagram_overhead; }
  std::size_t max_connections() const override { return std::numeric_limits<std::size_t>::max(); }
  bool is_in_process() const override { return true; }

  void receive(Receiver& receiver) override {
    std::unique_lock lock(hub_->mutex);
    arrived_.take(socket_->inbox);
    lock.unlock();
    arrived_.drain([&](Remote from, Bytes datagram) { receiver.on_datagram(from, datagram); });
  }

  void send(Remote to, Bytes datagram) override {
    const std::lock_guard lock(hub_->mutex);
    const auto route = socket_->routes.find(to);
    if (route != socket_->routes.end()) hub_->send(route->second, sends_, datagram);
  }

  void forget(Remote client) override {
    const std::lock_guard lock(hub_->mutex);
    if (const auto route = socket_->routes.extract(client)) route.mapped()->server = nullptr;
  }

 private:
  std::shared_ptr<Hub> hub_;
  std::shared_ptr<Hub::Socket> socket_;
  Direction sends_;
  DatagramQueue arrived_;
};

}  // namespace

Result<std::unique_ptr<Transport>> listen_in_memory(const std::shared_ptr<Hub>& hub, Address& address) {
  auto socket = hub->listen(address.port);
  if (socket) return {std::make_unique<MemoryTransport>(hub, std::move(socket), Direction::to_client)};
  return Error{ErrorCode::io, "cannot listen on " + address.text() +
                                  ": the port is in use on this MemoryNetwork; choose another, or 0 for a free one"};
}

Result<std::unique_ptr<Transport>> dial_in_memory(const std::shared_ptr<Hub>& hub, std::string_view address,
                                                  std::size_t link) {
  const auto server = parse_server_address(address);
  if (!server) return server.error();
  const std::lock_guard lock(hub->mutex);
  return {std::make_unique<MemoryTransport>(hub, hub->dial(server->port, link), Direction::to_server)};
}

}  // namespace transport

// The hub's one link is perfect, so its clock need never move.
LocalTransport::LocalTransport() {
  const auto hub = std::make_shared<transport::Hub>(LinkConditions{});
  Address local{"localhost", 1};
  server = *transport::listen_in_memory(hub, local);
  dialer = [hub, local](std::string_view address) {
    return address.empty() ? transport::dial_in_memory(hub, local.text(), 0) : dial_udp(address);
  };
}

}  // namespace tandem
