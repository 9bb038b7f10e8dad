extends Node3D

var entity: TandemEntity
var called := ""
var health := 0
