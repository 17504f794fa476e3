package check

import (
	"bytes"
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/exec"
	"irlab/internal/exec/checked"
	"irlab/internal/ir"
)

// This file holds a function to what its own attributes say of it.

// promisesOf lists the attributes of f that are tested.
func promisesOf(f *ir.Func) []string {
	low, high, _ := rangeOf(f.Attrs.Result)
	all := []string{fmt.Sprint(analysis.DeclaredEffects(f.Attrs.Fn), f.Attrs.Fn.Has("noreturn"), mustReturn(f),
		f.Attrs.Result.Has("noundef"), f.Attrs.Result.Has("nonnull"), low, high)}
	for _, p := range f.Params() {
		all = append(all, fmt.Sprint(isReadOnly(p)))
	}
	return all
}

// mustReturn needs nounwind too, since a stand-in for a function that throws exits instead.
func mustReturn(f *ir.Func) bool { return f.Attrs.Fn.Has("willreturn") && f.Attrs.Fn.Has("nounwind") }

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
	case o.result.Exited && mustReturn(f):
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
	for i := range o.result.Value.Parts {
		part := &o.result.Value.Parts[i]
		broken := breaks(f.Attrs.Result, *part, f.Result())
		switch {
		case f.Attrs.Result.Has("noundef") && (broken != "" || part.Undefined != nil):
			return fmt.Sprintf("returns %s, though its result is marked %snoundef", o.result.Value, broken)
		case broken != "": // then the result is poison
			part.Undefined = slices.Repeat([]uint64{^uint64(0)}, len(part.Bits))
		}
	}
	return ""
}

// breaks returns the attribute that a result does not keep to, followed by a space, or "".
func breaks(attrs ir.Attrs, s exec.Scalar, t *ir.Type) string {
	if t.IsPtr() && attrs.Has("nonnull") && s.Bits[0] == 0 {
		return "nonnull "
	}
	if low, high, ok := rangeOf(attrs); ok && t.IsInt() && t.Bits <= 64 {
		if mask := ^uint64(0) >> (64 - t.Bits); (s.Bits[0]-uint64(low))&mask >= uint64(high-low)&mask {
			return fmt.Sprintf("range(%s %d, %d) ", t, low, high)
		}
	}
	return ""
}
