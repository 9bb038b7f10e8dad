class_name TandemEntity
extends RefCounted
## An entity in one world. Its properties are its members, as in [code]entity.health -= 10[/code].
##
## Several of these may stand for one entity, so compare their [member id].

var world: TandemWorld
var id: int


func _init(in_world: TandemWorld, entity: int) -> void:
	world = in_world
	id = entity


func exists() -> bool:
	return Tandem.has(world.handle, id)


func get_type() -> String:
	return Tandem.describe(world.handle, id).get("type", "")


## Whether it is of this type, or of one that inherits from it.
func is_a(type: StringName) -> bool:
	return Tandem.is_a(world.handle, id, type) != 0


## The client's ID, or 0.
func get_owner() -> int:
	return Tandem.describe(world.handle, id).get("owner", 0)


func set_owner(client: int) -> Error:
	return Tandem.set_owner(world.handle, id, client)


func has(property: StringName) -> bool:
	var property_id := world.schema.id_of(property)
	return property_id != 0 and Tandem.has(world.handle, id, property_id)


## The property's default if the entity lacks it. An Array or a Dictionary is a copy.
func get_value(property: StringName) -> Variant:
	var property_id := world.schema.id_of(property)
	return Tandem.get_value(world.handle, id, property_id) if property_id != 0 else null


func set_value(property: StringName, value: Variant) -> Error:
	var property_id := world.schema.id_of(property)
	return Tandem.set_value(world.handle, id, property_id, value) if property_id != 0 else ERR_DOES_NOT_EXIST


## Changes one element of a list or a map, so that only that travels. [param operation] is [constant Tandem.INSERT],
## [constant Tandem.ASSIGN] or [constant Tandem.ERASE].
func edit(property: StringName, operation: int, place: Variant, value: Variant = null) -> Error:
	return Tandem.edit(world.handle, id, world.schema.id_of(property), operation, place, value)


func remove(property: StringName) -> Error:
	return Tandem.remove(world.handle, id, world.schema.id_of(property))


func destroy() -> Error:
	return Tandem.destroy(world.handle, id)


# A member's property, or 0. Godot asks any object for its script and its metadata in this way too.
func _find_member(member: StringName) -> int:
	if member == &"script" or member.contains("/"):
		return 0
	var property_id := world.schema.id_of(member)
	if property_id != 0:
		world.schema._members[member] = property_id
	return property_id


# These two run for each entity in each frame, and a call of a script's function costs more than Tandem's own work. So
# they make none once a member is known.
func _get(member: StringName) -> Variant:
	var property_id: int = world.schema._members.get(member, 0)
	if property_id == 0:
		property_id = _find_member(member)
	return Tandem.get_value(world.handle, id, property_id) if property_id != 0 else null


func _set(member: StringName, value: Variant) -> bool:
	var property_id: int = world.schema._members.get(member, 0)
	if property_id == 0:
		property_id = _find_member(member)
	return property_id != 0 and Tandem.set_value(world.handle, id, property_id, value) == OK
