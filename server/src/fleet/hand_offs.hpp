#pragma once

#include <list>

#include "fleet/users.hpp"

namespace tandem::fleet {

/// Moves entities to other zones. A hand-off first checks the target zone and reserves room there, while play goes on.
/// The next save then writes its entities as that zone's, and once the save is durable their client is redirected.
class HandOffs {
 public:
  HandOffs(Context context, Users& users) : context_(std::move(context)), users_(users) {}

  Status begin(dedicated::HandOff order);
  /// Finishes the hand-offs that have failed or timed out.
  void poll();
  bool has_departures() const;
  /// Adds the hand-offs whose target has accepted them, for the save at the end of the next tick.
  void add_departures(std::vector<store::Departure>& departures);
  /// Fails the hand-offs whose entities are still here, and all later ones.
  void close();

  std::uint64_t completed() const { return completed_; }
  std::uint64_t refused() const { return refused_; }

 private:
  struct Transfer {
    dedicated::HandOff order;
    ClientId client;
    Clock::time_point deadline;
    std::optional<ZoneInfo> target{};
    Status outcome{};  ///< Success, until a step fails.

    bool may_leave() const { return target && outcome; }
  };

  Status check(const Transfer& transfer);
  bool overlaps(const Transfer& transfer) const;
  void finish(const Transfer& transfer);

  Context context_;
  Users& users_;
  std::list<std::shared_ptr<Transfer>> pending_;
  std::unordered_set<EntityId> busy_entities_;
  std::unordered_set<ClientId> busy_clients_;
  std::uint64_t completed_ = 0, refused_ = 0;
  bool closed_ = false;
};

}  // namespace tandem::fleet
