#pragma once

// The client's part of the desync check.

#include <tandem/entity_manager.hpp>

#include "replication/client/remote_schema.hpp"
#include "wire/record.hpp"

namespace tandem::replication {

/// Names what differs from the server's fingerprints, or gives nothing.
std::string find_mismatch(const wire::Check& check, const EntityManager& mirror, const RemoteSchema& remote_schema,
                          Tick tick);
std::string describe_mismatch(const Entity& entity, const std::string& property, const char* how);

}  // namespace tandem::replication
