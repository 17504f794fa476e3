package passes

import (
	"slices"

	"irlab/internal/ir"
	"irlab/passes/internal/gvn"
	"irlab/passes/internal/indvars"
	"irlab/passes/internal/instcombine"
	"irlab/passes/internal/ipo"
	"irlab/passes/internal/licm"
	"irlab/passes/internal/loopform"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/scalar"
	"irlab/passes/internal/simplifycfg"
	"irlab/passes/internal/sroa"
	"irlab/passes/internal/tailcall"
)

const (
	// o2Threshold is how large a function O2 inlines.
	o2Threshold = "threshold=100"
	o2NoUnroll  = "no-unroll"
)

func stages(passes ...*pass.Pass) []pass.Stage {
	var list []pass.Stage
	for _, p := range passes {
		list = append(list, pass.Stage{Pass: p})
	}
	return list
}

func withOptions(p *pass.Pass, options ...string) []pass.Stage {
	return []pass.Stage{{Pass: p, Options: options}}
}

// o2Stages is the pipeline O2. No order of passes is right for every program, since each pass makes
// work for the others, so the cheap ones come round several times.
func o2Stages() []pass.Stage {
	// Bring variables into SSA values and tidy up, so that the inliner sees each function at its true size.
	tidy := stages(sroa.Pass, scalar.CSE, scalar.SCCP, instcombine.Pass, scalar.DCE, simplifycfg.Pass)
	inline := slices.Concat(stages(tailcall.Pass), withOptions(ipo.Inline, o2Threshold), stages(ipo.FunctionAttrs))
	paths := stages(scalar.JumpThreading, simplifycfg.Pass, instcombine.Pass)
	// A nest of loops that only counts is simplest before rotation has put a guard around each.
	closedForms := slices.Concat(stages(loopform.Simplify), withOptions(indvars.Pass, indvars.NoReduce, indvars.NoWiden), stages(loopform.Deletion))
	// What sinks out of a header need not be copied by rotation, nor passed on by a phi.
	loops := stages(scalar.Sink, loopform.Rotate, loopform.Simplify, licm.Pass)
	// Strength reduction is left out, as in LLVM: it trades one instruction for a phi and an addition.
	counters := slices.Concat(withOptions(indvars.Pass, indvars.NoReduce), stages(instcombine.Pass, scalar.Reassociate, licm.Pass))
	redundancy := stages(gvn.Pass, scalar.SCCP, instcombine.Pass, scalar.DSE, scalar.ADCE)
	return slices.Concat(
		stages(ipo.InferAttrs), tidy,
		inline, tidy, inline, tidy, closedForms,
		paths, loops, redundancy,
		paths, loops, stages(loopform.Unswitch, simplifycfg.Pass, loopform.Simplify), counters,
		stages(loopform.Idiom, loopform.Deletion, loopform.Unroll, sroa.Pass), redundancy,
		paths, stages(loopform.Simplify, licm.Pass),
		stages(scalar.Sink), withOptions(instcombine.Pass, instcombine.MergeAddresses),
		stages(scalar.CSE, scalar.DCE), withOptions(simplifycfg.Pass, simplifycfg.MakeSwitches),
	)
}

// o2 is a pass whose steps are those of its stages.
var o2 = &pass.Pass{
	Name:             "O2",
	Summary:          "run a whole optimiser made of the passes above",
	Counters:         pass.CountersOf(o2Stages()),
	Options:          []pass.Option{{Name: o2NoUnroll, Help: "leave out loop-unroll"}},
	CrossesFunctions: true,
	Idle:             "none of its passes finds anything to do",
	Run: func(c *pass.Context) {
		for range c.Funcs() { // records which functions are optnone
		}
		for _, stage := range o2Stages() {
			if stage.Pass != loopform.Unroll || !c.Option(o2NoUnroll) {
				c.RunStage(stage)
			}
		}
	},
	// why asks the stage that has most to say about that kind of instruction.
	Explain: func(c *pass.Context, in *ir.Instr) []pass.Obstacle {
		switch in.Op {
		case ir.OpAlloca:
			return sroa.Pass.Explain(c, in)
		case ir.OpStore:
			return scalar.DSE.Explain(c, in)
		case ir.OpBr, ir.OpSwitch:
			return scalar.JumpThreading.Explain(c, in)
		case ir.OpCall, ir.OpInvoke:
			return ipo.Inline.Explain(c.WithOptions(o2Threshold), in)
		}
		return gvn.Pass.Explain(c, in)
	},
}
