package refine

import (
	"cmp"

	"irlab/internal/ir"
)

// A sourceType is what !tbaa says is accessed through a pointer. The original is undefined if
// pointers to different types overlap, and the engine would not notice, so no such input is made.
type sourceType struct {
	base     *ir.Node // nil if nothing is said, or only char
	isRecord bool     // or several types
}

func sourceTypeOf(accesses []access) (t sourceType) {
	for _, a := range accesses {
		if tag := a.in.Meta.Get("tbaa").Children(); len(tag) > 1 && tag[0].Text("") != "omnipotent char" {
			t = sourceType{cmp.Or(t.base, tag[0]), t.isRecord || tag[0] != tag[1] || t.base != nil && t.base != tag[0]}
		}
	}
	return t
}

func (t sourceType) mayAlias(u sourceType) bool { return t.base == nil || u.base == nil || t == u }
