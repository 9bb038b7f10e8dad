class_name TandemSpawner
extends Node
## Keeps one child for each entity in an endpoint's view, and copies the entity's properties into its fields.
##
## A scene whose root has a variable named [code]entity[/code] gets its [TandemEntity] there before [method _ready].

signal spawned(node: Node, entity: TandemEntity)
## The node is freed at the end of the frame.
signal despawned(node: Node)

@export var endpoint: TandemEndpoint
## The scene for each type. An entity whose type has none takes the first that it inherits from, or gets no node.
@export var scenes: Dictionary[StringName, PackedScene] = {}
## Where each property goes, in each scene that has the place: "position" is a field of the root, and "Label:text" is
## one of a child.
@export var fields: Dictionary[StringName, String] = {}
@export_group("Jumps")
## A change by more than this in one tick is not interpolated. With 0, any is.
@export var jump_beyond := 0.0
## Nor is a change in a tick in which this property changes too.
@export var jump_counter := &""

var _nodes: Dictionary[int, Node] = {}
var _columns: Array[Column] = []


## One property, and the nodes that show it.
class Column:
	var property: StringName
	var child := ^"."
	var field: NodePath
	var ids := PackedInt64Array()
	var targets: Array[Node] = []
	var shown := []
	var rows: Dictionary[int, int] = {}

	func _init(of_property: StringName, place: String) -> void:
		property = of_property
		field = place
		if field.get_subname_count() > 0:
			child = NodePath(field.get_concatenated_names()) if field.get_name_count() > 0 else child
			field = NodePath(field.get_concatenated_subnames())

	func target_in(node: Node) -> Node:
		var target := node.get_node_or_null(child)
		return target if target != null and field.get_name(0) in target else null

	func add(id: int, target: Node, value: Variant) -> void:
		rows[id] = ids.size()
		ids.append(id)
		targets.append(target)
		shown.append(value)
		target.set_indexed(field, value)

	func remove(id: int) -> void:
		if id not in rows:
			return
		var row := rows[id]
		var last := ids.size() - 1
		rows[ids[last]] = row
		rows.erase(id)
		ids[row] = ids[last]
		targets[row] = targets[last] if is_instance_valid(targets[last]) else null
		shown[row] = shown[last]
		ids.resize(last)
		targets.resize(last)
		shown.resize(last)

	# Sets only what has changed, since a setter may be costly or play a sound.
	func copy_from(view: TandemWorld) -> void:
		var default: Variant = view.schema.describe(property).default_value
		var row := 0
		for value: Variant in view.read(property, ids):
			# On a server, an entity is gone a tick before that is told, and meanwhile reads as the default.
			if value != shown[row] and is_instance_valid(targets[row]) and (value != default or view.find(ids[row])):
				shown[row] = value
				targets[row].set_indexed(field, value)
			row += 1


func _ready() -> void:
	if endpoint == null:
		push_error("The TandemSpawner %s needs an endpoint" % get_path())
		return
	for property in fields:
		_columns.append(Column.new(property, fields[property]))
		endpoint.follow(property, jump_beyond, jump_counter)
	_check_fields()
	endpoint.entity_created.connect(_spawn)
	endpoint.entity_destroyed.connect(_despawn.unbind(1))
	endpoint.entity_confirmed.connect(_confirm)
	endpoint.updated.connect(_update)
	endpoint.updated.connect(_catch_up, CONNECT_ONE_SHOT)


## Null if the entity has none.
func node_of(id: int) -> Node:
	return _nodes[id] if is_instance_valid(_nodes.get(id)) else null


func _check_fields() -> void:
	var samples := scenes.values().map(func(scene: PackedScene) -> Node: return scene.instantiate())
	for column in _columns:
		if not samples.any(column.target_in):
			push_error("No scene of %s has the field '%s'" % [get_path(), fields[column.property]])
	for sample: Node in samples:
		sample.free()


func _catch_up() -> void:
	for entity in endpoint.view.entities():
		_spawn(entity)


func _scene_for(entity: TandemEntity) -> PackedScene:
	var own_type := entity.get_type()
	if own_type in scenes:
		return scenes[own_type]
	for type in scenes:
		if entity.is_a(type):
			return scenes[type]
	return null


func _spawn(entity: TandemEntity) -> void:
	var scene := _scene_for(entity)
	if scene == null or entity.id in _nodes:
		return
	var node := scene.instantiate()
	_bind(node, entity)
	add_child(node)
	spawned.emit(node, entity)


func _despawn(id: int) -> void:
	var node := _unbind(id)
	if node != null:
		despawned.emit(node)
		node.queue_free()


func _confirm(entity: TandemEntity, old_id: int) -> void:
	var node := _unbind(old_id)
	if node != null and entity.exists():
		_bind(node, entity)
	elif node != null:
		_nodes[entity.id] = node  # Its removal is the next thing to be told.


func _bind(node: Node, entity: TandemEntity) -> void:
	_nodes[entity.id] = node
	node.set(&"entity", entity)
	for column in _columns:
		var target := column.target_in(node)
		if target != null:
			column.add(entity.id, target, entity.get_value(column.property))


func _unbind(id: int) -> Node:
	var node := node_of(id)
	_nodes.erase(id)
	for column in _columns:
		column.remove(id)
	return node


func _update() -> void:
	for column in _columns:
		if not column.ids.is_empty():
			column.copy_from(endpoint.view)
