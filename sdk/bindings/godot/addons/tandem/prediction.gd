class_name TandemPrediction
extends TandemWorld
## The entities a round trip ahead, where the player's inputs have taken them. [method TandemClient.predict] makes one.

## The player's entity, or null until the server gives one.
var entity: TandemEntity:
	get:
		return _entity(_steered)

var _steered := 0  # To hold the entity, which holds its world, would be a cycle.
var _controls: TandemControls
var _read_input: Callable


func _init(prediction: int, of_schema: TandemSchema, controls: TandemControls, read_input: Callable) -> void:
	super(prediction, of_schema)
	_controls = controls
	_read_input = read_input


## The client calls it in each frame.
func update(view: TandemWorld) -> void:
	var input: Dictionary = _read_input.call()
	_steered = Tandem.prediction_update(handle, _controls.values_of(input), view.handle)
