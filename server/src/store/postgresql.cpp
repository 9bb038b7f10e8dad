#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "store/database.hpp"
#include "store/postgresql_url.hpp"

namespace tandem::store {
namespace {

// From pg_type, where they never change.
constexpr Oid bytea_oid = 17, int8_oid = 20, int2_oid = 21, int4_oid = 23, text_oid = 25;

using PgResult = std::unique_ptr<PGresult, decltype(&PQclear)>;
using PgBytes = std::unique_ptr<unsigned char, decltype(&PQfreemem)>;

/// Parameters in PostgreSQL's binary format.
struct PgParameters {
  explicit PgParameters(const std::vector<SqlValue>& given) : numbers(given.size()), formats(given.size(), 1) {
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (const auto* integer = std::get_if<std::int64_t>(&given[i])) {
        numbers[i] = htobe64(*integer);
        add(int8_oid, {reinterpret_cast<const char*>(&numbers[i]), sizeof numbers[i]});
      } else if (const auto* text = std::get_if<std::string_view>(&given[i])) {
        add(text_oid, *text);
      } else {
        add(bytea_oid, std::get<Blob>(given[i]).bytes);
      }
    }
  }

  void add(Oid type, std::string_view bytes) {
    types.push_back(type);
    values.push_back(bytes.empty() ? "" : bytes.data());  // A null pointer would mean NULL.
    lengths.push_back(static_cast<int>(bytes.size()));
  }
  int count() const { return static_cast<int>(types.size()); }

  std::vector<std::uint64_t> numbers;
  std::vector<int> formats;
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
};

/// It uses libpq's non-blocking calls, so that a database which hangs is given up on like one that has gone.
class Postgresql final : public Database {
 public:
  Postgresql(const std::string& url, Access access, std::chrono::milliseconds timeout) : timeout_(timeout) {
    require_postgresql_url(url);
    const PostgresqlDefaults defaults = defaults_for(url, access);
    // Null leaves a setting alone, and the URL overrides those that come before it.
    const char* keys[] = {"connect_timeout",
                          "fallback_application_name",
                          "client_encoding",
                          "sslmode",
                          "target_session_attrs",
                          "dbname",
                          nullptr};
    const char* values[] = {"5",
                            "tandem",
                            "UTF8",
                            defaults.requires_tls ? "verify-full" : nullptr,
                            defaults.requires_primary ? "read-write" : nullptr,
                            url.c_str(),
                            nullptr};
    connection_.reset(PQconnectdbParams(keys, values, 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK) fail_to_connect(defaults);
    require(PQsetnonblocking(connection_.get(), 1) == 0);
    PQsetNoticeProcessor(
        connection_.get(), [](void*, const char*) {}, nullptr);

    // A server that hangs in a transaction must not keep its zone locked, nor hold up the others for long.
    execute(
        "SELECT set_config('idle_in_transaction_session_timeout', ?1::text, false),"
        " set_config('lock_timeout', (?1 / 3)::text, false)",
        {std::int64_t{timeout.count()}});
    execute("SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'");
  }

  const Dialect& dialect() const override {
    static const Dialect postgresql{
        .now = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
        .id_type = "BIGINT",
        .blob_type = "BYTEA",
        .find_table = "SELECT 1 WHERE to_regclass(?1) IS NOT NULL",
        .begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        .begin_writing = "BEGIN ISOLATION LEVEL READ COMMITTED",
        .before_creating = {"SET LOCAL lock_timeout = 0", "SELECT pg_advisory_xact_lock(hashtext('tandem'))"},
        // Spare room in each page lets a row be rewritten without touching the indexes.
        .after_creating = {"ALTER TABLE tandem_entities SET (fillfactor = 70)",
                           "CREATE INDEX tandem_entities_by_zone ON tandem_entities (zone)"}};
    return postgresql;
  }

  std::int64_t run(const std::string& sql, const std::vector<SqlValue>& values, const OnRow& on_row) override {
    const PgParameters parameters(values);
    const std::string& name = prepared(sql, parameters);
    require(PQsendQueryPrepared(connection_.get(), name.c_str(), parameters.count(), parameters.values.data(),
                                parameters.lengths.data(), parameters.formats.data(), 0));
    PQsetSingleRowMode(connection_.get());
    return collect(on_row);
  }

 private:
  void require(bool success) const {
    if (!success) fail(PQerrorMessage(connection_.get()));
  }
  static std::string first_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }
  [[noreturn]] static void fail(std::string_view message) { throw Failure(ErrorCode::io, first_line(message)); }

  /// SQLSTATE's class 22 is for bad values, and 42 for bad syntax, names and rights.
  [[noreturn]] static void fail_for(const PGresult* error) {
    const char* state = PQresultErrorField(error, PG_DIAG_SQLSTATE);
    const std::string_view kind = std::string_view(state != nullptr ? state : "").substr(0, 2);
    if (kind == "22" || kind == "42") throw RefusedStatement(first_line(PQresultErrorMessage(error)));
    fail(PQresultErrorMessage(error));
  }

  /// libpq gives a line for each host that it tried, and hints on indented ones.
  [[noreturn]] void fail_to_connect(const PostgresqlDefaults& defaults) const {
    std::istringstream lines(PQerrorMessage(connection_.get()));
    std::string message;
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with('\t')) message += (message.empty() ? "" : "; ") + line;
    }
    if (defaults.requires_tls && message.find("certificate") != std::string::npos)
      message +=
          "; the database must prove its name: add sslrootcert=FILE to the URL, with its authority's certificate";
    else if (defaults.requires_tls && message.find("SSL") != std::string::npos)
      message += "; turn on TLS in the database, or add sslmode=disable to the URL on a network that you trust";
    fail(message);
  }

  const std::string& prepared(const std::string& sql, const PgParameters& parameters) {
    if (const auto known = names_.find(sql); known != names_.end()) return known->second;
    std::string text = sql;
    if (parameters.count() > 0) std::ranges::replace(text, '?', '$');  // A game's own query has no parameters.
    const std::string name = "s" + std::to_string(names_.size());
    require(PQsendPrepare(connection_.get(), name.c_str(), text.c_str(), parameters.count(), parameters.types.data()));
    collect({});
    return names_[sql] = name;
  }

  PgResult next_result() {
    PGconn* connection = connection_.get();
    for (int unsent = 0; (unsent = PQflush(connection)) != 0 || PQisBusy(connection);) {
      require(unsent >= 0);
      pollfd socket{PQsocket(connection), static_cast<short>(POLLIN | (unsent > 0 ? POLLOUT : 0)), 0};
      if (poll(&socket, 1, static_cast<int>(timeout_.count())) == 0) fail("the database does not answer");
      require(PQconsumeInput(connection));
    }
    return {PQgetResult(connection), PQclear};
  }

  std::int64_t collect(const OnRow& on_row) {
    ResultRow row;
    std::vector<PgBytes> blobs;
    std::int64_t written = 0;
    while (const PgResult result = next_result()) {
      const ExecStatusType status = PQresultStatus(result.get());
      if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
        written = number(PQcmdTuples(result.get()));
        continue;
      }
      if (status == PGRES_FATAL_ERROR) fail_for(result.get());
      if (status != PGRES_SINGLE_TUPLE) fail("expected exactly one ordinary statement");
      row.values.clear();
      blobs.clear();
      for (int i = 0; i < PQnfields(result.get()); ++i) {
        if (row.names.size() == row.values.size()) row.names.emplace_back(PQfname(result.get(), i));
        row.values.push_back(read(result.get(), i, blobs));
      }
      on_row(row);
    }
    return written;
  }

  static std::int64_t number(std::string_view text) { return dedicated::parse_number<std::int64_t>(text).value_or(0); }

  /// Whatever is neither an integer nor bytes stays text, from which a property can take it.
  static SqlValue read(const PGresult* result, int column, std::vector<PgBytes>& blobs) {
    if (PQgetisnull(result, 0, column)) return {};
    const std::string_view text(PQgetvalue(result, 0, column), PQgetlength(result, 0, column));
    const Oid type = PQftype(result, column);
    if (type == int8_oid || type == int4_oid || type == int2_oid) return number(text);
    if (type != bytea_oid) return text;
    std::size_t size = 0;
    blobs.emplace_back(PQunescapeBytea(reinterpret_cast<const unsigned char*>(text.data()), &size), PQfreemem);
    if (!blobs.back()) fail("out of memory");
    return Blob{{reinterpret_cast<const char*>(blobs.back().get()), size}};
  }

  std::chrono::milliseconds timeout_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
  std::unordered_map<std::string, std::string> names_;  ///< The prepared statements' names, by their SQL.
};

}  // namespace

std::unique_ptr<Database> open_postgresql(const std::string& url, Access access, std::chrono::milliseconds timeout) {
  return std::make_unique<Postgresql>(url, access, timeout);
}

}  // namespace tandem::store
