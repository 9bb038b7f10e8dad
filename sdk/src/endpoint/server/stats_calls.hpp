#pragma once

// The game's calls of Stats, which only gather figures.

#include "endpoint/server/session_manager.hpp"
#include "replication/server/itemizer.hpp"

namespace tandem::endpoint {

class StatsCalls final : public Stats {
 public:
  StatsCalls(replication::Itemizer& itemizer, SessionManager& sessions) : itemizer_(itemizer), sessions_(sessions) {}

  Result<ClientStats> client(ClientId client) const override {
    const Result<ClientEntry*> found = sessions_.get(client);
    if (!found) return found.error();
    return (*found)->session.stats();
  }
  ClientStats total() const override { return sessions_.total_stats(); }
  void itemize(bool on) override { itemizer_.want(on); }
  std::vector<ByteCount> bytes_by_property() const override { return itemizer_.by_property(); }
  std::vector<ByteCount> bytes_by_type() const override { return itemizer_.by_type(); }

 private:
  replication::Itemizer& itemizer_;
  SessionManager& sessions_;
};

}  // namespace tandem::endpoint
