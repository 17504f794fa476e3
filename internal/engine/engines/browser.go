//go:build js

package engines

import (
	"context"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
)

// In a tab, wazero could only interpret, and more slowly than the checked engine does. So the
// browser's build leaves it out, and keeps what a lesson wants of quick: code that carries on.
var quickEngine = Engine{
	Name:    "quick",
	Summary: "in a browser, the interpreter with no checks for poison or uninitialised values",
	Caveat:  "a browser tab makes no machine code: here quick is the interpreter, and goes on past poison and uninitialised values as machine code would",
	Run: func(ctx context.Context, m *ir.Module, call engine.Call, options engine.Options) (*engine.Result, error) {
		options.Lenient = true
		options.Warn = nil
		result, err := checked.Run(ctx, m, call, options)
		result.Warnings = nil
		for i := range result.Value.Parts {
			result.Value.Parts[i].Undefined = nil
			result.Value.Parts[i].Poison = false
		}
		return result, err
	},
}

// runNative is never called: [Find] refuses the engine where no program can be started.
var runNative engine.Engine
