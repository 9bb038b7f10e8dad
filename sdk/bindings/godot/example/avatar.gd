extends Node2D

var entity: TandemEntity
var score := 0:
	set(value):
		score = value
		$Score.text = str(value)


func _draw() -> void:
	draw_circle(Vector2.ZERO, 16, Color.from_hsv(entity.get_owner() * 0.38, 0.55, 0.8), true, -1, true)
