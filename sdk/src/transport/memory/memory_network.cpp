#include <tandem/memory_network.hpp>

#include <utility>

#include "transport/memory/hub.hpp"

namespace tandem {

using transport::Hub;

MemoryNetwork::MemoryNetwork() : MemoryNetwork(LinkConditions{}) {}
MemoryNetwork::MemoryNetwork(const LinkConditions& conditions) : hub_(std::make_shared<Hub>(conditions)) {}
// Endpoints may outlive whatever the tap refers to.
MemoryNetwork::~MemoryNetwork() { hub_->set_tap(nullptr); }

void MemoryNetwork::advance(std::chrono::nanoseconds duration) { hub_->advance(duration); }
std::chrono::microseconds MemoryNetwork::now() const { return hub_->now(); }

void MemoryNetwork::set_conditions(const LinkConditions& conditions) { hub_->set_conditions(conditions); }

void MemoryNetwork::set_conditions(std::size_t link, const LinkConditions& conditions) {
  hub_->link(link).set(conditions);
}

void MemoryNetwork::set_conditions(std::size_t link, Direction direction, const LinkConditions& conditions) {
  hub_->link(link)[direction].simulator.set(conditions);
}

Subscription MemoryNetwork::set_tap(Tap tap) { return hub_->set_tap(std::move(tap)); }

bool MemoryNetwork::inject(std::size_t link, Direction direction, std::span<const std::uint8_t> bytes) {
  const auto route = hub_->link(link).newest.lock();
  return route && route->server && Hub::is_packet(bytes) &&
         Hub::deliver(*route, direction, transport::DatagramType::data, bytes);
}

std::size_t MemoryNetwork::links() const { return hub_->links(); }

MemoryNetwork::Traffic MemoryNetwork::traffic(Direction direction) const { return hub_->traffic(direction); }

MemoryNetwork::Traffic MemoryNetwork::traffic(std::size_t link, Direction direction) const {
  return hub_->link(link)[direction].traffic;
}

}  // namespace tandem
