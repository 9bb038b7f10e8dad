// Takes the place of postgresql.cpp and postgresql_url.cpp in a build without libpq.

#include "store/postgresql_url.hpp"

namespace tandem::store {
namespace {

Failure no_postgresql() {
  return {ErrorCode::invalid_argument, "this program was built without PostgreSQL; name a SQLite file instead"};
}

}  // namespace

void require_postgresql_url(const std::string& /*url*/) { throw no_postgresql(); }

std::string describe_postgresql(const std::string& /*url*/) { return "postgresql://..."; }

std::unique_ptr<Database> open_postgresql(const std::string& /*url*/, Access /*access*/,
                                          std::chrono::milliseconds /*timeout*/) {
  throw no_postgresql();
}

}  // namespace tandem::store
