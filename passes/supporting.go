package passes

import (
	"irlab/passes/internal/loopform"
	"irlab/passes/internal/pass"
)

// supporting lists the passes that prepare loops for LICM and tidy up after it.
var supporting = []*pass.Pass{loopform.Simplify, loopform.Rotate, loopform.LCSSA}
