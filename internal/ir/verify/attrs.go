package verify

import (
	"cmp"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file has the rules about where attributes stand, and which go together.

// An attrKey stands for a list of attributes in a place. Lists are shared, so few are distinct.
type attrKey struct {
	first  *ir.Attr
	length int
	use    asm.AttrUse
	typ    *ir.Type
}

// An attrSite is a function's header or a call, with the types that its attributes apply to.
type attrSite struct {
	*ir.CallAttrs
	sig  *ir.Type
	call *ir.Instr // nil for a header
	// replaced says that this declares an intrinsic, whose attributes LLVM replaces with its own.
	replaced bool
}

func (s attrSite) paramType(i int) *ir.Type {
	if s.call != nil {
		return s.call.Operand(i + 1).Type()
	}
	return s.sig.Fields[i]
}

func (s attrSite) paramCount() int {
	if s.call != nil {
		return len(s.call.Args())
	}
	return len(s.sig.Fields)
}

func badAttr(format string, args ...any) *problem { return wrong(-1, format, args...).as(Attribute) }

func (c *bodyChecker) callAttrs(in *ir.Instr) {
	if in.Extra == nil {
		return
	}
	for _, p := range c.attributes(attrSite{CallAttrs: in.CallAttrs(), sig: in.Elem, call: in}) {
		c.reportIn(in, p)
	}
	if len(in.Extra.Attrs.Fn) > 0 {
		c.reportIn(in, callOnlyRules(in))
	}
	if len(in.Extra.Bundles) > 0 {
		c.reportIn(in, bundleRules(in))
	}
}

func callOnlyRules(in *ir.Instr) *problem {
	attrs, callee := in.CallAttrs().Fn, in.Callee()
	switch {
	case attrs.Has("speculatable") && !callee.IsIntrinsic() && (callee == nil || !callee.Attrs.Fn.Has("speculatable")):
		return badAttr("a call can be speculatable only if the function that it calls is")
	case attrs.Has("preallocated") && !in.CallsIntrinsic("llvm.call.preallocated.arg"):
		return badAttr("only a call of llvm.call.preallocated.arg can be marked preallocated")
	}
	return nil
}

// attributes checks the attributes of a function or call.
func (c *checker) attributes(site attrSite) (problems []*problem) {
	add := func(p *problem) {
		if p != nil {
			problems = append(problems, p)
		}
	}
	add(conventionRules(site.Conv))
	add(c.attrList(site.Fn, asm.OnFunction, site.sig, site.replaced))
	add(c.attrList(site.Result, asm.OnResult, site.sig.Elem, site.replaced))
	params := site.Params[:min(len(site.Params), site.paramCount())]
	for i, list := range params {
		add(c.attrList(list, asm.OnParam, site.paramType(i), site.replaced))
	}
	if !site.replaced {
		add(parameterRoles(site, params))
	}
	return problems
}

// parameterRoles checks the attributes that give a parameter a special part in a call.
func parameterRoles(site attrSite, params []ir.Attrs) *problem {
	var taken []string
	for i, list := range params {
		for _, a := range list {
			if a.Form >= ir.AttrKey {
				continue
			}
			switch a.Name {
			case "nest", "returned", "sret", "swiftself", "swiftasync", "swifterror":
				if slices.Contains(taken, a.Name) && !hasAttrTwice(list, a.Name) {
					return badAttr("only one parameter can be marked %s", a.Name)
				}
				taken = append(taken, a.Name)
			case "inalloca", "immarg", "elementtype", "writable":
			default:
				continue
			}
			p := parameterRole(site, i, a.Name)
			if p != nil {
				return p
			}
		}
	}
	return nil
}

func hasAttrTwice(list ir.Attrs, name string) bool {
	first := slices.IndexFunc(list, func(a ir.Attr) bool { return a.Name == name })
	return list[first+1:].Has(name)
}

func parameterRole(site attrSite, i int, attr string) *problem {
	var callee *ir.Func
	if site.call != nil {
		callee = site.call.Callee()
	}
	switch attr {
	case "sret":
		if i > 1 || i >= len(site.sig.Fields) || site.call == nil && site.sig.Elem != ir.Void {
			return badAttr("sret is for the first or second parameter of a function that returns void")
		}
	case "returned":
		if !sameBits(site.paramType(i), site.sig.Elem) {
			return badAttr("a parameter that is marked returned must have the type of the result")
		}
	case "inalloca":
		if i != site.paramCount()-1 {
			return badAttr("only the last parameter can be inalloca")
		}
	case "immarg":
		if site.call != nil && !callee.IsIntrinsic() {
			return badAttr("immarg is only for intrinsics")
		}
	case "elementtype":
		if site.call != nil && !callee.IsIntrinsic() && !callsAsm(site.call) {
			return badAttr("elementtype is only for calls of intrinsics and of inline assembly")
		}
	case "writable":
		memory, limited := site.Fn.Find("memory")
		if limited && !writesArguments(memory.Arg) {
			return badAttr("a parameter is writable, but memory(%s) does not let the function write through it", clip(memory.Arg))
		}
	}
	return nil
}

// sameBits reports whether two types are the same, or are vectors of one size.
func sameBits(a, b *ir.Type) bool {
	return a == b || a.IsVector() && b.IsVector() && a.Len*uint64(a.Elem.Bits) == b.Len*uint64(b.Elem.Bits)
}

// attrList checks the attributes of one place. t is the type of the function, parameter or result.
func (c *checker) attrList(list ir.Attrs, use asm.AttrUse, t *ir.Type, replaced bool) *problem {
	if len(list) == 0 {
		return nil
	}
	key := attrKey{&list[0], len(list), use, t}
	if c.goodAttrs[key] {
		return nil
	}
	var tolerated *problem // must not hide a problem that is worse
	for a := range list.All() {
		p := c.attr(a, use, t)
		if p != nil && !p.tolerated {
			return p
		}
		tolerated = cmp.Or(tolerated, p)
	}
	if replaced {
		return tolerated
	}
	p := cmp.Or(combinationRules(list, use), tolerated)
	if p == nil {
		remember(&c.goodAttrs, key, true)
	}
	return p
}

var placeNames = map[asm.AttrUse]string{asm.OnFunction: "a function", asm.OnParam: "a parameter", asm.OnResult: "a result"}

func (c *checker) attr(a ir.Attr, use asm.AttrUse, t *ir.Type) *problem {
	if a.Form >= ir.AttrKey {
		return stringAttrRules(a, use)
	}
	allowed := asm.UseOfAttr(a.Name)
	switch {
	case a.Name == "align" && use == asm.OnFunction:
		return nil
	case allowed == 0:
		return badAttr("LLVM 10 to 22 have no attribute '%s'", clip(a.Name)).tolerate()
	case allowed&use == 0:
		return badAttr("%s is not an attribute of %s", a.Name, placeNames[use])
	case use != asm.OnFunction && !suits(a, t):
		return badAttr("the attribute %s does not suit a value of type %s", a.Name, t)
	case a.Type == nil:
		return argumentRules(a, t)
	case a.Name == "elementtype" || a.Name == "sret" && a.Type.Kind != ir.FuncKind && a.Type != ir.Void:
		return nil
	case !c.isSized(a.Type):
		return badAttr("%s needs a type with a size, and %s has none", a.Name, a.Type)
	case c.layout.Size(a.Type) >= 1<<32:
		return badAttr("%s is for types of less than 4 GiB, and %s is not one", a.Name, a.Type).tolerate()
	}
	return nil
}

// exclusive lists sets of attributes of which a list may have only one.
var exclusive = [][]string{
	{"zeroext", "signext"},
	{"byval", "inalloca", "preallocated", "sret", "nest", "byref"}, {"byval", "inalloca", "preallocated", "inreg", "nest", "byref"},
	{"inalloca", "readonly"}, {"sret", "returned"}, {"writable", "readnone"}, {"writable", "readonly"},
	{"noinline", "alwaysinline"}, {"optnone", "optsize", "optdebug"}, {"optnone", "minsize", "optdebug"},
	{"sanitize_realtime", "sanitize_realtime_blocking"},
}

func combinationRules(list ir.Attrs, use asm.AttrUse) *problem {
	var names []string
	for a := range list.All() {
		if a.Form < ir.AttrKey {
			names = append(names, a.Name)
		}
	}
	has := func(name string) bool { return slices.Contains(names, name) }
	for _, set := range exclusive {
		first := slices.IndexFunc(set, has)
		second := slices.IndexFunc(set[first+1:], has)
		if second >= 0 {
			return badAttr("the attributes %s and %s exclude each other", set[first], set[first+1+second])
		}
	}
	switch {
	case use == asm.OnParam && (has("readnone") && (has("readonly") || has("writeonly")) || has("readonly") && has("writeonly")):
		return badAttr("a parameter has at most one of readnone, readonly and writeonly")
	case has("optnone") && !has("noinline"):
		return badAttr("optnone needs noinline too")
	}
	return nil
}

// suits reports whether an attribute can be on a parameter or result of a type.
func suits(a ir.Attr, t *ir.Type) bool {
	switch a.Name {
	case "zeroext", "signext", "allocalign":
		return t.IsInt()
	case "range":
		return strings.HasPrefix(a.Arg, t.Scalar().String()+" ") && ir.ClassInt.Has(t)
	case "nofpclass":
		return holdsFloats(t)
	case "align":
		return ir.ClassPtr.Has(t)
	case "noundef":
		return t != ir.Void
	case "noalias", "nocapture", "captures", "nonnull", "readnone", "readonly", "writeonly", "dereferenceable",
		"dereferenceable_or_null", "writable", "dead_on_unwind", "dead_on_return", "initializes", "nest", "swifterror",
		"preallocated", "inalloca", "byval", "sret", "byref", "elementtype", "allocptr":
		return t.IsPtr()
	}
	return true
}

// conventions are the calling conventions that belong to no target, and targetConventions how the others begin.
var (
	conventions = strings.Fields(`fastcc coldcc tailcc swiftcc swifttailcc preserve_mostcc preserve_allcc preserve_nonecc anyregcc
		ghccc graalcc cxx_fast_tlscc cfguard_checkcc webkit_jscc hhvmcc hhvm_ccc win64cc intel_ocl_bicc`)
	targetConventions = []string{"cc ", "x86_", "arm_", "aarch64_", "msp430_", "avr_", "ptx_", "spir_", "amdgpu_", "m68k_", "riscv_", "cheriot_"}
)

func conventionRules(conv string) *problem {
	begins := func(prefix string) bool { return strings.HasPrefix(conv, prefix) }
	if conv == "" || slices.Contains(conventions, conv) || slices.ContainsFunc(targetConventions, begins) {
		return nil
	}
	return badAttr("LLVM 10 to 22 have no calling convention '%s'", clip(conv)).suggest(conv, conventions).tolerate()
}
