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
  /// While it does not, nothing but saves is asked of it, so that no queue grows.
  Status database_works() const { return saver.trouble() ? worker.health() : saver.trouble(); }

  Handle<Server> server;  ///< The zone calls its parts only while there is one.
  const dedicated::StoreOptions& options;
  store::Lease& lease;
  store::Worker& worker;
  store::Saver& saver;
};

/// Records on their way from the worker's thread.
using Fetched = std::vector<std::pair<EntityId, std::string>>;

inline Fetched fetch(store::Database& database, const std::string& condition, const std::vector<store::Cell>& cells) {
  Fetched fetched;
  store::read_entities(database, condition, cells,
                       [&](const store::StoredEntity& row) { fetched.emplace_back(row.id, row.record); });
  return fetched;
}

}  // namespace tandem::fleet
