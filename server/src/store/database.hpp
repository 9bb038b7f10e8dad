#pragma once

// The driver interface. All the rest of the store is written once, in SQL that both databases take.

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "store/failure.hpp"

namespace tandem::store {

using Clock = std::chrono::steady_clock;

inline constexpr std::chrono::minutes usual_timeout{1};
inline constexpr const char* restore_advice = "bring back a backup with `tandem-server restore`";

struct Blob {
  std::string_view bytes;
};

/// An SQL parameter or result value. It does not own its text.
using SqlValue = std::variant<std::monostate, std::int64_t, double, std::string_view, Blob>;

/// SQL has no unsigned integers, so the upper half of the range is stored as negative.
template <class AnyId>
SqlValue sql_value(AnyId id) {
  return static_cast<std::int64_t>(id.value());
}

/// One row of a result, valid during the callback.
struct ResultRow {
  std::vector<std::string> names;
  std::vector<SqlValue> values;

  template <class T>
  T get(std::size_t column) const {
    if (const T* held = std::get_if<T>(&values[column])) return *held;
    throw Failure(ErrorCode::malformed, "the store is damaged: a value of '" + names[column] + "' has the wrong type");
  }
  std::int64_t integer(std::size_t column) const { return get<std::int64_t>(column); }
  std::string_view text(std::size_t column) const { return get<std::string_view>(column); }
};

/// The SQL in which the databases differ.
struct Dialect {
  std::string now;  ///< Milliseconds, on the database's clock.
  std::string id_type;
  std::string blob_type;
  std::string find_table;  ///< Gives a row if there is a table named ?1.
  std::string begin_reading;
  std::string begin_writing;
  std::vector<std::string> before_creating;  ///< Keeps other servers from creating the tables at the same time.
  std::vector<std::string> after_creating;
};

/// One connection, for one thread at a time. Calls throw Failure, after which it should be dropped.
class Database {
 public:
  using OnRow = std::function<void(const ResultRow&)>;
  virtual ~Database() = default;

  virtual const Dialect& dialect() const = 0;
  /// Runs one statement, whose parameters are ?1, ?2 and so on. Gives the number of rows that it wrote.
  virtual std::int64_t run(const std::string& sql, const std::vector<SqlValue>& parameters, const OnRow& on_row) = 0;
  /// Looks for damage that the database would not notice by itself.
  virtual void check() {}
  /// Sets up the file modes and the journal for use as a store.
  virtual void prepare_for_writing() {}

  std::int64_t execute(const std::string& sql, const std::vector<SqlValue>& parameters = {}) {
    return run(sql, parameters, [](const ResultRow&) {});
  }
  /// The first value of the result, unless there is none or it is NULL.
  std::optional<std::int64_t> integer(const std::string& sql, const std::vector<SqlValue>& parameters = {});
};

enum class Access : std::uint8_t { read, write, create };

/// Whether it names a PostgreSQL database, which servers can share.
bool is_shared(const std::string& location);
/// Refuses what is neither a path nor a PostgreSQL URL, without quoting it.
void require_location(const std::string& location);
/// Absolute, so that SQLite gives no name a special meaning, and with symlinks resolved, so that one file has one lock.
std::string file_path(const std::string& location);
/// For messages: without any password.
std::string describe(const std::string& location);

/// `timeout` is how long the client waits for a reply, and how long the database lets a transaction sit idle.
std::unique_ptr<Database> connect(const std::string& location, Access access,
                                  std::chrono::milliseconds timeout = usual_timeout);

// The drivers.
std::unique_ptr<Database> open_sqlite(const std::string& path, Access access);
std::unique_ptr<Database> open_postgresql(const std::string& url, Access access, std::chrono::milliseconds timeout);

/// Keeps other writers off a SQLite file for as long as this process holds it. Does nothing for a shared database.
class FileLock {
 public:
  explicit FileLock(const std::string& location);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { release(); }
  void release();

 private:
  int file_ = -1;
};

}  // namespace tandem::store
