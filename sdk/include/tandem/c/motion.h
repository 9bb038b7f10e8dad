#ifndef TANDEM_C_MOTION_H
#define TANDEM_C_MOTION_H

// A part of <tandem/tandem.h>: interpolation, prediction and lag compensation.

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.

// Each of these is a world, which tandem_get, tandem_read and tandem_list take. A client's frame is: poll the client,
// update the prediction, poll the view, and draw from the view. Text that is read from one lasts until it is
// next polled, updated or rewound, or until the step ends.

/// Says which changes of a property are jumps, with nothing in between. Where it is a parameter, null is none.
typedef struct tandem_teleports {
  double beyond;            ///< Any change by more than this in one tick. 0 is none, and below 0 every change.
  tandem_property counter;  ///< Any change in a tick in which this property changes too.
} tandem_teleports;

// ---- Views

/// Shows the entities of a client or a replay as they were a moment ago. tandem_poll on it gives their spawns, removals
/// and events when that moment comes. The options are those of InterpolationOptions.
tandem_status tandem_view_create(tandem_context* context, tandem_handle endpoint, const tandem_field* options,
                                 size_t option_count, tandem_handle* view);
/// Follows a property. One that has no values in between changes at the moment of its tick.
tandem_status tandem_view_add(tandem_context* context, tandem_handle view, tandem_property property,
                              const tandem_teleports* teleports);
/// Shows what the prediction predicts, with its spawns and removals, and gives TANDEM_ON_CONFIRMED.
tandem_status tandem_view_add_prediction(tandem_context* context, tandem_handle view, tandem_handle prediction);
/// What is being shown, in ticks.
tandem_status tandem_view_moment(tandem_context* context, tandem_handle view, double* moment);

// ---- Steps, which a server and its clients share

/// One field of an input. To steer a C++ server, list those of its input in order.
typedef struct tandem_input_field {
  /// Its kind is the field's: a bool, a number, a vector, a quaternion or an entity. With TANDEM_STRUCT it stands
  /// for no value, but groups the next `count` fields, as a struct inside a C++ input does.
  tandem_value default_value;
  uint8_t bits;      ///< 8 or 16 for an integer that is narrower than its kind.
  uint8_t is_click;  ///< For a bool that is set in the frame of a click, and that exactly one tick then sees.
} tandem_input_field;

typedef struct tandem_step {
  /// The entities as of this tick, until the callback returns. tandem_list gives those of the simulation, by ID. Those,
  /// `entity` and new spawns can be changed and destroyed, and any other can be read.
  tandem_handle world;
  tandem_handle runner;       ///< The prediction, inputs or simulator that runs it.
  tandem_entity entity;       ///< In a player's step, the one that is steered.
  const tandem_value* input;  ///< And a value for each field of its input.
  uint32_t input_count;
  double seconds;
  uint64_t tick;
} tandem_step;

/// A client runs it many times over, so it must change nothing but `world`. It cannot poll, tick, update or release.
typedef void (*tandem_step_callback)(void* user, const tandem_step* step);

enum { TANDEM_WAIT = 1, TANDEM_REPEAT, TANDEM_NEUTRAL };

typedef struct tandem_controls_info {
  const char* name;
  const tandem_input_field* fields;
  uint32_t field_count;
  uint8_t when_missing;  ///< What an entity does without an input. 0 is to wait, or in a simulation to repeat.
  uint8_t is_bare;       ///< For a C++ input that is one value, and no struct.
  tandem_step_callback step;
  void* user;
} tandem_controls_info;

/// Declares how a player steers an entity. Do it on both sides; a client that adopts the schema does it once synced.
tandem_status tandem_controls_create(tandem_context* context, tandem_handle schema, const tandem_controls_info* info,
                                     tandem_handle* controls);

typedef struct tandem_simulation_info {
  const char* const* types;
  const tandem_handle* controls;
  uint32_t type_count;
  uint32_t controls_count;
  tandem_step_callback step;
  /// May be null. It makes the runner's physics engine agree with `world`, after a rollback, a spawn or a removal.
  tandem_step_callback restore;
  void* user;
} tandem_simulation_info;

/// Declares that the entities of some types move together, before any inputs or prediction of its controls is made.
tandem_status tandem_simulation_create(tandem_context* context, tandem_handle schema,
                                       const tandem_simulation_info* info, tandem_handle* simulation);

/// `source` is the stepped entity that makes it.
tandem_status tandem_step_spawn(tandem_context* context, tandem_handle world, const char* type, tandem_entity source,
                                tandem_entity* entity);
tandem_status tandem_step_attach(tandem_context* context, tandem_handle world, tandem_entity rider,
                                 tandem_entity parent);
/// Guards a sound or a flash: `is_first` is 0 when a replay comes to it again.
tandem_status tandem_step_once(tandem_context* context, tandem_handle world, const char* effect, tandem_entity entity,
                               int32_t* is_first);

// ---- Prediction, on a client

/// The options are those of PredictionOptions.
tandem_status tandem_prediction_create(tandem_context* context, tandem_handle client, tandem_handle controls,
                                       const tandem_field* options, size_t option_count, tandem_handle* prediction);
/// Moves a number, vector or quaternion on in every frame, and fades its corrections in.
tandem_status tandem_prediction_smooth(tandem_context* context, tandem_handle prediction, tandem_property property,
                                       const tandem_teleports* teleports);
/// Narrows a simulation to the client's entities for which the predicate does not give 0. Null is all.
tandem_status tandem_prediction_choose(tandem_context* context, tandem_handle prediction, tandem_predicate predicate,
                                       void* user);
/// Call it after each poll of the client, with a value for each field of the input. `view` is what the player is
/// looking at, or none. `steered` is the player's entity, which may be none yet. That pointer may be null.
tandem_status tandem_prediction_update(tandem_context* context, tandem_handle prediction, const tandem_value* input,
                                       size_t input_count, tandem_handle view, tandem_entity* steered);

// ---- Inputs, on a server

/// The options are those of InputsOptions.
tandem_status tandem_inputs_create(tandem_context* context, tandem_handle server, tandem_handle controls,
                                   const tandem_field* options, size_t option_count, tandem_handle* inputs);
/// Lets the client steer the entity.
tandem_status tandem_inputs_give(tandem_context* context, tandem_handle inputs, tandem_entity entity,
                                 tandem_client_id client);
tandem_status tandem_inputs_take(tandem_context* context, tandem_handle inputs, tandem_entity entity);

/// Does what only the server may, such as dealing damage. `seen` is the moment that the player was looking at. It
/// cannot poll, tick, update or release.
typedef void (*tandem_after_step)(void* user, tandem_entity entity, const tandem_value* input, size_t input_count,
                                  double seen);
/// Steps the entities by the inputs that are due. Call it before each tick. `after_step` may be null.
tandem_status tandem_inputs_apply(tandem_context* context, tandem_handle inputs, tandem_after_step after_step,
                                  void* user);

tandem_status tandem_simulator_create(tandem_context* context, tandem_handle server, tandem_handle simulation,
                                      tandem_handle* simulator);
/// Call it before each tick, after applying inputs.
tandem_status tandem_simulator_step(tandem_context* context, tandem_handle simulator);
/// Has `restore` run before the next step. Call it when the game has moved one of the simulation's entities.
tandem_status tandem_simulator_restore(tandem_context* context, tandem_handle simulator);

// ---- Lag compensation, on a server

/// A world that shows the server's entities as a client saw them. The options are those of LagCompensationOptions.
tandem_status tandem_rewind_create(tandem_context* context, tandem_handle server, const tandem_field* options,
                                   size_t option_count, tandem_handle* rewind);
/// Remembers a number, vector or quaternion from now on. Any other property reads as it is now.
tandem_status tandem_rewind_add(tandem_context* context, tandem_handle rewind, tandem_property property,
                                const tandem_teleports* teleports);
/// Chooses what it shows. `moment` is the client's claim, which is held to what the server believes.
tandem_status tandem_rewind_to(tandem_context* context, tandem_handle rewind, tandem_client_id client, double moment);

// NOLINTEND(modernize-*,readability-identifier-naming)

#endif
