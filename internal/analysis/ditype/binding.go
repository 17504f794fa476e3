package ditype

import (
	"slices"
	"strconv"

	"irlab/internal/ir"
)

// A binding ties a value to a source variable.
type binding struct {
	record   *ir.Instr // nil for a global
	variable *ir.Node
	home     bool  // the value is the variable's address, not its value
	indirect bool  // for a home: the address is stored at the value
	offset   int64 // what to add to the value first
	// fragment and fragmentSize are the bytes of the variable that are meant; the size is 0 for all.
	fragment, fragmentSize uint64
}

// bindingsOf returns the variables that v is the value or the address of, in the order of the records.
func bindingsOf(v ir.Value) []binding {
	var bindings []binding
	switch v := v.(type) {
	case *ir.Global:
		for _, attached := range v.Meta {
			b := binding{variable: attached.Node.Child("var"), home: true}
			if attached.Kind == "dbg" && b.variable != nil && b.decode(attached.Node.Child("expr"), true) {
				bindings = append(bindings, b)
			}
		}
	case ir.Local:
		uses := v.DebugUses()
		if len(uses) > 1 {
			uses = slices.SortedFunc(slices.Values(uses), func(x, y ir.Use) int { return ir.CompareInstrs(x.User, y.User) })
		}
		for _, u := range uses {
			if b, ok := bindingAt(u); ok {
				bindings = append(bindings, b)
			}
		}
	}
	return bindings
}

func bindingAt(u ir.Use) (binding, bool) {
	r := u.User.Debug()
	b := binding{record: u.User, variable: r.Variable()}
	operand := ir.Metadata(ir.MDOperand(u.Index))
	switch {
	case b.variable == nil:
		return b, false
	case r.Args[0] == operand:
		b.home = r.Kind == "declare" || r.Kind == "addr"
		return b, b.decode(r.Expression(), true)
	case r.Kind == "assign" && len(r.Args) > 5 && r.Args[4] == operand:
		address, _ := r.Args[5].(*ir.Node)
		b.decode(r.Expression(), false)
		b.home = true
		return b, b.decode(address, true)
	}
	return b, false
}

// decode applies a DIExpression to b, and reports whether it is one of the simple forms that b can
// express. Without steps, only its fragment counts.
func (b *binding) decode(expr *ir.Node, steps bool) bool {
	if expr == nil {
		return true
	}
	word := func(i int) string {
		if i >= len(expr.Fields) {
			return ""
		}
		w, _ := expr.Fields[i].Value.(ir.MDWord)
		return string(w)
	}
	operand := func(i int) uint64 {
		n, _ := strconv.ParseUint(word(i), 10, 62)
		return n
	}
	for i := 0; i < len(expr.Fields); i++ {
		switch op := word(i); {
		case op == "DW_OP_LLVM_fragment":
			b.fragment, b.fragmentSize = operand(i+1)/8, operand(i+2)/8
			return true
		case !steps, op == "DW_OP_stack_value" && !b.home:
		case op == "DW_OP_deref" && !b.indirect:
			b.home, b.indirect = true, b.home
		case op == "DW_OP_plus_uconst" && !b.indirect && (!b.home || i == 0):
			b.offset, i = b.offset+int64(operand(i+1)), i+1
		case op == "DW_OP_constu" && word(i+2) == "DW_OP_minus" && !b.home:
			b.offset, i = b.offset-int64(operand(i+1)), i+2
		default:
			return false
		}
	}
	return true
}

// homeOf returns the variable that lives in a global or an alloca.
func (a *Analysis) homeOf(v ir.Value) (binding, bool) {
	if in, ok := v.(*ir.Instr); ok && in.Op != ir.OpAlloca {
		return binding{}, false
	}
	var best binding
	for _, b := range bindingsThroughCasts(v, maxDepth) {
		// A slot may also be the home of an inlined function's parameter, and of parts of its own variable.
		if b.home && b.offset == 0 && (best.variable == nil || b.isWiderThan(best)) {
			best = b
		}
	}
	if g, ok := v.(*ir.Global); ok && best.variable == nil {
		// A global that optimisation has shrunk to a flag has an expression that computes its value.
		best.variable = g.Meta.Get("dbg").Child("var")
	}
	return best, best.variable != nil
}

// bindingsThroughCasts is like bindingsOf, and goes on to the other names of v's address. Where
// pointers have types, optimisation leaves a record on whichever cast of a slot was at hand.
func bindingsThroughCasts(v ir.Value, depth int) []binding {
	bindings := bindingsOf(v)
	slot, ok := v.(*ir.Instr)
	if !ok || depth == 0 {
		return bindings
	}
	for _, u := range ir.SortedUses(slot) {
		if u.Index == 0 && keepsAddress(u.User) {
			bindings = append(bindings, bindingsThroughCasts(u.User, depth-1)...)
		}
	}
	return bindings
}

// keepsAddress reports whether in gives the address that is its first operand.
func keepsAddress(in *ir.Instr) bool {
	if in.Op != ir.OpGEP {
		return in.Op == ir.OpBitCast || in.Op == ir.OpAddrSpaceCast
	}
	return !slices.ContainsFunc(in.Operands()[1:], func(index ir.Value) bool {
		k, ok := index.(*ir.Const)
		return !ok || !k.IsZero()
	})
}

func (b binding) isWiderThan(other binding) bool {
	return b.variable == other.variable && other.fragmentSize != 0 &&
		(b.fragmentSize == 0 || b.fragment == other.fragment && b.fragmentSize > other.fragmentSize)
}

// variableType returns the type of the variable that b ties to v.
func (a *Analysis) variableType(b binding, v ir.Value) *Type {
	t := a.Table.Of(b.variable)
	if a.language == Fortran && b.home {
		return a.withDerivedType(t, b, v)
	}
	return t
}

// inlinedAt returns the call that the code at a location was inlined for, or nil.
func inlinedAt(loc *ir.Node) *ir.Node { return loc.Child("inlinedAt") }

// isOutside reports whether the code at loc belongs to the same inlined body as the code at inner,
// or to one of those around it.
func isOutside(loc, inner *ir.Node) bool {
	want := inlinedAt(loc)
	for range maxDepth {
		inner = inlinedAt(inner)
		if inner == want || inner == nil {
			break
		}
	}
	return inner == want
}
