class_name Game
extends TandemSchema
## What the server and its clients both know.

const SIZE := Vector2(640, 360)
const SPEED := 240.0

var walk: TandemControls


func _init() -> void:
	add_property("position", Tandem.VEC2, {precision = 0.1})
	add_property("name", Tandem.STRING)
	add_property("score", Tandem.INT32)
	walk = add_controls("walk", {direction = Tandem.VEC2}, step)


func step(player: TandemEntity, input: Dictionary, tick: TandemStep) -> void:
	var moved: Vector2 = player.position + input.direction.limit_length() * SPEED * tick.seconds
	player.position = moved.clamp(Vector2.ZERO, SIZE)
