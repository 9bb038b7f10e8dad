#pragma once

#include <tandem/simulation.hpp>

#include "c/context.hpp"

namespace tandem::c {

/// The fields of an input that C has described.
class InputFields {
 public:
  InputFields() = default;
  explicit InputFields(const tandem_controls_info& info);

  std::string pack(std::span<const tandem_value> input) const;
  std::vector<tandem_value> unpack(std::string_view bytes, OutputStorage& storage) const;

  detail::InputLayout layout;

 private:
  /// Takes one field off the front, with any members.
  void describe_next(std::span<const tandem_input_field>& fields);

  std::vector<ValueType> types_;
};

struct DeclaredControls final : Object {
  static constexpr const char* sort = "controls";

  InputFields fields;
  std::optional<detail::RawControls> raw;
};

struct DeclaredSimulation final : Object {
  static constexpr const char* sort = "a simulation";

  std::optional<Simulation> simulation;
};

/// Gives controls or a simulation, which must have been declared in the schema of the other handle.
template <class Declared>
Declared& declared_for(const tandem_context& context, tandem_handle declared, tandem_handle other) {
  auto& found = context.get<Declared>(declared);
  if (*found.schema != context.schema(other))
    fail(ErrorCode::invalid_argument, std::string("the handle names ") + Declared::sort + " of another schema");
  return found;
}

}  // namespace tandem::c
