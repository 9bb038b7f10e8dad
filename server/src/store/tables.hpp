#pragma once

// What a store holds, and how its entities are read and written.

#include <functional>
#include <span>
#include <string_view>

#include <tandem/entity_manager.hpp>

#include "store/database.hpp"

namespace tandem::store {

/// The format version of the tables, of the records in them, and of exports. Format 1 lacks tandem_content.
inline constexpr std::int64_t format = 2;

/// How many IDs a server reserves at a time. Those that it does not use are never used.
inline constexpr std::uint64_t ids_at_a_time = std::uint64_t{1} << 32;

/// A statement takes no more rows once it has this many, or this many bytes. PostgreSQL refuses a message of 1 GB, and
/// each statement must end well within a lease.
inline constexpr std::size_t rows_in_a_statement = 128;
inline constexpr std::size_t bytes_in_a_statement = 8 << 20;
/// A longer record is split across tandem_parts, and its `record` column is empty. Neither database takes a 1 GB value.
inline constexpr std::size_t longest_whole_record = 32 << 20;

/// One row of tandem_entities, or of tandem_content, which has no users or arrivals. It borrows its text.
struct StoredEntity {
  EntityId id;
  std::string_view zone;
  UserId user{};          ///< The user whose login loads it. With none, it is loaded with its zone.
  bool arriving = false;  ///< It was handed off, and its new zone has yet to save it.
  std::string_view record;

  std::int64_t checksum() const;
};

void require_known_format(std::int64_t found);
bool has_tables(Database& database);
std::int64_t format_of(Database& database);
/// Refuses a database that holds no store, or a newer one.
void require_store(Database& database);
/// Fails if a row names a zone or user that does not match. No load would find it, so its checksum would never be read.
void require_no_orphans(Database& database);
bool has_table(Database& database, std::string_view name);
/// Creates any missing tables, in a transaction of its own.
void create_tables(Database& database);
/// Connects for writing, and creates the tables if there are none. Writes nothing to a damaged or newer store.
std::unique_ptr<Database> open_store(const std::string& location, std::chrono::milliseconds timeout = usual_timeout);

/// Zone names reach logs, metrics and URLs, so they are kept plain.
void require_zone_name(std::string_view name);

/// Durable when it returns. Not for use inside a transaction.
IdRange reserve_ids(Database& database);

/// "(?2,?3),(?4,?5)", if `first` is 2.
std::string placeholders(std::size_t rows, std::size_t columns, std::size_t first);

/// Runs often during a long write, between its statements. It is told how many more rows are done.
using OnProgress = std::function<void(std::size_t rows)>;

/// Reads the entities that match the SQL `condition`, and verifies their checksums. Any that are split into parts come
/// last. A damaged one is a failure, unless `pass_over` gives true for it.
void read_entities(Database& database, const std::string& condition, const std::vector<SqlValue>& parameters,
                   const std::function<void(const StoredEntity&)>& take,
                   const std::function<bool(const StoredEntity&)>& pass_over = {});
/// Adds or replaces them. Fails with already_exists rather than replace one that `zone` does not hold.
void write_entities(
    Database& database, std::string_view zone, std::span<const StoredEntity> entities,
    const OnProgress& on_progress = [](std::size_t) {});
void delete_entities(
    Database& database, std::string_view zone, std::span<const EntityId> ids,
    const OnProgress& on_progress = [](std::size_t) {});
/// Deletes the parts of records that have been deleted, or have become short.
void delete_unused_parts(Database& database);

// tandem_content is what each zone remembers of the schema and content of its last start; see content/entry.hpp.
void read_content(Database& database, const std::string& condition, const std::vector<SqlValue>& parameters,
                  const std::function<void(const StoredEntity&)>& take);
/// Adds or replaces them, and raises a store of format 1 to the present format.
void write_content(
    Database& database, std::span<const StoredEntity> entries, const OnProgress& on_progress = [](std::size_t) {});
void delete_content(Database& database, std::string_view zone, std::span<const EntityId> ids,
                    const OnProgress& on_progress);

}  // namespace tandem::store
