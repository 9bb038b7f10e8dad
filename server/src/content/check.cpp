#include <filesystem>

#include "base/native_path.hpp"
#include "content/update.hpp"
#include "store/files.hpp"

namespace tandem::content {
namespace {

/// Null if a start would make a new store.
std::unique_ptr<store::Database> open_to_check(const std::string& location) {
  if (!store::is_shared(location)) {
    const std::string path = store::file_path(location);
    if (const std::error_code fault = store::fault_in_making(path))
      throw store::Failure(ErrorCode::io, fault.message());
    std::error_code ignored;
    if (!std::filesystem::exists(native_path(path), ignored)) return nullptr;
  }
  auto database = store::connect(location, store::Access::read);
  database->execute(database->dialect().begin_reading);
  if (!store::has_tables(*database)) return nullptr;
  store::require_store(*database);
  if (!store::is_shared(location)) store::require_no_orphans(*database);
  database->check();
  return database;
}

void check(const dedicated::StoreOptions& options, const Schema& schema, dedicated::Content* content) {
  const auto say = [&](const std::string& line) {
    if (options.log) options.log(LogLevel::info, line);
  };
  const auto database = open_to_check(options.location);
  if (!database) return say("a start would make a new store at " + store::describe(options.location));
  if (const std::int64_t found = store::format_of(*database); found < store::format)
    say("a start would upgrade the store from format " + std::to_string(found) + " to " +
        std::to_string(store::format));
  const Report report = plan_update(*database, options, schema, content, Purpose::check).report;
  log_changes(report, options.log, "a start would ");
  require_no_refusal(report);
  if (report.changes.empty()) say("a start would change no saved entity");
}

}  // namespace
}  // namespace tandem::content

namespace tandem::dedicated {

Result<void> check_store(const StoreOptions& options, const Schema& schema, Content* content) {
  return store::attempt("a start would refuse " + store::describe(options.location) + ": ",
                        [&] { content::check(options, schema, content); });
}

}  // namespace tandem::dedicated
