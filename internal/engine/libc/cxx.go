package libc

import (
	"slices"

	"irlab/internal/engine/libstdcxx"
	"irlab/internal/sem/softfloat"
)

// This file links in the C++ runtime, and defines new and delete, which every C++ target has.

// Cxx returns the state of the C++ runtime, making it on first use.
func (l *Lib) Cxx() *libstdcxx.Runtime {
	if l.cxx == nil {
		l.cxx = libstdcxx.New(l.m, cxxSystem{l})
	}
	return l.cxx
}

// hasCxx reports whether the target's C++ objects have the layouts that the runtime knows.
func (t Target) hasCxx() bool { return t.long() == I64 }

// cxxFunction returns a function of the C++ runtime, or nil. Its mangled name says its type, so calls are not checked.
func (t Target) cxxFunction(name string) *Function {
	f := libstdcxx.Lookup(name)
	if f == nil || !t.hasCxx() {
		return nil
	}
	run := func(l *Lib, a []Value) Value { return f.Call(l.Cxx(), a) }
	return &Function{Name: name, Signature: Signature{Result: Any, Variadic: true}, run: run, source: f.Name}
}

// Catch runs some of the program, and returns the C++ exception that ends it, or nil.
func (l *Lib) Catch(run func()) (e *libstdcxx.Exception) {
	calling := l.calling
	defer func() {
		if l.cxx != nil {
			e = l.cxx.Raised()
		}
		if e != nil {
			_ = recover()
			l.calling = calling
		}
	}()
	run()
	return nil
}

// An Unwinder is a Machine that can run C++ exceptions. It gets them from Lib.Catch.
type Unwinder interface {
	// WillCatch reports whether a call in progress has a handler for an exception.
	WillCatch(e *libstdcxx.Exception) bool
}

// cxxSystem is the library as the C++ runtime sees it.
type cxxSystem struct{ l *Lib }

func (s cxxSystem) C(name string, args ...uint64) uint64 {
	values := make([]Value, len(args))
	for i, arg := range args {
		values[i] = word(arg)
	}
	return functions()[name].run(s.l, values).Lo
}

func (s cxxSystem) CString(p uint64) []byte { return s.l.str(p) }

func (s cxxSystem) Peek(p, n uint64) []byte { return s.l.peek(p, n) }

func (s cxxSystem) Standard(fd int) uint64 { return s.l.standard(fd).addr }

func (s cxxSystem) Open(name, mode string) uint64 { return s.l.fopen(nil, name, mode).Lo }

func (s cxxSystem) Put(file uint64, data []byte) bool { return s.l.put(s.l.stream(word(file)), data) }

func (s cxxSystem) Get(file uint64) int { return s.l.getc(s.l.stream(word(file))) }

func (s cxxSystem) Unget(file uint64, c int) int { return s.l.ungetc(s.l.stream(word(file)), c) }

func (s cxxSystem) LongDouble() softfloat.Format { return s.l.target.LongDouble.format() }

func (s cxxSystem) FormatFloat(conversion string, f softfloat.Format, v Value) []byte {
	c := cursor{s: []byte(conversion)}
	d := c.directive(s.l.target.OS)
	if d.precision > maxField {
		panic(fault(OutputLimit, "a stream cannot format more than %d bytes at once", maxField))
	}
	if f == softfloat.Single {
		return d.float(nil, softfloat.Double, double(asSingle(v)))
	}
	return d.float(nil, f, v)
}

func (s cxxSystem) ParseFloat(text []byte, f softfloat.Format) (Value, int) {
	v, used, _ := parseFloat(text, f)
	return v, used
}

func (s cxxSystem) Now(steady bool) int64 {
	if steady {
		return s.l.gate.elapsed().Nanoseconds()
	}
	return s.l.gate.now().UnixNano()
}

func (s cxxSystem) WillCatch(e *libstdcxx.Exception) bool {
	m, ok := s.l.m.(Unwinder)
	if !ok {
		s.Refuse("the program throws " + e.String() + ", and only the checked engine runs exceptions")
	}
	return m.WillCatch(e)
}

func (cxxSystem) Abort(message string) { panic(&Fault{Aborted, message}) }

func (s cxxSystem) Misuse(message string) { panic(fault(BadCall, "%s: %s", s.l.name(), message)) }

func (cxxSystem) Refuse(message string) { panic(&Fault{Unsupported, message}) }

// Replaceable lists the operators that a program may define for itself, and that the library's other forms then call.
var Replaceable = []string{"_Znwm", "_Znam", "_ZdlPv", "_ZdaPv"}

// replacement returns the program's own version of the first of some operators that has one, or 0.
// The operator being called does not count, since it is the program that has asked for the library's.
func (l *Lib) replacement(names ...string) uint64 {
	if l.replacements == nil {
		for _, name := range Replaceable {
			p := l.m.Function(name)
			l.replacements = append(l.replacements, pointerIf(l.m.LibraryName(p) == "", p).Lo)
		}
	}
	for _, name := range names {
		if p := l.replacements[slices.Index(Replaceable, name)]; p != 0 {
			return p
		}
	}
	return 0
}

func (l *Lib) operatorNew(size, align uint64) Value {
	for {
		if p := l.m.Alloc(size, max(align, 16), "new"); p != 0 {
			return word(p)
		}
		if !l.target.hasCxx() {
			panic(fault(Aborted, "new could not allocate %d bytes (std::bad_alloc)", size))
		}
		l.Cxx().OutOfMemory()
	}
}

// defCxx defines what the C++ language itself needs, under the Itanium and Microsoft names.
func defCxx(t table) {
	// orReplaced makes the body of an operator that by default calls the first of some others to be replaced.
	orReplaced := func(own impl, others ...string) impl {
		return func(l *Lib, a []Value) Value {
			if p := l.replacement(others...); p != 0 {
				return word(l.m.Call(p, a[0].Lo))
			}
			return own(l, a)
		}
	}
	plainNew := func(l *Lib, a []Value) Value { return l.operatorNew(a[0].Lo, 0) }
	newOrNull := func(l *Lib, a []Value) Value { return word(l.m.Alloc(a[0].Lo, 16, "new")) }
	t.def("_Znwm _Znwj _Znaj _Znwy _Znay ??2@YAPEAX_K@Z ??_U@YAPEAX_K@Z", "p:z", plainNew)
	t.def("_Znam", "p:z", orReplaced(plainNew, "_Znwm"))
	t.def("_ZnwmSt11align_val_t _ZnamSt11align_val_t", "p:zz", func(l *Lib, a []Value) Value { return l.operatorNew(a[0].Lo, a[1].Lo) })
	t.def("_ZnwmRKSt9nothrow_t", "p:zp", orReplaced(newOrNull, "_Znwm"))
	t.def("_ZnamRKSt9nothrow_t", "p:zp", orReplaced(newOrNull, "_Znam", "_Znwm"))
	t.def("_ZdlPv ??3@YAXPEAX@Z ??_V@YAXPEAX@Z", "v:p", free)
	t.def("_ZdaPv", "v:p", orReplaced(free, "_ZdlPv"))
	t.def("_ZdlPvm _ZdlPvj _ZdaPvj _ZdlPvRKSt9nothrow_t", "v:pz", orReplaced(free, "_ZdlPv"))
	t.def("_ZdaPvm _ZdaPvRKSt9nothrow_t", "v:pz", orReplaced(free, "_ZdaPv", "_ZdlPv"))
	t.def("_ZdlPvy _ZdaPvy _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t ??3@YAXPEAX_K@Z ??_V@YAXPEAX_K@Z", "v:pz", free)
	t.def("_ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t", "v:pzz", free)
	t.def("__cxa_atexit __cxa_thread_atexit", "i:ppp", func(l *Lib, a []Value) Value { return l.atExit(a[0].Lo, a[1].Lo) })
	t.def("__cxa_guard_acquire", "i:p", func(l *Lib, a []Value) Value { return truth(l.load(a[0].Lo, 1) == 0) })
	t.def("__cxa_guard_release", "v:p", func(l *Lib, a []Value) Value {
		l.store(a[0].Lo, 1, 1)
		return Value{}
	})
	t.def("__cxa_guard_abort", "v:p", constant(0))
	t.def("__cxa_pure_virtual _purecall", "v:", func(*Lib, []Value) Value { panic(fault(Aborted, "pure virtual method called")) })
}
