package lower

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"irlab/internal/ir"
	"irlab/internal/sem"
)

// This file has the intrinsics that do more than compute. The rest are package sem's.

// An expansion lowers a call to an intrinsic, given the scalars of each argument, and returns those of its result.
type expansion func(l *lowerer, in *ir.Instr, args [][]Value) []Value

// expansions holds them by name, with neither "llvm." nor the suffixes for types.
type expansions map[string]expansion

var intrinsics = sync.OnceValue(func() expansions {
	t := make(expansions, 128)
	t.addHints()
	t.addBlocks()
	t.addStack()
	t.addMasked()
	return t
})

// typeSuffixes matches the part of an intrinsic's name that spells its types: words with digits, and names of structs.
var typeSuffixes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\.[^.]*\d[^.]*)*(\.(p\d+)?sl?_.*)?$`) })

func expansionOf(name string) expansion {
	stem := strings.TrimPrefix(name, "llvm.")
	stem = strings.TrimPrefix(stem, "experimental.")
	return intrinsics()[typeSuffixes().ReplaceAllString(stem, "")]
}

func (l *lowerer) intrinsic(in *ir.Instr, name string) []Value {
	expand := expansionOf(name)
	var args [][]Value
	for i, arg := range in.Args() {
		_, isVariable := l.variables[arg]
		_, isMetadata := arg.(*ir.MetaValue)
		switch {
		case isVariable:
			args = append(args, nil)
		case !isMetadata:
			args = append(args, l.argument(in, i))
		}
	}
	parts := l.split(in.Type())
	var values []Value
	if expand != nil {
		values = expand(l, in, args)
	} else {
		operation, operands := sem.Of(in)
		if operation == nil {
			panic(unsupported("the intrinsic @%s is not supported", name))
		}
		for _, inBundle := range operands[len(args):] {
			args = append(args, l.values(inBundle))
		}
		values = l.apply(operation, args...)
	}
	if !slices.EqualFunc(values, parts, func(v Value, p Part) bool { return v.Type == p.Type }) {
		panic(invalid("@%s cannot return %s", name, in.Type()))
	}
	return values
}

func (t expansions) def(names string, e expansion) {
	for name := range strings.FieldsSeq(names) {
		t[name] = e
	}
}

// only returns the one scalar of an argument, which must have the type t.
func only(t *ir.Type, arg []Value) Value {
	expect(len(arg) == 1 && arg[0].Type == t)
	return arg[0]
}

// length returns an integer argument as an i64.
func (l *lowerer) length(arg []Value) Value {
	expect(len(arg) == 1 && arg[0].Type.IsInt())
	return l.resize(ZExt, ir.I64, arg[0])
}

// addHints adds what speaks to the optimiser alone, and what stops the program.
func (t expansions) addHints() {
	t.def("dbg.addr dbg.assign dbg.declare dbg.label dbg.value instrprof.increment instrprof.increment.step instrprof.cover "+
		"donothing sideeffect prefetch noalias.scope.decl invariant.start invariant.end var.annotation "+
		"codeview.annotation pseudoprobe fake.use clear_cache pcmarker reloc.none "+
		// For these, zero is the answer of a target that cannot tell.
		"readcyclecounter readsteadycounter returnaddress get.dynamic.area.offset",
		func(l *lowerer, in *ir.Instr, _ [][]Value) []Value { return l.filled(in.Type(), Constant) })
	t.def("annotation ptr.annotation launder.invariant.group strip.invariant.group threadlocal.address",
		func(_ *lowerer, _ *ir.Instr, args [][]Value) []Value { return args[0] })
	t.def("get.rounding flt.rounds", func(l *lowerer, in *ir.Instr, _ [][]Value) []Value {
		if l.options.Checks {
			return l.callLibrary("__flt_rounds", ir.I32)
		}
		return l.list(Const(in.Type(), 1))
	})
	t.def("eh.typeid.for", (*lowerer).typeIDFor)
	t.def("trap debugtrap ubsantrap", func(l *lowerer, _ *ir.Instr, _ [][]Value) []Value {
		l.effect(Trap)
		return nil
	})
}

func (t expansions) addBlocks() {
	copyBlock := func(mayOverlap uint64) expansion {
		return func(l *lowerer, _ *ir.Instr, a [][]Value) []Value {
			l.effect(Copy, only(ir.Ptr, a[0]), only(ir.Ptr, a[1]), l.length(a[2])).N = mayOverlap
			return nil
		}
	}
	t.def("memcpy memcpy.inline memcpy.element.unordered.atomic", copyBlock(0))
	t.def("memmove memmove.element.unordered.atomic", copyBlock(1))
	t.def("memset memset.inline memset.element.unordered.atomic", func(l *lowerer, _ *ir.Instr, a [][]Value) []Value {
		l.effect(Fill, only(ir.Ptr, a[0]), only(ir.I8, a[1]), l.length(a[2]))
		return nil
	})
	t.def("memset.pattern", (*lowerer).fillPattern)
	// See dataWriter.relative for what the table holds.
	t.def("load.relative", func(l *lowerer, _ *ir.Instr, a [][]Value) []Value {
		table := only(ir.Ptr, a[0])
		distance := l.loadFrom(ir.I32, l.emit(Op{Code: Index, N: 1}, ir.Ptr, table, a[1][0]), 1)[0]
		return l.loadFrom(ir.Ptr, l.emit(Op{Code: Index, N: 1}, ir.Ptr, table, distance), 1)
	})
}

// fillPattern lowers llvm.experimental.memset.pattern, which clang makes for Apple's systems, to their memset_pattern16.
func (l *lowerer) fillPattern(in *ir.Instr, a [][]Value) []Value {
	t := in.Args()[1].Type()
	size := l.size(t)
	if size == 0 || 16%size != 0 {
		panic(unsupported("a pattern of %d bytes is not supported", size))
	}
	pattern := l.local(16, 16)
	for at := uint64(0); at < 16; at += size {
		l.storeTo(t, a[1], l.offset(pattern, at), 1)
	}
	return l.callLibrary("memset_pattern16", ir.Void, only(ir.Ptr, a[0]), pattern, l.op(Mul, l.length(a[2]), Const(ir.I64, size)))
}

func (t expansions) addStack() {
	lifetime := func(code Code) expansion {
		return func(l *lowerer, in *ir.Instr, a [][]Value) []Value {
			last := len(a) - 1
			if r, ok := l.variables[in.Args()[last]]; ok {
				l.unset(r)
			} else {
				l.effect(code, only(ir.Ptr, a[last]))
			}
			return nil
		}
	}
	t.def("lifetime.start", lifetime(LifeStart))
	t.def("lifetime.end", lifetime(LifeEnd))
	onPointers := func(code Code, n int) expansion {
		return func(l *lowerer, _ *ir.Instr, a [][]Value) []Value {
			if code == VAStart && !l.fn.Sig.Variadic {
				panic(invalid("va_start is called in a function that takes no variable arguments"))
			}
			l.effect(code, l.each(n, func(i int) Value { return only(ir.Ptr, a[i]) })...)
			return nil
		}
	}
	t.def("va_start", onPointers(VAStart, 1))
	t.def("va_end", onPointers(VAEnd, 1))
	t.def("va_copy", onPointers(VACopy, 2))
	t.def("stackrestore", onPointers(StackRestore, 1))
	t.def("stacksave", func(l *lowerer, _ *ir.Instr, _ [][]Value) []Value { return l.list(l.emit(Op{Code: StackSave}, ir.Ptr)) })
	// __builtin_setjmp and __builtin_longjmp have a buffer of five words, which only the checked engine's jmp_buf fits in.
	t.def("eh.sjlj.setjmp", func(l *lowerer, _ *ir.Instr, a [][]Value) []Value {
		l.needChecks("__builtin_setjmp")
		return l.callLibrary("_setjmp", ir.I32, only(ir.Ptr, a[0]))
	})
	t.def("eh.sjlj.longjmp", func(l *lowerer, _ *ir.Instr, a [][]Value) []Value {
		l.needChecks("__builtin_longjmp")
		return l.callLibrary("_longjmp", ir.Void, only(ir.Ptr, a[0]), Const(ir.I32, 1))
	})
	// A frame has no layout here, so its address is that of some bytes of its own. Callers' frames cannot be told.
	t.def("frameaddress addressofreturnaddress stackaddress sponentry", func(l *lowerer, _ *ir.Instr, a [][]Value) []Value {
		if len(a) > 0 && a[0][0].Bits != 0 {
			return l.filled(ir.Ptr, Constant)
		}
		if l.frameAddress.Type == nil {
			l.frameAddress = l.local(16, 16)
		}
		return l.list(l.frameAddress)
	})
}

func (l *lowerer) needChecks(what string) {
	if !l.options.Checks {
		panic(onlyChecked(what))
	}
}

func (t expansions) addMasked() {
	load := func(place func(l *lowerer, base, mask []Value, elem *ir.Type) []Value) expansion {
		return func(l *lowerer, in *ir.Instr, a [][]Value) []Value {
			mask, otherwise := a[len(a)-2], a[len(a)-1]
			elem := in.Type().Elem
			addresses := l.orScratch(place(l, a[0], mask, elem), mask, elem)
			return l.each(len(mask), func(i int) Value { return l.choose(mask[i], l.loadFrom(elem, addresses[i], 1)[0], otherwise[i]) })
		}
	}
	store := func(place func(l *lowerer, base, mask []Value, elem *ir.Type) []Value) expansion {
		return func(l *lowerer, in *ir.Instr, a [][]Value) []Value {
			mask, elem := a[len(a)-1], in.Args()[0].Type().Elem
			for i, address := range l.orScratch(place(l, a[1], mask, elem), mask, elem) {
				l.storeTo(elem, a[0][i:i+1], address, 1)
			}
			return nil
		}
	}
	t.def("masked.load masked.gather", load((*lowerer).laneAddresses))
	t.def("masked.store masked.scatter", store((*lowerer).laneAddresses))
	t.def("masked.expandload", load((*lowerer).packedAddresses))
	t.def("masked.compressstore", store((*lowerer).packedAddresses))
}

// laneAddresses returns where each lane goes, given one address or one for each.
func (l *lowerer) laneAddresses(base, mask []Value, elem *ir.Type) []Value {
	if len(base) > 1 {
		return base
	}
	return l.each(len(mask), func(i int) Value { return l.offset(only(ir.Ptr, base), uint64(i)*l.Layout.StoreSize(elem)) })
}

// packedAddresses returns where each lane goes, when only those that are switched on take room.
func (l *lowerer) packedAddresses(base, mask []Value, elem *ir.Type) []Value {
	next := only(ir.Ptr, base)
	return l.each(len(mask), func(i int) Value {
		address := next
		next = l.choose(mask[i], l.offset(address, l.Layout.StoreSize(elem)), address)
		return address
	})
}

// orScratch sends the lanes that are switched off to scratch space.
func (l *lowerer) orScratch(addresses, mask []Value, elem *ir.Type) []Value {
	scratch := l.local(l.size(elem), l.Layout.Align(elem))
	return l.each(len(mask), func(i int) Value { return l.choose(mask[i], addresses[i], scratch) })
}
