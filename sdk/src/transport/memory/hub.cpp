#include "transport/memory/hub.hpp"

#include <algorithm>
#include <utility>

namespace tandem::transport {
namespace {

constexpr std::uint16_t first_chosen_port = 49152;
constexpr Time longest_wait = std::chrono::seconds(10);

}  // namespace

Hub::Socket::~Socket() {
  for (const auto& [remote, route] : routes) (route->client == this ? route->client : route->server) = nullptr;
}

void Hub::advance(std::chrono::nanoseconds duration) {
  now_ += std::max(duration, std::chrono::nanoseconds{0});
  retry_waiting();
  in_flight_.release(now(), [&](const Label& label, Bytes rest) { arrive(label, rest); });
}

Hub::Link& Hub::link(std::size_t number) {
  const auto path = [&](std::size_t direction) {
    return Link::Path{LinkSimulator(2 * number + direction, conditions_)};
  };
  return links_.try_emplace(number, Link{number, {path(0), path(1)}}).first->second;
}

void Hub::set_conditions(const LinkConditions& conditions) {
  conditions_ = conditions;
  for (auto& [number, each] : links_) each.set(conditions);
  retry_waiting();
}

std::shared_ptr<Hub::Socket> Hub::listen(std::uint16_t& port) {
  for (std::uint16_t next = first_chosen_port; port == 0 && next != 0; ++next) {
    if (servers_[next].expired()) port = next;
  }
  if (port == 0 || !servers_[port].expired()) return nullptr;
  auto socket = std::make_shared<Socket>();
  servers_[port] = socket;
  retry_waiting();
  return socket;
}

std::shared_ptr<Hub::Socket> Hub::dial(std::uint16_t port, std::size_t link_number) {
  auto socket = std::make_shared<Socket>();
  socket->routes[0] = std::make_shared<Route>(Route{&link(link_number), port, ++last_remote_, socket.get()});
  link(link_number).newest = socket->routes[0];
  links_in_use_ = std::max(links_in_use_, link_number + 1);
  return socket;
}

void Hub::send(const std::shared_ptr<Route>& route, Direction direction, Bytes datagram) {
  Link::Path& path = (*route->link)[direction];
  const DatagramType type = type_of(datagram);
  Bytes rest = datagram.subspan(1);
  const auto arrive_after = [&](Time delay) {
    const Label label{route, direction, type, now() + delay + longest_wait};
    delay > Time{0} ? in_flight_.hold(now() + delay, label, rest) : arrive(label, rest);
  };
  // A close must not overtake the data before it.
  if (type == DatagramType::close) return arrive_after(path.simulator.longest_delay());
  if (type != DatagramType::data) return arrive_after(path.simulator.latency());

  for (MemoryNetwork::Traffic* traffic : {&path.traffic, &traffic_[static_cast<std::size_t>(direction)]}) {
    ++traffic->datagrams;
    traffic->bytes += rest.size();
  }
  tapped_ = {route->link->number, direction, std::move(tapped_.bytes)};
  if (tap_) {
    tapped_.bytes.assign(rest.begin(), rest.end());
    tap_(tapped_);
    rest = tapped_.bytes;
    tapped_.drop |= !is_packet(rest);
  }
  if (tapped_.drop) return;
  path.simulator.carry([&](Time delay) {
    delay += tapped_.delay;
    delay > Time{0} ? arrive_after(delay) : void(deliver(*route, direction, type, rest));
  });
}

void Hub::arrive(const Label& label, Bytes rest) {
  Route& route = *label.route;
  const bool is_cut = label.type != DatagramType::data && (*route.link)[label.direction].simulator.is_cut();
  if (!is_cut && !route.is_bound && label.type == DatagramType::handshake && route.client) {
    route.server = servers_[route.port].lock().get();
    route.is_bound = route.server != nullptr;
    if (route.is_bound) route.server->routes[route.remote] = label.route;
  }
  const bool may_wait = label.type == DatagramType::handshake || label.type == DatagramType::close;
  if (!is_cut && route.is_bound) {
    deliver(route, label.direction, label.type, rest);
  } else if (may_wait && now() < label.deadline) {
    waiting_.emplace_back(label, std::vector(rest.begin(), rest.end()));
  }
}

void Hub::retry_waiting() {
  for (const auto& [label, rest] : std::exchange(waiting_, {})) arrive(label, rest);
}

bool Hub::deliver(const Route& route, Direction direction, DatagramType type, Bytes rest) {
  Socket* const socket = direction == Direction::to_server ? route.server : route.client;
  if (!socket) return false;
  socket->inbox.add(route.remote, type, rest);
  return true;
}

}  // namespace tandem::transport
