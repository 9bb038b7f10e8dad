#include <sqlite3.h>

#include <filesystem>
#include <random>
#include <unordered_map>

#include "base/native_path.hpp"
#include "store/database.hpp"
#include "store/files.hpp"
#include "store/wal.hpp"

namespace tandem::store {
namespace {

template <class Handle>
using SqlitePtr = std::unique_ptr<Handle, int (*)(Handle*)>;

class Sqlite final : public Database {
 public:
  Sqlite(const std::string& path, Access access) : path_(path), writes_(access != Access::read) {
    if (access == Access::create) create_private(path);  // SQLite gives its other files the same mode.
    sqlite3* handle = nullptr;
    const int code = sqlite3_open_v2(path.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    require(code);
    if (is_foreign_wal(path + "-wal", [this] { return file_header(); })) {
      throw Failure(ErrorCode::malformed, "the file was replaced, and " + path +
                                              "-wal holds saves of the one before; put that one back, remove the -wal "
                                              "file to give up those saves, or use `tandem-server restore`");
    }
    sqlite3_busy_timeout(handle, 5000);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);  // Or a mistyped "column" would be read as text.
    // A reader leaves a crashed server's files as they are, and does not merge them as it closes.
    if (std::error_code absent; !writes_ && std::filesystem::exists(native_path(path + "-wal"), absent))
      sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    execute("PRAGMA synchronous = FULL");
    execute("PRAGMA cache_size = -65536");
    execute("PRAGMA journal_size_limit = 67108864");
    if (access == Access::read) execute("PRAGMA query_only = ON");
  }

  const Dialect& dialect() const override {
    static const Dialect sqlite{.now = "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
                                .id_type = "INTEGER",
                                .blob_type = "BLOB",
                                .find_table = "SELECT 1 FROM sqlite_schema WHERE name = ?1",
                                .begin_reading = "BEGIN",
                                .begin_writing = "BEGIN IMMEDIATE"};
    return sqlite;
  }

  std::int64_t run(const std::string& sql, const std::vector<SqlValue>& parameters, const OnRow& on_row) override {
    if (sql == "COMMIT") {
      commit();
      return 0;
    }
    const bool changes_rows = sql.starts_with("INSERT") || sql.starts_with("UPDATE") || sql.starts_with("DELETE");
    if (!writes_ || !changes_rows || sqlite3_get_autocommit(handle_.get()) == 0) return step(sql, parameters, on_row);
    execute(dialect().begin_writing);
    const std::int64_t written = step(sql, parameters, on_row);
    commit();
    return written;
  }

  void check() override {
    run("PRAGMA integrity_check(1)", {}, [](const ResultRow& row) {
      if (row.text(0) != "ok") throw damaged(std::string(row.text(0)));
    });
  }

  void prepare_for_writing() override {
    for (const char* suffix : {"", "-wal", "-shm", ".lock"}) make_private(path_ + suffix);
    // A new store starts its commit count at random, so that no other store's WAL matches it.
    if (!integer("SELECT 1 FROM pragma_journal_mode WHERE journal_mode = 'wal'"))
      set_commit_count(std::random_device()());
    execute("PRAGMA journal_mode = WAL");
    // An empty commit raises the count, so that the file differs from every copy made before this start.
    execute(dialect().begin_writing);
    commit();
    execute("PRAGMA wal_checkpoint(PASSIVE)");
  }

 private:
  std::int64_t step(const std::string& sql, const std::vector<SqlValue>& parameters, const OnRow& on_row) {
    const SqlitePtr<sqlite3_stmt> statement(prepared(sql), sqlite3_reset);
    for (int number = 0; const SqlValue& value : parameters) require(bind(statement.get(), ++number, value));

    ResultRow row;
    const int columns = sqlite3_column_count(statement.get());
    for (int i = 0; i < columns; ++i) row.names.emplace_back(sqlite3_column_name(statement.get(), i));
    row.values.resize(columns);
    int code = SQLITE_OK;
    while ((code = sqlite3_step(statement.get())) == SQLITE_ROW) {
      for (int i = 0; i < columns; ++i) row.values[i] = read(statement.get(), i);
      on_row(row);
    }
    if (code != SQLITE_DONE) require(code);
    return sqlite3_changes(handle_.get());
  }

  /// Counts the commit in the file's header; see wal.hpp.
  void commit() {
    require_unmoved();
    if (sqlite3_txn_state(handle_.get(), "main") == SQLITE_TXN_WRITE)
      set_commit_count(static_cast<std::uint32_t>(integer("PRAGMA application_id").value_or(0)) + 1);
    step("COMMIT", {}, {});
  }

  void set_commit_count(std::uint32_t count) {
    const std::string sql = "PRAGMA application_id = " + std::to_string(static_cast<std::int32_t>(count));
    require(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  /// Through SQLite's own descriptor, because closing another would drop this process's locks. Empty if there is none.
  std::string file_header() const {
    sqlite3_file* file = nullptr;
    sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_FILE_POINTER, &file);
    std::string header(sqlite_header_bytes, '\0');
    const bool is_open = file != nullptr && file->pMethods != nullptr;
    return is_open && file->pMethods->xRead(file, header.data(), sqlite_header_bytes, 0) == SQLITE_OK ? header : "";
  }

  static Failure damaged(const std::string& cause) {
    return {ErrorCode::malformed, "the file is damaged, or is not a store (" + cause + "); " + restore_advice};
  }

  void require(int code) const {
    if (code == SQLITE_OK) return;
    std::string cause = sqlite3_errmsg(handle_.get());
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) throw damaged(cause);
    if (code == SQLITE_ERROR) throw RefusedStatement(cause);
    if (code == SQLITE_IOERR) cause += "; is the disk full or failing?";
    throw Failure(ErrorCode::io, cause);
  }

  /// SQLite would go on writing to a file that no start will find.
  void require_unmoved() const {
    int moved = 0;
    sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved != 0) throw Failure(ErrorCode::io, "the file was moved or deleted; put it back");
  }

  sqlite3_stmt* prepared(const std::string& sql) {
    if (const auto known = statements_.find(sql); known != statements_.end()) return known->second.get();
    sqlite3_stmt* statement = nullptr;
    const char* rest = nullptr;
    require(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, &rest));
    SqlitePtr<sqlite3_stmt> made(statement, sqlite3_finalize);
    if (!made || std::string_view(rest).find_first_not_of(" \t\r\n;") != std::string_view::npos)
      throw Failure(ErrorCode::invalid_argument, "expected exactly one statement");
    statements_.emplace(sql, std::move(made));
    return statement;
  }

  // SQLite takes a null pointer for NULL, which an empty view may hold.
  static const char* start_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

  static int bind(sqlite3_stmt* statement, int number, const SqlValue& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return sqlite3_bind_int64(statement, number, *integer);
    if (const auto* text = std::get_if<std::string_view>(&value))
      return sqlite3_bind_text64(statement, number, start_of(*text), text->size(), SQLITE_STATIC, SQLITE_UTF8);
    const std::string_view bytes = std::get<Blob>(value).bytes;
    return sqlite3_bind_blob64(statement, number, start_of(bytes), bytes.size(), SQLITE_STATIC);
  }

  static SqlValue read(sqlite3_stmt* statement, int column) {
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL) return {};
    if (type == SQLITE_INTEGER) return std::int64_t{sqlite3_column_int64(statement, column)};
    if (type == SQLITE_FLOAT) return sqlite3_column_double(statement, column);
    const void* start =
        type == SQLITE_TEXT ? sqlite3_column_text(statement, column) : sqlite3_column_blob(statement, column);
    const std::string_view bytes(static_cast<const char*>(start), sqlite3_column_bytes(statement, column));
    return type == SQLITE_TEXT ? SqlValue(bytes) : SqlValue(Blob{bytes});
  }

  std::string path_;
  bool writes_;
  SqlitePtr<sqlite3> handle_{nullptr, sqlite3_close};
  std::unordered_map<std::string, SqlitePtr<sqlite3_stmt>> statements_;
};

}  // namespace

std::unique_ptr<Database> open_sqlite(const std::string& path, Access access) {
  return std::make_unique<Sqlite>(path, access);
}

}  // namespace tandem::store
