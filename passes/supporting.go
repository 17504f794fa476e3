package passes

import (
	"irlab/passes/internal/ipo"
	"irlab/passes/internal/loopform"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/scalar"
	"irlab/passes/internal/simplifycfg"
)

// supporting lists the passes that prepare loops for LICM and tidy up after it.
var supporting = []*pass.Pass{
	loopform.Simplify, loopform.Rotate, loopform.LCSSA,
	scalar.SCCP, scalar.CSE, scalar.DCE, simplifycfg.Pass,
	ipo.Inline, ipo.FunctionAttrs,
}
