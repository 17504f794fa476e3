package libstdcxx

import (
	"regexp"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"

	"irlab/internal/sem/softfloat"
)

// A Function is one function of the runtime.
type Function struct {
	Name string // as C++ would say it, such as "std::string::append"
	key  string
	run  func(*call) uint64
}

// A call holds the arguments of a function, as the ABI passes them: first the address for a result
// that is an object, then this, then the parameters. Arguments that a faulty call leaves out are zero.
type call struct {
	*Runtime
	arg [8]uint64
	// high is the second word of the argument that is a long double, and then of a result that is a pair.
	high uint64
}

// Call runs the function. A throw is a panic, which [Runtime.Catch] recovers.
func (f *Function) Call(r *Runtime, args []softfloat.Bits) softfloat.Bits {
	c := call{Runtime: r}
	for i, v := range args[:min(len(args), len(c.arg))] {
		c.arg[i] = v.Lo
		c.high |= v.Hi
	}
	low := f.run(&c)
	return softfloat.Bits{Lo: low, Hi: c.high}
}

// A table holds the functions by their signatures, which are written as [keyOf] shortens them.
type table map[string]func(*call) uint64

// def defines a function under one or more signatures, separated by semicolons.
func (t table) def(signatures string, run func(c *call) uint64) {
	for signature := range strings.SplitSeq(signatures, "; ") {
		t[signature] = run
	}
}

// do is def for a function with no result.
func (t table) do(signatures string, run func(c *call)) {
	t.def(signatures, func(c *call) uint64 {
		run(c)
		return 0
	})
}

// in puts the name of a class before each of some signatures.
func in(class, signatures string) string {
	return class + "::" + strings.ReplaceAll(signatures, "; ", "; "+class+"::")
}

// The variants of constructors and destructors that are not the one for a complete object.
const (
	forBase  = " for a base"
	deleting = " and delete"
)

// destructor defines a virtual destructor, and its variant that also frees the object.
func (t table) destructor(class string, destroy func(r *Runtime, this uint64)) {
	t.do(destructorOf(class), func(c *call) { destroy(c.Runtime, c.arg[0]) })
	t.do(destructorOf(class)+deleting, func(c *call) {
		destroy(c.Runtime, c.arg[0])
		c.release(c.arg[0])
	})
}

func destructorOf(class string) string { return class + "::~" + lastName(class) + "()" }

func lastName(class string) string { return class[strings.LastIndex(class, ":")+1:] }

func nothing(*call) {}

func trivial(*Runtime, uint64) {}

func constant(x int) func(*call) uint64 { return func(*call) uint64 { return fromInt(x) } }

func this(c *call) uint64 { return c.arg[0] }

// functions is built when a program first needs some of C++.
var functions func() table

func init() {
	// The functions refer to Lookup in their turn, so this cannot be the variable's initialiser.
	functions = sync.OnceValue(func() table {
		t := make(table, 1024)
		for _, define := range []func(table){
			defExceptions, defExceptionPointers, defStandardExceptions, defErrorCategories, defRTTI, defTree, defList, defHashing,
			defStringStorage, defStringMembers, defStreambuf, defStringbuf, defFilebuf, defIOS, defStreams,
			defOutput, defInput, defManipulators, defLocale, defUtilities,
		} {
			define(t)
		}
		return t
	})
}

// ownPrefix begins the symbol of a function that only the runtime's own vtables name.
const ownPrefix = "std::"

// Lookup returns the function with the given symbol name, or nil.
func Lookup(symbol string) *Function {
	key := keyOf(symbol)
	if key == "" {
		return nil
	}
	run := functions().find(key)
	if run == nil {
		return nil
	}
	name := key
	if end := strings.IndexByte(key, '('); end >= 0 {
		name = ownPrefix + key[:end]
	}
	return &Function{Name: name, key: key, run: run}
}

func (t table) find(key string) func(*call) uint64 {
	if run := t[key]; run != nil {
		return run
	}
	// Only a class with virtual bases needs its own variant for a base.
	if complete, ok := strings.CutSuffix(key, forBase); ok {
		return t[complete]
	}
	// The only thunks are those to the destructors of streams.
	_, target, isThunk := strings.Cut(key, "thunk to ")
	run := t[target]
	if !isThunk || run == nil {
		return nil
	}
	return func(c *call) uint64 {
		if strings.HasPrefix(key, "virtual") {
			c.arg[0] += c.word(c.word(c.arg[0]) - 24)
		} else {
			c.arg[0] -= outputPart
		}
		return run(c)
	}
}

var (
	// shorteners are applied in turn to a demangled name.
	shorteners = sync.OnceValue(func() []*strings.Replacer {
		return []*strings.Replacer{
			strings.NewReplacer("std::__cxx11::", "", "std::", "", "basic_file", "basic_file", "basic_", "", " const", "", "[abi:cxx11]", "",
				"unsigned long long", "unsigned long long", "unsigned long", "size_t"),
			strings.NewReplacer("<char, char_traits<char>, allocator<char> >", "", "<char, char_traits<char> >", "", "<char_traits<char> >", "",
				"basic_filebuf", "filebuf", "<__mbstate_t>", "", "_Ios_Openmode", "openmode", "_Ios_Seekdir", "seekdir", "_Ios_Iostate", "iostate"),
			strings.NewReplacer("__gnu_cxx::__normal_iterator<char*, string >", "iterator", "<< (", "<<("),
		}
	})
	structorVariant = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-zA-Z_1](C[12]|D[012])(B5cxx11)?E`) })
)

// keyOf returns a symbol's signature with nothing in it that tells no two functions apart here: no
// std::, no const, no result, and "string" for basic_string<char>. It is "" if the symbol cannot be ours.
func keyOf(symbol string) string {
	if key, ok := strings.CutPrefix(symbol, ownPrefix); ok {
		return key
	}
	for _, prefix := range []string{"__cxa_", "_Unwind_", "__dynamic_cast"} {
		if strings.HasPrefix(symbol, prefix) {
			return symbol
		}
	}
	if !strings.HasPrefix(symbol, "_Z") {
		return ""
	}
	key, err := demangle.ToString(symbol)
	// The strings of the ABI before C++11 have another layout.
	hasOldString := strings.Contains(key, "std::string") || strings.Contains(key, "std::basic_string<")
	if err != nil || hasOldString || !strings.Contains(key, "std::") {
		return ""
	}
	for _, shortener := range shorteners() {
		key = shortener.Replace(key)
	}
	key = strings.TrimPrefix(strings.TrimPrefix(key, "ostream& "), "istream& ")
	key = strings.TrimSuffix(key, " &")
	if match := structorVariant().FindStringSubmatch(symbol); match != nil {
		key += map[string]string{"C2": forBase, "D2": forBase, "D0": deleting}[match[1]]
	}
	return key
}

// demangleType returns the C++ for a type's mangled name.
func demangleType(mangled string) (string, bool) {
	text, err := demangle.ToString("_ZTS" + strings.TrimPrefix(mangled, "*"))
	return strings.TrimPrefix(text, "typeinfo name for "), err == nil
}
