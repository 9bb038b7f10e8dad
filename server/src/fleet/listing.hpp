#pragma once

// Queries on the directory: the zones, their load, and the home zone of each user.

#include <optional>

#include <tandem/directory.hpp>

#include "store/database.hpp"

namespace tandem::fleet {

using dedicated::ZoneInfo;
using store::Database;

std::vector<ZoneInfo> list_zones(Database& database);
std::optional<ZoneInfo> find_zone(Database& database, const std::string& name);
/// The zone that holds the user's entities.
std::optional<std::string> home_of(Database& database, UserId user);

/// Gives the zone if it is up. For a user it must also have room, and a place is then reserved for a few seconds, as a
/// row of tandem_seats.
Result<ZoneInfo> reserve_place(Database& database, const std::string& zone, UserId user);
bool has_place(Database& database, UserId user);
void release_place(Database& database, UserId user);

}  // namespace tandem::fleet
