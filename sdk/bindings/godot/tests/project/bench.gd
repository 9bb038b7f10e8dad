extends Suite
## Takes the steps of tests/engine/bench/c_bench.cpp in GDScript, and prints their times in the same way.

const ONE := {amount = 1}
const FRAMES := 20

var _stage: Stage
var _simulator: int
var _ids := PackedInt64Array()
var _waiting: Array[TandemCommand] = []
var _heard := 0
var _steps := 0
var _times: Dictionary[String, Array] = {}


func run() -> void:
	for count: int in [100, 1000, 10_000]:
		_ids.resize(count)
		_times.clear()
		for game in 3 if count < 10_000 else 1:
			_play()
		for step in _times:
			_times[step].sort()
			print("bindings | %s | GDScript | %f" % [step, 1000.0 * _times[step][_times[step].size() >> 1] / count])


func _play() -> void:
	var schema := TandemSchema.new()
	schema.add_property("position", Tandem.VEC3, {precision = 0.01})
	schema.add_property("list", Tandem.LIST, {element = Tandem.INT32})
	schema.add_property("has_fired", Tandem.BOOL)
	Tandem.schema_allow_attachment(schema.handle, schema.id_of("position"), 0)
	var controls := schema.add_controls("fire", {is_down = Tandem.BOOL}, _fire)
	var simulation := Tandem.simulation_create(
		schema.handle, {types = ["ball"], controls = [controls.handle], listener = self}
	)
	_stage = add(Stage.new(schema, true))
	_simulator = Tandem.simulator_create(_stage.server.handle, simulation)
	_stage.server.command("price").connect(_defer)
	_stage.server.ticking.connect(_answer)
	_stage.client.follow("position")
	_stage.client.entity_created.connect(_hear.unbind(1))
	_stage.client.entity_confirmed.connect(_hear.unbind(2))
	_stage.client.entity_destroyed.connect(_hear.unbind(2))
	_stage.client.event("hit").connect(_hear.unbind(2))
	_stage.start()
	for repeat in 3:
		_play_round(_stage.server.world)
	_predict(_stage.server.world, controls)
	Tandem.release(_simulator)
	Tandem.release(simulation)
	_stage.free()


func _play_round(world: TandemWorld) -> void:
	var start := Time.get_ticks_usec()
	for index in _ids.size():
		_ids[index] = world.create("ball", {position = Vector3.ZERO}).id
	_keep("create", _since(start))
	_hear_all("spawn")
	var recorder := Tandem.recorder_create(_stage.server.handle, null, {keep_last_ms = 10_000})
	_move(world, _stage.client.view)
	_replay(recorder)

	start = Time.get_ticks_usec()
	for id in _ids:
		_stage.server.send("hit", ONE, Tandem.TO_VIEWERS, id)
	_keep("send", _since(start))
	_hear_all("event")

	start = Time.get_ticks_usec()
	for id in _ids:
		_ask()
	_keep("answer", _hear_all("ask", _since(start)))

	start = Time.get_ticks_usec()
	Tandem.simulator_step(_simulator)
	_keep("step", _since(start))

	var items := range(_ids.size())
	world.find(_ids[0]).list = items
	_serve()
	items[_ids.size() >> 1] = -1
	start = Time.get_ticks_usec()
	world.find(_ids[0]).list = items
	_keep("list", _since(start))
	for id in _ids:
		world.find(id).destroy()
	_hear_all("removal")


func _replay(recorder: int) -> void:
	var start := Time.get_ticks_usec()
	var replay := Tandem.replay_create(_stage.server.schema.handle)
	Tandem.replay_open_recorder(replay, recorder)
	Tandem.replay_advance(replay, 10)
	Tandem.poll(replay)
	same(Tandem.list(replay).size(), _ids.size())
	Tandem.release(replay)
	Tandem.release(recorder)
	_keep("replay", float(_since(start)) / FRAMES)


func _predict(world: TandemWorld, controls: TandemControls) -> void:
	var player := world.create("ball", {position = Vector3.ZERO})
	var input := {is_down = false}
	_stage.server.accept(controls).give(player, _stage.server.clients()[0])
	_stage.server.ticking.connect(func() -> void: Tandem.simulator_step(_simulator))
	_stage.client.predict(controls, func() -> Dictionary: return input)
	_stage.run(30)
	input.is_down = true
	_hear_all("fire", 0, 2)
	for id in _ids:
		world.create("ball", {position = Vector3.ZERO})
	_hear_all("join")
	for frame in range(1, FRAMES + 1):
		player.position = Vector3(frame, 0, 0)
		_serve()
		_steps = 0
		var time := _poll()
		if _steps > 1:
			_keep("rollback", float(time) / _steps)


func _move(world: TandemWorld, view: TandemWorld) -> void:
	var balls := world.entities()
	var shown := view.entities()
	var places := PackedVector3Array()
	places.resize(_ids.size())
	var drawn := places.duplicate()
	for frame in range(1, FRAMES + 1):
		var bulk := frame % 2 == 1
		places.fill(Vector3(frame, 0, 0))
		var start := Time.get_ticks_usec()
		if bulk:
			world.write("position", _ids, places)
		else:
			for index in balls.size():
				balls[index].position = places[index]
		_keep("write" if bulk else "set", _since(start))
		_serve()
		_keep("receive", _poll())
		start = Time.get_ticks_usec()
		if bulk:
			drawn = view.read("position", _ids)
		else:
			for index in shown.size():
				drawn[index] = shown[index].position
		_keep("read" if bulk else "get", _since(start))
	drawn.sort()
	check(drawn[0].x > 0 and drawn[-1].x < FRAMES, "All are just behind the server")


# Keeps the client's time, and gives the server's.
func _hear_all(step: String, polling := 0, each := 1) -> int:
	var serving := 0
	_heard = 0
	for tick in 1000:
		if _heard < each * _ids.size():
			serving += _serve()
			polling += _poll()
	same(_heard, each * _ids.size())
	_keep(step, polling)
	return serving


func _serve() -> int:
	var start := Time.get_ticks_usec()
	_stage.server.tick()
	Tandem.network_advance(_stage.network, 20)
	return _since(start)


func _poll() -> int:
	var start := Time.get_ticks_usec()
	_stage.client.poll()
	return _since(start)


func _hear() -> void:
	_heard += 1


func _ask() -> void:
	var reply := await _stage.client.ask("price", ONE)
	_heard += reply.body.amount


func _defer(command: TandemCommand) -> void:
	command.defer()
	_waiting.append(command)


func _answer() -> void:
	for command in _waiting:
		command.reply(ONE)
	_waiting.clear()


func _fire(player: TandemEntity, input: Dictionary, step: TandemStep) -> void:
	if input.is_down and not player.has_fired:
		player.has_fired = true
		for id in _ids:
			Tandem.step_attach(step.handle, step.spawn("spark", player), player)


func _on_step(info: Dictionary) -> void:
	_steps += 1
	for ball in TandemStep.new(info, _stage.server.schema).entities():
		ball.position += Vector3.UP


func _since(start: int) -> int:
	return Time.get_ticks_usec() - start


func _keep(step: String, microseconds: float) -> void:
	_times.get_or_add(step, []).append(microseconds)
