//go:build js

package llirconv

import (
	"errors"

	"irlab/internal/ir"
	"irlab/internal/ir/dialect"
)

// Typed needs llir/llvm, which the browser's build leaves out.
func Typed(*ir.Module) (*dialect.Copy, error) {
	return nil, errors.New("irlab in a browser cannot write typed pointers; download the notebook, and open it where irlab is installed")
}
