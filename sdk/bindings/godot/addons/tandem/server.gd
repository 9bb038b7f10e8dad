class_name TandemServer
extends TandemEndpoint
## Owns the entities, and keeps each client's mirror up to date. It ticks in each physics frame, after other nodes.

## [param user] is from the client's ticket, or 0.
signal client_connected(client: int, user: int)
## [param code] is a ReasonCode.
signal client_disconnected(client: int, code: int, text: String)
## After [code]Tandem.server_screen(handle, true)[/code], a client waits to be accepted or rejected.
signal client_applied(client: int, user: int, data: PackedByteArray)
## Commands and inputs are applied, and what changes now is sent in this tick.
signal ticking

## The public key that signs tickets. Empty admits anyone.
@export var ticket_key := ""

## The text of the server's secret key, which does not belong in a scene. Empty makes a new one.
var secret_key := ""
## Set by [method listen].
var port := 0

var _inputs: Array[TandemInputs] = []
var _past: TandemWorld


func _init() -> void:
	super()
	process_physics_priority = 1000


func _physics_process(_delta: float) -> void:
	if not _handles.is_empty():
		tick()


## [param address] is HOST:PORT, such as [code][::]:7777[/code] for every address. Port 0 picks a free one.
func listen(address: String) -> Error:
	port = Tandem.server_listen(handle, address)
	return OK if port != 0 else ERR_CANT_CREATE


## Ends every session, and stops listening. Freeing the node does that too.
func close(text := "") -> Error:
	const SERVER_CLOSED := 2
	return Tandem.server_close(handle, SERVER_CLOSED, text)


func clients() -> PackedInt64Array:
	return Tandem.server_list_clients(handle)


## Emitted with a [TandemCommand] for each command of this name. Its sender must own its target, or if [param open]
## only see it.
func command(called: StringName, open := false) -> Signal:
	return _signal("command " + called, func() -> void: Tandem.server_handle(handle, called, open, self))


## [param whom] is the client, the room or the entity that [param to] calls for.
func send(
	event: StringName, body := {}, to := Tandem.TO_EVERYONE, whom := 0, delivery := Tandem.RELIABLE
) -> Error:
	return Tandem.server_send(handle, {name = event, fields = body, delivery = delivery}, to, whom)


## Takes the clients' inputs for these controls. [param inputs_options] are any of the C++ InputsOptions.
func accept(controls: TandemControls, inputs_options := {}) -> TandemInputs:
	var made := _own(Tandem.inputs_create(handle, controls.handle, inputs_options))
	if made == 0:
		return null
	_inputs.append(TandemInputs.new(made, world, controls))
	return _inputs[-1]


## Keeps the property's past for [method seen_by]. Give it the same jumps as the clients.
func remember(property: StringName, beyond := 0.0, counter := &"") -> Error:
	return Tandem.rewind_add(_rewind().handle, schema.id_of(property), _teleports(beyond, counter))


## The entities as the client saw them, until the next call.
func seen_by(client: int, moment: float) -> TandemWorld:
	Tandem.rewind_to(_rewind().handle, client, moment)
	return _past


## Does nothing, since a server's view is its world.
func follow(_property: StringName, _beyond := 0.0, _counter := &"") -> void:
	pass


## One tick's work. Call it yourself only after [code]set_physics_process(false)[/code].
func tick() -> void:
	for notice: Dictionary in Tandem.poll(handle):
		_tell_of_world(notice)
		_tell_of_view(notice)
	for inputs in _inputs:
		Tandem.inputs_apply(inputs.handle, inputs)
	ticking.emit()
	Tandem.server_tick(handle)
	updated.emit()


func _open() -> TandemWorld:
	if schema == null:
		schema = TandemSchema.new()
	var settings := {network = network, tick_rate = Engine.physics_ticks_per_second}
	if secret_key:
		settings.key = secret_key
	if ticket_key:
		settings.ticket_key = ticket_key
	return TandemWorld.new(_own(Tandem.server_create_with(schema.handle, settings, options)), schema)


func _open_view() -> TandemWorld:
	return world


func _rewind() -> TandemWorld:
	if _past == null:
		_past = TandemWorld.new(_own(Tandem.rewind_create(handle)), schema)
	return _past


func _tell_of_world(notice: Dictionary) -> void:
	match notice.type:
		Tandem.ON_CONNECTED:
			client_connected.emit(notice.client, notice.number)
		Tandem.ON_DISCONNECTED:
			client_disconnected.emit(notice.client, notice.code, notice.text)
		Tandem.ON_APPLICANT:
			client_applied.emit(notice.client, notice.number, notice.value)
		_:
			super(notice)


func _on_command(notice: Dictionary) -> void:
	emit_signal("command %s" % notice.text, TandemCommand.new(notice, world))
