package prove

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// Every attribute is of one of four kinds. A hint changes no behaviour. Some are modelled, in this package or
// in sem. Those of the ABI must be the same in both versions. Any other, known or not, is taken for
// a promise that the target may keep or drop, but not gain.

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	hints = wordSet(`alwaysinline builtin cold hot inlinehint minsize nobuiltin noduplicate noimplicitfloat noinline nomerge nonlazybind
		noprofile skipprofile noredzone optdebug optnone optsize ssp sspreq sspstrong uwtable alignstack immarg convergent
		nocreateundeforpoison vscale_range allocptr allocalign`)
	valueAttributes  = wordSet(`noundef nonnull align range nofpclass dereferenceable dereferenceable_or_null`)
	memoryAttributes = wordSet(`memory readnone readonly writeonly argmemonly inaccessiblememonly inaccessiblemem_or_argmemonly`)
	flowAttributes   = wordSet(`nounwind willreturn noreturn`)
	abiAttributes    = wordSet(`zeroext signext noext inreg byval byref sret nest swiftself swiftasync swifterror inalloca preallocated elementtype`)
)

func attributeText(a ir.Attr) string {
	switch {
	case a.Name == "nocapture":
		return "captures(none)"
	case a.Type != nil:
		return fmt.Sprintf("%s(%s)", a.Name, a.Type)
	case a.Arg != "":
		return fmt.Sprintf("%s(%s)", a.Name, a.Arg)
	}
	return a.Name
}

// promisesIn returns the attributes in some lists that are neither hints nor in any of the sets.
func promisesIn(lists []ir.Attrs, sets ...map[string]bool) (promises []string) {
	for _, list := range lists {
		for a := range list.All() {
			isKnown := hints[a.Name] || slices.ContainsFunc(sets, func(set map[string]bool) bool { return set[a.Name] })
			if !isKnown && a.Form != ir.AttrKey && a.Form != ir.AttrKeyValue {
				promises = append(promises, attributeText(a))
			}
		}
	}
	slices.Sort(promises)
	return slices.Compact(promises)
}

func abiIn(lists ...ir.Attrs) string {
	var found []string
	for _, list := range lists {
		for a := range list.All() {
			if abiAttributes[a.Name] {
				found = append(found, attributeText(a))
			}
		}
	}
	slices.Sort(found)
	return fmt.Sprint(slices.Compact(found))
}

// abiOf describes how argument i of a call is passed, or for -1 its result.
func abiOf(call *ir.Instr, i int) string {
	return abiIn(each(attributeLists(call, call.Callee()), func(attrs *ir.CallAttrs) ir.Attrs {
		if i < 0 {
			return attrs.Result
		}
		return attrs.Param(i)
	})...)
}

func attributeLists(call *ir.Instr, callee *ir.Func) []*ir.CallAttrs {
	if callee == nil {
		return []*ir.CallAttrs{call.CallAttrs()}
	}
	return []*ir.CallAttrs{call.CallAttrs(), &callee.Attrs}
}

func mayKeep(call *ir.Instr, i int) bool {
	captures, _ := call.ArgAttr(i, "captures")
	return !OnlyReads(call.Callee(), i) && captures.Arg != "none" && !analysis.ArgHas(call, i, "nocapture") && !analysis.ArgHas(call, i, "byval")
}

// allowedBy returns the ways of accessing memory that the attributes of a parameter leave.
func allowedBy(has func(attribute string) bool) analysis.Mode {
	mode := analysis.Reads | analysis.Writes
	if has("readonly") || has("readnone") {
		mode &^= analysis.Writes
	}
	if has("writeonly") || has("readnone") {
		mode &^= analysis.Reads
	}
	return mode
}
