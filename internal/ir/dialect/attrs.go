package dialect

import (
	"slices"
	"strings"

	"github.com/llir/llvm/asm/enum"

	"irlab/internal/ir"
)

// A Memory gives the access (none, read, write or readwrite) that a memory(...) attribute allows
// to each location that it names. The key "" stands for all the others.
type Memory map[string]string

// ParseMemory decodes what is inside memory(...).
func ParseMemory(arg string) Memory {
	m := Memory{"": "none"}
	for part := range strings.SplitSeq(arg, ",") {
		location, access, ok := strings.Cut(part, ":")
		if !ok {
			location, access = "", location
		}
		m[strings.TrimSpace(location)] = strings.TrimSpace(access)
	}
	return m
}

// Access returns the access to a location.
func (m Memory) Access(location string) string {
	if access, ok := m[location]; ok {
		return access
	}
	return m[""]
}

// joinAccess returns the least access that allows both.
func joinAccess(a, b string) string {
	switch {
	case a == "none" || a == b:
		return b
	case b == "none":
		return a
	}
	return "readwrite"
}

// Elsewhere returns the access to all that is neither argmem nor inaccessiblemem.
func (m Memory) Elsewhere() string {
	access := "none"
	for location, each := range m {
		if location != "argmem" && location != "inaccessiblemem" && !strings.HasPrefix(location, "target_mem") {
			access = joinAccess(access, each)
		}
	}
	return access
}

// Inaccessible returns the access to memory that the module cannot name, that of the target included.
func (m Memory) Inaccessible() string {
	access := m.Access("inaccessiblemem")
	for location, each := range m {
		if strings.HasPrefix(location, "target_mem") {
			access = joinAccess(access, each)
		}
	}
	return access
}

// FoldMemoryWords turns the function attributes that told of memory before LLVM 16 into memory(...).
// LLVM's reader does that by itself, but its API does not.
func (c *Copy) FoldMemoryWords() {
	for f := range c.Module.Funcs() {
		f.Attrs.Fn = foldMemoryWords(f.Attrs.Fn)
		for in := range f.Instrs() {
			if in.IsCall() && in.Extra != nil {
				extra := in.More()
				extra.Attrs.Fn = foldMemoryWords(extra.Attrs.Fn)
				in.Extra = &extra
			}
		}
	}
}

func foldMemoryWords(list ir.Attrs) ir.Attrs {
	words := []string{"readnone", "readonly", "writeonly", "argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly"}
	meanings := []string{"none", "read", "write", "argmem: *", "inaccessiblemem: *", "argmem: *, inaccessiblemem: *"}
	if !slices.ContainsFunc(words, list.Has) {
		return list
	}
	access, places := "readwrite", "*"
	for i, word := range words {
		if list.Has(word) && i < 3 {
			access = meanings[i]
		} else if list.Has(word) {
			places = meanings[i]
		}
	}
	return list.Without(words...).With(ir.Attr{Name: "memory", Form: ir.AttrParens, Arg: strings.ReplaceAll(places, "*", access)})
}

// memoryWords returns the attributes that said the same before LLVM 16, or the nearest weaker ones.
func (a *ager) memoryWords(arg string) ir.Attrs {
	m := ParseMemory(arg)
	args := m.Access("argmem")
	hidden := m.Inaccessible()
	elsewhere := m.Elsewhere()
	all := joinAccess(joinAccess(args, hidden), elsewhere)
	words := []string{map[string]string{"none": "readnone", "read": "readonly", "write": "writeonly"}[all]}
	switch {
	case elsewhere != "none" || all == "none":
	case hidden == "none":
		words = append(words, "argmemonly")
	case args == "none":
		words = append(words, "inaccessiblememonly")
	default:
		words = append(words, "inaccessiblemem_or_argmemonly")
	}
	if slices.ContainsFunc([]string{args, hidden, elsewhere}, func(each string) bool { return each != all && (each != "none" || elsewhere != "none") }) {
		a.Omit("attributes", "the finer parts of memory(...)")
	}
	var attrs ir.Attrs
	for _, word := range words {
		if word != "" {
			attrs = append(attrs, ir.Attr{Name: word})
		}
	}
	return attrs
}

// attrs returns a list as LLVM 14 and llir/llvm take it. Groups are rewritten by themselves.
func (t *typer) attrs(list ir.Attrs) (aged ir.Attrs) {
	for _, a := range list {
		switch {
		case a.Group != nil || a.Form >= ir.AttrKey:
		case a.Type != nil:
			a.Type = t.typ(a.Type)
		case a.Name == "memory":
			aged = append(aged, t.memoryWords(a.Arg)...)
			continue
		case a.Name == "captures" && a.Arg == "none":
			a = ir.Attr{Name: "nocapture"}
		case a.Name == "swifterror":
			Refuse("a swifterror parameter")
		case a.Name == "uwtable":
			a = ir.Attr{Name: a.Name}
		case slices.Contains([]string{"align", "alignstack", "allocsize", "dereferenceable", "dereferenceable_or_null", "vscale_range"}, a.Name):
		case a.Form != ir.AttrWord || !knows(enum.FuncAttrFromString, a.Name) && !knows(enum.ParamAttrFromString, a.Name):
			t.Omit("attributes", a.Name)
			continue
		}
		aged = append(aged, a)
	}
	return aged
}

func (t *typer) callAttrs(attrs ir.CallAttrs) ir.CallAttrs {
	if conv := attrs.Conv; conv != "" && !strings.HasPrefix(conv, "cc ") && !knows(enum.CallingConvFromString, conv) {
		Refuse("the calling convention %s", conv)
	}
	if attrs.Result.Has("align") { // llir/llvm does not read it there
		attrs.Result = attrs.Result.Without("align")
		t.Omit("attributes", "align on a result")
	}
	attrs.Fn = t.attrs(attrs.Fn)
	attrs.Result = t.attrs(attrs.Result)
	attrs.Params = slices.Clone(attrs.Params)
	for i, list := range attrs.Params {
		attrs.Params[i] = t.attrs(list)
	}
	return attrs
}

// attrType returns the type that an attribute such as byval gives a pointer to, or nil.
func attrType(list ir.Attrs) *ir.Type {
	for _, a := range list {
		if a.Type != nil {
			return a.Type
		}
	}
	return nil
}
