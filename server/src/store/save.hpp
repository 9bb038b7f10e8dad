#pragma once

#include <map>

#include "store/lease.hpp"
#include "store/tables.hpp"

namespace tandem::store {

/// A row for tandem_content.
struct SavedEntry {
  EntityId key;
  std::string record;
};

/// The changes between the ends of two ticks, to be written in one transaction.
struct Save {
  struct Entry {
    EntityId id;
    UserId user;
    std::size_t end = 0;  ///< Where its record ends in `bytes`, and the next begins.
  };

  std::int64_t number = 0;
  std::vector<EntityId> destroyed;
  std::vector<Entry> entries;
  std::string bytes;
  std::map<EntityId, std::string> new_zones;  ///< Where the handed-off entries go.
  std::map<UserId, std::string> new_homes;
  /// The sorted IDs and checksums of rows that are in the database. An entry that matches one is not written again.
  std::vector<std::pair<EntityId, std::int64_t>> stored;
  std::vector<SavedEntry> content;
  std::vector<EntityId> forgotten;  ///< The keys of rows to delete from tandem_content.

  bool has_entities() const { return !destroyed.empty() || !entries.empty(); }
  bool empty() const { return !has_entities() && content.empty() && forgotten.empty(); }
};

struct Written {
  std::uint64_t entities = 0;
  std::uint64_t bytes = 0;
  double seconds = 0;
};

/// Idempotent: it writes nothing if the save is there already, as when only the reply to its COMMIT was lost. By then
/// another zone may have changed the entities that were handed off.
Written write_save(
    Database& database, Lease& lease, const Save& save, const OnProgress& on_progress = [](std::size_t) {});

}  // namespace tandem::store
