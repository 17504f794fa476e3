// Package intrinsic knows the signatures and attributes of LLVM's everyday intrinsics.
// Of the others it knows only the names, and of a particular target's only how they begin.
package intrinsic

import (
	"iter"
	"maps"
	"strconv"
	"strings"
	"sync"

	"irlab/internal/ir"
	"irlab/internal/sem"
)

// Info describes one intrinsic, under all its suffixes.
type Info struct {
	Name string // "llvm.memcpy"
	// Fn are the function attributes that LLVM gives it, whatever its declaration says.
	Fn ir.Attrs

	forms []form
}

// A form is one signature, in the notation of the table.
type form struct {
	types []string // the result, then the parameters
	attrs []ir.Attrs
}

var paramAttrs = map[rune]string{'c': "nocapture", 'r': "readonly", 'w': "writeonly", 'i': "immarg"}

var known = sync.OnceValue(func() map[string]*Info {
	infos := map[string]*Info{}
	for _, r := range append(computingRows(), table...) {
		var shared Info
		for word := range strings.FieldsSeq(r.attrs) {
			attr := ir.Attr{Name: word}
			if name, arg, ok := strings.Cut(word, "("); ok {
				spaced := strings.NewReplacer(":", ": ", ",", ", ", ")", "").Replace(arg)
				attr = ir.Attr{Name: name, Form: ir.AttrParens, Arg: spaced}
			}
			shared.Fn = append(shared.Fn, attr)
		}
		for signature := range strings.SplitSeq(r.signatures, "|") {
			shared.forms = append(shared.forms, parseForm(signature))
		}
		for name := range strings.FieldsSeq(r.names) {
			info := shared
			info.Name = "llvm." + name
			infos[info.Name] = &info
		}
	}
	return infos
})

// computingRows describes the intrinsics that only compute, which package sem lists with their meanings.
func computingRows() (rows []row) {
	for in := range sem.Intrinsics() {
		r := row{strings.TrimPrefix(in.Name, "llvm."), in.Signature, noMem}
		if in.Speculatable {
			r.attrs = pure
		}
		if in.Signature != "" {
			rows = append(rows, r)
		}
	}
	return rows
}

func parseForm(signature string) form {
	var f form
	for item := range strings.FieldsSeq(signature) {
		pattern, letters, _ := strings.Cut(item, ":")
		var attrs ir.Attrs
		for _, letter := range letters {
			attrs = append(attrs, ir.Attr{Name: paramAttrs[letter]})
		}
		f.types, f.attrs = append(f.types, pattern), append(f.attrs, attrs)
	}
	return f
}

// Names yields the name of every known intrinsic, without suffixes and in no order.
func Names() iter.Seq[string] { return maps.Keys(known()) }

// Lookup returns the intrinsic that a function name such as "llvm.sqrt.f64" belongs to, or nil.
func Lookup(name string) *Info {
	if !strings.HasPrefix(name, "llvm.") {
		return nil
	}
	for {
		if info := known()[name]; info != nil {
			return info
		}
		dot := strings.LastIndexByte(name, '.')
		// Only types are dropped: llvm.memcpy.element.unordered.atomic is no llvm.memcpy.
		if dot < 0 || !strings.ContainsAny(name[dot:], "0123456789") {
			return nil
		}
		name = name[:dot]
	}
}

// Params returns the attributes of each parameter, for a call with n arguments.
func (info *Info) Params(n int) []ir.Attrs { return info.form(n).attrs[1:] }

// form returns the signature with n parameters, or else the first.
func (info *Info) form(n int) form {
	for _, f := range info.forms {
		if len(f.types) == n+1 {
			return f
		}
	}
	return info.forms[0]
}

// overloads are the types chosen for an intrinsic's numbered types.
type overloads [3]*ir.Type

// bind chooses t for the pattern's type, if it has none yet and t is of the right kind.
func (o *overloads) bind(pattern string, t *ir.Type) {
	if t == nil {
		return
	}
	if first, second, ok := strings.Cut(strings.Trim(pattern, "{}"), ","); ok {
		o.bind(first, t.Member(0))
		o.bind(second, t.Member(1))
		return
	}
	fits := false
	switch pattern[0] {
	case 'I':
		fits = ir.ClassInt.Has(t)
	case 'F':
		fits = ir.ClassFloat.Has(t)
	case 'P':
		fits = ir.ClassPtr.Has(t)
	case 'V':
		fits = t.IsVector()
	case 'A':
		fits = true
	}
	if fits && o[pattern[1]-'0'] == nil {
		o[pattern[1]-'0'] = t
	}
}

// resolve returns the type that a pattern stands for, or nil if that is not settled.
func (o *overloads) resolve(pattern string) *ir.Type {
	if t := ir.TypeByKeyword(pattern); t != nil {
		return t
	}
	if first, second, ok := strings.Cut(strings.Trim(pattern, "{}"), ","); ok {
		if a, b := o.resolve(first), o.resolve(second); a != nil && b != nil {
			return ir.StructOf(false, a, b)
		}
		return nil
	}
	t := o[pattern[1]-'0']
	switch {
	case t != nil && pattern[0] == 'e':
		return t.Scalar()
	case t != nil && pattern[0] == 'b':
		return t.WithScalar(ir.I1)
	}
	return t
}

// signature returns the form's function type and the function's full name, or nil if a type is not settled.
func (o *overloads) signature(info *Info, f form) (*ir.Type, string) {
	types := make([]*ir.Type, len(f.types))
	for i, pattern := range f.types {
		types[i] = o.resolve(pattern)
		if types[i] == nil {
			return nil, ""
		}
	}
	name := info.Name
	for _, t := range o {
		if t != nil {
			name += "." + Suffix(t)
		}
	}
	return ir.FuncOf(types[0], types[1:], false), name
}

// Accepts reports whether sig is a type that the intrinsic can have, and gives its full name at that type.
func (info *Info) Accepts(sig *ir.Type) (fullName string, ok bool) {
	f := info.form(len(sig.Fields))
	var o overloads
	for i, t := range append([]*ir.Type{sig.Elem}, sig.Fields...) {
		if i < len(f.types) {
			o.bind(f.types[i], t)
		}
	}
	want, name := o.signature(info, f)
	return name, want == sig
}

// Infer chooses the type and full name for a call. The suffixes of name decide first, then the types
// of the arguments, of which those of literals are nil. What is still open is i64, double or ptr,
// except that a result which the arguments say nothing of makes the answer nil.
func (info *Info) Infer(name string, args []*ir.Type) (sig *ir.Type, fullName string) {
	f := info.form(len(args))
	var o overloads
	for i, text := range strings.Split(strings.TrimPrefix(name, info.Name), ".")[1:] {
		if i < len(o) {
			o[i] = parseSuffix(text)
		}
	}
	params := f.types[1:]
	for i, pattern := range params[:min(len(params), len(args))] {
		o.bind(pattern, args[i])
	}
	for _, pattern := range params {
		for _, t := range []*ir.Type{ir.I64, ir.Double, ir.Ptr} {
			o.bind(pattern, t)
		}
	}
	if f.types[0][0] == 'P' {
		o.bind(f.types[0], ir.Ptr)
	}
	return o.signature(info, f)
}

// Usage describes the intrinsic's type for people, as in "F (F, i32), where F is a floating-point type".
func (info *Info) Usage() string {
	text := info.forms[0].types[0] + " (" + strings.Join(info.forms[0].types[1:], ", ") + ")"
	var where []string
	for _, kind := range [][2]string{
		{"I", "an integer type"}, {"F", "a floating-point type"}, {"P", "a pointer type"}, {"V", "a vector type"},
		{"A", "any type"}, {"e", "the element type of V0"}, {"b", "i1, or a vector of it"},
	} {
		for _, digit := range "012" {
			if name := kind[0] + string(digit); strings.Contains(text, name) {
				where = append(where, name+" is "+kind[1])
			}
		}
	}
	if where == nil {
		return text
	}
	return text + ", where " + strings.Join(where, " and ")
}

var floatSuffixes = map[string]*ir.Type{
	"f16": ir.Half, "bf16": ir.BFloat, "f32": ir.Float, "f64": ir.Double, "f80": ir.X86FP80, "f128": ir.FP128, "ppcf128": ir.PPCFP128,
}

// Suffix spells a type as LLVM does in an intrinsic's name.
func Suffix(t *ir.Type) string {
	switch {
	case t.IsPtr():
		return "p" + strconv.Itoa(t.AddrSpace)
	case t.IsVector() && t.Scalable:
		return "nxv" + strconv.FormatUint(t.Len, 10) + Suffix(t.Elem)
	case t.IsVector():
		return "v" + strconv.FormatUint(t.Len, 10) + Suffix(t.Elem)
	}
	for text, float := range floatSuffixes {
		if t == float {
			return text
		}
	}
	return t.String()
}

// parseSuffix is the inverse of suffix for scalars and vectors, and returns nil for anything else.
func parseSuffix(text string) *ir.Type {
	if t := floatSuffixes[text]; t != nil || text == "" {
		return t
	}
	rest := strings.TrimLeft(text[1:], "0123456789")
	n, _ := strconv.ParseUint(text[1:len(text)-len(rest)], 10, 24)
	switch text[0] {
	case 'p':
		return ir.PtrIn(int(n))
	case 'n':
		fixed := parseSuffix(strings.TrimPrefix(text[1:], "x"))
		if fixed != nil && fixed.IsVector() {
			return ir.VectorOf(fixed.Len, fixed.Elem, true)
		}
	case 'v':
		if elem := parseSuffix(rest); elem != nil && n > 0 {
			return ir.VectorOf(n, elem, false)
		}
	case 'i':
		return ir.TypeByKeyword(text)
	}
	return nil
}

// OverloadsResult reports whether the first suffix of the intrinsic's name is the type of its result.
func (info *Info) OverloadsResult() bool {
	result := info.forms[0].types[0]
	return len(result) == 2 && result[1] == '0' && strings.Contains("IFPV", result[:1])
}
