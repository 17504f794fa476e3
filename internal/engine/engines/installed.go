//go:build !js

package engines

import (
	"irlab/internal/engine/native"
	"irlab/internal/engine/quick"
)

var (
	quickEngine = Engine{Name: "quick", Summary: "machine code at once, by way of WebAssembly, with few checks", Run: quick.Run}
	runNative   = native.Run
)
