extends Suite
## The nodes and the calls, on a network in memory.

const Fighter := preload("res://fighter.gd")
const NAMES: Array[String] = ["Zoë Müller", "Ярослав", "李小龍", "محمد", "प्रिया", "🎲👩‍🚀", ""]

var heard := []


func run() -> void:
	for method in get_method_list():
		if method.name.begins_with("test_"):
			print(method.name)
			heard = []
			call(method.name)
			for node in root.get_children():
				node.free()


func hear(...arguments: Array) -> void:
	heard.append(arguments)


func stage_of(kinds: Dictionary, is_shared := false, latency := 0) -> Stage:
	var schema := TandemSchema.new()
	for property: String in kinds:
		schema.add_property(property, kinds[property])
	return add(Stage.new(schema, is_shared, latency))


func spawner_of(endpoint: TandemEndpoint, fields: Dictionary[StringName, String]) -> TandemSpawner:
	var fighter := Fighter.new()
	var label := Label.new()
	label.name = "Label"
	fighter.add_child(label)
	label.owner = fighter
	var spawner := TandemSpawner.new()
	spawner.endpoint = endpoint
	spawner.scenes = {"fighter": scene_of(fighter)}
	spawner.fields = fields
	return add(spawner)


func test_every_kind_travels() -> void:
	var samples := {
		Tandem.BOOL: true, Tandem.INT32: -7, Tandem.UINT32: 4_000_000_000, Tandem.INT64: -(1 << 60), Tandem.UINT64: -1,
		Tandem.FLOAT: 0.5, Tandem.DOUBLE: 0.1, Tandem.VEC2: Vector2(1, 2), Tandem.VEC3: Vector3(1, 2, 3),
		Tandem.DVEC3: Vector3(4, 5, 6), Tandem.QUAT: Quaternion(0, 1, 0, 0), Tandem.STRING: NAMES[0],
		Tandem.BYTES: PackedByteArray([0, 255, 0])
	}
	var kinds := {link = Tandem.ENTITY}
	for kind: int in samples:
		kinds["p%d" % kind] = kind
	var stage := stage_of(kinds)
	stage.server.schema.add_property("links", Tandem.LIST, {element = Tandem.ENTITY})
	stage.server.schema.add_property("bag", Tandem.MAP, {key = Tandem.STRING, element = Tandem.INT32})
	var thing := stage.server.world.create("thing")
	for kind: int in samples:
		thing.set("p%d" % kind, samples[kind])
	thing.link = thing
	thing.links = [thing, thing.id]
	thing.bag = {NAMES[2]: 1}
	thing.edit("bag", Tandem.ASSIGN, "rope", 2)
	stage.start()

	var mirrored := stage.client.world.find(thing.id)
	for kind: int in samples:
		var property := "p%d" % kind
		same(mirrored.get(property), samples[kind])
		var column: Variant = stage.client.world.read(property, [thing.id, thing.id + 99])
		same(column[0], samples[kind])
		same(column[1], stage.client.schema.describe(property).default_value)
		same(stage.server.world.write(property, [thing.id], column.slice(1)), OK)
		same(thing.get(property), column[1])
	same(mirrored.link, thing.id)
	same(mirrored.links, [thing.id, thing.id])
	same(mirrored.bag, {NAMES[2]: 1, "rope": 2})
	same(stage.client.world.read("p1", []), [])


func test_mistakes_are_explained() -> void:
	var stage := stage_of({health = Tandem.INT32})
	var thing := stage.server.world.create("thing")
	stage.start()
	same(thing.set_value("health", "full"), ERR_INVALID_PARAMETER)
	reported("int32")
	same(thing.set_value("health", 1 << 40), ERR_PARAMETER_RANGE_ERROR)
	reported("range")
	same(thing.set_value("health", Color.RED), ERR_INVALID_PARAMETER)
	reported("Color")
	same(thing.get_value("helth"), null)
	reported("helth")
	same(stage.client.world.find(thing.id).set_value("health", 1), ERR_UNAUTHORIZED)
	reported("owner_writes")
	stage.server.schema.add_property("speed", Tandem.FLOAT, {precison = 1})
	reported("'precison' is none of")
	var endless := []
	endless.append(endless)
	stage.client.send("say", {what = endless})
	reported("cannot hold another")
	endless.clear()
	stage.server.world.write("health", [thing.id], [1, 2])
	reported("as many values")
	Tandem.server_tick(stage.server.handle, 1)
	reported("takes only 1")
	Tandem.server_set_budget(stage.server.handle, -1, 1)
	reported("out of range")
	same(stage.server.listen("nowhere"), ERR_CANT_CREATE)
	reported("already listening")
	spawner_of(stage.client, {"health": "Lable:text"})
	reported("Lable:text")
	var thread := Thread.new()
	thread.start(thing.exists)
	thread.wait_to_finish()
	reported("main thread")
	stage.free()
	same(thing.exists(), false)
	reported("Tandem.has")


func test_messages_carry_names_both_ways() -> void:
	var stage := stage_of({})
	var later: Array[TandemCommand] = []
	stage.server.command("echo").connect(func(command: TandemCommand) -> void: command.reply(command.body))
	stage.server.command("no").connect(func(command: TandemCommand) -> void: command.refuse(NAMES[1]))
	stage.server.command("later").connect(func(command: TandemCommand) -> void:
		command.defer()
		later.append(command))
	stage.start()
	var ask := func(command: String, body: Dictionary) -> void:
		var reply := await stage.client.ask(command, body)
		heard.append([reply.ok, reply.body, reply.error])
	ask.call("echo", {NAMES[3]: NAMES})
	ask.call("no", {})
	ask.call("later", {})
	ask.call("later", {})
	stage.run()
	same(heard, [[true, {NAMES[3]: NAMES}, ""], [false, {}, NAMES[1]]])
	later[0].reply({done = true})
	later.clear()
	stage.run()
	same(heard[2], [true, {"done": true}, ""])
	check(not heard[3][0], "A command that is dropped is refused")

	heard = []
	var thing := stage.server.world.create("thing")
	stage.client.event(NAMES[4]).connect(hear)
	stage.run()
	stage.server.send(NAMES[4], {who = thing}, Tandem.TO_VIEWERS, thing.id)
	stage.run()
	same(heard[0][0], {"who": thing.id})
	same(heard[0][1].id, thing.id)


func test_signals_tell_what_happened() -> void:
	var stage := stage_of({health = Tandem.INT32})
	stage.server.client_connected.connect(hear)
	stage.start()
	same(heard.pop_back(), [stage.client.describe().id, 0])
	var thing := stage.server.world.create("thing", {health = 5})
	stage.run()
	stage.client.changed("health").connect(hear)
	thing.health -= 2
	stage.run()
	same(heard.pop_back().slice(1), [3, 5])
	stage.client.entity_destroyed.connect(hear)
	stage.client.disconnected.connect(hear)
	thing.destroy()
	stage.run()
	same(heard.pop_back(), [thing.id, {"health": 3}])
	check(stage.client.stats().size() > 0)
	stage.server.close(NAMES[0])
	Tandem.network_advance(stage.network, 100)
	stage.client.poll()
	same(heard.pop_back(), [2, NAMES[0]])


func test_the_spawner_shows_the_view() -> void:
	var kinds := {position = Tandem.VEC3, name = Tandem.STRING, health = Tandem.INT32, turn = Tandem.FLOAT}
	var stage := stage_of(kinds, true)
	stage.server.schema.add_type("fighter")
	stage.server.schema.add_type("goblin", {parent = "fighter", defaults = {health = 100}})
	var fields: Dictionary[StringName, String] = {
		"position": "position", "name": "Label:text", "health": "health", "turn": ":rotation:y"
	}
	var spawner := spawner_of(stage.client, fields)
	var goblins: Array[TandemEntity] = []
	for called in NAMES:
		goblins.append(stage.server.world.create("goblin", {name = called, position = Vector3.ZERO, turn = 0.5}))
	stage.server.world.create("rock")
	stage.start()
	same(spawner.get_child_count(), NAMES.size())

	var first := spawner.node_of(goblins[0].id)
	goblins[0].destroy()
	spawner.node_of(goblins[1].id).free()  # By the game.
	var last: Fighter = spawner.node_of(goblins[-1].id)
	var places := {}
	for tick in 40:
		goblins[1].position += Vector3.RIGHT
		goblins[-1].position += Vector3.RIGHT
		goblins[-1].health = 100 if tick < 20 else 0
		stage.server.tick()
		for frame in 4:
			Tandem.network_advance(stage.network, 5)
			stage.client.poll()
			places[last.position.x] = true
			check(last.health in [0, 100], "An integer is not blended")
	check(places.size() > 120, "It moves between ticks")
	check(first.is_queued_for_deletion())
	stage.run()
	same(last.position, Vector3(40, 0, 0))
	same(last.rotation.y, 0.5)
	same(last.entity.id, goblins[-1].id)

	var late := spawner_of(stage.server, fields)
	stage.run(1)
	for index in range(2, NAMES.size()):
		same(spawner.node_of(goblins[index].id).get_node("Label").text, NAMES[index])
		same(late.node_of(goblins[index].id).get_node("Label").text, NAMES[index])
	var doomed: Fighter = late.node_of(goblins[-1].id)
	stage.server.ticking.connect(goblins[-1].destroy, CONNECT_ONE_SHOT)
	stage.run(2)
	check(doomed.is_queued_for_deletion())
	same(doomed.position, Vector3(40, 0, 0))


func shoot(player: TandemEntity, input: Dictionary, step: TandemStep) -> void:
	player.position += Vector3.RIGHT * input.walk * step.seconds
	if input.fire:
		step.spawn("fighter", player).position = player.position


func test_a_predicted_spawn_keeps_its_node_and_a_shot_is_rewound() -> void:
	var stage := stage_of({position = Tandem.VEC3}, true, 50)
	var fields := {walk = {kind = Tandem.INT32, bits = 8}, fire = TandemControls.CLICK}
	var controls := stage.server.schema.add_controls("gun", fields, shoot)
	var input := {walk = 0, fire = false}
	var spawner := spawner_of(stage.client, {"position": "position"})
	stage.client.predict(controls, func() -> Dictionary: return input)
	var inputs := stage.server.accept(controls)
	stage.server.remember("position")
	stage.start()
	var deer := stage.server.world.create("deer", {position = Vector3.ZERO})
	stage.server.ticking.connect(func() -> void: deer.position += Vector3.RIGHT)
	inputs.give(stage.server.world.create("player", {position = Vector3.ZERO}), stage.client.describe().id)
	inputs.stepped.connect(func(player: TandemEntity, taken: Dictionary, seen: float) -> void:
		if taken.fire:
			heard.append(stage.server.seen_by(player.get_owner(), seen).find(deer.id).position))
	stage.run(60)

	var aimed_at: Vector3 = stage.client.view.find(deer.id).position
	input.fire = true
	stage.run(1)
	input.fire = false
	stage.run(1)
	same(spawner.get_child_count(), 1)
	same(stage.server.world.ids("fighter").size(), 0)
	stage.run(40)
	same(spawner.get_children(), [spawner.node_of(stage.server.world.ids("fighter")[0])] as Array[Node])
	same(heard.size(), 1)
	check(aimed_at.distance_to(heard[0]) < 0.1, "%s is not %s" % [heard[0], aimed_at])


func _allows_write(_entity: int, value: Variant) -> bool:
	return value < 10


func _on_step(info: Dictionary) -> void:
	var step := TandemStep.new(info, root.get_child(0).server.schema)
	for ball in step.entities("ball"):
		ball.height += 1


func test_callbacks_reach_their_listeners() -> void:
	var stage := stage_of({height = Tandem.INT32}, true)
	var schema := stage.server.schema
	schema.add_property("volume", Tandem.INT32, {owner_writes = true})
	var simulation := Tandem.simulation_create(schema.handle, {types = ["ball"], listener = self})
	var simulator := Tandem.simulator_create(stage.server.handle, simulation)
	var ball := stage.server.world.create("ball", {volume = 0})
	Tandem.simulator_step(simulator)
	same(ball.height, 1)
	Tandem.release(simulator)
	Tandem.release(simulation)

	Tandem.server_check_writes(stage.server.handle, schema.id_of("volume"), self)
	stage.start()
	ball.set_owner(stage.client.describe().id)
	stage.run()
	for volume: int in [9, 11]:
		stage.client.world.find(ball.id).volume = volume
		stage.run()
		same(ball.volume, 9)


func _allows(_client: int, entity: int) -> bool:
	return entity not in heard


func test_the_rest_of_the_c_api_is_there() -> void:
	var stage := stage_of({position = Tandem.VEC2})
	var keys := Tandem.key_generate(Tandem.TICKET_KEY)
	stage.server.ticket_key = keys[1]
	var server := stage.server.handle
	Tandem.server_see_everywhere(server, 0, false)
	Tandem.server_screen(server, true)
	stage.server.client_applied.connect(func(client: int, user: int, data: PackedByteArray) -> void:
		same([user, data.get_string_from_utf8()], [42, NAMES[5]])
		Tandem.server_accept(server, client))
	var recorder := Tandem.recorder_create(server, null, {keep_last_ms = 10_000})
	var near := stage.server.world.create("thing", {position = Vector2(1, 0)})
	heard = [stage.server.world.create("thing", {position = Vector2(2, 0)}).id]
	stage.server.world.create("thing", {position = Vector2(100, 0)})
	var ticket := {user = 42, server_key = Tandem.server_public_key(server), data = NAMES[5]}
	stage.start(Tandem.ticket_mint(keys[0], ticket))
	same(stage.client.world.ids().size(), 0)
	Tandem.server_set_predicate(server, self)
	Tandem.server_watch_point(server, stage.server.clients()[0], Vector2.ZERO, 10)
	stage.run()
	same(stage.client.world.ids(), PackedInt64Array([near.id]))

	var replay := Tandem.replay_create()
	Tandem.replay_open_recorder(replay, recorder)
	Tandem.replay_advance(replay, 0.2)
	Tandem.poll(replay)
	same(TandemWorld.new(replay, TandemSchema.of(replay)).find(near.id).position, Vector2(1, 0))
	Tandem.release(replay)
	Tandem.release(recorder)
