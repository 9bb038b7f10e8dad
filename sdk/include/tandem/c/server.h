#ifndef TANDEM_C_SERVER_H
#define TANDEM_C_SERVER_H

// A part of <tandem/tandem.h>: who may join a server, what each client sees, and what it is sent first.

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.

// ---- Running

/// In order of admission. Writes up to `capacity` of them, and sets `count` to how many there are.
tandem_status tandem_server_list_clients(tandem_context* context, tandem_handle server, tandem_client_id* clients,
                                         size_t capacity, size_t* count);
/// From 0, a pause, to 100.
tandem_status tandem_server_set_time_scale(tandem_context* context, tandem_handle server, double scale);
/// Sends the client to another server. `ticket` may be null.
tandem_status tandem_server_redirect(tandem_context* context, tandem_handle server, tandem_client_id client,
                                     const char* address, const char* ticket);
/// Ends every session with this reason, and stops listening.
tandem_status tandem_server_close(tandem_context* context, tandem_handle server, uint16_t code, const char* text);
/// Unless `on` is 0, tandem_stats also gives bytes as "property:NAME" and "type:NAME". That slows a tick.
tandem_status tandem_server_itemize(tandem_context* context, tandem_handle server, int32_t on);

// ---- Keys and tickets. The text that these give lasts until the next of them.

enum { TANDEM_SERVER_KEY, TANDEM_TICKET_KEY };
tandem_status tandem_key_generate(tandem_context* context, uint32_t use, const char** secret_key,
                                  const char** public_key);
/// What clients pin, and what tickets name.
tandem_status tandem_server_public_key(tandem_context* context, tandem_handle server, const char** public_key);

typedef struct tandem_ticket {
  uint64_t user;
  const char* server_key;  ///< The public key of the one server that it is for.
  const char* data;        ///< The game's own bytes, up to 512.
  uint32_t data_size;
  uint32_t lifetime_seconds;  ///< 0 is a minute.
} tandem_ticket;

/// Signs a ticket with a secret ticket key, for a login service to hand to a player.
tandem_status tandem_ticket_mint(tandem_context* context, const char* secret_key, const tandem_ticket* ticket,
                                 const char** text);

// ---- Admission

/// Unless `on` is 0, each applicant comes as TANDEM_ON_APPLICANT, and waits for one of the next two calls.
tandem_status tandem_server_screen(tandem_context* context, tandem_handle server, int32_t on);
tandem_status tandem_server_accept(tandem_context* context, tandem_handle server, tandem_client_id client);
/// `code` is a ReasonCode: 16 for "rejected", or from 1000 up for the game's own.
tandem_status tandem_server_reject(tandem_context* context, tandem_handle server, tandem_client_id client,
                                   uint16_t code, const char* text);
/// Between TANDEM_ON_CONNECTED and the next tick, keeps the world from the client until a call with `held` 0.
tandem_status tandem_server_hold(tandem_context* context, tandem_handle server, tandem_client_id client, int32_t held);
/// What the client's ticket says. Either result may be null.
tandem_status tandem_server_identify(tandem_context* context, tandem_handle server, tandem_client_id client,
                                     uint64_t* user, tandem_value* data);

// ---- Interest, beyond the watches and rooms of core.h

enum { TANDEM_AXES_XYZ, TANDEM_AXES_XY, TANDEM_AXES_XZ };
/// Says where entities are: one vector, or two or three numbers. By default it is the vector named "position".
tandem_status tandem_server_set_position(tandem_context* context, tandem_handle server,
                                         const tandem_property* properties, size_t count, uint32_t axes);
/// A watch around a point, which is three doubles. `watch` may be null.
tandem_status tandem_server_watch_point(tandem_context* context, tandem_handle server, tandem_client_id client,
                                        const double* centre, float radius, uint64_t* watch);
tandem_status tandem_server_move_watch(tandem_context* context, tandem_handle server, uint64_t watch,
                                       const double* centre);
/// The spectator is sent what the player is. Player 0 ends that.
tandem_status tandem_server_spectate(tandem_context* context, tandem_handle server, tandem_client_id spectator,
                                     tandem_client_id player);

enum { TANDEM_BY_RULES, TANDEM_SHOWN, TANDEM_HIDDEN };
/// `to` is TANDEM_TO_EVERYONE, TANDEM_TO_CLIENT or TANDEM_TO_ROOM, and `whom` that client or room.
tandem_status tandem_server_set_visibility(tandem_context* context, tandem_handle server, tandem_entity entity,
                                           uint32_t to, uint64_t whom, uint32_t visibility);
/// Keeps an entity from a client. It runs inside tandem_server_tick. Null removes the last one.
tandem_status tandem_server_set_predicate(tandem_context* context, tandem_handle server, tandem_predicate predicate,
                                          void* user);
/// Has the predicate asked again about a client, an entity, or each of them.
tandem_status tandem_server_recheck(tandem_context* context, tandem_handle server, tandem_client_id client,
                                    tandem_entity entity);
/// As of the last tick. Unless `property` is none, also whether the client is in its audience.
tandem_status tandem_server_sees(tandem_context* context, tandem_handle server, tandem_client_id client,
                                 tandem_entity entity, tandem_property property, int32_t* result);

// ---- Pacing

tandem_status tandem_server_set_budget(tandem_context* context, tandem_handle server, tandem_client_id client,
                                       uint32_t bytes_per_second);
tandem_status tandem_server_set_send_rate(tandem_context* context, tandem_handle server, tandem_client_id client,
                                          int32_t snapshots_per_second);
tandem_status tandem_server_set_type_importance(tandem_context* context, tandem_handle server, const char* type,
                                                float importance);
tandem_status tandem_server_set_importance(tandem_context* context, tandem_handle server, tandem_entity entity,
                                           float importance);
/// Sends the changes of a type's entities only every so many ticks.
tandem_status tandem_server_set_interval(tandem_context* context, tandem_handle server, const char* type,
                                         uint32_t ticks);
/// The same for entities further than `distance` from all of a client's watches.
tandem_status tandem_server_set_interval_beyond(tandem_context* context, tandem_handle server, float distance,
                                                uint32_t ticks);
/// Makes one change of what happens to these entities in this tick.
tandem_status tandem_server_link(tandem_context* context, tandem_handle server, const tandem_entity* entities,
                                 size_t count);

// NOLINTEND(modernize-*,readability-identifier-naming)

#endif
