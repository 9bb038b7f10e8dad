#pragma once

#include <vector>

#include <tandem/controls.hpp>

#include "motion/entity_state.hpp"

namespace tandem::motion {

/// Compares what was predicted of an entity with what the server told, and mends what differs.
class Reconciler {
 public:
  /// How the viewer stands to the entity.
  struct Terms {
    ClientId viewer;
    bool is_steered = false;
    bool is_exact = true;  ///< False while its prediction rests on rounded values, which may drift a little.
  };
  enum class Outcome : std::uint8_t { unchanged, changed, took_rounded };

  explicit Reconciler(const detail::RawControls& controls) : controls_(controls) {}

  bool differs(const EntityState& predicted, const EntityState& told, const Terms& terms);
  /// A predicted value that agrees is kept, since it is more exact than a rounded one.
  Outcome adopt(Entity& copy, const EntityState& told, const Terms& terms);

 private:
  /// Calls `found(info)` for each property that differs.
  template <class Values, class Found>
  void compare(const Values& predicted, const EntityState& told, const Terms& terms, Found found);
  bool is_state(const PropertyInfo& info, const Terms& terms);

  enum class Role : std::uint8_t { unknown, state, progress, last_input };

  const detail::RawControls& controls_;
  std::vector<Role> roles_;  // By property.
  std::vector<const PropertyInfo*> wrong_;
};

}  // namespace tandem::motion
