#include <cmath>

#include <tandem/controls.hpp>

#include "motion/own_properties.hpp"

namespace tandem::detail {
namespace {

template <class Real>
void zero_unless_finite(void* stored, std::size_t size) {
  for (Real& component : std::span(static_cast<Real*>(stored), size / sizeof(Real))) {
    if (!std::isfinite(component)) component = 0;
  }
}

InputProgress declare_progress(Schema& schema, const std::string& name, Audience audience) {
  const PropertyOptions options{.audience = audience, .transient = true};
  return {motion::find_or_add<std::uint64_t>(schema, name + ".applied", options),
          motion::find_or_add<int>(schema, name + ".margin", options),
          motion::find_or_add<bool>(schema, name + ".ahead", options)};
}

}  // namespace

// A guest is not the owner, so its progress has to be for everyone.
RawControls::RawControls(Schema& schema, std::string_view name, InputLayout fields, Run run,
                         const ControlsOptions& options)
    : command{std::string(prefix).append(name), Delivery::unreliable, true},
      of_owner(declare_progress(schema, command.name, Audience::owner)),
      of_guest(declare_progress(schema, command.name + ".guest", Audience::everyone)),
      guest(motion::find_or_add<std::uint32_t>(schema, command.name + ".guest")),
      layout_property(motion::find_or_add<Bytes>(
          schema, command.name + ".layout",
          {.default_value = Property::from_text(Kind::bytes, fields.bytes), .transient = true})),
      layout(std::move(fields)),
      step(std::move(run)),
      when_missing(options.when_missing) {
  const motion::SpawnKeys declared(schema);
}

ClientId RawControls::player_of(const Entity& entity) const {
  if (entity.has(guest)) return ClientId(entity.get(guest));
  return entity.has(of_owner.applied) ? entity.owner() : ClientId();
}

void take_field(std::string_view& bytes, Kind kind, void* stored) {
  const std::size_t size = fixed_size(kind);
  if (kind == Kind::boolean) {
    *static_cast<bool*>(stored) = bytes.front() != 0;
  } else {
    bytes.copy(static_cast<char*>(stored), size);
  }
  bytes.remove_prefix(size);
  if (component_of(kind) == Kind::float64) {
    zero_unless_finite<double>(stored, size);
  } else if (is_real(kind)) {
    zero_unless_finite<float>(stored, size);
  }
}

Property take_field(std::string_view& bytes, Kind kind) {
  alignas(DVec3) std::array<std::byte, sizeof(DVec3)> stored{};
  take_field(bytes, kind, stored.data());
  return Property::from_fixed(kind, stored.data());
}

}  // namespace tandem::detail
