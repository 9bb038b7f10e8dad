class_name Stage
extends Node
## A server and a client on a network in memory, which run only when told to.

var network: int
var server := TandemServer.new()
var client := TandemClient.new()


## The client adopts the schema unless it is to share it.
func _init(schema: TandemSchema, is_shared := false, latency := 0) -> void:
	Engine.physics_ticks_per_second = 50
	network = Tandem.network_create(latency)
	server.schema = schema
	client.schema = schema if is_shared else null
	for endpoint: TandemEndpoint in [client, server]:
		endpoint.network = network
		endpoint.process_mode = PROCESS_MODE_DISABLED
		add_child(endpoint)


func start(ticket := "") -> void:
	server.listen("127.0.0.1:7777")
	client.connect_to("127.0.0.1:7777", ticket)
	run(30)


func run(ticks := 15) -> void:
	for tick in ticks:
		server.tick()
		Tandem.network_advance(network, 20)
		client.poll()
