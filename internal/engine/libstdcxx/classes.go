package libstdcxx

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A class is one whose type_info and vtable are in the library.
type class struct {
	name, mangled string
	base          string   // if it has just one, which is not virtual
	virtuals      []string // the signatures in the slots after the destructor's two
	stream        *streamClass
}

// The classes of type_info objects, by which the runtime tells kinds of type apart.
const (
	plainClassInfo  = "__class_type_info"
	singleBaseInfo  = "__si_class_type_info"
	manyBasesInfo   = "__vmi_class_type_info"
	pointerInfo     = "__pointer_type_info"
	memberInfo      = "__pointer_to_member_type_info"
	fundamentalInfo = "__fundamental_type_info"
	functionInfo    = "__function_type_info"
)

const (
	ofChar      = "IcSt11char_traitsIcEE"
	ofCharAlloc = "IcSt11char_traitsIcESaIcEEE"
)

// inStd returns the mangled name of a member of namespace std.
func inStd(name string) string { return fmt.Sprint("St", len(name), name) }

var classes = sync.OnceValue(func() []*class {
	list := []*class{
		{name: "type_info", mangled: inStd("type_info")},
		{name: "nested_exception", mangled: inStd("nested_exception")},
		{name: "ios_base", mangled: inStd("ios_base")},
		{name: "ios", mangled: inStd("basic_ios") + ofChar, base: "ios_base"},
		{name: "streambuf", mangled: inStd("basic_streambuf") + ofChar, virtuals: bufferVirtuals("streambuf")},
		{name: "stringbuf", mangled: "NSt7__cxx1115basic_stringbuf" + ofCharAlloc, base: "streambuf", virtuals: bufferVirtuals("stringbuf")},
		{name: "filebuf", mangled: inStd("basic_filebuf") + ofChar, base: "streambuf", virtuals: bufferVirtuals("filebuf")},
		{name: "locale::facet", mangled: "NSt6locale5facetE"},
		{name: collate, mangled: "NSt7__cxx117collateIcEE", base: "locale::facet", virtuals: strings.Split(in(collate, collateVirtuals), "; ")},
		{name: timePut, mangled: "St8time_putIcSt19ostreambuf_iterator" + ofChar + "E", base: "locale::facet", virtuals: []string{in(timePut, timePutVirtuals)}},
		{name: "ctype<char>", mangled: "St5ctypeIcE", base: "locale::facet", virtuals: strings.Split(in("ctype<char>", ctypeVirtuals), "; ")},
		{name: "_V2::error_category", mangled: "NSt3_V214error_categoryE", virtuals: strings.Split(in("_V2::error_category", categoryVirtuals), "; ")},
	}
	for _, name := range []string{
		plainClassInfo, singleBaseInfo, manyBasesInfo, pointerInfo, memberInfo, fundamentalInfo, functionInfo, "__enum_type_info", "__array_type_info",
	} {
		list = append(list, &class{name: name, mangled: fmt.Sprint("N10__cxxabiv1", len(name), name, "E"), base: "type_info"})
	}
	for _, e := range standardExceptions {
		list = append(list, e.class())
	}
	for _, s := range streamClasses {
		list = append(list, &class{name: s.name, mangled: s.mangled, base: s.base, stream: s})
	}
	return list
})

func classNamed(name string) *class {
	return classes()[slices.IndexFunc(classes(), func(c *class) bool { return c.name == name })]
}

// Global returns the address of a variable of the runtime, or 0 if there is none of that name.
func (r *Runtime) Global(symbol string) uint64 {
	create := variable(symbol)
	if create == nil {
		return 0
	}
	return create(r)
}

// HasGlobal reports whether the runtime has a variable.
func HasGlobal(symbol string) bool { return variable(symbol) != nil }

// variable returns the function that gives a variable's address, or nil.
func variable(symbol string) func(*Runtime) uint64 {
	if !strings.HasPrefix(symbol, "_Z") || len(symbol) < 5 {
		return nil
	}
	if fd := slices.Index([]string{"_ZSt3cin", "_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"}, symbol); fd >= 0 {
		return func(r *Runtime) uint64 { return r.standardStream(fd) }
	}
	if value, ok := constants[symbol]; ok {
		return func(r *Runtime) uint64 { return r.static(symbol, 8, func(p uint64) { r.setWords(p, value) }) }
	}
	kind, mangled := symbol[:4], symbol[4:]
	if kind == "_ZTI" && isFundamental(mangled) {
		return func(r *Runtime) uint64 { return r.fundamentalType(mangled) }
	}
	i := slices.IndexFunc(classes(), func(c *class) bool { return c.mangled == mangled })
	if i < 0 {
		return nil
	}
	switch c := classes()[i]; {
	case kind == "_ZTI":
		return func(r *Runtime) uint64 { return r.typeOf(c.name) }
	case kind == "_ZTS":
		return func(r *Runtime) uint64 { return r.literal(c.mangled) }
	case kind == "_ZTV":
		return func(r *Runtime) uint64 { return r.vtable(c.name) }
	case kind == "_ZTT" && c.stream != nil:
		return func(r *Runtime) uint64 { return r.vtt(c.stream) }
	}
	return nil
}

// constants are static members that a program may refer to by address.
var constants = map[string]uint64{
	"_ZNSt7__cxx1112basic_string" + "IcSt11char_traitsIcESaIcEE4nposE": npos,
	"_ZNSt5ctypeIcE2idE": 1,
	// These two are variables, in which std::call_once leaves its function.
	"_ZSt15__once_callable": 0,
	"_ZSt11__once_call":     0,
}

// isFundamental reports whether a mangled type is a built-in one, or a pointer to one.
func isFundamental(mangled string) bool {
	mangled = strings.TrimPrefix(strings.TrimPrefix(mangled, "PK"), "P")
	return slices.Contains(strings.Fields("v w b c a h s t i j l m x y n o f d e g Dn Ds Di Du Dh"), mangled)
}

func (r *Runtime) fundamentalType(mangled string) uint64 {
	name, _ := demangleType(mangled)
	return r.static("the type_info of "+name, 32, func(p uint64) {
		pointee, isPointer := strings.CutPrefix(mangled, "P")
		if !isPointer {
			r.setWords(p, r.vptr(fundamentalInfo), r.literal(mangled))
			return
		}
		pointee, isConst := strings.CutPrefix(pointee, "K")
		r.setWords(p, r.vptr(pointerInfo), r.literal(mangled), truth(isConst), r.fundamentalType(pointee))
	})
}

// typeOf returns the type_info of a class of the library.
func (r *Runtime) typeOf(name string) uint64 {
	return r.static("the type_info of std::"+name, 56, func(p uint64) {
		const oneBase, twoBases = 1 << 32, 2 << 32
		switch c := classNamed(name); {
		case c.name == "iostream":
			r.setWords(p, r.vptr(manyBasesInfo), r.literal(c.mangled), twoBases, r.typeOf("istream"), basePublic, r.typeOf("ostream"), outputPart<<8|basePublic)
		case c.base != "":
			r.setWords(p, r.vptr(singleBaseInfo), r.literal(c.mangled), r.typeOf(c.base))
		case c.stream != nil:
			r.setWords(p, r.vptr(manyBasesInfo), r.literal(c.mangled), oneBase, r.typeOf("ios"), fromInt(-24<<8|baseVirtual|basePublic))
		default:
			r.setWords(p, r.vptr(plainClassInfo), r.literal(c.mangled))
		}
	})
}

// vtable returns the start of a class's vtable.
func (r *Runtime) vtable(name string) uint64 {
	const mostEntries = 16
	return r.static("the vtable of std::"+name, 8*mostEntries, func(p uint64) {
		c := classNamed(name)
		if c.stream != nil {
			r.setWords(p, r.streamVtable(c.stream)...)
			return
		}
		destructor := destructorOf(name)
		entries := []uint64{0, r.typeOf(name), r.address(destructor), r.address(destructor + deleting)}
		for _, signature := range c.virtuals {
			entries = append(entries, r.address(signature))
		}
		r.setWords(p, entries...)
	})
}

// vptr returns what the objects of a class with no virtual base begin with: a pointer past the
// vtable's offset to the top and its type_info.
func (r *Runtime) vptr(name string) uint64 { return r.vtable(name) + 16 }

// address returns a pointer to a function of the runtime.
func (r *Runtime) address(signature string) uint64 { return r.memory.Function(ownPrefix + signature) }
