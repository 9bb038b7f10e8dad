#include "stock/tables.hpp"

#include <tandem/store.hpp>

#include "config/settings.hpp"

namespace tandem::dedicated {

Result<std::vector<EntityRow>> read_tables(const Schema& schema, const data::Rules& rules, const std::string& folder) {
  std::vector<EntityRow> all;
  for (const auto& [database, query, place] : rules.sql) {
    Result<std::vector<EntityRow>> rows = read_rows(schema, locate(folder, database), query);
    if (!rows) return Error{rows.error().code, place + ": " + rows.error().message};
    std::ranges::move(*rows, std::back_inserter(all));
  }
  return all;
}

}  // namespace tandem::dedicated
