package ipo

import (
	"slices"

	"irlab/internal/ir"
	"irlab/passes/internal/surgery"
)

// A relocation rewrites the debug info of inlined code, so that a debugger shows it as a frame of
// its own above the call.
type relocation struct {
	journal  *ir.Journal
	call     *ir.Instr
	hasLines bool // the callee has debug info
	site     *ir.Node
	moved    map[*ir.Node]*ir.Node
}

func newRelocation(j *ir.Journal, call *ir.Instr) *relocation {
	return &relocation{journal: j, call: call, hasLines: call.Callee().Meta.Get("dbg") != nil, moved: map[*ir.Node]*ir.Node{}}
}

// keeps reports whether the callee's own locations and records can be kept. They need a location
// of the call to hang from.
func (r *relocation) keeps() bool { return r.hasLines && r.call.Loc != nil }

// apply rewrites a copy that is in no block yet.
func (r *relocation) apply(in *ir.Instr) {
	if !r.keeps() {
		in.Loc = r.call.Loc
	} else if in.Loc != nil {
		in.Loc = r.location(in.Loc)
	} else if in.IsCall() {
		in.Loc = r.call.Loc
	}
	in.Meta = in.Meta.Keep(func(kind string) bool { return kind != "DIAssignID" || r.keeps() })
	for i, a := range in.Meta {
		if surgery.IsLoopMeta(a.Kind) {
			in.Meta[i].Node = r.loop(a.Node)
		} else if a.Kind == "DIAssignID" {
			in.Meta[i].Node = r.assignment(a.Node)
		}
	}
	if record := in.Debug(); record != nil && record.Kind == "assign" {
		fresh := *record
		extra := in.More()
		fresh.Args = slices.Clone(record.Args)
		for i, arg := range fresh.Args {
			if id, _ := arg.(*ir.Node); id.Is("DIAssignID") {
				fresh.Args[i] = r.assignment(id)
			}
		}
		extra.Debug = &fresh
		in.Extra = &extra
	}
}

// location returns loc with the call added at the far end of its chain of inlinedAt.
func (r *relocation) location(loc *ir.Node) *ir.Node {
	if r.site == nil { // distinct, to tell two calls at one place apart
		r.site = r.journal.NewNode("DILocation", true, slices.Clone(r.call.Loc.Fields)...)
		r.moved[nil] = r.site
	}
	var chain []*ir.Node
	for at := loc; r.moved[at] == nil; at = at.Child("inlinedAt") {
		r.moved[at] = r.site
		chain = append(chain, at) // ends the walk if the chain is a cycle
	}
	for _, at := range slices.Backward(chain) {
		fields := slices.DeleteFunc(slices.Clone(at.Fields), func(f ir.Field) bool { return f.Name == "inlinedAt" })
		fields = append(fields, ir.Field{Name: "inlinedAt", Value: r.moved[at.Child("inlinedAt")]})
		r.moved[at] = r.journal.NewNode("DILocation", at.Distinct, fields...)
	}
	return r.moved[loc]
}

// assignment returns a new ID for a store and its records, which may not be shared between functions.
func (r *relocation) assignment(id *ir.Node) *ir.Node {
	if r.moved[id] == nil {
		r.moved[id] = r.journal.NewNode("DIAssignID", true)
	}
	return r.moved[id]
}

// loop returns a new description for a copied loop. It refers to itself, and may hold locations.
func (r *relocation) loop(old *ir.Node) *ir.Node {
	if r.moved[old] != nil {
		return r.moved[old]
	}
	var fields []ir.Field
	for _, f := range old.Fields {
		if loc, _ := f.Value.(*ir.Node); loc.Is("DILocation") {
			if !r.keeps() {
				continue
			}
			f.Value = r.location(loc)
		}
		fields = append(fields, f)
	}
	fresh := r.journal.NewNode("", true, fields...)
	for i := range fields {
		if fields[i].Value == ir.Metadata(old) {
			fields[i].Value = fresh
		}
	}
	r.moved[old] = fresh
	return fresh
}
