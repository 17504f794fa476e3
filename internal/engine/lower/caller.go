package lower

import (
	"fmt"
	"slices"

	"irlab/internal/ir"
)

// Caller adds a function with no parameters that calls f with constant arguments and returns its
// result, so that an engine needs no other way to pass values in. A string, array or struct given for a
// pointer, or as an extra argument, becomes a new variable, whose address is passed.
func (p *Program) Caller(f *ir.Func, args []ir.Value) (*Symbol, *Failure) {
	if n := len(f.Sig.Fields); len(args) < n || len(args) > n && !f.Sig.Variadic {
		return nil, &Failure{Invalid: true, Message: fmt.Sprintf("%s has type %s, but is given %d arguments", ir.Ref(f), f.Sig, len(args))}
	}
	s := p.addSymbol(Symbol{Name: "irlab.call." + f.Name(), IsFunc: true, Defined: true})
	s.fn = &Func{Symbol: s}
	l := &lowerer{Program: p, fn: s.fn, locals: map[ir.Value][]Value{}}
	return s, attempt(func() {
		operands := slices.Concat([]ir.Value{f}, args)
		for i, arg := range args {
			if c, ok := arg.(*ir.Const); ok && c.Typ.IsAggregate() && (i >= len(f.Sig.Fields) || f.Sig.Fields[i].IsPtr()) {
				operands[i+1] = p.aggregateArgument(i, c)
			}
		}
		l.at = ir.NewInstr(ir.OpCall, f.Result(), operands...)
		l.at.Elem = f.Sig
		l.at.Extra = &ir.Extra{Attrs: ir.CallAttrs{Conv: f.Attrs.Conv}}
		l.fn.Sig = &Signature{Result: f.Result(), Results: p.split(f.Result())}
		results := l.call(l.at)
		if n := len(l.ops); n == 0 || !l.ops[n-1].Code.IsTerminator() {
			l.effect(Return, results...)
		}
		l.fn.Blocks = []*Block{{Ops: l.ops}}
	})
}

// aggregateArgument makes a variable that belongs to no module.
func (p *Program) aggregateArgument(i int, c *ir.Const) *ir.Global {
	g := ir.NewGlobal(fmt.Sprint("argument.", i+1), ir.GlobalProps{ValueType: c.Typ, Init: c})
	p.symbols[g] = p.addSymbol(Symbol{Name: g.Name(), IR: g, Defined: true})
	return g
}
