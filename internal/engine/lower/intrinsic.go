package lower

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"irlab/internal/ir"
)

// An expansion lowers a call to an intrinsic, and returns the scalars of its result.
type expansion func(l *lowerer, in *ir.Instr) []Value

// expansions holds them by name, with neither "llvm." nor the suffixes for types.
type expansions map[string]expansion

var intrinsics = sync.OnceValue(func() expansions {
	t := make(expansions, 256)
	t.addHints()
	t.addMemory()
	t.addIntegers()
	t.addFloats()
	t.addVectors()
	return t
})

// typeSuffixes matches the part of an intrinsic's name that spells its types: words with digits, and names of structs.
var typeSuffixes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\.[^.]*\d[^.]*)*(\.(p\d+)?sl?_.*)?$`) })

func (l *lowerer) intrinsic(in *ir.Instr, name string) []Value {
	stem := typeSuffixes().ReplaceAllString(strings.TrimPrefix(strings.TrimPrefix(name, "llvm."), "experimental."), "")
	if intrinsics()[stem] == nil {
		panic(unsupported("the intrinsic @%s is not supported", name))
	}
	values := intrinsics()[stem](l, in)
	if !slices.EqualFunc(values, l.split(in.Type()), func(v Value, p Part) bool { return v.Type == p.Type }) {
		panic(invalid("@%s cannot return %s", name, in.Type()))
	}
	return values
}

func (t expansions) def(names string, e expansion) {
	for name := range strings.FieldsSeq(names) {
		t[name] = e
	}
}

// lanewise defines an intrinsic by what it does to one lane of each argument; to is a lane's result type.
func (t expansions) lanewise(names string, scalar func(l *lowerer, to *ir.Type, a []Value) Value) {
	t.def(names, func(l *lowerer, in *ir.Instr) []Value {
		parts, args := l.split(in.Type()), l.arguments(in)
		return l.each(len(parts), func(i int) Value { return scalar(l, parts[i].Type, l.lanes(args, i)) })
	})
}

// paired is like lanewise, for an intrinsic that returns a struct of two scalars or vectors.
func (t expansions) paired(names string, scalar func(l *lowerer, a []Value) (Value, Value)) {
	t.def(names, func(l *lowerer, in *ir.Instr) []Value {
		args := l.arguments(in)
		n := len(args[0])
		values := l.slice(2 * n)
		for i := range n {
			values[i], values[n+i] = scalar(l, l.lanes(args, i))
		}
		return values
	})
}

// simple defines intrinsics that are one operation on n arguments of one type.
func (t expansions) simple(n int, codes map[string]Code) {
	for names, code := range codes {
		t.lanewise(names, func(l *lowerer, to *ir.Type, a []Value) Value {
			if len(a) != n || slices.ContainsFunc(a, func(v Value) bool { return v.Type != to }) || to.IsFloat() != (code >= FAdd) {
				panic(invalid("the intrinsic is called with the wrong types"))
			}
			return l.op(code, a...)
		})
	}
}

func (l *lowerer) arguments(in *ir.Instr) [][]Value {
	args := make([][]Value, len(in.Args()))
	for i, arg := range in.Args() {
		args[i] = l.values(arg)
	}
	return args
}

func (l *lowerer) lanes(args [][]Value, i int) []Value {
	return l.each(len(args), func(j int) Value { return lane(args[j], i) })
}

// addHints adds what speaks to the optimiser alone, and what stops the program.
func (t expansions) addHints() {
	t.def("dbg.addr dbg.assign dbg.declare dbg.label dbg.value instrprof.increment instrprof.increment.step instrprof.cover "+
		"donothing sideeffect prefetch noalias.scope.decl invariant.start invariant.end var.annotation "+
		"codeview.annotation pseudoprobe fake.use clear_cache is.constant",
		func(l *lowerer, in *ir.Instr) []Value { return l.filled(in.Type(), Constant) })
	t.def("expect expect.with.probability ssa.copy annotation ptr.annotation launder.invariant.group strip.invariant.group "+
		"threadlocal.address arithmetic.fence canonicalize",
		func(l *lowerer, in *ir.Instr) []Value { return l.values(in.Args()[0]) })
	t.lanewise("get.rounding flt.rounds allow.runtime.check allow.ubsan.check",
		func(_ *lowerer, to *ir.Type, _ []Value) Value { return Const(to, 1) })
	t.lanewise("objectsize", func(_ *lowerer, to *ir.Type, a []Value) Value { return Const(to, a[1].Bits-1) })
	t.def("assume", func(l *lowerer, in *ir.Instr) []Value {
		l.effect(Assume, l.typed(in.Args()[0], ir.I1)...)
		return nil
	})
	t.def("trap debugtrap ubsantrap", func(l *lowerer, _ *ir.Instr) []Value {
		l.effect(Trap)
		return nil
	})
}

func (t expansions) addMemory() {
	for names, overlap := range map[string]uint64{
		"memcpy memcpy.inline memcpy.element.unordered.atomic": 0, "memmove memmove.element.unordered.atomic": 1,
	} {
		t.def(names, func(l *lowerer, in *ir.Instr) []Value {
			a := in.Args()
			l.effect(Copy, l.pointer(a[0]), l.pointer(a[1]), l.resize(ZExt, ir.I64, l.value(a[2]))).N = overlap
			return nil
		})
	}
	t.def("memset memset.inline memset.element.unordered.atomic", func(l *lowerer, in *ir.Instr) []Value {
		a := in.Args()
		l.effect(Fill, l.pointer(a[0]), l.typed(a[1], ir.I8)[0], l.resize(ZExt, ir.I64, l.value(a[2])))
		return nil
	})
	t.def("memset.pattern", (*lowerer).fillPattern)
	for name, code := range map[string]Code{"lifetime.start": LifeStart, "lifetime.end": LifeEnd} {
		t.def(name, func(l *lowerer, in *ir.Instr) []Value {
			object := in.Args()[len(in.Args())-1]
			if r, ok := l.variables[object]; ok {
				l.unset(r)
			} else {
				l.effect(code, l.pointer(object))
			}
			return nil
		})
	}
	for name, code := range map[string]Code{"va_start": VAStart, "va_end": VAEnd, "stackrestore": StackRestore} {
		t.def(name, func(l *lowerer, in *ir.Instr) []Value {
			if code == VAStart && !l.fn.Sig.Variadic {
				panic(invalid("va_start is called in a function that takes no variable arguments"))
			}
			l.effect(code, l.pointer(in.Args()[0]))
			return nil
		})
	}
	t.def("va_copy", func(l *lowerer, in *ir.Instr) []Value {
		l.effect(VACopy, l.pointer(in.Args()[0]), l.pointer(in.Args()[1]))
		return nil
	})
	t.lanewise("stacksave", func(l *lowerer, _ *ir.Type, _ []Value) Value { return l.emit(Op{Code: StackSave}, ir.Ptr) })
	t.lanewise("ptrmask", func(l *lowerer, _ *ir.Type, a []Value) Value {
		return l.convert(Bitcast, ir.Ptr, l.op(And, l.convert(Bitcast, ir.I64, a[0]), l.resize(ZExt, ir.I64, a[1])))
	})
	// See dataWriter.relative for what the table holds.
	t.lanewise("load.relative", func(l *lowerer, _ *ir.Type, a []Value) Value {
		distance := l.loadFrom(ir.I32, l.emit(Op{Code: Index, N: 1}, ir.Ptr, a[0], a[1]))[0]
		return l.loadFrom(ir.Ptr, l.emit(Op{Code: Index, N: 1}, ir.Ptr, a[0], distance))[0]
	})
}

// fillPattern lowers llvm.experimental.memset.pattern, which clang makes for Apple's systems, to their memset_pattern16.
func (l *lowerer) fillPattern(in *ir.Instr) []Value {
	a := in.Args()
	size, pattern := l.size(a[1].Type()), l.local(16, 16)
	if size == 0 || 16%size != 0 {
		panic(unsupported("a pattern of %d bytes is not supported", size))
	}
	parts, values := l.inMemory(a[1].Type(), l.values(a[1]))
	for at := uint64(0); at < 16; at += size {
		for i, part := range parts {
			l.effect(Store, l.offset(pattern, at+part.Offset), values[i])
		}
	}
	return l.callLibrary("memset_pattern16", ir.Void, l.pointer(a[0]), pattern, l.op(Mul, l.resize(ZExt, ir.I64, l.value(a[2])), Const(ir.I64, size)))
}
