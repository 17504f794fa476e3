package reduce

import (
	"slices"

	"irlab/internal/ir"
)

// An editKind is one way to make a module smaller.
type editKind struct {
	name string
	// sites returns an edit for each place where it applies. Each must still be safe to make after others.
	sites  func(r *reducer) []func()
	singly bool // no two of its edits can be made together
}

// kinds has those that take away the most first.
var kinds = []editKind{
	{name: "function bodies", sites: bodies},
	{name: "unused symbols", sites: unusedSymbols},
	{name: "branches", sites: instrs(isChoice, func(r *reducer, in *ir.Instr) { r.jump(in, len(successors(in))-1) })},
	{name: "branches", sites: instrs(isChoice, func(r *reducer, in *ir.Instr) { r.jump(in, 0) })},
	{name: "blocks", sites: instrs(isJump, (*reducer).mergeOrSkip)},
	{name: "instructions", sites: instrs(isUnused, (*reducer).eraseTree)},
	{name: "values made parameters", sites: instrs(isReplaceable, (*reducer).makeParam)},
	{name: "instructions", sites: instrs(isUnused, (*reducer).erase)},
	{name: "values passed through", sites: instrs(isReplaceable, func(r *reducer, in *ir.Instr) { r.passThrough(in, 0) })},
	{name: "values passed through", sites: instrs(isReplaceable, func(r *reducer, in *ir.Instr) { r.passThrough(in, 1) })},
	{name: "values made constant", sites: instrs(isReplaceable, func(r *reducer, in *ir.Instr) { r.makeConstant(in, 0) })},
	{name: "values made constant", sites: instrs(isReplaceable, func(r *reducer, in *ir.Instr) { r.makeConstant(in, 1) })},
	{name: "early returns", sites: instrs(leadsOn, (*reducer).returnInstead)},
	{name: "switch cases", sites: switchCases},
	{name: "results", sites: instrs(isReturnable, (*reducer).returnValue), singly: true},
	{name: "parameters", sites: unusedParams},
	{name: "attributes", sites: attributes},
	{name: "flags and metadata", sites: decorations},
	{name: "initial values", sites: initialValues},
	{name: "the module's own lines", sites: moduleLines},
}

// instrs makes the sites of an edit to single instructions.
func instrs(applies func(*ir.Instr) bool, edit func(*reducer, *ir.Instr)) func(*reducer) []func() {
	return func(r *reducer) (sites []func()) {
		for f := range r.module().Definitions() {
			for in := range f.Instrs() {
				if !applies(in) {
					continue
				}
				sites = append(sites, func() {
					if in.Func() != nil && applies(in) {
						edit(r, in)
					}
				})
			}
		}
		return sites
	}
}

func isChoice(in *ir.Instr) bool {
	return in.IsCondBr() || in.Op == ir.OpSwitch || in.Op == ir.OpInvoke
}
func isJump(in *ir.Instr) bool  { return in.Op == ir.OpBr && !in.IsCondBr() }
func leadsOn(in *ir.Instr) bool { return in.Op == ir.OpBr || in.Op == ir.OpSwitch }

func isUnused(in *ir.Instr) bool { return len(in.Uses()) == 0 && !in.IsTerminator() && !in.IsPad() }

func isReplaceable(in *ir.Instr) bool {
	return len(in.Uses()) > 0 && !in.IsTerminator() && !in.IsPad() && in.Type() != ir.Token
}

// fewInstrs is the size of function up to which edits that need a test each are worth trying.
const fewInstrs = 40

func isReturnable(in *ir.Instr) bool {
	count := 0
	for range in.Func().Instrs() {
		count++
		if count > fewInstrs {
			return false
		}
	}
	return isReplaceable(in) && in.Op != ir.OpAlloca
}

func (r *reducer) erase(in *ir.Instr) { r.journal.Erase(in) }

// eraseTree erases an unused instruction, and whatever was only computed for it.
func (r *reducer) eraseTree(in *ir.Instr) {
	for work := []*ir.Instr{in}; len(work) > 0; {
		last := work[len(work)-1]
		work = work[:len(work)-1]
		if last.Block() == nil || !isUnused(last) || last != in && last.IsCall() && !last.Callee().IsIntrinsic() {
			continue
		}
		r.journal.Erase(last)
		work = append(work, operandInstrs(last)...)
	}
}

func operandInstrs(in *ir.Instr) (found []*ir.Instr) {
	for _, v := range in.Operands() {
		if operand, ok := v.(*ir.Instr); ok {
			found = append(found, operand)
		}
	}
	return found
}

func (r *reducer) replace(in *ir.Instr, v ir.Value) {
	r.journal.ReplaceUses(in, v)
	r.eraseTree(in)
}

// passThrough puts in an instruction's place the nth of its operands that have its type.
func (r *reducer) passThrough(in *ir.Instr, nth int) {
	fitting := slices.DeleteFunc(slices.Clone(in.Operands()), func(v ir.Value) bool {
		_, isFunc := v.(*ir.Func)
		return v.Type() != in.Type() || v == ir.Value(in) || isFunc
	})
	if nth < len(fitting) {
		r.replace(in, fitting[nth])
	}
}

func (r *reducer) makeConstant(in *ir.Instr, n int64) {
	switch t := in.Type(); {
	case t.IsInt():
		r.replace(in, ir.NewInt(t, n))
	case n == 0 && !t.IsPtr():
		r.replace(in, ir.Zero(t))
	}
}

// isFree reports whether a function's type can be changed, because nothing depends on it.
func (r *reducer) isFree(f *ir.Func) bool {
	instrs, globals := r.module().UsersOf(f)
	return f.Name() != "main" && len(instrs)+len(globals) == 0
}

func (r *reducer) makeParam(in *ir.Instr) {
	f := in.Func()
	if !r.isFree(f) {
		return
	}
	name := in.Name()
	r.retype(f, f.Result(), f.Params(), in.Type())
	param := f.Params()[len(f.Params())-1]
	r.replace(in, param)
	r.journal.Rename(param, name)
	if in.Type().IsPtr() {
		return
	}
	// A value that was computed is no undef, and a parameter would otherwise let one in.
	r.journal.SetHeader(f, func(h *ir.Header) {
		h.Attrs.Params = slices.Clone(h.Attrs.Params)
		h.Attrs.Params[param.Index()] = ir.Attrs{{Name: "noundef"}}
	})
}

// retype gives a function another result, and only some of its parameters, followed by new ones.
func (r *reducer) retype(f *ir.Func, result *ir.Type, kept []*ir.Param, added ...*ir.Type) {
	var types []*ir.Type
	var names []string
	attrs := f.Attrs
	attrs.Params = make([]ir.Attrs, len(kept)+len(added))
	for i, p := range kept {
		types = append(types, p.Type())
		names = append(names, p.Name())
		attrs.Params[i] = p.Attrs().Without("returned")
	}
	if result != f.Result() {
		attrs.Result = nil
	}
	sig := ir.FuncOf(result, append(types, added...), f.Sig.Variadic)
	other := ir.NewFunc(f.Name(), sig, names...)
	other.Header = f.Header
	other.Sig = sig
	other.Attrs = attrs
	for i, p := range kept {
		r.journal.ReplaceUses(p, other.Params()[i])
	}
	for _, b := range f.Blocks() {
		r.journal.Apply(ir.PlaceBlock{Block: b, Func: other})
	}
	r.journal.Apply(ir.SwapDefinition{Func: f, Other: other})
}

// returnValue makes a function end as soon as it has computed a value, and return that.
func (r *reducer) returnValue(in *ir.Instr) {
	f := in.Func()
	if !r.isFree(f) {
		return
	}
	r.retype(f, in.Type(), f.Params())
	ret := ir.NewInstr(ir.OpRet, ir.Void, in)
	r.terminate(in.Block(), ret)
	for _, b := range f.Blocks() {
		if b.Last().Op == ir.OpRet && b.Last() != ret {
			r.returnInstead(b.Last())
		}
	}
}

func unusedParams(r *reducer) (sites []func()) {
	for f := range r.module().Definitions() {
		for i, p := range f.Params() {
			if len(p.Uses())+len(p.DebugUses()) > 0 || !r.isFree(f) {
				continue
			}
			// Edits are made last first, so the index still holds.
			sites = append(sites, func() { r.retype(f, f.Result(), slices.Delete(slices.Clone(f.Params()), i, i+1)) })
		}
	}
	return sites
}
