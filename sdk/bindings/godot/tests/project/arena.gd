extends Suite
## Plays the sample game at a round trip of 100 ms and 5% loss until the server closes, and prints what it then has.
## It takes the server's address and a name.

const Fighter := preload("res://fighter.gd")
const HALF_SIZE := Vector2(24, 15)
const RADIUS := 0.6
const PILLARS: Array[Vector3] = [  # Each is x, y and a radius.
	Vector3(0, 0, 2.5), Vector3(-14, -8, 1.8), Vector3(14, -8, 1.8), Vector3(-14, 8, 1.8), Vector3(14, 8, 1.8),
	Vector3(0, -10, 1.2), Vector3(0, 10, 1.2), Vector3(-9, 0, 1.2), Vector3(9, 0, 1.2)
]

var client := TandemClient.new()
var spawner := TandemSpawner.new()
var id := 0
var shots := 0
var is_over := false


func run() -> void:
	Engine.max_fps = 60
	client.latency = 50
	client.loss = 0.05
	client.disconnected.connect(func(_code: int, _text: String) -> void: is_over = true)
	spawner.endpoint = client
	spawner.scenes = {"player": scene_of(Fighter.new()), "goblin": scene_of(Fighter.new())}
	spawner.fields = {"position": "position", "name": "called", "health": "health"}
	spawner.jump_counter = "spawns"
	add(client)
	add(spawner)
	client.connect_to(OS.get_cmdline_user_args()[0])
	await client.synced

	var input := {walk = Tandem.VEC2, aim = Tandem.FLOAT, fire = TandemControls.CLICK, dash = TandemControls.CLICK}
	var prediction := client.predict(client.schema.add_controls("fighter", input, step), read_keys)
	client.event("shot").connect(count_shot)
	var called := OS.get_cmdline_user_args()[1]
	id = (await client.ask("join", {name = called})).body.fighter
	while prediction.entity == null or spawner.node_of(id) == null:
		await client.updated
	var me: Fighter = spawner.node_of(id)
	same(me.called, called)

	var presses := 0
	while presses < 4 and not is_over:
		presses += int(await press(me))
	while shots == 0 and not is_over:
		Input.action_press("ui_accept")
		await client.updated
		Input.action_release("ui_accept")
		await create_timer(0.3).timeout
	check(not is_over, "The server closed too soon")
	print("Played, at a round trip of %d ms" % (client.describe().round_trip_seconds * 1000))
	await client.disconnected
	var world := {}
	for entity in client.world.entities():
		world[entity.id] = dump(entity)
	print("World: ", JSON.stringify(world, "", true, true))


## As the server dumps it.
func dump(entity: TandemEntity) -> Dictionary:
	var properties := {}
	for property in Tandem.schema_list(client.handle):
		var info := Tandem.schema_describe(client.handle, property)
		if info.audience == Tandem.EVERYONE and entity.has(info.name):
			var value: Variant = entity.get_value(info.name)
			properties[info.name] = [value.x, value.y, value.z] if value is Vector3 else value
	return {type = entity.get_type(), properties = properties}


## Presses a key, and checks that the node moves in that frame. False if the fighter was dead or being thrown about.
func press(me: Fighter) -> bool:
	await create_timer(0.4).timeout
	await client.updated
	var before := me.position
	await client.updated
	if me.position.distance_to(before) > 1e-4 or client.world.find(id).health <= 0:
		return false
	before = me.position
	var key := "ui_right" if is_free(Vector2(before.x + 0.5, before.y)) else "ui_left"
	var frame := Engine.get_process_frames()
	await process_frame
	Input.action_press(key)
	await client.updated
	same(Engine.get_process_frames(), frame + 1)
	var moved := me.position.distance_to(before)
	print("Moved %.4f m in the frame of the press" % moved)
	check(moved > 1e-3 or client.world.find(id).health <= 0)
	await create_timer(0.1).timeout
	Input.action_release(key)
	return true


func read_keys() -> Dictionary:
	var walk := Vector2(Input.get_axis("ui_left", "ui_right"), 0)
	return {walk = walk, aim = 1.0, fire = Input.is_action_pressed("ui_accept"), dash = false}


func count_shot(body: Dictionary, shooter: TandemEntity) -> void:
	check(body.to is Vector2 and body.hit is bool)
	if shooter != null and shooter.id == id:
		shots += 1


# The rest is sdk/examples/arena/game.cpp, without the dash.


func step(fighter: TandemEntity, input: Dictionary, tick: TandemStep) -> void:
	var is_alive: bool = fighter.health > 0
	var left := maxf(fighter.reload - tick.seconds, 0)
	fighter.reload = 0.25 if is_alive and input.fire and left == 0 else left
	if not is_alive:
		return
	var velocity: Vector2 = fighter.velocity.move_toward(input.walk.limit_length() * 7, 90 * tick.seconds)
	var place := free_place(Vector2(fighter.position.x, fighter.position.y) + velocity * tick.seconds)
	fighter.velocity = velocity
	fighter.aim = input.aim
	fighter.position = Vector3(place.x, place.y, 0)


func free_place(wanted: Vector2) -> Vector2:
	for pillar in PILLARS:
		var centre := Vector2(pillar.x, pillar.y)
		if wanted.distance_to(centre) < pillar.z + RADIUS:
			wanted = centre + centre.direction_to(wanted) * (pillar.z + RADIUS)
	return wanted.clamp(Vector2.ONE * RADIUS - HALF_SIZE, HALF_SIZE - Vector2.ONE * RADIUS)


func is_free(place: Vector2) -> bool:
	return free_place(place) == place
