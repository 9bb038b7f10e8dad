#include "store/save.hpp"

#include <algorithm>

namespace tandem::store {
namespace {

constexpr std::chrono::milliseconds time_between_renewals{250};

std::vector<StoredEntity> rows_of(const Save& save, const std::string& zone) {
  std::vector<StoredEntity> rows;
  std::size_t start = 0;
  for (const auto& [id, user, end] : save.entries) {
    StoredEntity row{id, zone, user, false, std::string_view(save.bytes).substr(start, end - start)};
    start = end;
    if (const auto moved = save.new_zones.find(id); moved != save.new_zones.end()) {
      row.zone = moved->second;
      row.arriving = !user;
    } else if (!save.stored.empty() && std::ranges::binary_search(save.stored, std::pair(id, row.checksum()))) {
      continue;
    }
    rows.push_back(row);
  }
  std::ranges::sort(rows, {}, &StoredEntity::id);
  return rows;
}

std::vector<StoredEntity> content_of(const Save& save, const std::string& zone) {
  std::vector<StoredEntity> rows;
  rows.reserve(save.content.size());
  for (const auto& [key, record] : save.content) rows.push_back({.id = key, .zone = zone, .record = record});
  return rows;
}

void move_home(Database& database, UserId user, const std::string& zone) {
  database.execute("UPDATE tandem_users SET zone = ?2 WHERE id = ?1", {sql_value(user), zone});
  // Also moves the entities that were never loaded, because their type has become transient.
  database.execute("UPDATE tandem_entities SET zone = ?2 WHERE user_id = ?1 AND user_id <> 0 AND zone <> ?2",
                   {sql_value(user), zone});
}

}  // namespace

Written write_save(Database& database, Lease& lease, const Save& save, const OnProgress& on_progress) {
  const Clock::time_point start = Clock::now();
  const std::vector<StoredEntity> rows = rows_of(save, lease.zone());

  database.execute(database.dialect().begin_writing);
  const std::int64_t last_number = lease.renew(database);
  if (last_number < save.number - 1) {
    // Changes on top of an older save would give an inconsistent world.
    throw Failure(ErrorCode::invalid_state,
                  "the database has lost saves that it had confirmed, as after a restore or a "
                  "failover; restart the server to go on from what it holds");
  }
  if (last_number < save.number) {
    Clock::time_point renewed = Clock::now();
    const OnProgress keep_lease = [&](std::size_t done) {  // So that it does not expire during a long save.
      on_progress(done);
      if (Clock::now() < renewed + time_between_renewals) return;
      renewed = Clock::now();
      lease.renew(database);
    };
    delete_entities(database, lease.zone(), save.destroyed, keep_lease);
    write_entities(database, lease.zone(), rows, keep_lease);
    delete_unused_parts(database);
    delete_content(database, lease.zone(), save.forgotten, keep_lease);
    write_content(database, content_of(save, lease.zone()), keep_lease);
    for (const auto& [user, zone] : save.new_homes) move_home(database, user, zone);
    database.execute("UPDATE tandem_zones SET saves = ?2 WHERE name = ?1", {lease.zone(), save.number});
  }
  database.execute("COMMIT");

  Written written{rows.size(), 0, std::chrono::duration<double>(Clock::now() - start).count()};
  for (const StoredEntity& row : rows) written.bytes += row.record.size();
  return written;
}

}  // namespace tandem::store
