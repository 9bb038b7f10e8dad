#include "stock/tables.hpp"

#include <tandem/store.hpp>

#include "config/settings.hpp"

namespace tandem::dedicated {

Result<std::vector<EntityRow>> read_tables(const Schema& schema, const data::Rules& rules, const std::string& folder) {
  std::vector<EntityRow> all;
  // A table with no rows is far more often a wrong query or a failed export than a wish to remove all its entities.
  const auto add = [&](Result<std::vector<EntityRow>> rows, const std::string& place) -> Status {
    if (!rows) return Error{rows.error().code, place + ": " + rows.error().message};
    if (rows->empty())
      return Error{ErrorCode::not_found, place + ": it gives no rows; if that is meant, take it out of this file"};
    std::ranges::move(*rows, std::back_inserter(all));
    return {};
  };
  for (const auto& [database, query, place, options] : rules.sql) {
    const Status added = add(read_rows(schema, locate(folder, database), query, options.type), place);
    if (!added) return added.error();
  }
  for (const auto& [file, place, options] : rules.csv) {
    if (const Status added = add(data::read_csv(schema, locate(folder, file), options), place); !added)
      return added.error();
  }
  return all;
}

}  // namespace tandem::dedicated
