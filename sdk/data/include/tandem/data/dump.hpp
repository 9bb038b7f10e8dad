#pragma once

#include <string>

#include <tandem/entity_manager.hpp>

namespace tandem::data {

struct DumpOptions {
  /// Also write the properties that no client gets.
  bool server_only = false;
};

/// `{"tick": 90, "entities": {"17": {"type": "orc", "properties": {"health": 100}}}}`, one entity a line, by ID.
/// Values are rounded as clients get them and local entities are left out, so equal worlds give equal text.
std::string dump(const EntityManager& entities, Tick tick, const DumpOptions& options = {});

/// One entity of a dump: `{"type": "orc", "properties": {"health": 100}}`.
std::string dump(const Entity& entity, const DumpOptions& options = {});

}  // namespace tandem::data
