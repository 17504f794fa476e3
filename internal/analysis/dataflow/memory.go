package dataflow

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// memory is what the analyses need to know of a function's loads and stores.
type memory struct {
	*analysis.Pointers
	// variables are the allocas that are only loaded and stored whole, so that nothing else can touch them.
	variables map[*ir.Instr]bool
}

func newMemory(f *ir.Func) memory {
	m := memory{analysis.NewPointers(f), map[*ir.Instr]bool{}}
	if m.Setjmp() != nil {
		return m // a longjmp carries their values along an edge that the graph does not have
	}
	for in := range f.Entry().Instrs() {
		if in.Op == ir.OpAlloca && !slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return !isPlainUse(in, u) }) {
			m.variables[in] = true
		}
	}
	return m
}

func isPlainUse(alloca *ir.Instr, u ir.Use) bool {
	in := u.User
	isAddress := in.Op == ir.OpLoad || in.Op == ir.OpStore && u.Index == 1
	return analysis.MarkedAlloca(in) != nil || isAddress && in.IsSimpleAccess() && in.AccessType() == alloca.Elem
}

// variableOf returns the variable that an instruction loads, stores or marks the lifetime of, or nil.
func (m memory) variableOf(in *ir.Instr) *ir.Instr {
	alloca := analysis.MarkedAlloca(in)
	if alloca == nil {
		alloca, _ = in.Address().(*ir.Instr)
	}
	if !m.variables[alloca] {
		return nil
	}
	return alloca
}

// overwritten returns the alloca of whose old contents an instruction leaves nothing, or nil.
func (m memory) overwritten(in *ir.Instr) *ir.Instr {
	switch {
	case in.Op == ir.OpAlloca && in.Block() == in.Func().Entry(): // in a cycle, the earlier objects live on
		return in
	case analysis.MarkedAlloca(in) != nil:
		return analysis.MarkedAlloca(in)
	case in.Op != ir.OpStore:
		return nil
	}
	alloca, _ := in.Address().(*ir.Instr)
	if alloca == nil || alloca.Block() != in.Func().Entry() {
		return nil
	}
	size, known := m.ObjectSize(alloca)
	if m.variables[alloca] || known && m.LocationOf(in).Size >= size {
		return alloca
	}
	return nil
}

// A cell is a run of bytes that is the same throughout one call of the function.
type cell struct {
	base         ir.Value
	offset, size int64
}

// cellOf returns the cell that a store writes, if it always writes the same one.
func (m memory) cellOf(store *ir.Instr) (c cell, ok bool) {
	location := m.LocationOf(store)
	targets := m.Targets(location.Ptr)
	if len(targets) != 1 || !targets[0].Exact || location.Size < 0 {
		return cell{}, false
	}
	base := targets[0].Base
	if in, isInstr := base.(*ir.Instr); isInstr && in.Block() != store.Func().Entry() {
		return cell{}, false // it may be another object on each trip of a loop
	}
	return cell{base, targets[0].Offset, location.Size}, true
}
