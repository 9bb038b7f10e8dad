class_name TandemInputs
extends RefCounted
## Steps a server's entities by their players' inputs. [method TandemServer.accept] makes one.

## The place for what only the server may do, such as dealing damage. [param seen] is for [method TandemServer.seen_by].
signal stepped(entity: TandemEntity, input: Dictionary, seen: float)

## For the calls of [Tandem].
var handle: int

var _world: TandemWorld
var _controls: TandemControls


func _init(inputs: int, world: TandemWorld, controls: TandemControls) -> void:
	handle = inputs
	_world = world
	_controls = controls


## Lets the client steer the entity.
func give(entity: TandemEntity, client: int) -> Error:
	return Tandem.inputs_give(handle, entity, client)


func take(entity: TandemEntity) -> Error:
	return Tandem.inputs_take(handle, entity)


func _after_step(id: int, values: Array, seen: float) -> void:
	stepped.emit(TandemEntity.new(_world, id), _controls.input_of(values), seen)
