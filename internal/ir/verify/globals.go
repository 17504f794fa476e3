package verify

import (
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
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
	l := g.Link()
	linkage := linkageOf(g)
	at := g.Sym().Origin
	variable, _ := g.(*ir.Global)
	isVariable := variable != nil && variable.Kind == ir.Variable
	switch {
	case g.IsDeclaration() && linkage != "external" && linkage != "extern_weak":
		hint(c.errorAt(at, Linkage, "%s is only declared, so it cannot be %s", g, linkage), "define it, or remove '%s'", linkage)
	case !g.IsDeclaration() && linkage == "extern_weak":
		hint(c.errorAt(at, Linkage, "%s is defined, so it cannot be extern_weak", g), "write weak")
	case (linkage == "common" || linkage == "appending") && !isVariable:
		c.errorAt(at, Linkage, "only a variable can be %s, and %s is not one", linkage, g)
	case l.IsLocal() && slices.ContainsFunc([]string{"hidden", "protected", "dllimport"}, l.Keywords.Has):
		c.errorAt(at, Linkage, "%s is %s, so it can have no visibility or DLL storage", g, linkage)
	case l.Keywords.Has("dllexport") && (l.IsLocal() || l.Keywords.Has("hidden")):
		c.reportAt(at, wrong(-1, "%s cannot be seen from outside, so it cannot be dllexport", g).as(Linkage).tolerate())
	case l.Keywords.Has("dllimport") && (l.Keywords.Has("hidden") || l.Keywords.Has("protected")):
		c.errorAt(at, Linkage, "%s is dllimport, so it can be neither hidden nor protected", g)
	case l.Keywords.Has("dllimport") && (l.Keywords.Has("dso_local") || !g.IsDeclaration() && linkage != "available_externally"):
		c.errorAt(at, Linkage, "%s is dllimport, so it can be neither defined here nor dso_local", g)
	case l.Comdat != "" && (g.IsDeclaration() || linkage == "available_externally" || linkage == "common"):
		c.errorAt(at, Linkage, "%s cannot be in a comdat, since it is not defined here", g)
	}
	for _, a := range l.Meta {
		text := c.globalAttachmentProblem(g, a)
		if text != "" {
			c.reportAt(at, wrong(-1, "the !%s of %s %s", a.Kind, g, text).as(Metadata).tolerate())
		}
	}
}

// globalAttachmentProblem checks a piece of metadata on a variable or function, other than its debug info.
func (c *checker) globalAttachmentProblem(g ir.GlobalValue, a ir.Attachment) string {
	n := a.Node
	if isMissing(n) {
		return ""
	}
	switch a.Kind {
	case "associated":
		other := asValue(member(n, 0))
		if len(n.Fields) != 1 || other == nil || !other.Type().IsPtr() || other == ir.Value(g) {
			return "must hold the address of one other global"
		}
	case "absolute_symbol":
		return rangeProblem(n, ir.Int(int(c.layout.Bits(g.Type()))), true)
	case "kcfi_type":
		if isFunction(g) && (len(n.Fields) != 1 || !isLiteral(asValue(member(n, 0)), ir.I32)) {
			return "must hold one i32"
		}
	case "prof":
		kind := asText(member(n, 0))
		isCount := (kind == "function_entry_count" || kind == "synthetic_function_entry_count") && asValue(member(n, 1)) != nil
		if isFunction(g) && (g.IsDeclaration() || !isCount && kind != "unknown" || g.Link().Meta.Get("prof") != n) {
			return `must be one !{!"function_entry_count", i64 COUNT} on a definition`
		}
	}
	return ""
}

// constant checks a constant that belongs to a global or to a function's header.
func (c *checker) constant(owner ir.GlobalValue, v ir.Value) {
	if p := c.constantRules(v, false); p != nil {
		note((*reported)(p.err), "in the definition of %s", owner)
		c.reportAt(owner.Sym().Origin, p)
	}
}

func (c *checker) global(g *ir.Global) {
	c.linkage(g)
	c.reportAt(g.Origin, placementRules(g).as(Linkage))
	if g.Init != nil {
		c.constant(g, g.Init)
	}
	switch t := g.ValueType; {
	case g.Kind != ir.Variable:
		c.alias(g)
	case t == ir.Void || t == ir.Label || t == ir.MetadataType || t == ir.Token || t.Kind == ir.FuncKind || t == ir.X86AMX,
		c.traitsOf(t).scalable, t.Kind == ir.TargetKind && !c.isSized(t):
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
	case !isSpecialList(g):
	case linkage != "appending":
		c.errorAt(g.Origin, Linkage, "%s must have appending linkage", g)
	case strings.HasSuffix(name, "used"):
		if !t.Elem.IsPtr() || k == nil || k.Kind != ir.ConstAggregate || len(k.Elems) == 0 || slices.ContainsFunc(k.Elems, isNameless) {
			c.errorAt(g.Origin, Initializer, "%s must be an array of ptr that lists one or more globals by name", g)
		}
	case len(t.Elem.Fields) != 3 || t.Elem.Fields[0] != ir.I32 || !t.Elem.Fields[1].IsPtr() || !t.Elem.Fields[2].IsPtr():
		c.errorAt(g.Origin, Initializer, "%s must be an array of { i32, ptr, ptr }", g)
	}
}

// isSpecialList reports whether g is one of the arrays by which a module tells LLVM about its globals.
func isSpecialList(g ir.GlobalValue) bool {
	switch g.Name() {
	case "llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used":
		return true
	}
	return false
}

func isNameless(v ir.Value) bool {
	g, ok := writtenBase(v).(ir.GlobalValue)
	return !ok || g.Sym().IsNumbered()
}

var codeModels = []string{"tiny", "small", "kernel", "medium", "large"}

// placementRules checks the markers that follow a global's value.
func placementRules(g *ir.Global) *problem {
	model, hasModel := g.Placement.Find("code_model")
	switch {
	case hasModel && !slices.Contains(codeModels, model.Arg):
		return wrong(-1, "the code model of %s must be tiny, small, kernel, medium or large", g)
	case g.Kind == ir.Variable:
	case g.Align != 0 || g.Comdat != "" || len(g.Placement.Without("partition")) > 0 || g.Kind == ir.Alias && len(g.Meta) > 0:
		return wrong(-1, "%s only stands for another global, so it has no alignment, section, comdat or metadata", g)
	case g.Kind == ir.IFunc && linkageOf(g) == "available_externally":
		return wrong(-1, "an ifunc cannot be available_externally").tolerate()
	}
	return nil
}

// aliaseeRules checks the linkage of what an alias or ifunc directly stands for.
func aliaseeRules(g *ir.Global) *problem {
	target, _ := writtenBase(g.Init).(ir.GlobalValue)
	other, _ := target.(*ir.Global)
	isCopy := func(g ir.GlobalValue) bool { return g != nil && linkageOf(g) == "available_externally" }
	switch {
	case g.Kind == ir.Alias && isCopy(g) && !isCopy(target):
		return wrong(-1, "%s is available_externally, so what it stands for must be too", g)
	case !isCopy(g) && isCopy(target):
		return wrong(-1, "%s must stand for a definition, and %s is only a copy of one", g, target)
	case g.Kind == ir.Alias && other != nil && other.Kind == ir.Alias && other.IsInterposable():
		return wrong(-1, "%s cannot stand for the alias %s, which is %s and so can be replaced at link time", g, other, linkageOf(other))
	}
	return nil
}

// alias checks that an alias or ifunc leads, perhaps through others, to a definition.
func (c *checker) alias(g *ir.Global) {
	c.reportAt(g.Origin, aliaseeRules(g).as(Linkage))
	seen := map[*ir.Global]bool{}
	for at := g; !c.knownAliases[at]; {
		seen[at] = true
		target, _ := writtenBase(at.Init).(ir.GlobalValue)
		next, _ := target.(*ir.Global)
		switch {
		case target == nil && (ir.AsOperation(writtenBase(at.Init)) == nil || !at.Init.Type().IsPtr()):
			c.errorAt(g.Origin, Initializer, "%s must stand for a global or a function, not for %s", g, at.Init)
		case target != nil && target.IsDeclaration():
			c.errorAt(g.Origin, Initializer, "%s must stand for a definition, and %s is only declared", g, target)
		case g.Kind == ir.IFunc && next == nil && !isResolver(target), g.Kind == ir.IFunc && next != nil && next.Kind != ir.Alias:
			p := wrong(-1, "the resolver of %s must be a function that returns a ptr", g).as(Initializer)
			p.tolerated = isFunction(target)
			c.reportAt(g.Origin, p)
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
	case f.Sig.Variadic && (conv == "fastcc" || conv == "coldcc" || conv == "cc 8" || conv == "cc 9" || conv == "intel_ocl_bicc"):
		c.errorAt(f.Origin, Attribute, "%s takes variable arguments, so it cannot be %s", f, conv)
	case f.Attrs.Fn.Has("jumptable") && !f.Keywords.Has("unnamed_addr"):
		c.errorAt(f.Origin, Attribute, "%s is in a jump table, so it must be unnamed_addr", f)
	}
	for i, t := range append([]*ir.Type{f.Result()}, f.Sig.Fields...) {
		if (t == ir.MetadataType || t == ir.Token || t == ir.Label || t == ir.X86AMX) && !f.IsIntrinsic() {
			c.errorAt(f.Origin, Operands, "only an intrinsic can %s %s", [...]string{"return", "take"}[min(i, 1)], t)
		}
	}
	for _, p := range c.attributes(attrSite{CallAttrs: &f.Attrs, sig: f.Sig, replaced: intrinsic.Exists(f.Name())}) {
		note((*reported)(p.err), "in the header of %s", f)
		c.reportAt(f.Origin, p)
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

// writtenBase returns what is left of a pointer without its casts and getelementptrs. Unlike
// rootOf it stops at an alias or a call, as LLVM's rules do.
func writtenBase(v ir.Value) ir.Value {
	const longest = 64 // unreachable code may have cycles
	for range longest {
		in := ir.AsOperation(v)
		if in == nil || in.Op != ir.OpGEP && in.Op != ir.OpBitCast && in.Op != ir.OpAddrSpaceCast {
			break
		}
		v = in.Operand(0)
	}
	return v
}
