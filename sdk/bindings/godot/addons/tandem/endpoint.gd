@abstract
class_name TandemEndpoint
extends Node
## What a [TandemClient] and a [TandemServer] share. Set the schema and the exported members before any other use.

## It has entered [member view].
signal entity_created(entity: TandemEntity)
## It has left [member view], with these as its last values.
signal entity_destroyed(id: int, values: Dictionary)
## A predicted spawn has its ID from the server.
signal entity_confirmed(entity: TandemEntity, old_id: int)
## [member view] is ready to be drawn.
@warning_ignore("unused_signal")
signal updated

## Any of the numbers in the C++ ClientOptions or ServerOptions, such as [code]timeout_ms[/code].
@export var options: Dictionary[String, Variant] = {}

## A client may have none, and then adopts the server's.
var schema: TandemSchema
## From [method Tandem.network_create], for tests. With 0 it uses encrypted UDP.
var network := 0
## For the calls of [Tandem].
var handle: int:
	get:
		return world.handle
## The entities as they are. On a client, that is as the server last told.
var world: TandemWorld:
	get:
		if world == null:
			world = _open()
		return world
## The entities as they should be drawn. On a client they are interpolated or predicted.
var view: TandemWorld:
	get:
		if view == null:
			view = _open_view()
		return view

var _handles: Array[int] = []


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS  # A link that is not polled drops.


## Emitted with the entity, the new value and the old one when the property changes in [member world]. A value that is
## absent is null.
func changed(property: StringName) -> Signal:
	var id := world.schema.id_of(property)
	return _signal("changed %d" % id, func() -> void: Tandem.observe(handle, id))


## What it has to tell, such as [code]bytes_sent[/code].
func stats() -> Dictionary:
	return Tandem.stats(handle)


## Has the property move smoothly in [member view], or if it is no float, vector or quaternion, change on the view's
## timeline. A change by more than [param beyond], or in a tick in which [param counter] changes, is a jump.
@abstract func follow(property: StringName, beyond := 0.0, counter := &"") -> void


@abstract func _open() -> TandemWorld


@abstract func _open_view() -> TandemWorld


# Has the handle released with this node.
func _own(made: int) -> int:
	if made != 0:
		_handles.push_front(made)
	return made


# Makes a signal on first use.
func _signal(called: String, subscribe: Callable) -> Signal:
	if not has_user_signal(called):
		add_user_signal(called)
		subscribe.call()
	return Signal(self, called)


func _teleports(beyond: float, counter: StringName) -> Dictionary:
	return {beyond = beyond, counter = world.schema.id_of(counter) if counter else 0}


func _tell_of_world(notice: Dictionary) -> void:
	if notice.type == Tandem.ON_CHANGED:
		var id: int = notice.entity
		emit_signal("changed %d" % notice.number, TandemEntity.new(world, id), notice.value, notice.old)


func _tell_of_view(notice: Dictionary) -> void:
	var id: int = notice.entity
	match notice.type:
		Tandem.ON_CREATED:
			if Tandem.has(view.handle, id):
				entity_created.emit(TandemEntity.new(view, id))
		Tandem.ON_DESTROYED, Tandem.ON_LEFT_VIEW:
			entity_destroyed.emit(id, notice.fields)
		Tandem.ON_CONFIRMED:
			entity_confirmed.emit(TandemEntity.new(view, id), notice.number)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		for made in _handles:
			Tandem.release(made)
