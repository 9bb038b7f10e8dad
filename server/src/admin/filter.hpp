#pragma once

#include "admin/api.hpp"

namespace tandem::dedicated::admin {

/// Whose eyes the world is read through: a client's, or with no client the server's own. Main thread only.
struct Viewer {
  bool sees(const Entity& entity) const { return !client || interest.sees(client, entity.id()); }
  /// Whether the entity has the property, as far as this viewer knows.
  bool sees(const Entity& entity, PropertyId property) const {
    return entity.has(property) && (!client || interest.sees(client, entity.id(), property));
  }

  const Interest& interest;
  ClientId client;
};

using Predicate = std::function<bool(const Entity&)>;

/// Selects the entities that match every term of a call's `q`, going only by what its `client` is sent.
class Filter {
 public:
  /// Refuses a search that cannot be understood.
  Filter(Context& context, const ApiCall& call);

  const Viewer& viewer() const { return viewer_; }
  /// On the main thread.
  bool admits(const Entity& entity) const {
    return viewer_.sees(entity) && std::ranges::all_of(terms_, [&](const Predicate& term) { return term(entity); });
  }

 private:
  Viewer viewer_;
  std::vector<Predicate> terms_;
};

constexpr bool is_number(Kind kind) { return is_integer(kind) || kind == Kind::float32 || kind == Kind::float64; }
/// NaN for anything but a number.
double number_in(const Property& value);

}  // namespace tandem::dedicated::admin
