package session

import (
	"slices"

	"irlab/internal/base/list"
	"irlab/internal/engine/debug"
	"irlab/internal/ir"
)

// AddBreakpoint gives a breakpoint the next number, and keeps it. Undo leaves breakpoints alone.
func (s *Session) AddBreakpoint(b *debug.Breakpoint) {
	s.mark.lastBreakpoint++
	b.Number = s.mark.lastBreakpoint
	s.mark.breakpoints = s.mark.breakpoints.Push(b)
}

// DeleteBreakpoints removes the breakpoints whose numbers pass a test, and reports whether there were any.
func (s *Session) DeleteBreakpoints(isMeant func(number int) bool) (deleted bool) {
	var kept *list.List[*debug.Breakpoint]
	for _, b := range slices.Backward(slices.Collect(s.mark.breakpoints.All())) {
		if isMeant(b.Number) {
			deleted = true
		} else {
			kept = kept.Push(b)
		}
	}
	if deleted {
		s.mark.breakpoints = kept
	}
	return deleted
}

// Breakpoints returns the breakpoints, oldest first, less the instructions that have left the module.
func (s *Session) Breakpoints() []*debug.Breakpoint {
	hasLeft := func(in *ir.Instr) bool { return in.Func() == nil || in.Func().Module() != s.Module() }
	var live []*debug.Breakpoint
	for b := range s.mark.breakpoints.All() {
		remaining := *b
		remaining.Instrs = slices.DeleteFunc(slices.Clone(b.Instrs), hasLeft)
		if len(remaining.Instrs) > 0 {
			live = append(live, &remaining)
		}
	}
	slices.Reverse(live)
	return live
}
