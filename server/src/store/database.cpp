#include "store/database.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/native_path.hpp"
#include "store/postgresql_url.hpp"

namespace tandem::store {
namespace {

/// A URL, even a mistyped one, or libpq's keywords. Taken for a file's name, it would bring its password into the log.
bool names_a_server(const std::string& location) {
  constexpr std::array marks = {":/", "host=", "dbname=", "password="};
#ifdef _WIN32
  const std::size_t drive = location.find(':') == 1 ? 2 : 0;
#else
  const std::size_t drive = 0;
#endif
  return std::ranges::any_of(marks, [&](const char* mark) { return location.find(mark, drive) != std::string::npos; });
}

}  // namespace

std::string file_path(const std::string& location) {
  require_location(location);
  std::error_code error;
  const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(native_path(location), error), error);
  if (error) throw Failure(ErrorCode::io, error.message());
  if (std::filesystem::is_directory(path, error))
    throw Failure(ErrorCode::invalid_argument, "it is a folder; name a file");
  return path.string();
}

std::optional<std::int64_t> Database::integer(const std::string& sql, const std::vector<SqlValue>& parameters) {
  std::optional<std::int64_t> first;
  run(sql, parameters, [&](const ResultRow& row) {
    if (!first && !std::holds_alternative<std::monostate>(row.values[0])) first = row.integer(0);
  });
  return first;
}

bool is_shared(const std::string& location) {
  return location.starts_with("postgresql://") || location.starts_with("postgres://");
}

void require_location(const std::string& location) {
  if (is_shared(location)) return require_postgresql_url(location);
  if (location.empty() || names_a_server(location))
    throw Failure(ErrorCode::invalid_argument, "a store is the path of a file, or a postgresql:// URL");
}

std::string describe(const std::string& location) {
  if (is_shared(location)) return describe_postgresql(location);
  return names_a_server(location) ? "that database" : location;
}

std::unique_ptr<Database> connect(const std::string& location, Access access, std::chrono::milliseconds timeout) {
  return is_shared(location) ? open_postgresql(location, access, timeout) : open_sqlite(file_path(location), access);
}

}  // namespace tandem::store
