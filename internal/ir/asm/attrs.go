package asm

import (
	"maps"
	"strconv"
	"strings"
	"sync"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// An AttrUse is the set of places where an attribute may stand.
type AttrUse uint8

// The places.
const (
	OnFunction AttrUse = 1 << iota
	OnParam
	OnResult
)

var knownAttrs = sync.OnceValue(func() map[string]AttrUse {
	known := map[string]AttrUse{}
	for use, names := range map[AttrUse]string{
		OnFunction: `allockind allocsize alwaysinline argmemonly builtin cold convergent coro_elide_safe
			coro_only_destroy_when_complete disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable
			inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable memory minsize mustprogress naked
			nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate noimplicitfloat noinline
			nomerge nonlazybind noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind
			null_pointer_is_valid optdebug optforfuzzing optnone optsize presplitcoroutine returns_twice safestack
			sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag
			sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type
			shadowcallstack skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp uwtable
			vscale_range willreturn`,
		OnParam: `allocalign allocptr byref byval captures dead_on_return dead_on_unwind elementtype immarg inalloca
			initializes nest nocapture returned sret swiftasync swifterror swiftself writable`,
		OnParam | OnResult: `align dereferenceable dereferenceable_or_null inreg noalias noext nofpclass nonnull noundef
			range signext zeroext`,
		OnFunction | OnParam:            `nofree preallocated readnone readonly writeonly`,
		OnFunction | OnParam | OnResult: `alignstack`,
	} {
		for name := range strings.FieldsSeq(names) {
			known[name] = use
		}
	}
	return known
})

// UseOfAttr returns where LLVM 22 or an earlier one allows an attribute, or 0 for a name that none knows.
func UseOfAttr(name string) AttrUse { return knownAttrs()[name] }

// An attrPlace says what may follow a list of attributes, and so how its end is found.
type attrPlace uint8

const (
	inGroup         attrPlace = iota // a closing brace
	onFunction                       // the rest of a header, or the next line
	onResult                         // a type
	onOperand                        // a value
	onDefinedParam                   // perhaps a name
	onDeclaredParam                  // perhaps nothing
)

func (p *parser) attrs(place attrPlace) ir.Attrs {
	if !p.atAttr(place) {
		return nil
	}
	start := p.tok.start
	mark := p.attrList.mark()
	pointee := p.pointee
	shared := true
	for ok := true; ok; ok = p.atAttr(place) {
		a := p.attr(place, pointee)
		shared = shared && a.Type == nil
		p.attrList.push(a)
	}
	if !shared || place == inGroup {
		return p.attrList.pop(mark)
	}
	text, read := p.text[start:p.prevEnd], p.attrList.drop(mark)
	list := p.attrLists[text]
	if list == nil {
		if p.attrLists == nil {
			p.attrLists = map[string]ir.Attrs{}
		}
		list = p.attrList.keep(read)
		p.attrLists[text] = list
	}
	return list
}

func (p *parser) atAttr(place attrPlace) bool {
	switch p.tok.kind {
	case tString:
		return place != onOperand || p.peek().kind != ',' && p.peek().kind != ')'
	case tGroup:
		return place == onFunction
	case tWord:
		switch word := p.tok.text; word {
		case "noundef":
			return true
		case "ptr", "void", "i32", "i64", "null":
			return false
		case "align":
			return place != onFunction
		default:
			return UseOfAttr(word) != 0 || p.atNewAttr(place)
		}
	}
	return false
}

// atNewAttr reports whether an unknown word can only be an attribute from a newer LLVM.
func (p *parser) atNewAttr(place attrPlace) bool {
	word := p.tok.text
	if isReserved(word) || cTypes[word] != "" {
		return false
	}
	switch after := p.peek(); {
	case place == onFunction && p.tok.newline,
		place == onResult && (after.kind == tGlobal || after.kind == tLocal || after.kind == '*'),
		(place == onOperand || place == onDefinedParam) && (after.kind == ',' || after.kind == ')'),
		after.kind == tEOF && place != onFunction:
		return false
	}
	if near := diag.Nearest(word, maps.Keys(knownAttrs())); near != "" && max(len(near)-len(word), len(word)-len(near)) <= 1 {
		panic(p.errorAt(p.tok, "there is no attribute '%s'", word).WithHint("did you mean %s?", near))
	}
	return true
}

// isReserved reports whether a word has some other meaning than that of an attribute.
func isReserved(word string) bool {
	switch word {
	case "true", "false", "null", "none", "undef", "poison", "zeroinitializer", "splat", "blockaddress",
		"dso_local_equivalent", "no_cfi", "ptrauth", "asm", "c", "to", "unwind", "tail", "musttail", "notail", "addrspace",
		"section", "partition", "comdat", "gc", "prefix", "prologue", "personality":
		return true
	}
	return ir.TypeByKeyword(word) != nil || ir.OpcodeByName(word) != ir.OpInvalid || isTopLevelWord(word) ||
		isLinkageWord(word) || isHexInt(word) || len(word) > 1 && word[0] == 'i' && isDigit(word[1])
}

// attr reads one attribute. pointee is what the typed pointer before it points to, or nil.
func (p *parser) attr(place attrPlace, pointee *ir.Type) ir.Attr {
	t := p.tok
	a := ir.Attr{Name: t.text}
	p.next()
	switch {
	case t.kind == tGroup:
		return ir.Attr{Group: p.group(t.number)}
	case t.kind == tString:
		a.Form = ir.AttrKey
		if p.accept('=') {
			a.Form, a.Arg = ir.AttrKeyValue, p.string()
		}
	case p.tok.kind == '=' && place != inGroup:
		panic(p.errorAt(p.tok, "outside an attribute group, %s is written without =", a.Name))
	case p.accept('='):
		a.Form, a.Arg = ir.AttrEquals, p.take(tInt, "a number").text
	case a.Name == "align":
		a.Form, a.Arg = ir.AttrSpace, strconv.FormatUint(p.alignArgument(), 10)
	case takesType(a.Name):
		a.Form, a.Type = ir.AttrParens, pointee
		if p.accept('(') {
			a.Type = p.typ()
			p.expect(')')
		} else if pointee == nil {
			panic(p.errorAt(t, "%s needs the type that the pointer points to", a.Name).WithHint("write %s(T)", a.Name))
		}
	case p.tok.kind == '(':
		a.Form, a.Arg = ir.AttrParens, p.parenthesized()
	}
	return a
}

// alignArgument reads the number of an align attribute, which may stand in parentheses.
func (p *parser) alignArgument() uint64 {
	parens := p.accept('(')
	align := p.alignment()
	if parens {
		p.expect(')')
	}
	return align
}

func takesType(attr string) bool {
	switch attr {
	case "byval", "sret", "byref", "inalloca", "preallocated", "elementtype":
		return true
	}
	return false
}

// convention reads a calling convention if one is next.
func (p *parser) convention() string {
	word := p.tok.text
	switch {
	case p.tok.kind != tWord || word == "void" || word[0] == 'i' && word != "intel_ocl_bicc":
		return ""
	case word == "cc":
		p.next()
		word = "cc " + strconv.FormatUint(p.uint("a calling convention", 32), 10)
	case strings.HasPrefix(word, "cc") && isDigit(word[2]):
		p.next()
		word = "cc " + word[2:]
	case strings.HasSuffix(word, "cc") || hasAnyPrefix(word, "amdgpu_", "aarch64_", "ptx_", "spir_"):
		p.next()
		if p.tok.kind == '(' {
			word += "(" + p.parenthesized() + ")"
		}
	default:
		return ""
	}
	if word == "ccc" || word == "cc 0" {
		return ""
	}
	return word
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
