class_name TandemCommand
extends RefCounted
## What a client sent. Unless the handler says otherwise, a client that asked gets an empty reply.

var client: int
## From the client's ticket, or 0.
var user: int
## An entity that the client owns, or null.
var target: TandemEntity
## Whatever the client chose, so check its types and ranges.
var body: Dictionary

var _responder := 0


func _init(notice: Dictionary, world: TandemWorld) -> void:
	var id: int = notice.entity
	client = notice.client
	user = notice.number
	target = world.find(id)
	body = notice.fields


## Lets the handler answer after an [code]await[/code]. A command that is then dropped is refused.
func defer() -> void:
	_responder = Tandem.defer()


func reply(values := {}) -> Error:
	return Tandem.reply(values) if _responder == 0 else _answered(Tandem.reply_later(_responder, values))


func refuse(text: String) -> Error:
	return Tandem.refuse(text) if _responder == 0 else _answered(Tandem.refuse_later(_responder, text))


func _answered(result: Error) -> Error:
	if result == OK:
		_responder = -1  # A second answer must fail, and not go to whichever command is then being handled.
	return result


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _responder > 0:
		Tandem.release(_responder)
