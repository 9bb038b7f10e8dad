extends Suite
## Prints the median microseconds for reading 10,000 interpolated positions. ../baseline.cpp does the same in C++.

const COUNT := 10_000
const WARM_UP := 90
const FRAMES := 101


func run() -> void:
	var schema := TandemSchema.new()
	schema.add_property("position", Tandem.VEC3, {precision = 0.01})
	var stage: Stage = add(Stage.new(schema, true))
	stage.client.follow("position")
	stage.start()
	var ids := PackedInt64Array()
	var places := PackedVector3Array()
	for index in COUNT:
		ids.append(stage.server.world.create("").id)
		places.append(Vector3(0, index, 0))

	var times: Array[int] = []
	for frame in WARM_UP + FRAMES:
		stage.server.world.write("position", ids, Transform3D().translated(Vector3(frame, 0, 0)) * places)
		stage.run(1)
		if frame < WARM_UP:
			continue
		var start := Time.get_ticks_usec()
		var drawn: PackedVector3Array = stage.client.view.read("position", ids)
		times.append(Time.get_ticks_usec() - start)
		drawn.sort()
		check(drawn[0].x > frame - 10 and drawn[-1].x < frame, "All are just behind the server")
	times.sort()
	print(times[FRAMES >> 1], " us")
