extends SceneTree
## Compiles each script of the folder that it is given, so that Godot reports its errors.


func _init() -> void:
	var folder := OS.get_cmdline_user_args()[0]
	for file in DirAccess.get_files_at(folder):
		if file.ends_with(".gd"):
			ResourceLoader.load(folder.path_join(file), "", ResourceLoader.CACHE_MODE_IGNORE)
	quit()
