@abstract
class_name Suite
extends SceneTree
## A program of checks. It fails if one does, or if anything reports an error that was not expected.

var _errors := Errors.new()


class Errors:
	extends Logger
	var texts: Array[String] = []

	func _log_error(
		_function: String, _file: String, _line: int, code: String, rationale: String, _notify: bool, _type: int,
		_backtraces: Array[ScriptBacktrace]
	) -> void:
		texts.append(code + rationale)


func _initialize() -> void:
	OS.add_logger(_errors)
	await process_frame
	@warning_ignore("redundant_await")
	await run()
	OS.remove_logger(_errors)
	print("Passed" if _errors.texts.is_empty() else "Failed: %s" % [_errors.texts])
	quit(0 if _errors.texts.is_empty() else 1)


@abstract func run() -> void


func check(holds: bool, what := "") -> void:
	if not holds:
		push_error("A check failed. ", what)


func same(actual: Variant, expected: Variant) -> void:
	check(typeof(actual) == typeof(expected) and actual == expected, "%s is not %s" % [actual, expected])


## The last error must have these words.
func reported(words: String) -> void:
	var last: String = _errors.texts.pop_back() if _errors.texts else "no error"
	check(words in last, "'%s' is not in '%s'" % [words, last])


func add(node: Node) -> Node:
	root.add_child(node)
	return node


func scene_of(node: Node) -> PackedScene:
	var scene := PackedScene.new()
	scene.pack(node)
	node.free()
	return scene
