extends Node
## Hosts a game and plays in it. After `--`, it takes name=NAME, and either listen=HOST:PORT or join=HOST:PORT.
## Without a window it only hosts.


func _ready() -> void:
	var given := {name = "Player", listen = "127.0.0.1:7777"}
	for argument in OS.get_cmdline_user_args():
		given[argument.get_slice("=", 0)] = argument.get_slice("=", 1)

	if "join" not in given:
		if $Server.host(given.listen) != OK:
			get_tree().quit(1)
			return
		print("Listening on port ", $Server.port)
		given.join = "localhost:%d" % $Server.port
	if DisplayServer.get_name() != "headless":
		$Client.disconnected.connect(func(_code: int, text: String) -> void: $Status.text = text)
		$Client.play(given.join, given.name)
