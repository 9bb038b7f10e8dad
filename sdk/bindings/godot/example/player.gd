extends TandemClient


func play(address: String, called: String) -> void:
	var game := Game.new()
	schema = game
	predict(game.walk, _read_keys)
	connect_to(address)
	await synced
	var reply := await ask("join", {name = called})
	print("Playing" if reply.ok else reply.error)


func _read_keys() -> Dictionary:
	return {direction = Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")}
