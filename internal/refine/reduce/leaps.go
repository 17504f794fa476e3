package reduce

import (
	"slices"
	"strconv"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/dialect"
)

// leap tries the guesses that take away most of a module at once.
func (r *reducer) leap() {
	r.replaceModule("debug info", func(c *dialect.Copy) error {
		c.StripDebugInfo()
		return nil
	})
	if f := r.module().Func(r.focus); f != nil && !f.IsDeclaration() {
		r.isolate(f)
	}
	// A program's values are fixed by its text. As any other function, it can have parameters in their place.
	if main := r.module().Func("main"); r.focus == "main" && main != nil && r.module().Lookup("f") == nil {
		r.try("the name main", func() { r.journal.Apply(ir.SetSymbolName{Symbol: main, Name: "f"}) })
	}
	r.try("unused symbols", func() { r.keepOnly(r.definitions()...) })
	for _, simplify := range r.Simplifiers {
		r.replaceModule("simplification", func(c *dialect.Copy) error { return simplify(ir.NewJournal(c.Module)) })
	}
	for depth := 1; depth <= deepestSlice; depth++ {
		if r.slice(depth) {
			break
		}
	}
}

// replaceModule tries what some change makes of a copy of the module.
func (r *reducer) replaceModule(name string, change func(*dialect.Copy) error) {
	c, err := dialect.NewCopy(r.module())
	if err == nil && change(c) == nil {
		r.try(name, func() { r.journal.Apply(ir.ReplaceModule{Module: c.Module}) })
	}
}

// isolate tries one function alone, and then with all that it calls.
func (r *reducer) isolate(f *ir.Func) bool {
	export := func() { // a pass may delete an internal function that nothing calls
		r.journal.SetHeader(f, func(h *ir.Header) { h.Linkage = ir.Linkage{AddrSpace: h.AddrSpace, Meta: h.Meta} })
	}
	alone := r.try("other functions", func() {
		for other := range r.module().Definitions() {
			if other != f {
				r.dropBody(other)
			}
		}
		export()
		r.keepOnly(f)
	})
	return alone || r.try("other functions", func() {
		export()
		r.keepOnly(f)
	})
}

// The bounds on slices: how many levels of operands one has, and how many are tested together.
const (
	deepestSlice = 3
	mostSlices   = 400
)

// slice looks for a fault that needs only one expression. Each instruction of the function in which
// the failure shows gets a function of its own, with its operands to some depth, and parameters for
// the rest. One test tries them all and names the one that fails.
func (r *reducer) slice(depth int) bool {
	f := r.module().Func(r.focus)
	if f == nil || r.best.Size.Instructions <= depth+2 {
		return false
	}
	seen := map[string]bool{}
	var made []*ir.Func
	for in := range f.Instrs() {
		if !isSliceable(in) || len(made) == mostSlices {
			continue
		}
		s := sliceOf(in, depth)
		if text := asm.Func(s); !seen[text] {
			seen[text] = true
			made = append(made, s)
		}
	}
	slices.SortStableFunc(made, func(a, b *ir.Func) int { return len(asm.Func(a)) - len(asm.Func(b)) })
	install := func(chosen ...*ir.Func) {
		var roots []ir.GlobalValue
		for _, s := range chosen {
			r.journal.AddSymbol(s)
			roots = append(roots, s)
		}
		for other := range r.module().Definitions() {
			if !slices.Contains(chosen, other) {
				r.dropBody(other)
			}
		}
		r.keepOnly(roots...)
	}
	for i, s := range made {
		*s.Sym() = *ir.NewFunc(r.module().FreshName("slice"+strconv.Itoa(i)), nil).Sym()
	}
	install(made...)
	verdict := r.test(withoutUnused(dialect.Exported(r.module())))
	r.journal.Rollback(0)
	guilty := slices.IndexFunc(made, func(s *ir.Func) bool { return s.Name() == verdict.Func })
	if !verdict.Fails || guilty < 0 {
		return false
	}
	return r.try("all but one expression", func() {
		install(made[guilty])
		if r.module().Lookup(f.Name()) == nil && f.Name() != "main" {
			r.journal.Apply(ir.SetSymbolName{Symbol: made[guilty], Name: f.Name()})
		}
	})
}

// isSliceable reports whether an instruction means the same in a function of its own.
func isSliceable(in *ir.Instr) bool {
	switch {
	case in.IsTerminator(), in.IsPad(), in.Op == ir.OpPhi, in.Op == ir.OpAlloca, in.Op == ir.OpDebug, in.Op == ir.OpVAArg:
		return false
	case in.IsCall():
		return in.Callee().IsIntrinsic() && in.Type() != ir.Void && in.Type() != ir.Token
	}
	return in.Type() != ir.Void || in.Op == ir.OpStore
}

// sliceOf returns a function that computes only root, from the operands that are some levels above it.
func sliceOf(root *ir.Instr, depth int) *ir.Func {
	inside := map[ir.Value]bool{root: true}
	for level := []*ir.Instr{root}; depth > 1; depth-- {
		var next []*ir.Instr
		for _, in := range level {
			next = append(next, slices.DeleteFunc(operandInstrs(in), func(o *ir.Instr) bool { return !isSliceable(o) || o.Op == ir.OpLoad })...)
		}
		for _, in := range next {
			inside[in] = true
		}
		level = next
	}
	f := ir.NewFunc("slice", nil)
	entry := ir.NewBlock("")
	f.Append(entry)
	copies := map[ir.Value]ir.Value{}
	var types []*ir.Type
	var copyOf func(v ir.Value) ir.Value
	copyOf = func(v ir.Value) ir.Value {
		_, isLocal := v.(ir.Local)
		switch {
		case !isLocal:
			return v
		case copies[v] != nil:
		case inside[v]:
			in := v.(*ir.Instr)
			operands := make([]ir.Value, len(in.Operands()))
			for i, operand := range in.Operands() {
				operands[i] = copyOf(operand)
			}
			copied := in.Clone(operands...).WithName("")
			copied.Loc = nil
			entry.Append(copied)
			copies[v] = copied
		default:
			param := ir.NewParam(v.Type(), "x"+strconv.Itoa(len(types)))
			f.AppendParam(param)
			f.Attrs.Params = append(f.Attrs.Params, ir.Attrs{{Name: "noundef"}})
			types = append(types, v.Type())
			copies[v] = param
		}
		return copies[v]
	}
	ret := ir.NewInstr(ir.OpRet, ir.Void, copyOf(root))
	if root.Type() == ir.Void {
		ret = ir.NewInstr(ir.OpRet, ir.Void)
	}
	entry.Append(ret)
	f.Sig = ir.FuncOf(root.Type(), types, false)
	return f
}
