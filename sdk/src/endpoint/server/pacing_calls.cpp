#include "endpoint/server/pacing_calls.hpp"

#include "base/describe.hpp"

namespace tandem::endpoint {

Status PacingCalls::set_budget(ClientId client, std::uint32_t bytes_per_second) {
  const Result<ClientEntry*> found = sessions_.get(client);
  if (!found) return logger_.fail(found.error());
  if (bytes_per_second < least_bytes_per_second) {
    return logger_.fail(ErrorCode::invalid_argument,
                        "a budget must be at least 1000 bytes a second, not " + std::to_string(bytes_per_second));
  }
  (*found)->session.set_budget(bytes_per_second);
  return {};
}

Status PacingCalls::set_send_rate(ClientId client, int snapshots_per_second) {
  const Result<ClientEntry*> found = sessions_.get(client);
  if (!found) return logger_.fail(found.error());
  if (snapshots_per_second < 0 || snapshots_per_second > shared_.options.tick_rate) {
    return logger_.fail(ErrorCode::invalid_argument, "a send rate must lie between 0 and the tick rate, not " +
                                                         std::to_string(snapshots_per_second));
  }
  (*found)->session.set_send_rate(snapshots_per_second);
  has_own_send_rates_ = true;
  return {};
}

Shown PacingCalls::shown(ClientId client, EntityId entity, double moment) const {
  const ClientEntry* found = longest_lookback() != 0 ? sessions_.find(client) : nullptr;
  const Tick now = shared_.history.now();
  const bool is_past = moment <= static_cast<double>(now);
  if (found == nullptr || !found->session.rates().is_following() || !is_past) return {moment};
  return found->session.rates().shown(entity, moment, now);
}

// A second of extra delay, and one more back to an update that arrived.
Tick PacingCalls::longest_lookback() const {
  const bool skips_ticks = has_own_send_rates_ || shared_.options.send_rate != 0 || rules_.has_had_intervals();
  return skips_ticks ? 2 * static_cast<Tick>(shared_.options.tick_rate) : 0;
}

Status PacingCalls::check_importance(float importance) const {
  if (importance >= 1e-6F && importance <= 1e6F) return {};
  return logger_.fail(ErrorCode::invalid_argument,
                      "importance must lie between 1e-6 and 1e6, not " + std::to_string(importance));
}

Status PacingCalls::check_interval(unsigned ticks) const {
  return ticks != 0 ? Status() : logger_.fail(ErrorCode::invalid_argument, "an interval must be at least 1 tick");
}

Result<const TypeInfo*> PacingCalls::find_type(std::string_view type) {
  Schema& schema = entities_.schema();
  // A game that declares no types may name one before its first entity. In any other, an unknown name is a slip.
  for (std::size_t index = 1; schema.find_type(type) == nullptr && index < schema.type_count(); ++index) {
    if (!schema.type(index).declared) continue;
    return logger_.fail(ErrorCode::not_found, "there is no type " + detail::in_quotes(type) +
                                                  "; check its spelling, or declare it with Schema::add_type()");
  }
  Result<const TypeInfo*> found = schema.find_or_add_type(type);
  return found ? found : logger_.fail(found.error());
}

Status PacingCalls::set_importance(std::string_view type, float importance) {
  if (Status valid = check_importance(importance); !valid) return valid;
  const Result<const TypeInfo*> found = find_type(type);
  if (!found) return found.error();
  rules_.set_type_importance((*found)->index, importance);
  return {};
}

Status PacingCalls::set_importance(EntityId entity, float importance) {
  if (Status valid = check_importance(importance); !valid) return valid;
  if (is_local(entity) || entities_.find(entity) == nullptr) {
    return logger_.fail(ErrorCode::not_found, detail::describe(entity) + " does not exist, or is local");
  }
  rules_.set_importance(entities_.find(entity)->slot(), importance);
  return {};
}

Status PacingCalls::set_interval(std::string_view type, unsigned ticks) {
  if (Status valid = check_interval(ticks); !valid) return valid;
  const Result<const TypeInfo*> found = find_type(type);
  if (!found) return found.error();
  rules_.set_type_interval((*found)->index, ticks);
  return {};
}

Status PacingCalls::set_interval_beyond(float distance, unsigned ticks) {
  if (Status valid = check_interval(ticks); !valid) return valid;
  if (!(distance >= 0)) return logger_.fail(ErrorCode::invalid_argument, "a distance must not be negative");
  rules_.set_interval_beyond(distance, ticks);
  return {};
}

}  // namespace tandem::endpoint
