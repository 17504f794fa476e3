package engine

import (
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// Refuse is for the engines that compile. It returns the fault, before the run starts, of code that only
// the checked engine can run, or nil. reached has the symbols that the run can reach.
func Refuse(engineName string, p *lower.Program, reached []*lower.Symbol) *Fault {
	pad := Handler(reached)
	if pad != nil {
		f := Faultf(Unsupported, "the program catches exceptions, which the %s engine cannot run", engineName)
		f.Hint = "the checked engine runs them"
		return placed(f, pad)
	}
	for _, s := range reached {
		if !s.Defined || !s.IsFunc {
			continue
		}
		for _, b := range p.Func(s).Blocks {
			last := b.Ops[len(b.Ops)-1]
			if last.Fail != nil && last.Fail.NeedsChecks {
				return placed(FaultOf(last.Fail), last.Instr)
			}
		}
	}
	return nil
}

func placed(f *Fault, in *ir.Instr) *Fault {
	f.Stack = []Frame{{Func: in.Func(), Instr: in}}
	return f
}
