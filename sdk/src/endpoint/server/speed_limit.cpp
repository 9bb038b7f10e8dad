#include <tandem/speed_limit.hpp>

#include <algorithm>
#include <unordered_map>

#include "model/widen.hpp"

namespace tandem {
namespace {

/// A token bucket for each entity, held as the moment up to which its travel time has been spent.
class Speedometer {
 public:
  Speedometer(Server& server, PropertyId position, SpeedLimit limit)
      : server_(server.handle()), position_(position), limit_(limit) {
    for (const ClientId client : server.clients()) joined_at_[client] = now();
    subscriptions_[0] = server.on_connected([this](ClientId client) { joined_at_[client] = now(); });
    subscriptions_[1] = server.on_disconnected([this](ClientId client, const Reason&) { joined_at_.erase(client); });
    subscriptions_[2] =
        server.entities().on_destroyed([this](Entity& gone, Removal) { spent_until_.erase(gone.id()); });
  }

  bool allows(const Entity& entity, const Property& to) {
    const Property from = entity.has(position_) ? entity.get(position_) : default_position(entity.schema());
    const auto joined = joined_at_.find(entity.owner());
    if (!is_position(to.kind()) || from.kind() != to.kind() || joined == joined_at_.end()) return false;

    // Nothing is saved up from before the owner joined, or each new visit would give it a jump.
    double& spent_until = spent_until_.try_emplace(entity.id(), joined->second).first->second;
    const double set_out = std::max({spent_until, joined->second, now() - limit_.catch_up_seconds});
    const double length = detail::distance(detail::widen_stored(from), detail::widen_stored(to));
    const double arrival = set_out + length / (limit_.speed * headroom);
    if (!(limit_.speed > 0 && arrival <= now())) return false;
    spent_until = arrival;
    return true;
  }

 private:
  static constexpr double headroom = 1.05;

  double now() const { return std::chrono::duration<double>(server_->now()).count(); }

  Property default_position(const Schema& schema) const {
    const PropertyInfo* info = schema.find(position_);
    return info != nullptr ? info->options.default_value : Property();
  }

  Handle<Server> server_;
  PropertyId position_;
  SpeedLimit limit_;
  std::unordered_map<ClientId, double> joined_at_;
  std::unordered_map<EntityId, double> spent_until_;
  ScopedSubscription subscriptions_[3];
};

}  // namespace

std::function<bool(const Entity&, const Property&)> speed_check(Server& server, PropertyId position, SpeedLimit limit) {
  return std::bind_front(&Speedometer::allows, std::make_shared<Speedometer>(server, position, limit));
}

}  // namespace tandem
