package verify

import (
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

type attrProblem struct {
	severity Severity
	err      *diag.Error
}

// An attrKey stands for a list of attributes in a place. Lists are shared, so few are distinct.
type attrKey struct {
	first  *ir.Attr
	length int
	use    asm.AttrUse
	typ    *ir.Type
}

func (c *bodyChecker) callAttrs(in *ir.Instr) {
	if in.Extra == nil {
		return
	}
	args := in.Args()
	attrs := *in.CallAttrs()
	attrs.Params = attrs.Params[:min(len(attrs.Params), len(args))]
	for _, p := range c.attributes(&attrs, in.Type(), func(i int) *ir.Type { return args[i].Type() }) {
		c.report(Finding{Severity: p.severity, Code: Attribute, Instr: in, Err: locate(p.err, in, -1)})
	}
}

// attributes checks the attributes of a function or call, given the types that they apply to.
func (c *checker) attributes(attrs *ir.CallAttrs, result *ir.Type, param func(i int) *ir.Type) (problems []attrProblem) {
	check := func(list ir.Attrs, use asm.AttrUse, t *ir.Type) {
		if len(list) == 0 {
			return
		}
		key := attrKey{&list[0], len(list), use, t}
		if c.goodAttrs[key] {
			return
		}
		if p := c.attrList(list, use, t); p.err != nil {
			problems = append(problems, p)
		} else {
			remember(&c.goodAttrs, key, true)
		}
	}
	fail := func(format string, args ...any) {
		problems = append(problems, attrProblem{Error, say(diag.Pos{}, format, args...)})
	}
	check(attrs.Fn, asm.OnFunction, nil)
	check(attrs.Result, asm.OnResult, result)
	returned := false
	for i, list := range attrs.Params {
		check(list, asm.OnParam, param(i))
		for _, a := range list {
			switch {
			case a.Form >= ir.AttrKey:
			case a.Name == "sret" && (i > 1 || result != ir.Void):
				fail("sret is for the first or second parameter of a function that returns void")
			case a.Name == "returned" && (returned || param(i) != result):
				fail("only one parameter can be marked returned, and it must have the type of the result")
			case a.Name == "returned":
				returned = true
			}
		}
	}
	return problems
}

var placeNames = map[asm.AttrUse]string{asm.OnFunction: "a function", asm.OnParam: "a parameter", asm.OnResult: "a result"}

// exclusive lists sets of attributes of which a list may have only one.
var exclusive = [][]string{
	{"zeroext", "signext"}, {"byval", "inalloca", "preallocated", "sret", "nest", "byref"}, {"byval", "inreg"},
	{"noinline", "alwaysinline"}, {"optnone", "optsize"}, {"optnone", "minsize"}, {"optnone", "optdebug"},
}

func (c *checker) attrList(list ir.Attrs, use asm.AttrUse, t *ir.Type) attrProblem {
	fail := func(format string, args ...any) attrProblem {
		return attrProblem{Error, say(diag.Pos{}, format, args...)}
	}
	var unknown attrProblem
	for a := range list.All() {
		switch allowed := asm.UseOfAttr(a.Name); {
		case a.Form >= ir.AttrKey || a.Name == "align" && use == asm.OnFunction:
		case allowed == 0:
			unknown = attrProblem{Warning, say(diag.Pos{}, "LLVM 10 to 22 have no attribute '%s'; it is kept as written", clip(a.Name))}
		case allowed&use == 0:
			return fail("%s is not an attribute of %s", a.Name, placeNames[use])
		case t != nil && !suits(a, t):
			return fail("the attribute %s does not suit a value of type %s", a.Name, t)
		case a.Type != nil && a.Name != "elementtype" && !c.isSized(a.Type):
			return fail("%s needs a type with a size, and %s has none", a.Name, a.Type)
		case a.Name == "memory":
			if !isMemoryEffect(a.Arg) {
				return fail("memory(%s) is not of the form memory(read) or memory(argmem: write, ...); the accesses are none, read, write and readwrite", clip(a.Arg))
			}
		case strings.HasPrefix(a.Name, "dereferenceable"):
			if n, _ := strconv.ParseUint(a.Arg, 10, 64); n == 0 {
				return fail("%s needs a number of bytes above zero, as in %[1]s(8)", a.Name)
			}
		}
	}
	for _, set := range exclusive {
		first := ""
		for _, name := range set {
			if list.Has(name) && first != "" {
				return fail("the attributes %s and %s exclude each other", first, name)
			} else if list.Has(name) {
				first = name
			}
		}
	}
	switch has := list.Has; {
	case use == asm.OnParam && (has("readnone") && (has("readonly") || has("writeonly")) || has("readonly") && has("writeonly")):
		return fail("a parameter has at most one of readnone, readonly and writeonly")
	case has("optnone") && !has("noinline"):
		return fail("optnone needs noinline too")
	}
	return unknown
}

func isMemoryEffect(text string) bool {
	for part := range strings.SplitSeq(text, ",") {
		switch strings.TrimSpace(part[strings.IndexByte(part, ':')+1:]) {
		case "none", "read", "write", "readwrite":
		default:
			return false
		}
	}
	return true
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
