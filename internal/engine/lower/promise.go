package lower

import (
	"fmt"
	"reflect"

	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/sem"
)

// promise holds a value of type t to what is promised of it, if the engine checks. The subject
// names the value for messages, and may be nil if the promise can only make poison.
func (l *lowerer) promise(p sem.Promise, t *ir.Type, values []Value, subject func() string) []Value {
	if !l.options.Checks || l.folding > 0 || len(values) == 0 {
		return values
	}
	operation := p.On(t)
	if operation == nil {
		return values
	}
	meaning := &Meaning{Operation: operation}
	if subject != nil {
		meaning.Subject = subject()
	}
	return l.emitApply(meaning, values)
}

// promiseBits is like promise, for what crosses a call. Nearly every such value is noundef, so an
// engine checks that by itself as it copies them: see [Param.NoUndef].
func (l *lowerer) promiseBits(p sem.Promise, t *ir.Type, values []Value, subject func() string) []Value {
	if p.OnlyNoUndef() {
		return values
	}
	return l.promise(p, t, values, subject)
}

// promiseParameters checks, on entry, what the function's own header promises.
func (l *lowerer) promiseParameters() {
	for _, param := range l.fn.IR.Params() {
		subject := func() string { return fmt.Sprintf("the parameter %s of %s", ir.Ref(param), ir.Ref(l.fn.IR)) }
		l.locals[param] = l.promiseBits(sem.PromiseOf(param.Type(), param.Attrs()), param.Type(), l.locals[param], subject)
	}
}

func (l *lowerer) returned(v ir.Value) []Value {
	f := l.fn.IR
	subject := func() string { return "the result of " + ir.Ref(f) }
	return l.promiseBits(sem.PromiseOf(f.Result(), f.Attrs.Result), f.Result(), l.typed(v, l.fn.Sig.Result), subject)
}

// argument returns the scalars of argument i of a call.
func (l *lowerer) argument(call *ir.Instr, i int) []Value {
	arg := call.Args()[i]
	values := l.values(arg)
	if !l.options.Checks {
		return values
	}
	p, callee := sem.ArgumentPromise(call, i), call.Callee()
	subject := func() string { return ArgumentName(call, i) }
	switch {
	case callee == nil, p.OnlyNoUndef() && !callee.IsIntrinsic():
	case !callee.IsDeclaration():
		if reflect.DeepEqual(p, sem.PromiseOf(arg.Type(), callee.Attrs.Param(i))) {
			return values // the callee checks as much
		}
	case callee.IsIntrinsic() || l.Target.Lookup(callee.Name()) != nil:
		if p.Dereferenceable > 0 {
			// The function will access those bytes, and that gives the better message.
			p.Dereferenceable = 0
			p.NonNull = false
			p.NoUndef = false
		}
		if p.Align <= l.knownAlign(arg) {
			p.Align = 0
		}
		if callee.IsIntrinsic() {
			return l.promise(p, arg.Type(), values, subject)
		}
	}
	return l.promiseBits(p, arg.Type(), values, subject)
}

// ArgumentName words argument i of a call, as in "argument 1 of @f".
func ArgumentName(call *ir.Instr, i int) string {
	if call.Callee() == nil {
		return fmt.Sprintf("argument %d of the call", i+1)
	}
	return fmt.Sprintf("argument %d of %s", i+1, ir.Ref(call.Callee()))
}

// knownAlign returns an alignment that a pointer is sure to have.
func (l *lowerer) knownAlign(v ir.Value) uint64 {
	if !v.Type().IsPtr() {
		return 1
	}
	base, offset := pointer.Split(l.Layout, v)
	align := uint64(1)
	switch base := base.(type) {
	case *ir.Global:
		align = base.Align
	case *ir.Instr:
		if base.Op == ir.OpAlloca {
			align = base.Align
		}
	}
	both := align | uint64(offset)
	return both & -both
}

// result holds the result of a call or a load to what is promised of it.
func (l *lowerer) result(in *ir.Instr, values []Value) []Value {
	if !l.options.Checks || in.Op == ir.OpLoad && len(in.Meta) == 0 {
		return values
	}
	p, callee := sem.ResultPromise(in), in.Callee()
	subject := func() string { return "the result of this " + in.Op.String() }
	switch {
	case in.Op == ir.OpLoad || callee.IsIntrinsic():
		return l.promise(p, in.Type(), values, subject)
	case callee != nil && !callee.IsDeclaration() && reflect.DeepEqual(p, sem.PromiseOf(in.Type(), callee.Attrs.Result)):
		return values
	}
	return l.promiseBits(p, in.Type(), values, subject)
}

// phi applies a phi's fast-math flags in its own registers, which the edges have already set.
func (l *lowerer) phi(in *ir.Instr) []Value {
	values := l.fresh(in)
	if operation := sem.ResultPromise(in).On(in.Type()); operation != nil && l.options.Checks {
		meaning := &Meaning{Operation: operation}
		for _, v := range values {
			meaning.Results = append(meaning.Results, v.Reg)
		}
		l.effect(Apply, values...).meaning = meaning
	}
	return values
}
