#pragma once

#include <tandem/data/rules.hpp>
#include <tandem/entity_row.hpp>

namespace tandem::dedicated {

/// The rows of all of a world file's tables. Relative paths start from `folder`. It creates nothing.
Result<std::vector<EntityRow>> read_tables(const Schema& schema, const data::Rules& rules, const std::string& folder);

}  // namespace tandem::dedicated
