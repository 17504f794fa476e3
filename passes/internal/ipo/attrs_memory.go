package ipo

import (
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

const readsAndWrites = analysis.Reads | analysis.Writes

// effects returns what the group's functions may do to memory that their callers can see, and the
// last instruction that added to that.
func (g group) effects() (e analysis.Effects, widest *ir.Instr) {
	// What the calls within the group would touch, if it turns out to use its arguments at all.
	var passed analysis.Effects
	for _, f := range g.members {
		pointers := analysis.NewPointers(f)
		for in := range f.Instrs() {
			before := e
			if g.has[in.Callee()] && len(in.More().Bundles) == 0 {
				for i, arg := range in.Args() {
					if analysis.ArgHas(in, i, "byval") {
						charge(&e, pointers, arg, analysis.Reads)
					} else if arg.Type().Scalar().IsPtr() {
						charge(&passed, pointers, arg, readsAndWrites)
					}
				}
			} else {
				addEffects(&e, pointers, in)
			}
			if e != before {
				widest = in
			}
		}
	}
	e.Other |= passed.Other & e.Args
	return e, widest
}

func addEffects(e *analysis.Effects, pointers *analysis.Pointers, in *ir.Instr) {
	if analysis.IsVolatile(in) {
		e.Hidden = readsAndWrites
	}
	if in.IsCall() {
		e.Hidden |= analysis.CallEffects(in).Hidden
	}
	// A va_list leads to arguments that no parameter points to.
	if in.Op == ir.OpVAArg || in.CallsIntrinsic("llvm.va_start") {
		e.Other = readsAndWrites
	}
	for _, access := range pointers.Accesses(in) {
		if analysis.IsVolatile(in) {
			access.Mode = readsAndWrites
		}
		if access.Ptr == nil {
			e.Args = e.Args | access.Mode
			e.Other = e.Other | access.Mode
		} else if access.Mode != analysis.Reads || !pointers.IsConstant(access.Location) {
			charge(e, pointers, access.Ptr, access.Mode)
		}
	}
}

// charge adds an access through a pointer. The function's own allocas do not count.
func charge(e *analysis.Effects, pointers *analysis.Pointers, ptr ir.Value, mode analysis.Mode) {
	for _, t := range pointers.Targets(ptr) {
		switch _, param := t.Base.(*ir.Param); {
		case t.Kind == analysis.Stack:
		case param && t.Kind != analysis.Anywhere && ptr.Type().IsPtr():
			e.Args |= mode
		case t.Kind.IsIdentified():
			e.Other |= mode
		default: // it may have come from an argument, by way of memory or an integer
			e.Args = e.Args | mode
			e.Other = e.Other | mode
		}
	}
}

func describe(e analysis.Effects) string {
	if e.Any() == 0 {
		return "touches no memory that its callers can see"
	}
	var parts []string
	verbs := [...]string{analysis.Reads: "read ", analysis.Writes: "write ", readsAndWrites: "read and write "}
	for i, mode := range []analysis.Mode{e.Args, e.Other, e.Hidden} {
		if mode != 0 {
			parts = append(parts, verbs[mode]+[]string{"what its arguments point to", "globals and escaped objects", "state outside the module"}[i])
		}
	}
	return "may " + strings.Join(parts, ", and ")
}

// A spelling says which LLVM's attributes a module is written with.
type spelling struct {
	older    bool // readonly and the like, from before LLVM 16, in place of memory(...)
	captures bool // captures(none), from LLVM 21, in place of nocapture
}

var olderMemory = []string{"readnone", "readonly", "writeonly", "argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly"}

func spellingOf(m *ir.Module) (s spelling) {
	newer := false
	for f := range m.Funcs() {
		newer = newer || f.Attrs.Fn.Has("memory")
		s.older = s.older || slices.ContainsFunc(olderMemory, f.Attrs.Fn.Has)
		s.captures = s.captures || slices.ContainsFunc(f.Attrs.Params, func(as ir.Attrs) bool { return as.Has("captures") })
	}
	for _, ident := range m.NamedNodes("llvm.ident") {
		if _, version, ok := strings.Cut(ident.Text(""), "clang version "); ok {
			major, _, _ := strings.Cut(version, ".")
			s.older = s.older || len(major) < 2 || major < "16"
		}
	}
	s.older = s.older && !newer
	return s
}

// accessAttrs are the attributes of a parameter that readonly cannot join.
var accessAttrs = []string{"readnone", "readonly", "writeonly", "writable", "initializes"}

func (s spelling) noCapture() ir.Attr {
	if s.captures {
		return ir.Attr{Name: "captures", Form: ir.AttrParens, Arg: "none"}
	}
	return ir.Attr{Name: "nocapture"}
}

// memory returns the attributes that say e, or as much of it as the spelling can.
func (s spelling) memory(e analysis.Effects) (attrs ir.Attrs) {
	if !s.older {
		modes := [...]string{"none", analysis.Reads: "read", analysis.Writes: "write", readsAndWrites: "readwrite"}
		var parts []string
		if e.Other != 0 || e.Any() == 0 {
			parts = append(parts, modes[e.Other])
		}
		if e.Args != e.Other {
			parts = append(parts, "argmem: "+modes[e.Args])
		}
		if e.Hidden != e.Other {
			parts = append(parts, "inaccessiblemem: "+modes[e.Hidden])
		}
		return ir.Attrs{{Name: "memory", Form: ir.AttrParens, Arg: strings.Join(parts, ", ")}}
	}
	if e.Any() != readsAndWrites {
		attrs = ir.Attrs{{Name: olderMemory[e.Any()]}}
	}
	if e.Args != 0 && e.Other|e.Hidden == 0 {
		attrs = append(attrs, ir.Attr{Name: "argmemonly"})
	}
	return attrs
}

func (g group) narrowMemory(f *ir.Func, found analysis.Effects) {
	old := analysis.DeclaredEffects(f.Attrs.Fn)
	attrs := g.spelling.memory(analysis.Effects{Args: found.Args & old.Args, Hidden: found.Hidden & old.Hidden, Other: found.Other & old.Other})
	now := analysis.DeclaredEffects(attrs)
	if now == old || now.Args&^old.Args|now.Hidden&^old.Hidden|now.Other&^old.Other != 0 {
		return
	}
	g.c.Journal.SetHeader(f, func(h *ir.Header) {
		h.Attrs.Fn = slices.Concat(h.Attrs.Fn.Without(olderMemory...).Without("memory"), attrs)
		if now.Args&analysis.Writes == 0 { // the verifier refuses writable there
			h.Attrs.Params = slices.Clone(h.Attrs.Params)
			for i, as := range h.Attrs.Params {
				h.Attrs.Params[i] = as.Without("writable")
			}
		}
	})
	g.c.Count(countMemory, 1)
	why := words.Say("going by its instructions and what it calls, it %s", describe(now))
	if now.Any() != 0 {
		why = words.Say("%s, and nothing else", why)
	}
	g.c.Moved(pass.Move{Kind: "mark", What: words.Say("%s %s", f, spell(attrs)), Why: why})
}

func spell(attrs ir.Attrs) string {
	var parts []string
	for _, a := range attrs {
		if a.Form == ir.AttrParens {
			a.Name += "(" + a.Arg + ")"
		}
		parts = append(parts, a.Name)
	}
	return strings.Join(parts, " ")
}

// markParams marks each pointer parameter that f keeps no copy of, and then says how f uses it.
func (g group) markParams(f *ir.Func) {
	pointers := analysis.NewPointers(f)
	for i, p := range f.Params() {
		if !p.Type().IsPtr() || slices.ContainsFunc([]string{"returned", "inalloca", "preallocated", "swifterror"}, p.Attrs().Has) {
			continue
		}
		mode, kept := usage(pointers, p)
		if kept {
			continue
		}
		var attrs ir.Attrs
		why := "the function keeps no copy of the pointer"
		if !p.Attrs().Has("nocapture") && !p.Attrs().Has("captures") {
			attrs = ir.Attrs{g.spelling.noCapture()}
		}
		if mode&analysis.Writes == 0 && !slices.ContainsFunc(accessAttrs, p.Attrs().Has) {
			attrs = append(attrs, ir.Attr{Name: "readonly"})
			why = why + ", and never writes through it"
		}
		if len(attrs) == 0 {
			continue
		}
		g.c.Journal.SetHeader(f, func(h *ir.Header) {
			params := make([]ir.Attrs, max(len(h.Attrs.Params), i+1))
			copy(params, h.Attrs.Params)
			params[i] = slices.Concat(params[i], attrs)
			h.Attrs.Params = params
		})
		g.c.Count(countParams, 1)
		g.c.Moved(pass.Move{Kind: "mark", What: words.Say("%s of %s %s", p, f, spell(attrs)), Why: words.Say("%s", why)})
	}
}

// usage returns how a function accesses memory through a parameter, and whether it may let out the
// pointer or anything about its address, as a comparison or a volatile access does.
func usage(pointers *analysis.Pointers, p *ir.Param) (mode analysis.Mode, kept bool) {
	if pointers.Escape(p) != nil {
		return readsAndWrites, true
	}
	for _, v := range pointers.Derived(p) {
		for _, u := range v.Uses() {
			switch in := u.User; {
			case in.Op == ir.OpICmp || analysis.IsVolatile(in) || in.CallsIntrinsic("llvm.va_start") || in.CallsIntrinsic("llvm.va_copy"):
				return readsAndWrites, true
			case !in.IsCall():
				mode |= analysis.MemoryMode(in)
			case u.Index == 0 || !slices.ContainsFunc([]string{"readonly", "readnone", "byval"}, func(a string) bool { return analysis.ArgHas(in, u.Index-1, a) }):
				mode |= analysis.CallEffects(in).Args
			}
		}
	}
	return mode, false
}
