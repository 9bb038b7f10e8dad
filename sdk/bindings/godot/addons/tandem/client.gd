class_name TandemClient
extends TandemEndpoint
## Mirrors a server's entities. It polls in each frame, before other nodes process.

## The first full view has arrived.
signal synced
## The session has ended, or could not begin. [param code] is a ReasonCode.
signal disconnected(code: int, text: String)

const _GLIDING: Array[int] = [Tandem.FLOAT, Tandem.DOUBLE, Tandem.VEC2, Tandem.VEC3, Tandem.DVEC3, Tandem.QUAT]

## The only public key to accept from a server. Empty accepts any.
@export var server_key := ""
## Any of the C++ InterpolationOptions, such as [code]min_delay_ms[/code].
@export var view_options: Dictionary[String, Variant] = {}
@export_group("Simulated link")
## Added in each direction.
@export_range(0, 1000, 1, "suffix:ms") var latency := 0
@export_range(0, 1000, 1, "suffix:ms") var jitter := 0
@export_range(0, 1, 0.01) var loss := 0.0

var _waiting_for_sync: Array[Callable] = []
var _followed: Dictionary[StringName, bool] = {}
var _smoothed: Dictionary[int, Dictionary] = {}  # The teleports of each property that glides.
var _predictions: Array[TandemPrediction] = []
var _replies: Dictionary[int, TandemReply] = {}


func _init() -> void:
	super()
	process_priority = -1000


func _process(_delta: float) -> void:
	if not _handles.is_empty():
		poll()


## [param address] is HOST:PORT. It never blocks: [signal synced] or [signal disconnected] follows.
func connect_to(address: String, ticket := "") -> Error:
	if latency > 0 or jitter > 0 or loss > 0:
		Tandem.client_simulate(handle, latency, jitter, loss)
	return Tandem.client_connect(handle, address, ticket) if ticket else Tandem.client_connect(handle, address)


func leave() -> Error:
	return Tandem.client_disconnect(handle)


## The members of tandem_client_info, such as [code]id[/code] and [code]round_trip_seconds[/code].
func describe() -> Dictionary:
	return Tandem.client_describe(handle)


func send(command: StringName, body := {}, target: TandemEntity = null, delivery := Tandem.RELIABLE) -> Error:
	return Tandem.client_send(handle, {name = command, fields = body, delivery = delivery}, target)


## Sends a command, and gives the server's answer when awaited.
func ask(command: StringName, body := {}, target: TandemEntity = null) -> TandemReply:
	var reply := TandemReply.new()
	if Tandem.client_ask(handle, {name = command, fields = body}, target, reply.get_instance_id()) != OK:
		reply.error = Tandem.last_error()
		return reply
	_replies[reply.get_instance_id()] = reply
	await reply.arrived
	return reply


## Emitted when [member view] reaches an event of this name, with its body, and the entity that it is about or null.
func event(called: StringName) -> Signal:
	return _signal("event " + called, func() -> void: Tandem.client_subscribe(view.handle, called))


## Moves the entity that the server gives this client at once. [param read_input] gives the input's Dictionary in each
## frame. [param prediction_options] are any of the C++ PredictionOptions.
func predict(controls: TandemControls, read_input: Callable, prediction_options := {}) -> TandemPrediction:
	var made := _own(Tandem.prediction_create(handle, controls.handle, prediction_options))
	if made == 0:
		return null
	Tandem.view_add_prediction(view.handle, made)
	for property in _smoothed:
		Tandem.prediction_smooth(made, property, _smoothed[property])
	_predictions.append(TandemPrediction.new(made, world.schema, controls, read_input))
	return _predictions[-1]


func follow(property: StringName, beyond := 0.0, counter := &"") -> void:
	if _handles.is_empty() or not describe().synced:
		_waiting_for_sync.append(follow.bind(property, beyond, counter))  # The schema may be yet to come.
		return
	var id := world.schema.id_of(property)
	if id == 0 or property in _followed:
		return
	_followed[property] = true
	if world.schema.describe(property).kind not in _GLIDING:
		Tandem.view_add(view.handle, id, {beyond = -1})
		return
	_smoothed[id] = _teleports(beyond, counter)
	Tandem.view_add(view.handle, id, _smoothed[id])
	for prediction in _predictions:
		Tandem.prediction_smooth(prediction.handle, id, _smoothed[id])


## One frame's work. Call it yourself only after [code]set_process(false)[/code].
func poll() -> void:
	var shown := view  # It must exist before the first entities arrive.
	for notice: Dictionary in Tandem.poll(handle):
		_tell_of_world(notice)
	for prediction in _predictions:
		prediction.update(shown)
	for notice: Dictionary in Tandem.poll(shown.handle):
		_tell_of_view(notice)
	updated.emit()


func _open() -> TandemWorld:
	var settings := {network = network}
	if server_key:
		settings.server_key = server_key
	var client := _own(Tandem.client_create_with(schema.handle if schema else 0, settings, options))
	if schema == null:
		schema = TandemSchema.of(client)
	return TandemWorld.new(client, schema)


func _open_view() -> TandemWorld:
	return TandemWorld.new(_own(Tandem.view_create(handle, view_options)), schema)


func _tell_of_world(notice: Dictionary) -> void:
	match notice.type:
		Tandem.ON_SYNCED:
			var waiting := _waiting_for_sync
			_waiting_for_sync = []
			for action in waiting:
				action.call()
			synced.emit()
		Tandem.ON_DISCONNECTED:
			disconnected.emit(notice.code, notice.text)
		Tandem.ON_REPLY:
			var reply := _replies[notice.number]
			_replies.erase(notice.number)
			reply.ok = notice.code == Tandem.OK
			reply.body = notice.fields
			reply.error = notice.text
			reply.arrived.emit()
		_:
			super(notice)


func _tell_of_view(notice: Dictionary) -> void:
	if notice.type == Tandem.ON_EVENT:
		var id: int = notice.entity
		emit_signal("event %s" % notice.text, notice.fields, view.find(id))
	else:
		super(notice)
