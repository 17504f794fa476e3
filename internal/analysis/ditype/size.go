package ditype

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
)

// An Amount is a number of bytes or elements. The zero Amount is not known.
type Amount struct {
	Text     string // in the source's terms where it has them: "128", "rows + 1"
	Constant bool
	N        int64 // if Constant
}

func exactly(n int64) Amount { return Amount{strconv.FormatInt(n, 10), true, n} }

// A sum is an integer written as a constant plus multiples of products of unknowns, ignoring overflow.
type sum struct {
	constant int64
	terms    []term
}

type term struct {
	scale   int64
	factors []factor
}

type factor struct {
	value ir.Value // nil if it is a sum itself
	text  string
	// compound says that the text needs parentheses beside an operator, and obscure that it is not
	// in the terms of the source as it stands.
	compound, obscure bool
}

// The limits of a sum. Past them a value is a single unknown.
const (
	largestScale = 1 << 31
	mostTerms    = 8
	longestText  = 200
	narrowest    = 32 // bits; in fewer, overflow is too likely to ignore
)

func constant(n int64) sum { return sum{constant: n} }

func unknown(f factor) sum { return sum{terms: []term{{1, []factor{f}}}} }

func (s sum) plus(other sum) sum {
	terms := slices.Clone(s.terms)
	for _, t := range other.terms {
		if i := slices.IndexFunc(terms, func(u term) bool { return slices.Equal(u.factors, t.factors) }); i >= 0 {
			terms[i].scale += t.scale
		} else {
			terms = append(terms, t)
		}
	}
	return sum{s.constant + other.constant, slices.DeleteFunc(terms, func(t term) bool { return t.scale == 0 })}
}

func (s sum) times(other sum) sum {
	if len(s.terms) == 0 {
		s, other = other, s
	}
	if len(other.terms) > 0 {
		x, y := s.asTerm(), other.asTerm()
		return sum{terms: []term{{x.scale * y.scale, slices.Concat(x.factors, y.factors)}}}
	}
	product := constant(s.constant * other.constant)
	for _, t := range s.terms {
		t.scale *= other.constant
		if t.scale != 0 {
			product.terms = append(product.terms, t)
		}
	}
	return product
}

// asTerm writes s, which is not constant, as one term.
func (s sum) asTerm() term {
	if s.constant == 0 && len(s.terms) == 1 {
		return s.terms[0]
	}
	scale := gcd(s.divisor(), s.constant)
	rest, _ := s.over(uint64(scale))
	return term{scale, []factor{{text: rest.amount().Text, compound: true, obscure: !rest.isClear()}}}
}

// divisor returns the largest number that divides every term, or 0 if there are none.
func (s sum) divisor() (n int64) {
	for _, t := range s.terms {
		n = gcd(n, t.scale)
	}
	return n
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

// over divides s by a size, if that leaves no remainder whatever the unknowns are.
func (s sum) over(size uint64) (sum, bool) {
	n := int64(size)
	if n <= 0 || s.constant%n != 0 || s.divisor()%n != 0 || s.constant < 0 && len(s.terms) == 0 {
		return s, false
	}
	quotient := constant(s.constant / n)
	for _, t := range s.terms {
		quotient.terms = append(quotient.terms, term{t.scale / n, t.factors})
	}
	return quotient, true
}

func (s sum) amount() Amount {
	if len(s.terms) == 0 {
		return exactly(s.constant)
	}
	if only, ok := s.sole(); ok {
		return Amount{Text: only.text}
	}
	var parts []string
	for _, t := range s.terms {
		var texts []string
		for _, f := range t.factors {
			texts = append(texts, unknown(f).operand())
		}
		switch text := strings.Join(texts, " * "); t.scale {
		case 1:
			parts = append(parts, text)
		case -1:
			parts = append(parts, "-"+text)
		default:
			parts = append(parts, strconv.FormatInt(t.scale, 10)+" * "+text)
		}
	}
	if s.constant != 0 {
		parts = append(parts, strconv.FormatInt(s.constant, 10))
	}
	return Amount{Text: strings.ReplaceAll(strings.Join(parts, " + "), "+ -", "- ")}
}

// operand spells s for use beside an operator.
func (s sum) operand() string {
	if only, ok := s.sole(); ok && !only.compound || len(s.terms) == 0 {
		return s.amount().Text
	}
	return "(" + s.amount().Text + ")"
}

// isClear reports whether s is all in the source's terms.
func (s sum) isClear() bool {
	return s.isModest() && !slices.ContainsFunc(s.terms, func(t term) bool {
		return slices.ContainsFunc(t.factors, func(f factor) bool { return f.obscure })
	})
}

func (s sum) isModest() bool {
	return len(s.terms) == 0 || len(s.terms) <= mostTerms && len(s.amount().Text) <= longestText &&
		!slices.ContainsFunc(s.terms, func(t term) bool { return max(t.scale, -t.scale) > largestScale })
}

// sole returns the one unknown that s is, if it is nothing more.
func (s sum) sole() (factor, bool) {
	if s.constant != 0 || len(s.terms) != 1 || s.terms[0].scale != 1 || len(s.terms[0].factors) != 1 {
		return factor{}, false
	}
	return s.terms[0].factors[0], true
}

// sum writes an integer of f as a sum.
func (w *walk) sum(v ir.Value, f *ir.Func) sum {
	if n, ok := ir.IntValue(v); ok {
		return constant(n)
	}
	if in := ir.AsOperation(v); in != nil && w.enter() {
		s, ok := w.expand(in, f)
		w.leave()
		if ok && s.isModest() && (in.Type().Bits >= narrowest || in.Op == ir.OpLoad || len(s.terms) == 0) {
			return w.withName(s, v, f)
		}
	}
	return w.withName(unknown(w.opaque(v, f)), v, f)
}

func (w *walk) expand(in *ir.Instr, f *ir.Func) (sum, bool) {
	operand := func(i int) sum { return w.sum(in.Operand(i), f) }
	switch in.Op {
	case ir.OpSExt, ir.OpFreeze:
		return operand(0), true
	case ir.OpZExt, ir.OpTrunc:
		s := operand(0)
		return s, len(s.terms) > 0 || s.constant >= 0 && s.constant < 1<<min(in.Type().Bits-1, 62)
	case ir.OpAdd:
		return operand(0).plus(operand(1)), true
	case ir.OpOr:
		return operand(0).plus(operand(1)), in.Flags.Has(ir.FlagDisjoint) || w.isDisjoint(in, f)
	case ir.OpSub:
		return operand(0).plus(operand(1).times(constant(-1))), true
	case ir.OpMul:
		return operand(0).times(operand(1)), true
	case ir.OpShl:
		if n, ok := ir.IntValue(in.Operand(1)); ok {
			return operand(0).times(constant(1 << (n & 31))), n == n&31
		}
		by := operand(1)
		return operand(0).times(unknown(factor{value: in, text: "1 << " + by.operand(), compound: true, obscure: !by.isClear()})), true
	case ir.OpAnd: // the optimiser's way to truncate a multiple
		mask, ok := ir.IntValue(in.Operand(1))
		s := operand(0)
		return s, ok && mask>>31 > 0 && gcd(s.divisor(), s.constant)%(mask&-mask) == 0
	case ir.OpPtrToInt: // flang's sizeof
		gep := ir.AsOperation(in.Operand(0))
		if gep == nil || gep.Op != ir.OpGEP || !ir.SameValue(gep.Operand(0), ir.Zero(ir.Ptr)) {
			break
		}
		offset, variable := w.layout.GEPOffset(gep)
		return constant(offset), variable == nil
	case ir.OpLoad:
		return w.expandLoad(in, f)
	case ir.OpSelect, ir.OpPhi, ir.OpCall:
		return w.expandGuard(in, f)
	case ir.OpExtractValue:
		call, _ := in.Operand(0).(*ir.Instr)
		if call == nil || in.More().Indices[0] != 0 {
			break
		}
		if call.CallsIntrinsic("llvm.umul.with.overflow") {
			return w.sum(call.Args()[0], f).times(w.sum(call.Args()[1], f)), true
		} else if call.CallsIntrinsic("llvm.uadd.with.overflow") {
			return w.sum(call.Args()[0], f).plus(w.sum(call.Args()[1], f)), true
		}
	}
	return sum{}, false
}

// isDisjoint reports whether an or sets low bits that are known to be clear, and so is an addition.
func (w *walk) isDisjoint(or *ir.Instr, f *ir.Func) bool {
	n, ok := ir.IntValue(or.Operand(1))
	s := w.sum(or.Operand(0), f)
	step := gcd(s.divisor(), s.constant)
	return ok && n >= 0 && n < step&-step
}

func (w *walk) expandLoad(load *ir.Instr, f *ir.Func) (sum, bool) {
	memory := w.memory(f)
	if store := memory.SoleStore(load); store != nil {
		return w.sum(store.Operand(0), f), true
	}
	if g, ok := load.Address().(*ir.Global); ok && g.Constant && g.Init != nil && g.ValueType == load.Type() {
		return w.sum(g.Init, f), true
	}
	if !w.lenient {
		return sum{}, false
	}
	writers, complete := memory.Writers(memory.CellOf(load.Address()), load)
	var values []ir.Value
	for _, writer := range writers {
		if writer.Instr.Op != ir.OpStore {
			return sum{}, false
		}
		values = append(values, writer.Instr.Operand(0))
	}
	s, ok := w.unguarded(values, f)
	return s, ok && complete
}

// expandGuard sees through what keeps a size in range: -1 on overflow, which makes new throw, and
// in Fortran and in wrappers a least size of 0 or 1.
func (w *walk) expandGuard(in *ir.Instr, f *ir.Func) (sum, bool) {
	values := choicesOf(in)
	if in.CallsIntrinsic("llvm.umax") || in.CallsIntrinsic("llvm.smax") {
		values = in.Args()
	}
	if in.Op == ir.OpPhi && !w.lenient {
		return sum{}, false
	}
	return w.unguarded(values, f)
}

func (w *walk) unguarded(values []ir.Value, f *ir.Func) (sum, bool) {
	if len(values) == 2 && ir.SameValue(values[0], values[1]) {
		values = values[:1]
	}
	if len(values) > 1 {
		values = slices.DeleteFunc(slices.Clone(values), func(v ir.Value) bool {
			n, ok := ir.IntValue(v)
			return ok && (n == -1 || (n == 0 || n == 1) && (w.lenient || w.language == Fortran))
		})
	}
	if len(values) != 1 {
		return sum{}, false
	}
	return w.sum(values[0], f), true
}
