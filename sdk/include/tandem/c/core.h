#ifndef TANDEM_C_CORE_H
#define TANDEM_C_CORE_H

// A part of <tandem/tandem.h>: values, schemas, servers, clients, entities and messages.

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.

/// Changes whenever a struct or a signature here does.
enum { TANDEM_ABI_VERSION = 1 };

typedef struct tandem_context tandem_context;
/// Anything that a context owns. An "endpoint" is a server, a client or a replay. A "world" is an endpoint, or another
/// way to see its entities: a view, a prediction, a step or a rewind. Here and below, 0 is none.
typedef uint64_t tandem_handle;
typedef uint64_t tandem_entity;
typedef uint64_t tandem_property;
typedef uint32_t tandem_client_id;

typedef int32_t tandem_status;
enum {
  TANDEM_OK = 0,
  TANDEM_INVALID_ARGUMENT = 1,
  TANDEM_INVALID_STATE = 2,
  TANDEM_NOT_FOUND = 3,
  TANDEM_ALREADY_EXISTS = 4,
  TANDEM_WRONG_TYPE = 5,
  TANDEM_OUT_OF_RANGE = 6,
  TANDEM_READ_ONLY = 7,
  TANDEM_LIMIT_EXCEEDED = 8,
  TANDEM_MALFORMED = 9,
  TANDEM_IO = 10,
  TANDEM_REFUSED = 11,
  TANDEM_BAD_HANDLE = 100,  ///< Null, released, of another context, or of the wrong sort.
  TANDEM_INTERNAL = 101     ///< Memory ran out, or a callback threw.
};

// ---- Values

enum {
  TANDEM_NONE,
  TANDEM_BOOL,
  TANDEM_INT32,
  TANDEM_UINT32,
  TANDEM_INT64,
  TANDEM_UINT64,
  TANDEM_FLOAT,
  TANDEM_DOUBLE,
  TANDEM_VEC2,
  TANDEM_VEC3,
  TANDEM_QUAT,
  TANDEM_ENTITY,
  TANDEM_STRING,
  TANDEM_BYTES,
  TANDEM_STRUCT,  ///< The bytes of a C++ struct.
  TANDEM_LIST,
  TANDEM_MAP,
  TANDEM_DVEC3
};

/// As in `(tandem_value){.kind = TANDEM_INT32, .as.int32 = 100}`.
typedef struct tandem_value {
  uint32_t kind;
  uint32_t count;  ///< The bytes of `text`, the elements of a list, or the entries of a map.
  union {
    uint8_t boolean;
    int32_t int32;
    uint32_t uint32;
    int64_t int64;
    uint64_t uint64;
    float float32;
    double float64;
    float vector[4];
    tandem_entity entity;
    const double* dvec3;               ///< Three doubles. Those that Tandem gives last as long as its text does.
    const char* text;                  ///< A string, bytes or a struct. Tandem ends its own with a zero byte.
    const struct tandem_value* items;  ///< A list's elements, or a map's keys and values in turn. They do not nest.
  } as;
} tandem_value;

/// A message that is one value in C++ is one field with the name "".
typedef struct tandem_field {
  const char* name;
  tandem_value value;
} tandem_field;

// ---- Contexts

/// Null if `abi_version` is not this library's TANDEM_ABI_VERSION, or memory ran out.
tandem_context* tandem_open(uint32_t abi_version);
/// Releases all that the context owns. Null does nothing. Neither call it from a callback, nor use the context again.
/// Closing the last client waits for any DNS lookup, so that the library can then be unloaded.
void tandem_close(tandem_context* context);
/// The cause and the fix of the last failure. It lasts until the next.
const char* tandem_last_error(const tandem_context* context);
/// An endpoint tells the other side that it left. A schema or a network lives on in the endpoints that use it.
tandem_status tandem_release(tandem_context* context, tandem_handle handle);

enum { TANDEM_LOG_DEBUG, TANDEM_LOG_INFO, TANDEM_LOG_WARNING, TANDEM_LOG_ERROR };
/// It must not call Tandem.
typedef void (*tandem_log_callback)(void* user, int32_t level, const char* line);
/// For the endpoints that are made from now on. With null, warnings and errors go to stderr.
tandem_status tandem_set_log(tandem_context* context, tandem_log_callback callback, void* user);

/// What a server, client, view, prediction, recorder or replay has to tell, such as "bytes_sent". For a server,
/// `client` chooses one client, and 0 all. The fields last until the next of these calls.
tandem_status tandem_stats(tandem_context* context, tandem_handle handle, tandem_client_id client,
                           const tandem_field** fields, size_t* count);

// ---- Schemas. A world can stand for its schema.

enum { TANDEM_EVERYONE, TANDEM_OWNER, TANDEM_OTHERS, TANDEM_SERVER_ONLY, TANDEM_NEARBY, TANDEM_ROOM };

typedef struct tandem_property_info {
  const char* name;
  const char* room;  ///< For TANDEM_ROOM, the uint64 property that holds the room's number. May be null.
  double precision;
  double wrap;
  tandem_value default_value;
  uint8_t kind;
  uint8_t element;  ///< The kind of a list's elements, or of a map's values.
  uint8_t key;      ///< The kind of a map's keys.
  uint8_t bits;     ///< 8 or 16 for an integer or element that is narrower than its 32-bit kind.
  uint8_t key_bits;
  uint8_t audience;
  uint8_t owner_writes;
  uint8_t transient;
} tandem_property_info;

tandem_status tandem_schema_create(tandem_context* context, tandem_handle* schema);
tandem_status tandem_schema_add(tandem_context* context, tandem_handle schema, const tandem_property_info* info,
                                tandem_property* property);
tandem_status tandem_schema_find(tandem_context* context, tandem_handle schema, const char* name,
                                 tandem_property* property);
/// In order of declaration. Writes up to `capacity` of them, and sets `count` to how many there are.
tandem_status tandem_schema_list(tandem_context* context, tandem_handle schema, tandem_property* properties,
                                 size_t capacity, size_t* count);
/// Names last as long as the schema. A default that is a list, map or dvec3 lasts until the next of these calls.
tandem_status tandem_schema_describe(tandem_context* context, tandem_handle schema, tandem_property property,
                                     tandem_property_info* info);

typedef struct tandem_type_info {
  const char* name;
  const char* parent;            ///< A type that it inherits from. May be null.
  const tandem_field* defaults;  ///< Each new entity starts with these.
  uint32_t default_count;
  uint8_t transient;
} tandem_type_info;

tandem_status tandem_schema_add_type(tandem_context* context, tandem_handle schema, const tandem_type_info* info);
/// Lets entities ride on one another, by setting the property `parent`. `rotation` may be none.
tandem_status tandem_schema_allow_attachment(tandem_context* context, tandem_handle schema, tandem_property position,
                                             tandem_property rotation, tandem_property* parent);

// ---- A network in memory, on a virtual clock, for tests

tandem_status tandem_network_create(tandem_context* context, uint32_t latency_ms, double loss, tandem_handle* network);
tandem_status tandem_network_advance(tandem_context* context, tandem_handle network, uint32_t milliseconds);

// ---- Servers

typedef struct tandem_server_options {
  tandem_handle network;   ///< None means encrypted UDP.
  const char* key;         ///< The text of the server's secret key. Null makes a new one.
  const char* ticket_key;  ///< The text of the public key that signs tickets. Null admits anyone.
  int32_t tick_rate;
  uint32_t max_clients;
  int32_t timeout_ms;
  int32_t resume_grace_ms;  ///< Below zero for never.
} tandem_server_options;

/// `options` may be null.
tandem_status tandem_server_create(tandem_context* context, tandem_handle schema, const tandem_server_options* options,
                                   tandem_handle* server);
/// The same, with any of the numbers in ServerOptions and ConnectionLimits, such as "send_rate" and "threads".
tandem_status tandem_server_create_with(tandem_context* context, tandem_handle schema,
                                        const tandem_server_options* options, const tandem_field* more,
                                        size_t more_count, tandem_handle* server);
/// `address` is HOST:PORT, with an IPv6 host in brackets, and port 0 picks a free one. `port` may be null.
tandem_status tandem_server_listen(tandem_context* context, tandem_handle server, const char* address, uint16_t* port);
/// Ends the tick and sends what changed.
tandem_status tandem_server_tick(tandem_context* context, tandem_handle server);
/// `code` is a ReasonCode: 3 for "kicked", or from 1000 up for the game's own.
tandem_status tandem_server_disconnect(tandem_context* context, tandem_handle server, tandem_client_id client,
                                       uint16_t code, const char* text);
/// Whether the client sees entities everywhere, or only within its watches. Client 0 stands for all that have no such
/// setting. A game whose first watch comes after TANDEM_ON_CONNECTED must turn that off before any client joins.
tandem_status tandem_server_see_everywhere(tandem_context* context, tandem_handle server, tandem_client_id client,
                                           int32_t everywhere);
/// From the game's first watch on, a client sees only what is within its own. `watch` may be null.
tandem_status tandem_server_watch(tandem_context* context, tandem_handle server, tandem_client_id client,
                                  tandem_entity centre, float radius, uint64_t* watch);
tandem_status tandem_server_unwatch(tandem_context* context, tandem_handle server, uint64_t watch);
tandem_status tandem_server_join(tandem_context* context, tandem_handle server, tandem_client_id client, uint64_t room);
tandem_status tandem_server_leave(tandem_context* context, tandem_handle server, tandem_client_id client,
                                  uint64_t room);
/// Confines the entity to the members of a room. Room 0 frees it.
tandem_status tandem_server_place(tandem_context* context, tandem_handle server, tandem_entity entity, uint64_t room);

// ---- Clients

typedef struct tandem_client_options {
  tandem_handle network;   ///< None means encrypted UDP.
  const char* server_key;  ///< The text of the only server key to accept. May be null.
  int32_t connect_timeout_ms;
  int32_t timeout_ms;
  int32_t resume_grace_ms;  ///< Below zero for never.
} tandem_client_options;

enum { TANDEM_DISCONNECTED, TANDEM_CONNECTING, TANDEM_CONNECTED, TANDEM_RESUMING };

typedef struct tandem_client_info {
  int32_t state;
  int32_t synced;
  tandem_client_id id;
  int32_t tick_rate;
  uint64_t server_tick;
  double round_trip_seconds;
  double loss;
} tandem_client_info;

/// With no schema it adopts the server's, whose properties can be found once it is synced. `options` may be null.
tandem_status tandem_client_create(tandem_context* context, tandem_handle schema, const tandem_client_options* options,
                                   tandem_handle* client);
/// The same, with any of the numbers in ClientOptions, such as "max_memory_bytes".
tandem_status tandem_client_create_with(tandem_context* context, tandem_handle schema,
                                        const tandem_client_options* options, const tandem_field* more,
                                        size_t more_count, tandem_handle* client);
/// Makes a real link worse, in both directions. `latency_ms` is one way.
tandem_status tandem_client_simulate(tandem_context* context, tandem_handle client, uint32_t latency_ms,
                                     uint32_t jitter_ms, double loss);
/// Never blocks; a failure on the way arrives as TANDEM_ON_DISCONNECTED. `ticket` may be null.
tandem_status tandem_client_connect(tandem_context* context, tandem_handle client, const char* address,
                                    const char* ticket);
tandem_status tandem_client_disconnect(tandem_context* context, tandem_handle client);
tandem_status tandem_client_describe(tandem_context* context, tandem_handle client, tandem_client_info* info);

// ---- What happened

/// Each comment names the members of a tandem_notice that are set.
enum {
  TANDEM_ON_CONNECTED = 1,  ///< On a server: client; number, the ticket's user.
  TANDEM_ON_DISCONNECTED,   ///< code, a ReasonCode; text; on a server, client.
  TANDEM_ON_SYNCED,         ///< On a client, when its first full view has arrived.
  TANDEM_ON_CREATED,        ///< entity; text, its type; client, its owner.
  TANDEM_ON_DESTROYED,      ///< As TANDEM_ON_CREATED; fields, its last values.
  TANDEM_ON_LEFT_VIEW,      ///< As TANDEM_ON_DESTROYED.
  TANDEM_ON_OWNER_CHANGED,  ///< entity; client, its new owner; number, its old one.
  TANDEM_ON_CHANGED,        ///< entity; number, the property; value, which is none once removed; old.
  TANDEM_ON_EVENT,          ///< text, its name; fields; entity, if it went to an entity's viewers.
  TANDEM_ON_REPLY,          ///< number, the question; code, a status; fields if that is TANDEM_OK, or else text.
  TANDEM_ON_COMMAND,    ///< Only for a handler: text, its name; fields; client; number, the user; entity, its target.
  TANDEM_ON_APPLICANT,  ///< After tandem_server_screen: client; number, the ticket's user; value, its data.
  TANDEM_ON_CONFIRMED   ///< On a view: entity; number, the local ID that it had as a predicted spawn.
};

typedef struct tandem_notice {
  int32_t type;
  int32_t code;
  tandem_client_id client;
  uint32_t field_count;
  tandem_entity entity;
  uint64_t number;
  const char* text;
  const tandem_field* fields;
  tandem_value value;
  tandem_value old;
} tandem_notice;

/// Receives, and gives all that happened since the last poll, in order. The entities are already as the last notice
/// leaves them, so one that a notice names may be gone. Pass two nulls to ignore the notices.
/// It also takes a view, which it brings up to date.
tandem_status tandem_poll(tandem_context* context, tandem_handle endpoint, const tandem_notice** notices,
                          size_t* count);
/// Asks for TANDEM_ON_CHANGED from now on. A list or map comes whole each time.
tandem_status tandem_observe(tandem_context* context, tandem_handle endpoint, tandem_property property);

// ---- Entities. The calls that read them take any world, and those that write them a step too.

/// Gives 0 to leave the entity out for that client. It may only read.
typedef int32_t (*tandem_predicate)(void* user, tandem_client_id client, tandem_entity entity);

typedef struct tandem_entity_info {
  const char* type;
  tandem_client_id owner;
} tandem_entity_info;

/// On a server. The fields are its first values. `entity` may be null.
tandem_status tandem_create(tandem_context* context, tandem_handle endpoint, const char* type,
                            const tandem_field* fields, size_t field_count, tandem_entity* entity);
/// One that stays on this machine. It is the only kind that a client can make.
tandem_status tandem_create_local(tandem_context* context, tandem_handle endpoint, const char* type,
                                  const tandem_field* fields, size_t field_count, tandem_entity* entity);
tandem_status tandem_destroy(tandem_context* context, tandem_handle endpoint, tandem_entity entity);
tandem_status tandem_describe(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                              tandem_entity_info* info);
/// Whether it is of this type, or of one that inherits from it.
tandem_status tandem_is_a(tandem_context* context, tandem_handle endpoint, tandem_entity entity, const char* type,
                          int32_t* result);
tandem_status tandem_set_owner(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                               tandem_client_id owner);
/// The entities that are of `type`, unless that is null, and have `property`, unless that is none. Writes up to
/// `capacity` of them in no particular order, and sets `count` to how many there are.
tandem_status tandem_list(tandem_context* context, tandem_handle endpoint, const char* type, tandem_property property,
                          tandem_entity* entities, size_t capacity, size_t* count);

/// The kind is TANDEM_NONE if the entity lacks the property.
tandem_status tandem_get(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                         tandem_property property, tandem_value* value);
/// The same, but a rider's position or rotation is in the world's coordinates, as those of a view always are.
tandem_status tandem_get_in_world(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                                  tandem_property property, tandem_value* value);
/// An integer suits any number that can hold it, and a float or double suits either.
tandem_status tandem_set(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                         tandem_property property, const tandem_value* value);
tandem_status tandem_remove(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                            tandem_property property);

enum { TANDEM_INSERT, TANDEM_ASSIGN, TANDEM_ERASE };
/// Changes one element of a list, where `place` is an integer, or of a map, where it is a key. `value` may be null to
/// erase. Only the edit travels.
tandem_status tandem_edit(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                          tandem_property property, uint32_t edit, const tandem_value* place,
                          const tandem_value* value);

/// Reads one property of many entities into a packed array: three floats each for TANDEM_VEC3, one byte for
/// TANDEM_BOOL. `kind` must be the property's, and TANDEM_DVEC3 or at most TANDEM_ENTITY. An entity that lacks it gives
/// its default. So does one that is gone, for which `found` is 0; if `found` is null, that is an error.
tandem_status tandem_read(tandem_context* context, tandem_handle endpoint, tandem_property property, uint32_t kind,
                          const tandem_entity* entities, size_t count, void* values, uint8_t* found);
/// The reverse. It stops at the first entity that is gone or refuses; the writes before that stand.
tandem_status tandem_write(tandem_context* context, tandem_handle endpoint, tandem_property property, uint32_t kind,
                           const tandem_entity* entities, size_t count, const void* values);

/// The short way to one view. Has each tandem_poll keep track of a number, vector or quaternion, so that it can be
/// drawn moving smoothly. A change by more than `teleport` in one tick is shown as a jump; with 0, none is.
tandem_status tandem_interpolate(tandem_context* context, tandem_handle client, tandem_property property,
                                 double teleport);
/// As tandem_read, but an interpolated property is as it was a moment ago, between two ticks.
tandem_status tandem_read_interpolated(tandem_context* context, tandem_handle client, tandem_property property,
                                       uint32_t kind, const tandem_entity* entities, size_t count, void* values,
                                       uint8_t* found);

// ---- Messages

/// TANDEM_AFTER_VIEW is for a reliable event that must wait until a client has all that is in its view.
enum { TANDEM_RELIABLE, TANDEM_UNRELIABLE, TANDEM_AFTER_VIEW };

typedef struct tandem_message {
  const char* name;
  const tandem_field* fields;
  uint32_t field_count;
  uint32_t delivery;
} tandem_message;

/// Sends a command, aimed at an entity or at none.
tandem_status tandem_client_send(tandem_context* context, tandem_handle client, const tandem_message* command,
                                 tandem_entity target);
/// The same, always reliably. One TANDEM_ON_REPLY follows, with the caller's own number `question`.
tandem_status tandem_client_ask(tandem_context* context, tandem_handle client, const tandem_message* command,
                                tandem_entity target, uint64_t question);
/// Asks a client, a replay or a view for TANDEM_ON_EVENT for the events of this name.
tandem_status tandem_client_subscribe(tandem_context* context, tandem_handle client, const char* name);

enum { TANDEM_TO_EVERYONE, TANDEM_TO_CLIENT, TANDEM_TO_ROOM, TANDEM_TO_VIEWERS };
/// Sends an event. `whom` is the client, the room or the entity that `to` calls for.
tandem_status tandem_server_send(tandem_context* context, tandem_handle server, const tandem_message* event,
                                 uint32_t to, uint64_t whom);

/// Runs inside tandem_poll, so that each command is checked against what the one before it did. It may call anything
/// but tandem_close, and this server's poll, tick and release. The command lasts until it returns.
typedef void (*tandem_command_handler)(void* user, const tandem_notice* command);
/// The sender must own a command's target, or only see it if `open` is not 0. A null handler removes the last one.
tandem_status tandem_server_handle(tandem_context* context, tandem_handle server, const char* name, int32_t open,
                                   tandem_command_handler handler, void* user);
/// From a handler: sets what a client that asked is told. By default that is a reply with no fields.
tandem_status tandem_reply(tandem_context* context, const tandem_field* fields, size_t field_count);
tandem_status tandem_refuse(tandem_context* context, const char* text);
/// From a handler: puts the answer off, until the responder is given to one of the next two calls, which release it.
/// To release it before that is to refuse.
tandem_status tandem_defer(tandem_context* context, tandem_handle* responder);
tandem_status tandem_reply_later(tandem_context* context, tandem_handle responder, const tandem_field* fields,
                                 size_t field_count);
tandem_status tandem_refuse_later(tandem_context* context, tandem_handle responder, const char* text);
/// How many of a command a client may send each second, for the handlers that are set from now on. 0 is no limit.
tandem_status tandem_server_limit_rate(tandem_context* context, tandem_handle server, const char* name,
                                       double per_second);

/// Gives 0 to reject an owner's write. It runs as a command's handler does.
typedef int32_t (*tandem_write_check)(void* user, tandem_entity entity, const tandem_value* value);
/// For a property that is `owner_writes`. A null check removes the last one.
tandem_status tandem_server_check_writes(tandem_context* context, tandem_handle server, tandem_property property,
                                         tandem_write_check check, void* user);

// NOLINTEND(modernize-*,readability-identifier-naming)

#endif
