class_name TandemStep
extends TandemWorld
## The entities as of one tick, for as long as its step runs. A client runs a step many times over, so a step must
## change nothing but them.

## How long the tick is.
var seconds: float
var tick: int


func _init(info: Dictionary, of_schema: TandemSchema) -> void:
	var world: int = info.world
	super(world, of_schema)
	seconds = info.seconds
	tick = info.tick


## Makes an entity that the client of [param source] sees at once.
func spawn(type: StringName, source: TandemEntity) -> TandemEntity:
	return _entity(Tandem.step_spawn(handle, type, source))


## Guards a sound or a flash. It is false when a replay comes to it again.
func once(effect: StringName, entity: TandemEntity) -> bool:
	return Tandem.step_once(handle, effect, entity) != 0
