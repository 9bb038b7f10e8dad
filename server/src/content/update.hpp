#pragma once

// What a start does to a zone before it loads: the migration to the present schema, and the update of the content.

#include "content/report.hpp"
#include "content/state.hpp"
#include "store/save.hpp"

namespace tandem::content {

struct Update {
  Report report;
  /// To be written before loading. It changes and removes entities, and remembers the new schema.
  store::Save save;
  /// Entries whose entities are yet to be created. They go into the same save as those, so a crash loses neither alone.
  std::vector<store::SavedEntry> additions;
};

enum class Purpose : std::uint8_t { start, check };

/// Only reads the database. `content`, which may be null, is told what to create.
Update plan_update(store::Database& database, const dedicated::StoreOptions& options, Schema schema,
                   dedicated::Content* content, Purpose purpose);

}  // namespace tandem::content
