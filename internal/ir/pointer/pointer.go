// Package pointer walks back from a pointer to the pointers that it is computed from.
//
// [Sources] is the only place that knows which operations derive one pointer from another.
// Folding, the verifier's warnings, alias analysis and the source-type analyses all go through it.
package pointer

import (
	"iter"

	"irlab/internal/ir"
)

// Sources returns what v is directly derived from: the base of a getelementptr, the operand of a
// cast, an aliasee, the arms of a select, the entries of a phi. It is nil if v is a base.
// The slice must not be changed.
func Sources(v ir.Value) []ir.Value {
	if g, ok := v.(*ir.Global); ok && g.Kind == ir.Alias && !g.IsInterposable() {
		return []ir.Value{g.Init}
	}
	in := ir.AsOperation(v)
	if in == nil || !in.Type().IsPtr() {
		return nil
	}
	switch in.Op {
	case ir.OpGEP, ir.OpBitCast, ir.OpAddrSpaceCast:
		if in.Operand(0).Type().IsPtr() {
			return in.Operands()[:1]
		}
	case ir.OpSelect:
		return in.Operands()[1:]
	case ir.OpPhi:
		entries := make([]ir.Value, in.NumIncoming())
		for i := range entries {
			entries[i] = in.IncomingValue(i)
		}
		return entries
	case ir.OpCall:
		for _, name := range derivingIntrinsics {
			if in.CallsIntrinsic(name) && len(in.Args()) > 0 {
				return in.Args()[:1]
			}
		}
	}
	return nil
}

// derivingIntrinsics return a pointer into the object that their first argument points into.
var derivingIntrinsics = []string{
	"llvm.threadlocal.address", "llvm.ptrmask", "llvm.launder.invariant.group", "llvm.strip.invariant.group",
}

// A Link is one step from a pointer back to one of its sources.
type Link struct {
	From   ir.Value
	Offset int64 // the bytes that the step adds, if Exact
	Exact  bool
}

// Links returns the sources of v, each with its distance from v.
func Links(layout *ir.Layout, v ir.Value) []Link {
	sources := Sources(v)
	if sources == nil {
		return nil
	}
	offset, exact := Step(layout, v)
	links := make([]Link, len(sources))
	for i, from := range sources {
		links[i] = Link{from, offset, exact}
	}
	return links
}

// Step returns the constant number of bytes that a derived pointer adds to its source, and whether
// that is all that it adds.
func Step(layout *ir.Layout, v ir.Value) (offset int64, exact bool) {
	in := ir.AsOperation(v)
	switch {
	case in == nil: // an alias
		return 0, true
	case in.Op == ir.OpGEP:
		offset, variable := layout.GEPOffset(in)
		return offset, variable == nil && !IsScalable(in.Elem)
	case in.Op == ir.OpCall:
		return 0, in.CallsIntrinsic("llvm.threadlocal.address")
	}
	return 0, in.Op != ir.OpAddrSpaceCast
}

// IsScalable reports whether t's size is only known at run time.
func IsScalable(t *ir.Type) bool {
	for t.Kind == ir.ArrayKind {
		t = t.Elem
	}
	return t.Scalable || t.Kind == ir.TargetKind || len(t.Fields) > 0 && t.Fields[0].Scalable
}

// Chain yields v and its source, then that pointer and its source, and so on. It ends at a base, or
// at a phi or a select, where the way back forks.
func Chain(v ir.Value) iter.Seq2[ir.Value, ir.Value] {
	return func(yield func(derived, source ir.Value) bool) {
		// Unreachable code may define a pointer from itself. Brent's method finds such a cycle
		// without a table: remember one pointer, and move the mark on at each power of two.
		at := v
		mark := v
		for steps := 1; ; steps++ {
			if in := ir.AsOperation(at); in != nil && (in.Op == ir.OpPhi || in.Op == ir.OpSelect) {
				return
			}
			sources := Sources(at)
			if sources == nil || sources[0] == mark || !yield(at, sources[0]) {
				return
			}
			at = sources[0]
			if steps&(steps-1) == 0 {
				mark = at
			}
		}
	}
}

// Base returns the end of v's [Chain], which LLVM calls its underlying object.
func Base(v ir.Value) ir.Value {
	base := v
	for _, source := range Chain(v) {
		base = source
	}
	return base
}

// Split follows v's [Chain] while the steps are constant, and so writes v as base plus offset bytes.
func Split(layout *ir.Layout, v ir.Value) (base ir.Value, offset int64) {
	base = v
	for derived, source := range Chain(v) {
		step, exact := Step(layout, derived)
		if !exact {
			break
		}
		base = source
		offset += step
	}
	return base, offset
}
