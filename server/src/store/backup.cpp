// A backup is a SQLite store in one file, whichever database it came from.

#include <cstdio>
#include <deque>
#include <filesystem>

#include <tandem/store.hpp>

#include "base/native_path.hpp"
#include "store/files.hpp"
#include "store/progress.hpp"
#include "store/tables.hpp"

namespace tandem::store {
namespace {

/// No lease depends on these connections, and one statement on a large store can take long.
constexpr std::chrono::hours backup_timeout{1};

/// Copies rows unchanged, checksums included, with multi-row INSERTs.
void copy_table(Database& from, Database& to, Progress& progress, const std::string& table, const std::string& columns,
                const std::string& on_conflict = "") {
  progress.begin("copying the rows of " + table);
  std::vector<SqlValue> values;
  std::deque<std::string> texts;  // Owns the text that `values` point to.
  std::size_t rows = 0;
  std::size_t bytes = 0;
  const auto flush = [&] {
    if (rows == 0) return;
    const std::string tuples = placeholders(rows, values.size() / rows, 1);
    to.execute("INSERT INTO " + table + " (" + columns + ") VALUES " + tuples + on_conflict, values);
    values.clear();
    texts.clear();
    rows = bytes = 0;
  };
  const auto keep = [&](std::string_view text) -> std::string_view {
    bytes += text.size();
    return texts.emplace_back(text);
  };
  from.run("SELECT " + columns + " FROM " + table, {}, [&](const ResultRow& row) {
    for (std::size_t i = 0; i < row.values.size(); ++i) {
      if (const auto* blob = std::get_if<Blob>(&row.values[i])) {
        values.emplace_back(Blob{keep(blob->bytes)});
      } else if (const auto* text = std::get_if<std::string_view>(&row.values[i])) {
        values.emplace_back(keep(*text));
      } else {
        values.emplace_back(row.integer(i));
      }
    }
    if (++rows == rows_in_a_statement || bytes >= bytes_in_a_statement) flush();
    progress.step();
  });
  flush();
}

/// Both are in transactions, and `to` has no entities or users.
void copy_world(Database& from, Database& to, Progress& progress) {
  to.execute("UPDATE tandem_world SET format = ?1", {format_of(from)});  // So that the same servers can open both.
  to.execute("UPDATE tandem_world SET next_id = ?1 WHERE next_id < ?1",
             {from.integer("SELECT next_id FROM tandem_world").value_or(1)});
  copy_table(from, to, progress, "tandem_zones", "name, saves",
             " ON CONFLICT (name) DO UPDATE SET saves = excluded.saves");
  copy_table(from, to, progress, "tandem_users", "id, zone");
  copy_table(from, to, progress, "tandem_entities", "id, zone, user_id, arriving, checksum, record");
  if (has_table(from, "tandem_parts")) copy_table(from, to, progress, "tandem_parts", "id, number, bytes");
  if (has_table(from, "tandem_content")) copy_table(from, to, progress, "tandem_content", "id, zone, checksum, record");
}

std::unique_ptr<Database> copy_to_file(Database& from, const NewFile& file, Progress& progress) {
  auto copy = open_sqlite(std::filesystem::absolute(native_path(file.temp_path())).string(), Access::write);
  create_tables(*copy);
  copy->execute(copy->dialect().begin_writing);
  copy_world(from, *copy, progress);
  copy->execute("COMMIT");
  return copy;
}

/// In a transaction, so that it is read as of one moment.
std::unique_ptr<Database> open_to_copy(const std::string& location) {
  auto database = connect(location, Access::read, backup_timeout);
  database->execute(database->dialect().begin_reading);
  require_store(*database);
  database->check();
  return database;
}

std::uint64_t count_verified_entities(Database& database, Progress& progress) {
  progress.begin("checking the backup's entities");
  require_no_orphans(database);
  read_content(database, "TRUE", {}, [](const StoredEntity&) {});
  std::uint64_t count = 0;
  read_entities(database, "TRUE", {}, [&](const StoredEntity&) {
    ++count;
    progress.step();
  });
  return count;
}

std::uint64_t back_up(const std::string& location, const std::string& backup_file, const dedicated::JobOptions& job) {
  Progress progress(job);
  auto source = open_to_copy(location);
  NewFile file(backup_file);
  auto copy = copy_to_file(*source, file, progress);
  source.reset();
  const std::uint64_t count = count_verified_entities(*copy, progress);
  copy.reset();
  file.finish();
  return count;
}

std::string name_for_replaced(const std::string& beside) {
  std::error_code ignored;
  for (int number = 1;; ++number) {
    std::string name = beside + ".replaced-" + std::to_string(number);
    if (!std::filesystem::exists(native_path(name), ignored) &&
        !std::filesystem::exists(native_path(name + "-wal"), ignored))
      return name;
  }
}

void move_aside(const std::string& path, const std::string& new_path) {
  for (const char* suffix : {"", "-wal", "-shm", "-journal"}) {
    make_private(path + suffix);
    if (std::rename((path + suffix).c_str(), (new_path + suffix).c_str()) != 0 && errno != ENOENT)
      throw Failure(ErrorCode::io, "cannot rename " + path + suffix + ": " + std::generic_category().message(errno));
  }
}

void require_no_server(Database& database) {
  database.execute("LOCK TABLE tandem_zones IN EXCLUSIVE MODE");
  database.run("SELECT name FROM tandem_zones WHERE expires > " + database.dialect().now, {}, [](const ResultRow& row) {
    throw Failure(ErrorCode::already_exists, "a server holds zone '" + std::string(row.text(0)) +
                                                 "'; stop it, or wait for its lease to run out if it has crashed");
  });
}

dedicated::Restored restore(const std::string& location, const std::string& backup_file,
                            const dedicated::JobOptions& job) {
  Progress progress(job);
  const bool shared = is_shared(location);
  std::error_code ignored;
  if (is_shared(backup_file) || std::filesystem::equivalent(native_path(location), native_path(backup_file), ignored))
    throw Failure(ErrorCode::invalid_argument, "a backup is a file, and not the store itself");
  std::unique_ptr<Database> backup;
  dedicated::Restored restored;
  value_of(attempt("the backup cannot be used: ", [&] {
    backup = open_to_copy(backup_file);
    restored.entities = count_verified_entities(*backup, progress);
  }));

  const FileLock lock(location);
  const std::string replaced = name_for_replaced(shared ? backup_file : file_path(location));
  auto opened = attempt("", [&] { return open_store(location, backup_timeout); });
  if (!opened && !shared && opened.error().code == ErrorCode::malformed) {
    move_aside(file_path(location), restored.replaced = replaced);
    opened = open_store(location, backup_timeout);
  }
  const std::unique_ptr<Database> database = value_of(std::move(opened));

  database->execute(database->dialect().begin_writing);
  if (shared) require_no_server(*database);
  if (database->integer("SELECT 1 FROM tandem_zones WHERE saves > 0")) {
    NewFile file(restored.replaced = replaced);
    copy_to_file(*database, file, progress);
    file.finish();
  }
  // Raising the epoch fences off a server that was hung rather than stopped.
  database->execute("UPDATE tandem_zones SET epoch = epoch + 1, saves = 0, address = '', clients = 0, entities = 0");
  for (const char* table : {"tandem_entities", "tandem_parts", "tandem_content", "tandem_users", "tandem_seats"})
    database->execute(std::string("DELETE FROM ") + table);
  copy_world(*backup, *database, progress);
  database->execute("COMMIT");
  return restored;
}

}  // namespace
}  // namespace tandem::store

namespace tandem::dedicated {

Result<std::uint64_t> back_up_store(const std::string& location, const std::string& backup_file,
                                    const JobOptions& job) {
  return store::attempt("cannot back up " + store::describe(location) + ": ",
                        [&] { return store::back_up(location, backup_file, job); });
}

Result<Restored> restore_store(const std::string& location, const std::string& backup_file, const JobOptions& job) {
  return store::attempt("cannot restore " + store::describe(location) + " from " + store::describe(backup_file) + ": ",
                        [&] { return store::restore(location, backup_file, job); });
}

}  // namespace tandem::dedicated
