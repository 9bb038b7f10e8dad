#pragma once

#include <atomic>
#include <mutex>

#include <tandem/store.hpp>

#include "store/database.hpp"

namespace tandem::store {

/// A zone that has not been heard from for this long counts as down.
inline constexpr std::chrono::milliseconds heartbeat_timeout{2000};

/// What a zone publishes in the directory with each renewal.
struct ZoneStatus {
  std::string address;  ///< Empty while it takes no clients.
  std::string key;
  std::size_t clients = 0;
  std::size_t entities = 0;
};

/// The right to write one zone. The zone's epoch is a fencing token: each new holder raises it, and each write begins
/// by renewing under that epoch, which locks the zone's row. So a former holder cannot write, whatever its clock says.
class Lease {
 public:
  /// Waits for an earlier lease to run out. On a file, the FileLock has shown that there is no other holder.
  Lease(Database& database, const dedicated::StoreOptions& options);

  const std::string& zone() const { return zone_; }
  /// The number of the zone's last save when the lease was taken.
  std::int64_t saves_at_start() const { return saves_at_start_; }

  // For the worker's thread.
  /// Gives the number of the zone's last save. Fails if the zone has another holder.
  std::int64_t renew(Database& database);
  void release(Database& database) const;

  // For any thread.
  void report(const ZoneStatus& zone_status);
  /// An error if it was taken over or has run out.
  Status status() const;
  bool taken_over() const { return taken_over_; }

 private:
  bool try_to_take(Database& database);
  Error loss() const;

  std::string zone_;
  std::chrono::milliseconds duration_;
  std::int64_t capacity_;
  bool shared_;
  std::int64_t epoch_ = 0;
  std::int64_t saves_at_start_ = 0;

  mutable std::mutex mutex_;
  ZoneStatus zone_status_;
  Clock::time_point reported_, renewed_;
  std::atomic<bool> taken_over_ = false;
};

}  // namespace tandem::store
