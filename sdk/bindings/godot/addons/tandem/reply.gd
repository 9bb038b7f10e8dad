class_name TandemReply
extends RefCounted
## What [method TandemClient.ask] gives.

@warning_ignore("unused_signal")
signal arrived

var ok := false
## If [member ok], the server's answer.
var body := {}
## If not, why: the server refused, or the session ended.
var error := ""
