package surgery

import (
	"slices"

	"irlab/internal/ir"
)

// This file removes flags, attributes and metadata that would outlive their reasons.

// KeepCommonPromises is for an instruction that is to stand for another as well as for itself. It
// leaves on kept only the promises that gone makes too: otherwise gone's users could see poison
// where they saw a value. It reports whether kept lost a flag, on which an analysis may have relied.
func KeepCommonPromises(j *ir.Journal, kept, gone *ir.Instr) (lostFlags bool) {
	lost := kept.Flags & (ir.PoisonFlags | ir.FlagFast) &^ gone.Flags
	meta := kept.Meta.Keep(func(kind string) bool { return kind == "annotation" || kept.Meta.Get(kind) == gone.Meta.Get(kind) })
	if lost != 0 || len(meta) != len(kept.Meta) {
		j.SetProps(kept, func(p *ir.Props) {
			p.Flags &^= lost
			p.Meta = meta
		})
	}
	return lost != 0
}

var (
	// harmlessMetadata makes a bad value poison at worst. Any other may have held only where it stood.
	harmlessMetadata = []string{"range", "nonnull", "align", "fpmath", "annotation"}
	// bindingAttrs make a bad value undefined behaviour.
	bindingAttrs = []string{"noundef", "dereferenceable", "dereferenceable_or_null"}
)

// Speculated returns an instruction's properties, less what may be untrue when it runs where it did not.
func Speculated(in *ir.Instr) ir.Props {
	p := in.Props
	p.Meta = p.Meta.Keep(func(kind string) bool { return slices.Contains(harmlessMetadata, kind) })
	if !in.IsCall() || p.Extra == nil {
		return p
	}
	extra := p.More()
	extra.Attrs.Result = extra.Attrs.Result.Without(bindingAttrs...)
	extra.Attrs.Params = slices.Clone(extra.Attrs.Params)
	for i, attrs := range extra.Attrs.Params {
		extra.Attrs.Params[i] = attrs.Without(bindingAttrs...)
	}
	p.Extra = &extra
	return p
}

// WithoutScopes returns attachments less those that speak of one execution of a function or of a
// loop's body, which an instruction that leaves it no longer belongs to.
func WithoutScopes(meta ir.Attachments) ir.Attachments {
	return meta.Keep(func(kind string) bool { return kind != "alias.scope" && kind != "noalias" })
}

// IsLoopMeta reports whether an attachment is the one that a loop's back edge carries. It may say
// mustprogress, so on any other loop it could license deleting a cycle that never ends.
func IsLoopMeta(kind string) bool { return kind == "llvm.loop" }

// LoopMeta returns the description of the loop that a branch closes, or nil.
func LoopMeta(branch *ir.Instr) *ir.Node { return branch.Meta.Get("llvm.loop") }

// SetLoopMeta gives a branch a loop's description or, if that is nil, none.
func (e *Editor) SetLoopMeta(branch *ir.Instr, loop *ir.Node) {
	if LoopMeta(branch) == loop {
		return
	}
	e.SetProps(branch, func(p *ir.Props) {
		p.Meta = p.Meta.Keep(func(kind string) bool { return !IsLoopMeta(kind) })
		if loop != nil {
			p.Meta = append(p.Meta, ir.Attachment{Kind: "llvm.loop", Node: loop})
		}
	})
}

// MoveLoopMeta hands a loop's description, or its lack of one, to the branch that is now its back edge.
func (e *Editor) MoveLoopMeta(from, to *ir.Instr) {
	loop := LoopMeta(from)
	e.SetLoopMeta(from, nil)
	e.SetLoopMeta(to, loop)
}
