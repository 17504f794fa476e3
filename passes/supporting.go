package passes

import (
	"irlab/passes/internal/gvn"
	"irlab/passes/internal/indvars"
	"irlab/passes/internal/instcombine"
	"irlab/passes/internal/ipo"
	"irlab/passes/internal/loopform"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/pre"
	"irlab/passes/internal/reg2mem"
	"irlab/passes/internal/scalar"
	"irlab/passes/internal/simplifycfg"
	"irlab/passes/internal/sroa"
	"irlab/passes/internal/tailcall"
)

// supporting lists the passes beside mem2reg and LICM.
var supporting = []*pass.Pass{
	loopform.Simplify, loopform.Rotate, loopform.LCSSA, loopform.Idiom,
	indvars.Pass, loopform.Unroll, loopform.Unswitch, loopform.Deletion, tailcall.Pass, reg2mem.Pass,
	scalar.SCCP, scalar.CSE, scalar.DCE, simplifycfg.Pass,
	ipo.Inline, ipo.FunctionAttrs, ipo.InferAttrs,
	sroa.Pass, instcombine.Pass, scalar.Reassociate, gvn.Pass, scalar.DSE, scalar.ADCE, scalar.JumpThreading, scalar.Sink,
	pre.Pass,
}
