#pragma once

// The game's calls of Pacing and Stats, which only check arguments and gather figures.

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

class StatsCalls final : public Stats {
 public:
  StatsCalls(replication::Itemizer& itemizer, SessionManager& sessions) : itemizer_(itemizer), sessions_(sessions) {}

  Result<ClientStats> client(ClientId client) const override;
  ClientStats total() const override { return sessions_.total_stats(); }
  void itemize(bool on) override { itemizer_.want(on); }
  std::vector<ByteCount> bytes_by_property() const override { return itemizer_.by_property(); }
  std::vector<ByteCount> bytes_by_type() const override { return itemizer_.by_type(); }

 private:
  replication::Itemizer& itemizer_;
  SessionManager& sessions_;
};

}  // namespace tandem::endpoint
