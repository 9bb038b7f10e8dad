#pragma once

// The game's calls of Pacing, which check their arguments and record them.

#include "endpoint/server/replicator.hpp"

namespace tandem::endpoint {

constexpr std::int64_t least_bytes_per_second = 1000;

class PacingCalls final : public Pacing {
 public:
  PacingCalls(EntityManager& entities, SharedState& shared, SessionManager& sessions, MessageRouter& router)
      : entities_(entities),
        shared_(shared),
        rules_(shared.pacing),
        sessions_(sessions),
        router_(router),
        logger_(shared.logger) {}

  Status set_budget(ClientId client, std::uint32_t bytes_per_second) override;
  Status set_send_rate(ClientId client, int snapshots_per_second) override;
  Status set_importance(std::string_view type, float importance) override;
  Status set_importance(EntityId entity, float importance) override;
  Status set_interval(std::string_view type, unsigned ticks) override;
  Status set_interval_beyond(float distance, unsigned ticks) override;
  Status link(const std::vector<EntityId>& entities) override { return router_.link(entities); }
  Shown shown(ClientId client, EntityId entity, double moment) const override;
  Tick longest_lookback() const override;

 private:
  Status check_importance(float importance) const;
  Status check_interval(unsigned ticks) const;
  Result<const TypeInfo*> find_type(std::string_view type);

  EntityManager& entities_;
  const SharedState& shared_;
  replication::PacingRules& rules_;
  SessionManager& sessions_;
  MessageRouter& router_;
  const Logger& logger_;
  bool has_own_send_rates_ = false;
};

}  // namespace tandem::endpoint
