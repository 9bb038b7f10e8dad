#include "store/tables.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace tandem::store {
namespace {

void create_first_tables(Database& database) {
  const Dialect& dialect = database.dialect();
  database.execute("CREATE TABLE tandem_world (format BIGINT NOT NULL, next_id BIGINT NOT NULL)");
  database.execute("INSERT INTO tandem_world VALUES (?1, 1)", {format});
  database.execute(
      "CREATE TABLE tandem_zones (name TEXT PRIMARY KEY, epoch BIGINT NOT NULL DEFAULT 0,"
      " saves BIGINT NOT NULL DEFAULT 0, expires BIGINT NOT NULL DEFAULT 0, heard BIGINT NOT NULL DEFAULT 0,"
      " address TEXT NOT NULL DEFAULT '', server_key TEXT NOT NULL DEFAULT '', clients BIGINT NOT NULL DEFAULT 0,"
      " capacity BIGINT NOT NULL DEFAULT 0, entities BIGINT NOT NULL DEFAULT 0)");
  database.execute("CREATE TABLE tandem_entities (id " + dialect.id_type +
                   " PRIMARY KEY, zone TEXT NOT NULL, user_id BIGINT NOT NULL, arriving BIGINT NOT NULL,"
                   " checksum BIGINT NOT NULL, record " +
                   dialect.blob_type + " NOT NULL)");
  database.execute("CREATE INDEX tandem_entities_by_user ON tandem_entities (user_id) WHERE user_id <> 0");
  database.execute("CREATE INDEX tandem_entities_arriving ON tandem_entities (zone) WHERE arriving = 1");
  database.execute("CREATE TABLE tandem_users (id BIGINT PRIMARY KEY, zone TEXT NOT NULL)");
  database.execute(
      "CREATE TABLE tandem_seats (user_id BIGINT PRIMARY KEY, zone TEXT NOT NULL, expires BIGINT NOT NULL)");
  for (const std::string& statement : dialect.after_creating) database.execute(statement);
}

Failure damaged_entity(std::int64_t id) {
  return {ErrorCode::malformed, "entity " + std::to_string(id) + " is damaged; " + restore_advice};
}

Failure damaged_content() {
  return {ErrorCode::malformed, std::string("its record of the content is damaged; ") + restore_advice};
}

/// Splits the items among statements. The counts are powers of two, so that few distinct statements need preparing.
template <class T, class Size, class MakeSql, class Take>
void in_chunks(std::span<const T> items, Size size_of, MakeSql make_sql, Take take) {
  std::string sql;
  for (std::size_t last_count = 0; !items.empty(); items = items.subspan(last_count)) {
    const std::size_t most = std::min(items.size(), rows_in_a_statement);
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < most && bytes < bytes_in_a_statement; ++count) bytes += size_of(items[count]);
    count = std::bit_floor(count);
    if (std::exchange(last_count, count) != count) sql = make_sql(count);
    take(sql, items.first(count));
  }
}

/// FNV-1a.
class Checksum {
 public:
  explicit Checksum(const StoredEntity& entity) {
    mix(entity.id.value());
    mix(entity.user.value());
  }
  Checksum& add(std::string_view bytes) {
    for (const char byte : bytes) mix(static_cast<unsigned char>(byte));
    return *this;
  }
  std::int64_t value() const { return static_cast<std::int64_t>(hash_); }

 private:
  void mix(std::uint64_t number) { hash_ = (hash_ ^ number) * 0x100000001b3; }

  std::uint64_t hash_ = 0xcbf29ce484222325;
};

/// Gives the entity's checksum.
std::int64_t write_parts(Database& database, const StoredEntity& entity, const OnProgress& on_progress) {
  Checksum checksum(entity);
  std::int64_t number = 0;
  for (std::size_t done = 0; done < entity.record.size(); done += bytes_in_a_statement) {
    const std::string_view part = entity.record.substr(done, bytes_in_a_statement);
    checksum.add(part);
    database.execute(
        "INSERT INTO tandem_parts VALUES (?1, ?2, ?3) ON CONFLICT (id, number) DO UPDATE SET bytes = excluded.bytes",
        {sql_value(entity.id), number++, Blob{part}});
    on_progress(0);
  }
  database.execute("DELETE FROM tandem_parts WHERE id = ?1 AND number >= ?2", {sql_value(entity.id), number});
  return checksum.value();
}

std::string read_parts(Database& database, EntityId id) {
  std::string record;
  if (!has_table(database, "tandem_parts")) return record;
  database.run("SELECT bytes FROM tandem_parts WHERE id = ?1 ORDER BY number", {sql_value(id)},
               [&](const ResultRow& row) { record += row.get<Blob>(0).bytes; });
  return record;
}

[[noreturn]] void report_clash(Database& database, std::string_view zone, std::span<const StoredEntity> entities) {
  std::string which = "an entity";
  for (const StoredEntity& entity : entities) {
    const std::string sql = "SELECT 1 FROM tandem_entities WHERE id = ?1 AND zone NOT IN (?2, ?3)";
    if (database.integer(sql, {sql_value(entity.id), zone, entity.zone})) which = label_of(entity.id);
  }
  throw Failure(ErrorCode::already_exists, which +
                                               " also exists in another zone; let the store choose IDs, or give "
                                               "each zone's entities their own");
}

void delete_rows(Database& database, const std::string& table, std::string_view zone, std::span<const EntityId> ids,
                 const OnProgress& on_progress) {
  const auto make_sql = [&](std::size_t count) {
    return "DELETE FROM " + table + " WHERE zone = ?1 AND id IN " + placeholders(1, count, 2);
  };
  std::vector<SqlValue> values;
  const auto size_of = [](EntityId id) { return sizeof id; };
  in_chunks(ids, size_of, make_sql, [&](const std::string& sql, std::span<const EntityId> run) {
    values.assign({zone});
    for (const EntityId id : run) values.push_back(sql_value(id));
    database.execute(sql, values);
    on_progress(run.size());
  });
}

}  // namespace

std::int64_t StoredEntity::checksum() const { return Checksum(*this).add(record).value(); }

bool has_table(Database& database, std::string_view name) {
  return database.integer(database.dialect().find_table, {name}).has_value();
}

bool has_tables(Database& database) {
  return has_table(database, "tandem_entities") || has_table(database, "tandem_world");
}

std::int64_t format_of(Database& database) { return database.integer("SELECT format FROM tandem_world").value_or(0); }

std::string placeholders(std::size_t rows, std::size_t columns, std::size_t first) {
  std::string text;
  for (std::size_t i = 0; i < rows * columns; ++i) {
    if (i > 0) text += i % columns == 0 ? ")," : ",";
    text += (i % columns == 0 ? "(?" : "?") + std::to_string(first + i);
  }
  return text + ")";
}

void require_known_format(std::int64_t found) {
  if (found >= 1 && found <= format) return;
  throw Failure(ErrorCode::malformed, "it has format " + std::to_string(found) +
                                          ", but this server knows only formats 1 to " + std::to_string(format) +
                                          "; use a newer server");
}

void require_store(Database& database) {
  if (!has_tables(database)) throw Failure(ErrorCode::not_found, "it holds no saved world");
  require_known_format(format_of(database));
}

void require_no_orphans(Database& database) {
  const auto orphan = database.integer(
      "SELECT id FROM tandem_entities WHERE zone NOT IN (SELECT name FROM tandem_zones) OR arriving NOT IN (0, 1)"
      " OR (user_id <> 0 AND NOT EXISTS (SELECT 1 FROM tandem_users u WHERE u.id = user_id"
      " AND u.zone = tandem_entities.zone)) LIMIT 1");
  if (orphan) throw damaged_entity(*orphan);
  if (has_table(database, "tandem_content") &&
      database.integer("SELECT 1 FROM tandem_content WHERE zone NOT IN (SELECT name FROM tandem_zones) LIMIT 1"))
    throw damaged_content();
}

void create_tables(Database& database) {
  if (has_tables(database) && has_table(database, "tandem_content")) return;
  database.execute(database.dialect().begin_writing);
  for (const std::string& statement : database.dialect().before_creating) database.execute(statement);
  if (!has_tables(database)) create_first_tables(database);
  database.execute("CREATE TABLE IF NOT EXISTS tandem_parts (id BIGINT NOT NULL, number BIGINT NOT NULL, bytes " +
                   database.dialect().blob_type + " NOT NULL, PRIMARY KEY (id, number))");
  // While it is empty, the store still has format 1.
  database.execute("CREATE TABLE IF NOT EXISTS tandem_content (id " + database.dialect().id_type +
                   " PRIMARY KEY, zone TEXT NOT NULL, checksum BIGINT NOT NULL, record " +
                   database.dialect().blob_type + " NOT NULL)");
  database.execute("COMMIT");
}

std::unique_ptr<Database> open_store(const std::string& location, std::chrono::milliseconds timeout) {
  auto database = connect(location, Access::create, timeout);
  const bool exists = has_tables(*database);
  if (exists) require_store(*database);
  if (exists && !is_shared(location)) require_no_orphans(*database);
  database->check();
  database->prepare_for_writing();
  create_tables(*database);
  return database;
}

void require_zone_name(std::string_view name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  if (name.empty() || name.size() > 255 || name.find_first_not_of(allowed) != std::string_view::npos)
    throw Failure(ErrorCode::invalid_argument, "a zone's name is 1 to 255 letters, digits, '-', '_' and '.'");
}

IdRange reserve_ids(Database& database) {
  constexpr auto count = static_cast<std::int64_t>(ids_at_a_time);
  while (true) {
    const auto end = database.integer(
        "UPDATE tandem_world SET next_id = next_id + ?1 WHERE next_id BETWEEN 1 AND ?2"
        " RETURNING next_id",
        {count, INT64_MAX - count});
    if (!end) throw Failure(ErrorCode::limit_exceeded, "the store has run out of IDs");
    // A game may have chosen IDs of its own in the range.
    const auto taken =
        database.integer("SELECT max(id) FROM tandem_entities WHERE id >= ?1 AND id < ?2", {*end - count, *end});
    const std::int64_t first = taken ? *taken + 1 : *end - count;
    if (*end - first > count / 2) return {EntityId(first), static_cast<std::uint64_t>(*end - first)};
  }
}

void read_entities(Database& database, const std::string& condition, const std::vector<SqlValue>& parameters,
                   const std::function<void(const StoredEntity&)>& take,
                   const std::function<bool(const StoredEntity&)>& pass_over) {
  const std::string sql =
      "SELECT id, zone, user_id, arriving, record, checksum FROM tandem_entities WHERE " + condition;
  const auto take_checked = [&](const StoredEntity& entity, std::int64_t checksum) {
    if (entity.checksum() == checksum) return take(entity);
    if (!pass_over || !pass_over(entity)) throw damaged_entity(static_cast<std::int64_t>(entity.id.value()));
  };
  std::vector<std::tuple<StoredEntity, std::string, std::int64_t>> in_parts;  // With their zones and checksums.
  database.run(sql, parameters, [&](const ResultRow& row) {
    const StoredEntity entity{EntityId(row.integer(0)), row.text(1), UserId(row.integer(2)), row.integer(3) != 0,
                              row.get<Blob>(4).bytes};
    if (entity.record.empty()) return void(in_parts.emplace_back(entity, entity.zone, row.integer(5)));
    take_checked(entity, row.integer(5));
  });
  for (const auto& [entity, zone, checksum] : in_parts) {
    const std::string record = read_parts(database, entity.id);
    take_checked({entity.id, zone, entity.user, entity.arriving, record}, checksum);
  }
}

void write_entities(Database& database, std::string_view zone, std::span<const StoredEntity> entities,
                    const OnProgress& on_progress) {
  const auto make_sql = [](std::size_t count) {
    return "INSERT INTO tandem_entities (id, zone, user_id, arriving, checksum, record) VALUES " +
           placeholders(count, 6, 2) +
           " ON CONFLICT (id) DO UPDATE SET zone = excluded.zone, user_id = excluded.user_id,"
           " arriving = excluded.arriving, checksum = excluded.checksum, record = excluded.record"
           " WHERE tandem_entities.zone = ?1";
  };
  std::vector<SqlValue> values;
  const auto size_of = [](const StoredEntity& entity) { return entity.record.size(); };
  in_chunks(entities, size_of, make_sql, [&](const std::string& sql, std::span<const StoredEntity> run) {
    values.assign({zone});
    for (const StoredEntity& entity : run) {
      const bool is_whole = entity.record.size() <= longest_whole_record;
      const std::int64_t checksum = is_whole ? entity.checksum() : write_parts(database, entity, on_progress);
      values.insert(values.end(),
                    {sql_value(entity.id), entity.zone, sql_value(entity.user), std::int64_t{entity.arriving}, checksum,
                     Blob{is_whole ? entity.record : std::string_view()}});
    }
    if (database.execute(sql, values) != std::ssize(run)) report_clash(database, zone, run);
    on_progress(run.size());
  });
}

void delete_entities(Database& database, std::string_view zone, std::span<const EntityId> ids,
                     const OnProgress& on_progress) {
  delete_rows(database, "tandem_entities", zone, ids, on_progress);
}

void delete_unused_parts(Database& database) {
  database.execute(
      "DELETE FROM tandem_parts WHERE coalesce((SELECT length(record) FROM tandem_entities e"
      " WHERE e.id = tandem_parts.id), 1) > 0");
}

void read_content(Database& database, const std::string& condition, const std::vector<SqlValue>& parameters,
                  const std::function<void(const StoredEntity&)>& take) {
  if (!has_table(database, "tandem_content")) return;
  const std::string sql = "SELECT id, zone, record, checksum FROM tandem_content WHERE " + condition;
  database.run(sql, parameters, [&](const ResultRow& row) {
    const StoredEntity entry{.id = EntityId(row.integer(0)), .zone = row.text(1), .record = row.get<Blob>(2).bytes};
    if (entry.checksum() != row.integer(3)) throw damaged_content();
    take(entry);
  });
}

void write_content(Database& database, std::span<const StoredEntity> entries, const OnProgress& on_progress) {
  if (entries.empty()) return;
  const auto make_sql = [](std::size_t count) {
    return "INSERT INTO tandem_content (id, zone, checksum, record) VALUES " + placeholders(count, 4, 1) +
           " ON CONFLICT (id) DO UPDATE SET checksum = excluded.checksum, record = excluded.record";
  };
  std::vector<SqlValue> values;
  const auto size_of = [](const StoredEntity& entry) { return entry.record.size(); };
  in_chunks(entries, size_of, make_sql, [&](const std::string& sql, std::span<const StoredEntity> run) {
    values.clear();
    for (const StoredEntity& entry : run)
      values.insert(values.end(), {sql_value(entry.id), entry.zone, entry.checksum(), Blob{entry.record}});
    database.execute(sql, values);
    on_progress(run.size());
  });
  database.execute("UPDATE tandem_world SET format = ?1 WHERE format < ?1", {format});
}

void delete_content(Database& database, std::string_view zone, std::span<const EntityId> ids,
                    const OnProgress& on_progress) {
  delete_rows(database, "tandem_content", zone, ids, on_progress);
}

}  // namespace tandem::store
