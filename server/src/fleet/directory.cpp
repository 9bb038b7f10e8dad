#include <tandem/directory.hpp>

#include <mutex>

#include <tandem/ticket.hpp>

#include "fleet/listing.hpp"
#include "store/tables.hpp"

namespace tandem::dedicated {

class Directory::Impl {
 public:
  explicit Impl(std::string location) : location_(std::move(location)) {}

  /// The connection is kept between calls and may have died since, so a failure on it is retried once on a new one.
  template <class Query, class T = std::invoke_result_t<Query, store::Database&>>
  Result<T> query(const Query& run) {
    const std::lock_guard lock(mutex_);
    while (true) {
      const bool kept = database_ != nullptr;
      Result<T> answer = store::attempt("cannot ask " + store::describe(location_) + ": ", [&] {
        if (kept) return run(*database_);
        database_ = store::connect(location_, store::Access::write, std::chrono::seconds(5));
        store::require_store(*database_);
        return run(*database_);
      });
      if (!answer) database_.reset();
      if (answer || !kept) return answer;
    }
  }

 private:
  std::string location_;
  std::mutex mutex_;
  std::unique_ptr<store::Database> database_;
};

namespace {

std::optional<std::string> emptiest_zone(store::Database& database) {
  std::optional<ZoneInfo> best;
  for (const ZoneInfo& zone : fleet::list_zones(database)) {
    if (zone.up && zone.capacity > 0 && (!best || zone.clients * best->capacity < best->clients * zone.capacity))
      best = zone;
  }
  return best ? std::optional(best->name) : std::nullopt;
}

}  // namespace

Directory::Directory(std::string location) : impl_(std::make_unique<Impl>(std::move(location))) {}
Directory::~Directory() = default;

Result<std::vector<ZoneInfo>> Directory::zones() { return impl_->query(fleet::list_zones); }

Result<Pass> Directory::pass(const TicketSecretKey& signing_key, UserId user, const std::string& zone,
                             const std::string& ticket_data) {
  if (!user) return Error{ErrorCode::invalid_argument, "a pass needs a user, from 1 up"};
  if (auto named = store::attempt("", [&] { store::require_zone_name(zone); }); !named && !zone.empty())
    return named.error();
  const auto answer = impl_->query([&](store::Database& database) -> Result<ZoneInfo> {
    std::optional<std::string> name = fleet::home_of(database, user);
    if (!name) name = zone.empty() ? emptiest_zone(database) : zone;
    if (!name) return Error{ErrorCode::refused, "no zone is up"};
    return fleet::reserve_place(database, *name, user);
  });
  if (!answer) return answer.error();
  const Result<ZoneInfo>& chosen = *answer;
  if (!chosen) return chosen.error();
  const auto ticket = mint_ticket(signing_key, {user, chosen->key, ticket_data});
  if (!ticket) return ticket.error();
  return Pass{chosen->name, chosen->address, *ticket};
}

}  // namespace tandem::dedicated
