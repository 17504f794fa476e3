package builder

import (
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/srcname"
)

// BySourceName returns the global that a word such as @geo::area names in the source's terms, or
// nil. Of overloaded functions it takes the one with so many parameters, unless that number is
// negative. If several remain, the error lists them.
func BySourceName(m *ir.Module, word string, params int) (ir.GlobalValue, error) {
	if strings.HasPrefix(word, "%") {
		return nil, nil
	}
	name, _ := DecodeName(word)
	found := srcname.Find(m, name)
	fitting := slices.DeleteFunc(slices.Clone(found), func(g ir.GlobalValue) bool {
		f, ok := g.(*ir.Func)
		return !ok || len(f.Params()) != params
	})
	if len(fitting) > 0 {
		found = fitting
	}
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	}
	const most = 8
	labels := srcname.LabelsOf(m)
	var choices []string
	for _, g := range found[:min(len(found), most)] {
		choices = append(choices, labels.For(g.Name()))
	}
	return nil, diag.Errorf(diag.Pos{}, "%d symbols go by the name %s", len(found), name).WithHint("say which: %s", strings.Join(choices, ", "))
}

// callee returns the function that the head of a call names, in IR's terms or the source's, or nil.
func (b *Builder) callee(head expr, params int) *ir.Func {
	if head.isName() {
		if f, ok := b.lookup(term{expr: head}).(*ir.Func); ok {
			return f
		}
	}
	g, err := BySourceName(b.module(), head.text(), params)
	if err != nil {
		refuse(diag.Locate(err, head.pos(), len(head.text())))
	}
	f, _ := g.(*ir.Func)
	return f
}
