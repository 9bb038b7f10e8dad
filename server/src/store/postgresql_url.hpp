#pragma once

#include <string>

#include "store/database.hpp"

namespace tandem::store {

void require_postgresql_url(const std::string& url);
/// Without the user and the password.
std::string describe_postgresql(const std::string& url);

/// Where a store is stricter than libpq's defaults. Each is false if the URL, the environment or a service file sets
/// it.
struct PostgresqlDefaults {
  bool requires_tls = false;      ///< A host is on another machine, where libpq would trust any that answers.
  bool requires_primary = false;  ///< libpq would stop at the first host that answers, even a standby.
};

PostgresqlDefaults defaults_for(const std::string& url, Access access);

}  // namespace tandem::store
