#pragma once

#include "admin/api.hpp"

namespace tandem::dedicated::admin {

using Predicate = std::function<bool(const Entity&)>;

/// Selects the entities that match every term of a call's `q`, and that its `client` sees.
class Filter {
 public:
  /// Refuses a search that cannot be understood.
  Filter(Context& context, const ApiCall& call);

  ClientId client() const { return client_; }
  /// On the main thread.
  bool admits(const Entity& entity) const {
    return std::ranges::all_of(terms_, [&](const Predicate& term) { return term(entity); }) &&
           (!client_ || interest_.sees(client_, entity.id()));
  }

 private:
  const Interest& interest_;
  ClientId client_;
  std::vector<Predicate> terms_;
};

constexpr bool is_number(Kind kind) { return is_integer(kind) || kind == Kind::float32 || kind == Kind::float64; }
/// NaN for anything but a number.
double number_in(const Property& value);

}  // namespace tandem::dedicated::admin
