#pragma once

#include <tandem/store.hpp>

#include "store/saver.hpp"

namespace tandem::fleet {

using store::Clock;

/// What the parts of a zone share.
struct Context {
  void log(LogLevel level, const std::string& text) const {
    if (options.log) options.log(level, text);
  }
  /// While the database is failing, only saves are sent to it, so that no backlog of queries builds up.
  Status database_works() const { return saver.last_attempt() ? worker.last_heartbeat() : saver.last_attempt(); }

  Handle<Server> server;  ///< The zone calls its parts only while the server exists.
  const dedicated::StoreOptions& options;
  store::Lease& lease;
  store::Worker& worker;
  store::Saver& saver;
};

/// IDs and records, copied on the worker's thread for use on the main thread.
using Fetched = std::vector<std::pair<EntityId, std::string>>;

inline Fetched fetch(store::Database& database, const std::string& condition,
                     const std::vector<store::SqlValue>& values) {
  Fetched fetched;
  store::read_entities(database, condition, values,
                       [&](const store::StoredEntity& row) { fetched.emplace_back(row.id, row.record); });
  return fetched;
}

inline Fetched fetch_entities_of(store::Database& database, UserId user) {
  return fetch(database, "user_id = ?1 AND user_id <> 0 ORDER BY id", {store::sql_value(user)});
}

}  // namespace tandem::fleet
