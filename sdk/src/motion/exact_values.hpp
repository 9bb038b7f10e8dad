#pragma once

#include <string>
#include <vector>

#include <tandem/controls.hpp>

namespace tandem::motion {

/// Values that a mirror has rounded, with every digit. A client that had to take a rounded one into its prediction asks
/// for these, since it would otherwise drift from the server for ever. The server's own values are never altered.
struct ExactValues {
  struct Value {
    EntityId entity;
    std::uint32_t name = 0;  ///< An index into `names`.
    Property value;

    void serialize(auto& archive) { archive(entity, name, value); }
  };
  static constexpr std::size_t most_entities = 64;
  static constexpr double asks_per_second = 4;

  /// It is aimed at the steered entity, and lists those whose values are wanted.
  static Command<List<EntityId>, Bytes> command_of(const detail::RawControls& controls) {
    return {controls.command.name + ".exact", Delivery::reliable, true, 2 * asks_per_second};
  }

  void add(const Entity& entity, const PropertyInfo& property);
  Bytes write() const;
  static Result<ExactValues> read(const Bytes& bytes);
  void serialize(auto& archive) { archive(applied, names, values); }

  std::uint64_t applied = 0;  ///< They are as of this input.
  std::vector<std::string> names;
  std::vector<Value> values;
};

}  // namespace tandem::motion
