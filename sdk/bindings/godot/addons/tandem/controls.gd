class_name TandemControls
extends RefCounted
## A player's input, and the step that applies it. [method TandemSchema.add_controls] makes one.

## The kind of a field that is true in the frame of a click, and that exactly one tick then sees.
const CLICK := {kind = Tandem.BOOL, is_click = true}

## For the calls of [Tandem].
var handle: int

var _schema: WeakRef  # It holds these controls.
var _fields: Array
var _step: Callable


func _init(schema: TandemSchema, name: StringName, input: Dictionary, step: Callable, options: Dictionary) -> void:
	_schema = weakref(schema)
	_fields = input.keys()
	_step = step
	var fields := input.values().map(func(field: Variant) -> Variant: return {kind = field} if field is int else field)
	handle = Tandem.controls_create(schema.handle, options.merged({name = name, fields = fields, listener = self}))


## An input's values, in the order of the fields.
func values_of(input: Dictionary) -> Array:
	return _fields.map(func(field: Variant) -> Variant: return input.get(field))


## The reverse of [method values_of].
func input_of(values: Array) -> Dictionary:
	var input := {}
	for index in values.size():
		input[_fields[index]] = values[index]
	return input


func _on_step(info: Dictionary) -> void:
	var schema: TandemSchema = _schema.get_ref()
	var step := TandemStep.new(info, schema)
	var id: int = info.entity
	var values: Array = info.input
	_step.call(TandemEntity.new(step, id), input_of(values), step)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and handle != 0:
		Tandem.release(handle)
