package licm

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/loopform"
	"irlab/passes/internal/mem2reg"
)

// This file finds what would remove an obstacle. It gives the zero Text if it knows of nothing.

// cureByRotating is for an obstacle that is due to the header's own exit.
func (l *loop) cureByRotating() words.Text {
	if o := loopform.Unrotatable(l.Context, l.Loop); o != nil {
		return o.Cure
	}
	return words.Say("run loop-rotate first, so that the loop is entered only if its body will run")
}

// cureConflict is for an access whose bytes another instruction may reach.
func (l *loop) cureConflict(access, other *ir.Instr) words.Text {
	byPointers := l.cureByPointers(access, other)
	byTypes := l.pointers.StrictAliasingCure(l.Loop, access)
	switch {
	case byTypes.IsZero():
		return byPointers
	case byPointers.IsZero():
		return byTypes
	}
	return words.Say("%s; or %s", byPointers, byTypes)
}

// cureByPointers finds a way to learn more of where the two pointers point.
func (l *loop) cureByPointers(access, other *ir.Instr) words.Text {
	if f := other.Callee(); f != nil && !f.IsDeclaration() && analysis.CallEffects(other).Other == analysis.Reads|analysis.Writes {
		return words.Say("run function-attrs or inline first, in case %s leaves that memory alone", f)
	}
	if other.Address() != nil && l.pointers.PlaceOf(access.Address()) == l.pointers.PlaceOf(other.Address()) {
		return words.Text{}
	}
	for _, pair := range [][2]*ir.Instr{{access, other}, {other, access}} {
		if pair[0].Address() == nil {
			continue
		}
		targets := l.pointers.Targets(pair[0].Address())
		for _, t := range targets {
			if param, ok := t.Base.(*ir.Param); ok && t.Kind == analysis.Argument && len(targets) == 1 && l.noaliasWouldPart(param, pair[0], pair[1]) {
				return words.Say("mark %s noalias (restrict in C), if nothing else does point there", param)
			}
			if load, ok := t.Base.(*ir.Instr); ok && t.Kind == analysis.Loaded && mem2reg.CanPromote(load.Address()) {
				return words.Say("run mem2reg first, so that %s can be followed to its source", load)
			}
		}
	}
	return words.Text{}
}

// noaliasWouldPart reports whether marking a parameter would keep another instruction away from an access through it.
func (l *loop) noaliasWouldPart(param *ir.Param, access, other *ir.Instr) bool {
	escapes := l.pointers.Escape(param) != nil
	mayReach := func(t analysis.Target) bool {
		return t.Base == ir.Value(param) || t.Kind == analysis.Anywhere || escapes && !t.Kind.IsIdentified() && t.Kind != analysis.Argument
	}
	return access.IsSimpleAccess() && !slices.ContainsFunc(l.pointers.Accesses(other), func(a analysis.Access) bool {
		return a.Ptr == nil && escapes || a.Ptr != nil && slices.ContainsFunc(l.pointers.Targets(a.Ptr), mayReach)
	})
}
