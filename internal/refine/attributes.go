package refine

import (
	"bytes"
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
)

// This file holds a function to what its own attributes say of it.

func isReadOnly(p *ir.Param) bool { return p.Attrs().Has("readonly") || p.Attrs().Has("readnone") }

// protected returns copies of the objects that f's attributes say it does not write, on this input.
func (pl *plan) protected(o *outcome, f *ir.Func, in input) (copies []checked.Object) {
	effects := analysis.DeclaredEffects(f.Attrs.Fn)
	reached, writable := map[*object]bool{}, map[*object]bool{}
	at := 0
	for _, p := range f.Params() {
		parts, _ := o.program.Lowered.Parts(p.Type())
		mode := effects.Args
		if !p.Type().IsPtr() {
			mode |= effects.Other
		}
		for _, v := range in[at : at+len(parts)] {
			reached[v.target] = true
			writable[v.target] = writable[v.target] || mode&analysis.Writes != 0 && !isReadOnly(p)
		}
		at += len(parts)
	}
	for _, v := range in[at:] { // a pointer that is loaded from memory
		writable[v.target] = writable[v.target] || effects.Other&analysis.Writes != 0
	}
	for _, each := range pl.objects {
		if writable[each] || effects.Other&analysis.Writes != 0 && (each.isGlobal || !reached[each]) {
			continue
		}
		if memory := o.at(o.addresses[each]); !memory.ReadOnly && memory.Size <= mostBuffer {
			memory.Bytes = slices.Clone(memory.Bytes)
			copies = append(copies, memory)
		}
	}
	return copies
}

// brokenPromise says how a call of f that has ended went against f's attributes, or gives "".
func (o *outcome) brokenPromise(f *ir.Func, protected []checked.Object) string {
	switch {
	case o.result.Exited && f.Attrs.Fn.Has("willreturn") && (!o.unwound || f.Attrs.Fn.Has("nounwind")):
		return "exits, though it is marked willreturn"
	case o.result.Exited:
		return ""
	case f.Attrs.Fn.Has("noreturn"):
		return "returns, though it is marked noreturn"
	case o.stdout.Len() > 0 && analysis.DeclaredEffects(f.Attrs.Fn).Any()&analysis.Writes == 0:
		return "prints, though its attributes say that it writes no memory"
	}
	for _, old := range protected {
		if !bytes.Equal(old.Bytes, o.at(old.Address).Bytes) {
			return fmt.Sprintf("writes %s, though its attributes say that it does not", old.Name)
		}
	}
	return ""
}
