#pragma once

#include <list>

#include "fleet/users.hpp"

namespace tandem::fleet {

/// A hand-off asks the directory for a seat while play goes on. Then it leaves with an ordinary save, which writes its
/// entities as the other zone's, and once that is durable their client is sent after them.
class HandOffs {
 public:
  HandOffs(const Context& context, Users& users) : context_(context), users_(users) {}

  Status begin(dedicated::HandOff order);
  /// Reports those that failed.
  void poll();
  bool has_departures() const;
  /// Adds those that have a seat, for the save at the end of the next tick.
  void add_departures(std::vector<store::Departure>& departures);
  /// Fails those that have not left yet, and any later ones.
  void close();

  std::uint64_t completed() const { return completed_; }
  std::uint64_t refused() const { return refused_; }

 private:
  struct Journey {
    dedicated::HandOff order;
    ClientId client;
    Clock::time_point deadline;
    std::optional<ZoneInfo> target{};
    Status outcome{};  ///< Good until it fails.

    bool may_leave() const { return target && outcome; }
  };

  Status check(const Journey& journey);
  bool overlaps(const Journey& journey) const;
  void finish(const Journey& journey);

  Context context_;
  Users& users_;
  std::list<std::shared_ptr<Journey>> pending_;
  std::unordered_set<EntityId> booked_entities_;
  std::unordered_set<ClientId> booked_clients_;
  std::uint64_t completed_ = 0, refused_ = 0;
  bool closed_ = false;
};

}  // namespace tandem::fleet
