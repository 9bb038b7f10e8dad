#pragma once

#include <tandem/dedicated.hpp>

namespace tandem::dedicated {

/// Loads the keys. Refuses to let other machines in unless the operator has said who may join.
Result<ServerOptions> server_options(const Config& config);

}  // namespace tandem::dedicated
