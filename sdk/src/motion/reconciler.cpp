#include "motion/reconciler.hpp"

#include "model/access.hpp"
#include "motion/blender.hpp"
#include "motion/own_properties.hpp"

namespace tandem::motion {
namespace {

// Half a step is the server's rounding. The other half is room for arithmetic that differs between machines.
constexpr double steps_if_exact = 1.01;
constexpr double steps_if_rounded = 4;

bool agree(const PropertyInfo& info, const void* predicted, const EntityState& state, const void* told, double steps) {
  if (is_fixed(info.kind) ? std::memcmp(predicted, told, fixed_size(info.kind)) == 0
                          : state.get(info).equals(predicted))
    return true;
  if (info.options.precision == 0) return false;
  if (is_collection(info.kind)) return rounded(info, *static_cast<const Collection*>(predicted)).equals(told);
  if (!is_real(info.kind)) return false;
  const Blender blender(info);
  const Components error = blender.difference(blender.read(predicted), blender.read(told));
  const auto is_small = [&](double component) { return std::abs(component) <= info.options.precision * steps; };
  return std::ranges::all_of(error, is_small) || rounded(info, Property::from_fixed(info.kind, predicted)).equals(told);
}

/// Whether the server would have sent the property, had the entity had it.
bool would_be_told(const PropertyInfo& info, bool owns) {
  const Audience audience = info.options.audience;
  return audience == Audience::everyone ||
         (owns ? audience != Audience::server && audience != Audience::others : audience == Audience::others);
}

}  // namespace

// Another player's last input is state like any other: when it changes, the guess was wrong.
bool Reconciler::is_state(const PropertyInfo& info, const Terms& terms) {
  if (info.id.index >= roles_.size()) roles_.resize(info.id.index + 1);
  Role& role = roles_[info.id.index];
  if (role == Role::unknown) {
    role = is_progress(info) ? Role::progress : Role::state;
    if (std::ranges::count(controls_.last_input, info.id) != 0) role = Role::last_input;
  }
  return role == Role::state || (role == Role::last_input && !terms.is_steered);
}

template <class Values, class Found>
void Reconciler::compare(const Values& predicted, const EntityState& told, const Terms& terms, Found found) {
  const double steps = terms.is_exact ? steps_if_exact : steps_if_rounded;
  std::size_t shared = 0;
  told.for_each_value([&](const PropertyInfo& info, const void* value) {
    const void* own = predicted.find_value(info.id);
    if (own != nullptr) ++shared;
    if (is_state(info, terms) && (own == nullptr || !agree(info, own, told, value, steps))) found(info);
  });
  std::size_t count = 0;
  predicted.for_each_value([&](const PropertyInfo&, const void*) { ++count; });
  if (count == shared) return;
  predicted.for_each_value([&](const PropertyInfo& info, const void*) {
    if (told.find_value(info.id) == nullptr && would_be_told(info, told.owner() == terms.viewer)) found(info);
  });
}

bool Reconciler::differs(const EntityState& predicted, const EntityState& told, const Terms& terms) {
  if (!predicted.exists() || !told.exists()) return predicted.exists() != told.exists();
  bool result = predicted.owner() != told.owner();
  compare(predicted, told, terms, [&](const PropertyInfo&) { result = true; });
  return result;
}

Reconciler::Outcome Reconciler::adopt(Entity& copy, const EntityState& told, const Terms& terms) {
  detail::Access::set_owner(copy, told.owner());
  wrong_.clear();
  compare(copy, told, terms, [&](const PropertyInfo& info) { wrong_.push_back(&info); });
  Outcome outcome = wrong_.empty() ? Outcome::unchanged : Outcome::changed;
  for (const PropertyInfo* info : wrong_) {
    if (told.find_value(info->id) == nullptr) {
      detail::Access::remove(copy, info->id);
      continue;
    }
    detail::Access::assign(copy, info->id, told.get(*info));
    if (info->options.precision > 0) outcome = Outcome::took_rounded;
  }
  return outcome;
}

}  // namespace tandem::motion
