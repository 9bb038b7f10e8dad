#include <cmath>

#include <tandem/controls.hpp>

namespace tandem::detail {
namespace {

template <class Real>
void zero_unless_finite(void* stored, std::size_t size) {
  for (Real& component : std::span(static_cast<Real*>(stored), size / sizeof(Real))) {
    if (!std::isfinite(component)) component = 0;
  }
}

// Declares one of the controls' own properties. A client that adopted the server's schema has it already.
template <class T>
Key<T> find_or_add(Schema& schema, const std::string& name,
                   const PropertyOptions& options = {.audience = Audience::owner, .transient = true}) {
  const Result<Key<T>> adopted = schema.find<T>(name);
  return adopted ? *adopted : schema.add<T>(name, options);
}

}  // namespace

RawControls::RawControls(Schema& schema, std::string_view name, std::size_t input_size, InputLayout fields, Step run)
    : command{std::string(prefix).append(name), Delivery::unreliable},
      applied(find_or_add<std::uint64_t>(schema, command.name + ".applied")),
      ahead(find_or_add<bool>(schema, command.name + ".ahead")),
      layout_property(
          find_or_add<Bytes>(schema, command.name + ".layout",
                             {.default_value = Property::from_text(Kind::bytes, fields.bytes), .transient = true})),
      layout(std::move(fields)),
      input_bytes(input_size),
      step(std::move(run)) {}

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

}  // namespace tandem::detail
