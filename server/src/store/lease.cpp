#include "store/lease.hpp"

#include <thread>

namespace tandem::store {

using namespace std::chrono_literals;

Lease::Lease(Database& database, const dedicated::StoreOptions& options)
    : zone_(options.zone),
      duration_(options.lease),
      capacity_(static_cast<std::int64_t>(std::min<std::size_t>(options.capacity, INT32_MAX))),
      shared_(is_shared(options.location)) {
  const std::string time_left = "SELECT expires - " + database.dialect().now + " FROM tandem_zones WHERE name = ?1";
  const auto left = database.integer(time_left, {zone_});
  if (!left) database.execute("INSERT INTO tandem_zones (name) VALUES (?1) ON CONFLICT DO NOTHING", {zone_});
  if (try_to_take(database)) return;

  const std::chrono::milliseconds wait(std::max<std::int64_t>(left.value_or(0), 0) + 1000);
  if (options.log) {
    options.log(LogLevel::warning, "zone '" + zone_ + "' is held by another server; waiting up to " +
                                       std::to_string(wait / 1s + 1) + " s for its lease to run out");
  }
  for (const auto deadline = Clock::now() + wait; Clock::now() < deadline;) {
    std::this_thread::sleep_for(50ms);
    if (try_to_take(database)) return;
  }
  throw Failure(ErrorCode::already_exists,
                "another server is running zone '" + zone_ + "'; stop that one, or choose another zone");
}

// SKIP LOCKED keeps this from blocking on a row that a hung holder has locked. The database ends that transaction
// later.
bool Lease::try_to_take(Database& database) {
  const std::string& now = database.dialect().now;
  const std::string is_free =
      " AND name IN (SELECT name FROM tandem_zones WHERE name = ?1 AND expires < " + now + " FOR UPDATE SKIP LOCKED)";
  renewed_ = Clock::now();
  database.run("UPDATE tandem_zones SET epoch = epoch + 1, address = '', expires = " + now + " + ?2 WHERE name = ?1" +
                   (shared_ ? is_free : "") + " RETURNING epoch, saves",
               {zone_, std::int64_t{duration_.count()}}, [&](const ResultRow& row) {
                 epoch_ = row.integer(0);
                 saves_at_start_ = row.integer(1);
               });
  return epoch_ != 0;
}

std::int64_t Lease::renew(Database& database) {
  const Clock::time_point start = Clock::now();
  std::unique_lock lock(mutex_);
  ZoneStatus zone_status = zone_status_;
  if (start > reported_ + heartbeat_timeout) zone_status.address.clear();  // The main thread has hung.
  lock.unlock();

  const std::string& now = database.dialect().now;
  const auto saves = database.integer(
      "UPDATE tandem_zones SET heard = " + now + ", expires = " + now +
          " + ?3, address = ?4, server_key = ?5,"
          " clients = ?6, capacity = ?7, entities = ?8 WHERE name = ?1 AND epoch = ?2 RETURNING saves",
      {zone_, epoch_, std::int64_t{duration_.count()}, zone_status.address, zone_status.key,
       static_cast<std::int64_t>(zone_status.clients), capacity_, static_cast<std::int64_t>(zone_status.entities)});

  lock.lock();
  taken_over_ = !saves;
  if (taken_over_) throw Failure(loss());
  renewed_ = start;
  return *saves;
}

void Lease::release(Database& database) const {
  database.execute(
      "UPDATE tandem_zones SET epoch = epoch + 1, expires = 0, address = '', clients = 0 WHERE name = ?1 AND epoch = "
      "?2",
      {zone_, epoch_});
}

void Lease::report(const ZoneStatus& zone_status) {
  const std::lock_guard lock(mutex_);
  zone_status_ = zone_status;
  reported_ = Clock::now();
}

Status Lease::status() const {
  const std::lock_guard lock(mutex_);
  if (taken_over_) return loss();
  if (!shared_ || Clock::now() < renewed_ + duration_) return {};
  return Error{ErrorCode::io, "the lease on zone '" + zone_ + "' ran out, since the database was not reached for " +
                                  std::to_string(duration_.count()) + " ms"};
}

Error Lease::loss() const { return {ErrorCode::refused, "another server has taken over zone '" + zone_ + "'"}; }

}  // namespace tandem::store
