package callgraph

import (
	"slices"

	"irlab/internal/ir"
)

// BottomUp returns the module's definitions in groups that call each other directly in a cycle,
// callees before their callers. It is Tarjan's algorithm, with its own stack.
func BottomUp(m *ir.Module) [][]*ir.Func {
	type frame struct {
		f       *ir.Func
		callees []*ir.Func
		start   int // where f is on the stack of open functions
	}
	var groups [][]*ir.Func
	var open []*ir.Func
	var frames []frame
	low := map[*ir.Func]int{}
	closed := map[*ir.Func]bool{}
	// low is the earliest open function that a function is known to reach.
	push := func(f *ir.Func) {
		low[f] = len(open)
		frames = append(frames, frame{f, calleesOf(f), len(open)})
		open = append(open, f)
	}
	for root := range m.Definitions() {
		if !closed[root] {
			push(root)
		}
		for len(frames) > 0 {
			top := &frames[len(frames)-1]
			if len(top.callees) > 0 {
				callee := top.callees[0]
				if _, seen := low[callee]; !seen {
					push(callee)
					continue
				}
				top.callees = top.callees[1:]
				if !closed[callee] {
					low[top.f] = min(low[top.f], low[callee])
				}
				continue
			}
			// A function that reaches none opened before it closes a group: itself and all opened since.
			if low[top.f] == top.start {
				groups = append(groups, slices.Clone(open[top.start:]))
				for _, f := range open[top.start:] {
					closed[f] = true
				}
				open = open[:top.start]
			}
			frames = frames[:len(frames)-1]
		}
	}
	return groups
}

func calleesOf(f *ir.Func) []*ir.Func {
	var callees []*ir.Func
	for in := range f.Instrs() {
		if callee := in.Callee(); callee != nil && !callee.IsDeclaration() {
			callees = append(callees, callee)
		}
	}
	return callees
}
