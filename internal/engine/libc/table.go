package libc

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"irlab/internal/engine/varargs"
)

// Kind is the type of an argument or a result.
type Kind uint8

// The kinds.
const (
	Void Kind = iota
	I8        // also i1
	I16
	I32
	I64
	Ptr
	F32
	F64
	F80
	F128
	Pair  // two scalars, as ldiv and cexp give: in Lo and Hi or, if they are wide, the result and Lib.Second
	Other // a type that no library function takes
	Any   // the result of a function whose calls are not checked
)

// String returns the kind as LLVM spells it.
func (k Kind) String() string {
	return [...]string{"void", "i8", "i16", "i32", "i64", "ptr", "float", "double", "x86_fp80", "fp128", "a pair", "an aggregate or vector", "any type"}[k]
}

func (k Kind) size() uint64 { return [...]uint64{0, 1, 2, 4, 8, 8, 4, 8, 10, 16, 16, 16, 16}[k] }

func (k Kind) isInteger() bool { return I8 <= k && k <= Ptr }

func (k Kind) variadic() varargs.Type {
	t := varargs.Type{Kind: varargs.ByVal, Size: k.size()}
	switch k {
	case I8, I16, I32, I64:
		t.Kind = varargs.Int
	case Ptr:
		t.Kind = varargs.Pointer
	case F32, F64, F128:
		t.Kind = varargs.Float
	case F80:
		t.Kind = varargs.X87
	}
	return t
}

// Signature is a function's C type on some target.
type Signature struct {
	Result   Kind
	Params   []Kind
	Variadic bool
}

// String returns the signature as an LLVM function type, such as "i32 (ptr, ...)".
func (s Signature) String() string {
	var params []string
	for _, k := range s.Params {
		params = append(params, k.String())
	}
	if s.Variadic {
		params = append(params, "...")
	}
	return fmt.Sprintf("%s (%s)", s.Result, strings.Join(params, ", "))
}

// Function is one function of the library.
type Function struct {
	Name string
	Signature
	run    impl
	target Target
	source string // the name that C source would use
}

// impl is a function's body. Its arguments have the kinds that its signature gives, and its result
// is cut to size afterwards.
type impl func(l *Lib, a []Value) Value

// table holds the functions by name. A signature is written as the result, a colon and the
// parameters, a letter each:
//
//	v void   h short   i int     l long     z 64 bits       p pointer or va_list
//	f float  d double  e long double        2 two words     . variadic
type table map[string]entry

type entry struct {
	signature string
	run       impl
}

// def defines a function under one or more names, separated by spaces. A name such as
// "windows:rand" holds on that system alone, and "32:div" on the 32-bit targets.
func (t table) def(names, signature string, run impl) {
	for name := range strings.FieldsSeq(names) {
		t[name] = entry{signature, run}
	}
}

var functions = sync.OnceValue(func() table {
	t := make(table, 1024)
	for _, group := range groups {
		group(t)
	}
	return t
})

// Names returns the name of every function that all systems have, sorted.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(functions())), func(name string) bool { return strings.Contains(name, ":") })
}

// Lookup returns the function with the given symbol name, or nil.
func (t Target) Lookup(name string) *Function {
	e, ok := functions()[[...]string{Linux: "linux:", Darwin: "darwin:", Windows: "windows:"}[t.OS]+plainName(name)]
	if !ok && t.IsNarrow() {
		e, ok = functions()["32:"+plainName(name)]
		if riscv, differs := functions()["riscv32:"+plainName(name)]; differs && t.ABI == varargs.RISCV32 {
			e = riscv
		}
	}
	if !ok {
		e, ok = functions()[plainName(name)]
	}
	if !ok {
		return t.cxxFunction(name)
	}
	params, variadic := strings.CutSuffix(e.signature[2:], ".")
	f := &Function{Name: name, Signature: Signature{Result: t.kind(e.signature[0]), Variadic: variadic}, run: e.run, target: t}
	f.source = strings.TrimPrefix(strings.TrimSuffix(plainName(name), "_chk"), "__")
	for _, letter := range []byte(params) {
		f.Params = append(f.Params, t.kind(letter))
	}
	return f
}

// plainName undoes the renaming that headers do, as in "\01_fopen$UNIX2003" and "__isoc99_scanf".
func plainName(name string) string {
	if rest, ok := strings.CutPrefix(name, "\x01"); ok {
		name, _, _ = strings.Cut(strings.TrimPrefix(rest, "_"), "$")
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "__isoc99_"), "__mingw_")
	return strings.TrimSuffix(name, "_unlocked")
}

func (t Target) kind(letter byte) Kind {
	switch letter {
	case 'l':
		return t.long()
	case 'e':
		return t.LongDouble
	}
	return fixedKinds[letter]
}

var fixedKinds = [...]Kind{'v': Void, 'h': I16, 'i': I32, 'z': I64, 'p': Ptr, 'f': F32, 'd': F64, '2': Pair}

// Binding is a function as one call site calls it. It holds no state of a run.
type Binding struct {
	fn     *Function
	args   []Kind
	extra  []varargs.Type
	result Kind
	widen  bool // some integer argument is narrower than its parameter
}

// Bind checks a call's types against the function's. As the hardware does for old C, it lets
// integers and pointers of different widths stand for each other, ignores surplus arguments, and
// gives zero as the integer result of a void function.
func (f *Function) Bind(result Kind, args []Kind) (*Binding, error) {
	if len(args) < len(f.Params) {
		return nil, fmt.Errorf("@%s has type %s, but the call passes %d of its %d arguments", f.Name, f.Signature, len(args), len(f.Params))
	}
	b := &Binding{fn: f, args: slices.Clone(args), result: result}
	for i, want := range f.Params {
		if got := args[i]; got != want && (!got.isInteger() || !want.isInteger()) {
			return nil, fmt.Errorf("@%s has type %s, but the call passes %s as argument %d", f.Name, f.Signature, got, i+1)
		}
		b.widen = b.widen || args[i].size() < want.size()
	}
	if result != f.Result && result != Void && f.Result != Any && (!result.isInteger() || f.Result > Ptr) {
		return nil, fmt.Errorf("@%s has type %s, but the call expects it to return %s", f.Name, f.Signature, result)
	}
	for _, k := range args[len(f.Params):] {
		b.extra = append(b.extra, f.target.variadic(k))
	}
	return b, nil
}

// Name returns the function's name for a message: its symbol or, for C++, the name in the source.
func (b *Binding) Name() string {
	if b.fn.Result == Any {
		return b.fn.source
	}
	return b.fn.Name
}

// Call runs the function. It may change args, which must stay untouched by callbacks until it returns.
func (b *Binding) Call(l *Lib, args []Value) Value {
	if b.widen {
		for i, want := range b.fn.Params {
			if b.args[i] == I32 && want == I64 {
				args[i].Lo = uint64(int32(args[i].Lo))
			}
		}
	}
	outer := l.calling
	l.calling = b
	r := b.fn.run(l, args)
	l.calling = outer
	if b.result.isInteger() {
		r.Lo &= 1<<(8*b.result.size()) - 1
	}
	return r
}
