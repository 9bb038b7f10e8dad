class_name TandemWorld
extends RefCounted
## One way to see the entities: a server's, a client's mirror, its view, a prediction, a step or a rewind.

## For the calls of [Tandem].
var handle: int
var schema: TandemSchema


func _init(world: int, of_schema: TandemSchema) -> void:
	handle = world
	schema = of_schema


## Null if the entity is not in this world.
func find(id: int) -> TandemEntity:
	return _entity(id) if Tandem.has(handle, id) else null


## The entities of a type or of one that inherits from it, or with no type all, in no particular order.
func entities(type := &"") -> Array[TandemEntity]:
	var found: Array[TandemEntity] = []
	for id in ids(type):
		found.append(_entity(id))
	return found


## The IDs of [method entities].
func ids(type := &"") -> PackedInt64Array:
	return Tandem.list(handle, type) if type else Tandem.list(handle)


## One property of many entities, in a packed array if Godot has one for its kind. One that is gone gives the default.
func read(property: StringName, of_ids: PackedInt64Array) -> Variant:
	return Tandem.read(handle, schema.id_of(property), of_ids)


## The reverse of [method read].
func write(property: StringName, of_ids: PackedInt64Array, values: Variant) -> Error:
	return Tandem.write(handle, schema.id_of(property), of_ids, values)


## On a server. Null on a failure.
func create(type: StringName, values := {}) -> TandemEntity:
	return _entity(Tandem.create(handle, type, values))


func _entity(id: int) -> TandemEntity:
	return TandemEntity.new(self, id) if id != 0 else null
