package libc

import "irlab/internal/engine/varargs"

// arguments yields the variadic arguments of a call, from the call itself or from a va_list.
type arguments struct {
	l      *Lib
	values []Value
	types  []varargs.Type
	taken  int
	list   uint64 // the address of the va_list, or 0
	// reader is the directive that reads the next argument, for messages.
	reader []byte
}

// rest returns the arguments that follow the fixed ones in the current call.
func (l *Lib) rest(a []Value) *arguments {
	types := l.calling.extra
	l.extra = arguments{l: l, values: a[len(a)-len(types):], types: types}
	return &l.extra
}

// list returns the arguments in a va_list that was passed to a function. A list that is a
// struct arrives by address, and one that is a plain pointer by value.
func (l *Lib) list(v Value) *arguments {
	if l.target.ABI.ListSize() > 8 {
		l.m.Read(v.Lo, 1)
		return &arguments{l: l, list: v.Lo}
	}
	p := l.static("the library's copy of a va_list", 8, nil)
	l.store(p, 8, v.Lo)
	return &arguments{l: l, list: p}
}

// next returns the next argument, and faults if it is missing or not of kind k.
func (args *arguments) next(k Kind) Value {
	want := args.l.target.variadic(k)
	if args.list != 0 {
		p, err := args.l.target.ABI.Next(args.l.m, args.list, want)
		if err != nil {
			panic(args.fault(err))
		}
		return args.l.loadValue(p, want.Size)
	}
	err := varargs.Match(args.types, args.taken, want)
	if err != nil {
		args.mismatch(err, k)
	}
	args.taken++
	return args.values[args.taken-1]
}

// mismatch reports an argument that is not of kind k. It may return if only an integer's width is
// wrong, as for %d and a size_t, since real machines let that pass.
func (args *arguments) mismatch(err *varargs.Error, k Kind) {
	onlyWidth := k.isInteger() && !err.Missing && args.types[args.taken].Kind <= varargs.Pointer
	checker, checks := args.l.m.(Checker)
	switch {
	case onlyWidth && checks:
		checker.Undefined(args.fault(err), "")
	case !onlyWidth || !args.l.Forgiving:
		panic(args.fault(err))
	}
}

func (args *arguments) fault(err *varargs.Error) *Fault {
	kind, where := MistypedArgument, args.l.name()
	if err.Missing {
		kind = MissingArgument
	}
	if args.reader != nil {
		where += "'s " + string(args.reader)
	}
	return fault(kind, "%s: %s", where, err.Message)
}

// variadic defines a function that ends in "...", and its twin that ends in a va_list.
// fixed is the signature up to there.
func (t table) variadic(names, listNames, fixed string, run func(l *Lib, a []Value, args *arguments) Value) {
	t.def(names, fixed+".", func(l *Lib, a []Value) Value { return run(l, a, l.rest(a)) })
	t.def(listNames, fixed+"p", func(l *Lib, a []Value) Value { return run(l, a, l.list(a[len(fixed)-2])) })
}
