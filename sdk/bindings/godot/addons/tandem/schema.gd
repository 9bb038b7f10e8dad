class_name TandemSchema
extends RefCounted
## The properties, types and controls of a game. Extend it, and declare them in [method _init].

## For the calls of [Tandem].
var handle: int = Tandem.schema_create()

var _is_adopted := false
var _ids: Dictionary[StringName, int] = {}
@warning_ignore("unused_private_class_variable")
var _members: Dictionary[StringName, int] = {}  # Those that a TandemEntity has been asked for as members.
var _controls: Array[TandemControls] = []


## The schema that a client or a replay has from its server.
static func of(endpoint: int) -> TandemSchema:
	var schema := TandemSchema.new()
	Tandem.release(schema.handle)
	schema.handle = endpoint
	schema._is_adopted = true
	return schema


## [param kind] is one such as [constant Tandem.VEC2]. The options are the members of tandem_property_info.
func add_property(property: StringName, kind: int, options := {}) -> void:
	Tandem.schema_add(handle, options.merged({name = property, kind = kind}))


## The options are [code]parent[/code], [code]defaults[/code] and [code]transient[/code].
func add_type(type: StringName, options := {}) -> Error:
	return Tandem.schema_add_type(handle, options.merged({name = type}))


## Declares how a player steers an entity. [param input] maps the name of each field to its kind, in order.
## [param step] does one tick. It takes a [TandemEntity], the input's Dictionary and a [TandemStep].
func add_controls(name: StringName, input: Dictionary, step: Callable, options := {}) -> TandemControls:
	var controls := TandemControls.new(self, name, input, step, options)
	_controls.append(controls)
	return controls


## The property's number, for the calls of [Tandem]. It is 0, and an error is reported, if there is none.
func id_of(property: StringName) -> int:
	var id: int = _ids.get(property, 0)
	if id == 0:
		id = Tandem.schema_find(handle, property)
		_ids[property] = id
	return id


## The members of tandem_property_info.
func describe(property: StringName) -> Dictionary:
	return Tandem.schema_describe(handle, id_of(property))


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and not _is_adopted:
		Tandem.release(handle)
