package ipo

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/sem/library"
	"irlab/passes/internal/pass"
)

const countDeclarations = "InferAttrs_Declarations"

// InferAttrs is the pass inferattrs. It does for the C library what function-attrs does for the
// module's own functions, from the table in package library.
var InferAttrs = &pass.Pass{
	Name:     "inferattrs",
	Summary:  "write what is known of the C library's functions on their declarations",
	Counters: []string{countDeclarations},
	Idle:     "no declaration lacks anything that is known of it",
	Run: func(c *pass.Context) {
		dialect := spellingOf(c.Module)
		done := map[*ir.Func]bool{}
		disowned := disownedFunctions(c.Module)
		for caller := range c.Funcs() {
			for in := range caller.Instrs() {
				f := in.Callee()
				if row := library.Declared(f); row != nil && !done[f] && !disowned[f] {
					done[f] = true
					c.Step(caller, words.Say("describe %s", f))
					dialect.describeDeclaration(c, f, row)
				}
			}
		}
	},
}

// disownedFunctions returns those that some call says are not the library's, as -fno-builtin does.
func disownedFunctions(m *ir.Module) map[*ir.Func]bool {
	disowned := map[*ir.Func]bool{}
	for caller := range m.Definitions() {
		for in := range caller.Instrs() {
			if f := in.Callee(); f != nil && library.Called(in) == nil {
				disowned[f] = true
			}
		}
	}
	return disowned
}

// effectsOf is for a function that is Contained.
func effectsOf(row *library.Function) (e analysis.Effects) {
	for _, p := range row.Params {
		switch p {
		case library.Number:
		case library.Read, library.ReadKept:
			e.Args |= analysis.Reads
		default:
			e.Args |= readsAndWrites
		}
	}
	if row.Has(library.ReadsHidden) {
		e.Hidden = analysis.Reads
	}
	if row.Has(library.UsesHidden) {
		e.Hidden = readsAndWrites
	}
	if row.Has(library.SetsErrno) { // the program reads errno through a pointer like any other
		e.Other = analysis.Writes
	}
	return e
}

func (s spelling) describeDeclaration(c *pass.Context, f *ir.Func, row *library.Function) {
	attrs := f.Attrs
	var added ir.Attrs
	add := func(list *ir.Attrs, a ir.Attr) {
		if !list.Has(a.Name) {
			*list = list.With(a)
			added = append(added, a)
		}
	}
	if row.Has(library.Contained) || row.Has(library.NoUnwind) {
		add(&attrs.Fn, ir.Attr{Name: "nounwind"})
	}
	if row.Has(library.Contained) {
		add(&attrs.Fn, ir.Attr{Name: "willreturn"})
		if !slices.ContainsFunc(olderMemory, attrs.Fn.Has) && !attrs.Fn.Has("memory") {
			for _, a := range s.memory(effectsOf(row)) {
				add(&attrs.Fn, a)
			}
		}
	}
	if row.Has(library.Fresh) {
		add(&attrs.Result, ir.Attr{Name: "noalias"})
	}
	attrs.Params = make([]ir.Attrs, len(row.Params))
	for i, p := range row.Params {
		attrs.Params[i] = f.Attrs.Param(i)
		if p != library.Number && !p.Keeps() && !attrs.Params[i].Has("captures") && !attrs.Params[i].Has("nocapture") {
			add(&attrs.Params[i], s.noCapture())
		}
		if (p == library.Read || p == library.ReadKept) && !slices.ContainsFunc(accessAttrs, attrs.Params[i].Has) {
			add(&attrs.Params[i], ir.Attr{Name: "readonly"})
		}
	}
	if added == nil {
		return
	}
	c.Journal.SetHeader(f, func(h *ir.Header) { h.Attrs = attrs })
	c.Count(countDeclarations, 1)
	c.Moved(pass.Move{Kind: "mark", What: words.Say("%s %s", f, spell(added)), Why: words.Say("the C standard says what %s does", f)})
}
