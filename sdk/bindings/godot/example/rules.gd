extends TandemServer

var _walkers: TandemInputs
var _players: Dictionary[int, TandemEntity] = {}


func host(address: String) -> Error:
	var game := Game.new()
	schema = game
	_walkers = accept(game.walk)
	_walkers.stepped.connect(_collect)
	command("join").connect(_join)
	client_disconnected.connect(_remove_player.unbind(2))
	for coin in 8:
		world.create("coin", {position = _somewhere()})
	return listen(address)


func _join(request: TandemCommand) -> void:
	var called: Variant = request.body.get("name")
	if called is not String or called.length() > 24 or request.client in _players:
		request.refuse("join once, with a name of up to 24 letters")
		return
	_players[request.client] = world.create("player", {name = called, position = _somewhere()})
	_walkers.give(_players[request.client], request.client)
	print(called, " joined")


func _remove_player(client: int) -> void:
	if client in _players:
		_players[client].destroy()
		_players.erase(client)


func _collect(player: TandemEntity, _input: Dictionary, _seen: float) -> void:
	for coin in world.entities("coin"):
		if coin.position.distance_to(player.position) < 24:
			coin.destroy()
			world.create("coin", {position = _somewhere()})
			player.score += 1


func _somewhere() -> Vector2:
	return Game.SIZE * Vector2(randf_range(0.1, 0.9), randf_range(0.2, 0.9))
