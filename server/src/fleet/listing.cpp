#include "fleet/listing.hpp"

#include <algorithm>

#include "store/lease.hpp"

namespace tandem::fleet {
namespace {

using store::sql_value;

constexpr std::int64_t reservation_ms = 10'000;

std::vector<ZoneInfo> select_zones(Database& database, const std::string& filter,
                                   const std::vector<store::SqlValue>& values) {
  const std::string& now = database.dialect().now;
  const std::string sql = "SELECT name, address, server_key, " + now +
                          " - heard, capacity, entities, clients +"
                          " (SELECT count(*) FROM tandem_seats WHERE zone = name AND tandem_seats.expires > " +
                          now + ") FROM tandem_zones" + filter;
  std::vector<ZoneInfo> zones;
  database.run(sql, values, [&](const store::ResultRow& row) {
    ZoneInfo& zone = zones.emplace_back();
    zone.name = row.text(0);
    zone.address = row.text(1);
    if (const auto key = ServerPublicKey::parse(row.text(2))) zone.key = *key;
    zone.up = !zone.address.empty() && row.integer(3) < store::heartbeat_timeout.count();
    zone.capacity = row.integer(4);
    zone.entities = row.integer(5);
    zone.clients = row.integer(6);
  });
  return zones;
}

}  // namespace

std::vector<ZoneInfo> list_zones(Database& database) {
  std::vector<ZoneInfo> zones = select_zones(database, "", {});
  std::ranges::sort(zones, {}, &ZoneInfo::name);
  return zones;
}

std::optional<ZoneInfo> find_zone(Database& database, const std::string& name) {
  const std::vector<ZoneInfo> zones = select_zones(database, " WHERE name = ?1", {name});
  return zones.empty() ? std::nullopt : std::optional(zones.front());
}

std::optional<std::string> home_of(Database& database, UserId user) {
  std::optional<std::string> home;
  database.run("SELECT zone FROM tandem_users WHERE id = ?1", {sql_value(user)},
               [&](const store::ResultRow& row) { home = row.text(0); });
  return home;
}

// The reservation is inserted before the count is read, so that two users who race for the last place cannot both win.
Result<ZoneInfo> reserve_place(Database& database, const std::string& zone, UserId user) {
  if (user) {
    database.execute("INSERT INTO tandem_seats VALUES (?1, ?2, " + database.dialect().now +
                         " + ?3)"
                         " ON CONFLICT (user_id) DO UPDATE SET zone = excluded.zone, expires = excluded.expires",
                     {sql_value(user), zone, reservation_ms});
  }
  const std::optional<ZoneInfo> found = find_zone(database, zone);
  if (found && found->up && (!user || found->clients <= found->capacity)) return *found;
  if (user) release_place(database, user);
  if (!found) return Error{ErrorCode::not_found, "there is no zone '" + zone + "'"};
  if (!found->up) return Error{ErrorCode::refused, "zone '" + zone + "' is down"};
  return Error{ErrorCode::limit_exceeded, "zone '" + zone + "' is full"};
}

bool has_place(Database& database, UserId user) {
  const std::string sql = "SELECT 1 FROM tandem_seats WHERE user_id = ?1 AND expires > " + database.dialect().now;
  return database.integer(sql, {sql_value(user)}).has_value();
}

void release_place(Database& database, UserId user) {
  database.execute("DELETE FROM tandem_seats WHERE user_id = ?1", {sql_value(user)});
}

}  // namespace tandem::fleet
