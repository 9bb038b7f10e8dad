#pragma once

// What both sides know of a steered entity: its input, and what one tick of that does.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tandem/detail/input_fields.hpp>
#include <tandem/message.hpp>
#include <tandem/step.hpp>

namespace tandem {

/// The most that an input's type may take.
inline constexpr std::size_t max_input_bytes = 128;

/// What the server does in a tick for which a player's input has not arrived.
enum class WhenMissing : std::uint8_t {
  wait,     ///< The entity takes no step, and makes it up later.
  repeat,   ///< It goes on with the last input, less its clicks, for InputsOptions::max_repeat. Then as `neutral`.
  neutral,  ///< It goes on with a default-constructed input.
};

struct ControlsOptions {
  /// `wait` unless set, or `repeat` for the controls of a Simulation.
  std::optional<WhenMissing> when_missing;
};

namespace detail {

struct RawSimulation;

/// The properties in which the server tells a client how its inputs fare. They travel with the state that those led to.
struct InputProgress {
  Key<std::uint64_t> applied;  ///< The number of the entity's last input.
  Key<int> margin;             ///< How many more have arrived. Below 0, how many are missing.
  Key<bool> ahead;             ///< Whether they are piling up.
};

/// Controls, with inputs as bytes.
struct RawControls {
  /// Comes before the name of the controls in those of their commands and properties.
  static constexpr std::string_view prefix = "tandem.";
  using Run = std::function<void(Entity&, std::string_view input, Step&)>;
  RawControls(Schema& schema, std::string_view name, InputLayout fields, Run run, const ControlsOptions& options);

  /// The client whose inputs the entity takes, or none.
  ClientId player_of(const Entity& entity) const;
  const InputProgress& progress_of(const Entity& entity) const { return entity.has(guest) ? of_guest : of_owner; }
  bool waits() const { return when_missing.value_or(WhenMissing::wait) == WhenMissing::wait; }

  Command<> command;
  InputProgress of_owner, of_guest;
  Key<std::uint32_t> guest;  ///< The client that steers the entity, if that is not simply its owner.
  /// No entity has this property. Its default is the layout, which thus reaches clients with the schema.
  Key<Bytes> layout_property;
  InputLayout layout;
  Run step;
  std::optional<WhenMissing> when_missing;

  // For the controls of a Simulation.
  std::shared_ptr<const RawSimulation> simulation;
  std::vector<PropertyId> last_input;  ///< One for each field, so that other clients can go on with it.
};

}  // namespace detail

/// How a player steers an entity. Declare it beside the game's keys, with the same name on both sides.
///
/// `Input` is a number, a bool, a Click, an enum, a vector or an EntityId, or a struct that lists such fields:
///
///     void serialize(auto& fields) { fields(walk, jump); }
///
/// Two builds may differ by fields at the end of any struct in it. Any other difference is a `schema_conflict`.
template <class Input>
class Controls {
  static_assert(sizeof(Input) <= max_input_bytes, "an input is sent many times over; send larger data as a Command");

 public:
  /// `step(Entity&, const Input&, double seconds)` does one tick; its last parameter may be a `Step&` instead. A client
  /// runs it on a copy of the entity, and many times over, so it must change only that and what the Step gives it.
  /// Floats in the input are finite, but otherwise as a client chose. A failure is latched in the schema.
  template <class Run>
  Controls(Schema& schema, std::string_view name, Run step, const ControlsOptions& options = {})
      : raw_(
            schema, name, detail::layout_of<Input>(),
            [step](Entity& entity, std::string_view input, Step& context) {
              if constexpr (std::invocable<const Run&, Entity&, Input, double>) {
                step(entity, detail::unpack_input<Input>(input), context.seconds());
              } else {
                step(entity, detail::unpack_input<Input>(input), context);
              }
            },
            options) {}

  const detail::RawControls& raw() const { return raw_; }

 private:
  friend class Simulation;
  detail::RawControls raw_;
};

}  // namespace tandem
