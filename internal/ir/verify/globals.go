package verify

import (
	"slices"
	"strings"

	"irlab/internal/ir"
)

// linkageOf returns a global's linkage keyword, which is "external" if it has none.
func linkageOf(g ir.GlobalValue) string {
	for _, a := range g.Link().Keywords {
		switch a.Name {
		case "private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "common",
			"appending", "extern_weak":
			return a.Name
		}
	}
	return "external"
}

func (c *checker) linkage(g ir.GlobalValue) {
	l, linkage, at := g.Link(), linkageOf(g), g.Sym().Origin
	variable, _ := g.(*ir.Global)
	isVariable := variable != nil && variable.Kind == ir.Variable
	switch {
	case g.IsDeclaration() && linkage != "external" && linkage != "extern_weak":
		hint(c.errorAt(at, Linkage, "%s is only declared, so it cannot be %s", g, linkage), "define it, or remove '%s'", linkage)
	case !g.IsDeclaration() && linkage == "extern_weak":
		hint(c.errorAt(at, Linkage, "%s is defined, so it cannot be extern_weak", g), "write weak")
	case (linkage == "common" || linkage == "appending") && !isVariable:
		c.errorAt(at, Linkage, "only a variable can be %s, and %s is not one", linkage, g)
	case l.IsLocal() && slices.ContainsFunc([]string{"hidden", "protected", "dllimport", "dllexport"}, l.Keywords.Has):
		c.errorAt(at, Linkage, "%s is %s, so it can have no visibility or DLL storage", g, linkage)
	case l.Keywords.Has("dllimport") && (l.Keywords.Has("dso_local") || !g.IsDeclaration() && linkage != "available_externally"):
		c.errorAt(at, Linkage, "%s is dllimport, so it can be neither defined here nor dso_local", g)
	case l.Comdat != "" && (g.IsDeclaration() || linkage == "available_externally" || linkage == "common"):
		c.errorAt(at, Linkage, "%s cannot be in a comdat, since it is not defined here", g)
	}
}

// constant checks a constant that belongs to a global or to a function's header.
func (c *checker) constant(owner ir.GlobalValue, v ir.Value) {
	if p := c.constantRules(v, false); p != nil {
		p.err.Pos = owner.Sym().Origin
		note((*reported)(p.err), "in the definition of %s", owner)
		c.report(Finding{Code: p.code, Err: p.err})
	}
}

func (c *checker) global(g *ir.Global) {
	if c.linkage(g); g.Init != nil {
		c.constant(g, g.Init)
	}
	switch t := g.ValueType; {
	case g.Kind != ir.Variable:
		c.alias(g)
	case t == ir.Void || t == ir.Label || t == ir.MetadataType || t == ir.Token || t.Kind == ir.FuncKind || t.Scalable:
		c.errorAt(g.Origin, Initializer, "a variable cannot have type %s", t)
	case g.Init == nil:
	case g.Init.Type() != t:
		c.errorAt(g.Origin, Initializer, "%s has type %s, but its initial value is %s", g, t, g.Init.Type())
	case !c.isSized(t):
		c.errorAt(g.Origin, Initializer, "%s is defined, so its type needs a size, and %s has none", g, t)
	default:
		c.specialVariable(g)
	}
}

func (c *checker) specialVariable(g *ir.Global) {
	t, linkage := g.ValueType, linkageOf(g)
	k, _ := g.Init.(*ir.Const)
	switch name := g.Name(); {
	case linkage == "common" && (g.Constant || k == nil || !k.IsZero() && (k.Kind != ir.ConstString || strings.Trim(k.Text, "\x00") != "")):
		c.errorAt(g.Origin, Initializer, "%s is common, so it must start as zero and cannot be constant", g)
	case linkage == "appending" && t.Kind != ir.ArrayKind:
		c.errorAt(g.Origin, Linkage, "only an array can be appending, and %s is %s", g, t)
	case name != "llvm.global_ctors" && name != "llvm.global_dtors" && name != "llvm.used" && name != "llvm.compiler.used":
	case linkage != "appending":
		c.errorAt(g.Origin, Linkage, "%s must have appending linkage", g)
	case strings.HasSuffix(name, "used"):
		if !t.Elem.IsPtr() {
			c.errorAt(g.Origin, Initializer, "%s must be an array of ptr", g)
		}
	case len(t.Elem.Fields) != 3 || t.Elem.Fields[0] != ir.I32 || !t.Elem.Fields[1].IsPtr() || !t.Elem.Fields[2].IsPtr():
		c.errorAt(g.Origin, Initializer, "%s must be an array of { i32, ptr, ptr }", g)
	}
}

// alias checks that an alias or ifunc leads, perhaps through others, to a definition.
func (c *checker) alias(g *ir.Global) {
	seen := map[*ir.Global]bool{}
	for at := g; !c.knownAliases[at]; {
		seen[at] = true
		target, _ := rootOf(at.Init).(ir.GlobalValue)
		next, _ := target.(*ir.Global)
		switch {
		case target == nil && (ir.AsOperation(rootOf(at.Init)) == nil || !at.Init.Type().IsPtr()):
			c.errorAt(g.Origin, Initializer, "%s must stand for a global or a function, not for %s", g, at.Init)
		case target != nil && target.IsDeclaration():
			c.errorAt(g.Origin, Initializer, "%s must stand for a definition, and %s is only declared", g, target)
		case g.Kind == ir.IFunc && next == nil && !isResolver(target), g.Kind == ir.IFunc && next != nil && next.Kind != ir.Alias:
			c.errorAt(g.Origin, Initializer, "the resolver of %s must be a function that returns a ptr", g)
		case seen[next]:
			c.errorAt(g.Origin, Initializer, "%s stands for itself, by way of %s", g, at)
		case next != nil && next.Kind == ir.Alias:
			at = next
			continue
		}
		break
	}
	for alias := range seen {
		remember(&c.knownAliases, alias, true)
	}
}

func isResolver(g ir.GlobalValue) bool {
	f, ok := g.(*ir.Func)
	return ok && f.Result().IsPtr()
}

// header checks what a function's first line says.
func (c *checker) header() {
	f := c.fn
	c.linkage(f)
	for _, v := range []ir.Value{f.Prefix, f.Prologue, f.Personality} {
		if v != nil {
			c.constant(f, v)
		}
	}
	switch conv := f.Attrs.Conv; {
	case f.IsIntrinsic() && !f.IsDeclaration():
		c.errorAt(f.Origin, Intrinsic, "%s cannot have a body: names that start with llvm. are for intrinsics", f)
	case f.IsDeclaration() && f.Personality != nil:
		c.errorAt(f.Origin, Exceptions, "%s is only declared, so it cannot have a personality", f)
	case f.Sig.Variadic && (conv == "fastcc" || conv == "coldcc"):
		c.errorAt(f.Origin, Attribute, "%s takes variable arguments, so it cannot be %s", f, conv)
	case f.Keywords.Has("thread_local") || f.Keywords.Has("externally_initialized"):
		c.errorAt(f.Origin, Linkage, "only a variable can be thread_local or externally_initialized")
	}
	for i, t := range append([]*ir.Type{f.Result()}, f.Sig.Fields...) {
		if (t == ir.MetadataType || t == ir.Token || t == ir.Label) && !f.IsIntrinsic() {
			c.errorAt(f.Origin, Operands, "only an intrinsic can %s %s", [...]string{"return", "take"}[min(i, 1)], t)
		}
	}
	for _, p := range c.attributes(&f.Attrs, f.Result(), func(i int) *ir.Type { return f.Sig.Fields[i] }) {
		p.err.Pos = f.Origin
		note((*reported)(p.err), "in the header of %s", f)
		c.report(Finding{Severity: p.severity, Code: Attribute, Err: p.err})
	}
	for i := range f.Attrs.Params {
		if attrs := f.Attrs.Params[i]; !f.IsIntrinsic() && (attrs.Has("immarg") || attrs.Has("elementtype")) {
			c.errorAt(f.Origin, Attribute, "immarg and elementtype are only for intrinsics, and %s is not one", f)
		}
	}
	if f.Attrs.Fn.Has("builtin") {
		c.errorAt(f.Origin, Attribute, "builtin is an attribute of a call, not of a function")
	}
}
