package prove

import (
	"fmt"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
)

// A domain lets package sem compute with terms.
type domain struct {
	*smt.Builder
	run    *run             // that makes the choices, or nil if none are wanted
	object sem.Object[term] // the last that the operation in hand has asked about
}

func (d *domain) Const(v sem.BitVec) term { return d.Builder.Const(v.Width(), v.Big()) }

func (d *domain) Known(a term) (sem.BitVec, bool) {
	if a.Const() == nil {
		return sem.BitVec{}, false
	}
	return sem.FromBig(a.Width(), a.Const()), true
}

var binaryOperations = map[ir.Opcode]func(b *smt.Builder, x, y term) term{
	ir.OpAdd: (*smt.Builder).Add, ir.OpSub: (*smt.Builder).Sub, ir.OpMul: (*smt.Builder).Mul,
	ir.OpUDiv: (*smt.Builder).UDiv, ir.OpSDiv: (*smt.Builder).SDiv, ir.OpURem: (*smt.Builder).URem, ir.OpSRem: (*smt.Builder).SRem,
	ir.OpShl: (*smt.Builder).Shl, ir.OpLShr: (*smt.Builder).LShr, ir.OpAShr: (*smt.Builder).AShr,
	ir.OpAnd: (*smt.Builder).And, ir.OpOr: (*smt.Builder).Or, ir.OpXor: (*smt.Builder).Xor,
}

func (d *domain) Binary(op ir.Opcode, a, b term) term {
	if op == ir.OpSub && b == d.object.Start { // it asks for an offset
		return d.Distance(b, a)
	}
	return binaryOperations[op](d.Builder, a, b)
}

func (d *domain) Compare(pred ir.Predicate, a, b term) term {
	switch pred {
	case ir.IntEQ:
		return d.Eq(a, b)
	case ir.IntULT:
		if a == d.object.Size && d.run != nil { // it asks whether an offset is past the end
			return d.Not(d.run.isAtMost(b, a, d.object.Start, a))
		}
		return d.Ult(a, b)
	}
	return d.Slt(a, b)
}

func (d *domain) If(cond, a, b term) term { return d.Ite(cond, a, b) }

func (d *domain) Extract(a term, low, width int) term {
	if low == 0 {
		return d.Trunc(a, width)
	}
	return d.Builder.Extract(a, low, width)
}

func (d *domain) Extend(a term, width int, signed bool) term {
	if signed {
		return d.SExt(a, width)
	}
	return d.ZExt(a, width)
}

func (d *domain) Choose(kind sem.Choice, when term, width int) (term, bool) {
	r := d.run
	if r == nil || when == d.False {
		return nil, false
	}
	// Where an operand depends on undef, each value that it may have comes with a choice of its own.
	c := r.choose(fmt.Sprint(kind, " ", when.ID()), width, when.HasUndef())
	c.frozen = !when.HasUndef()
	r.picks = append(r.picks, pick{when: d.And(r.reach, when), bits: c.variable, at: r.at, kind: kind})
	return c.variable, true
}

// compute does an operation whose meaning sem knows.
func (r *run) compute(op *sem.Operation, operands []value) value {
	types := r.scalars(op.Result)
	if op.Constrained {
		refuse("floating-point exceptions are not modelled")
	}
	if slices.ContainsFunc(op.Operands, isFloat) || isFloat(op.Result) {
		r.needDefaultFloats(op)
	}
	given := slices.Clone(operands)
	for i, v := range operands {
		switch op.Name {
		case "freeze":
			operands[i] = r.settle(v, "freeze")
		case "llvm.assume":
			operands[i] = r.withoutUndef(v, "an operand of llvm.assume")
		default:
			operands[i] = r.use(v, fmt.Sprint(op.Name, i))
		}
	}
	r.pickUndef(given, operands)
	r.domain.run = r
	r.domain.object = sem.Object[term]{}
	r.evaluator.ObjectOf = func(operand, lane int) sem.Object[term] {
		block := r.blockOf(operands[operand][lane].provenance)
		r.domain.object = sem.Object[term]{Start: r.baseOf(block), Size: r.sizeOf(block), Live: r.isAlive(r.memory, block)}
		return r.domain.object
	}
	results := r.evaluate(op, operands, func(l lane) term { return l.bits })
	for _, c := range r.evaluator.Undefined {
		r.undefinedIf(c.When, c.Cause.Explain(op))
	}
	v := make(value, len(results))
	for i, result := range results {
		v[i] = lane{bits: result.Bits, poison: result.Poison}
	}
	if op.IsApproximate() {
		r.approximate(op, v)
	}
	if op.Name == "icmp" && op.Operands[0].Scalar().IsPtr() {
		r.seesAddresses = true
		for i := range v {
			r.separate(operands[0][i].provenance, operands[1][i].provenance)
			r.compared(operands[0][i], operands[1][i])
		}
	}
	if op.Name == "ptrtoint" || op.Name == "ptrtoaddr" {
		r.seesAddresses = true
		for _, l := range operands[0] {
			r.capture(l, r.True, "makes an integer of")
		}
	}
	if slices.Contains(types, ir.Ptr) {
		r.passProvenance(op, operands, v)
	}
	if op.Name == "shufflevector" {
		// Copies of a lane that depends on undef need not agree.
		for i := range v {
			v[i] = r.use(v[i:i+1], fmt.Sprint("lane ", i))[0]
		}
	}
	return v
}

func isFloat(t *ir.Type) bool { return t.Scalar().IsFloat() }

// pickUndef notes what the instruction in hand sees of the operands that depend on undef.
func (r *run) pickUndef(given, seen []value) {
	for i, v := range given {
		for j, l := range v {
			if l.bits.HasUndef() {
				r.picks = append(r.picks, pick{when: r.reach, bits: seen[i][j].bits, operand: l.bits, at: r.at, kind: sem.Undef})
			}
		}
	}
}

func (r *run) evaluate(op *sem.Operation, operands []value, bits func(lane) term) []sem.Value[term] {
	scalars := each(operands, func(v value) []sem.Value[term] {
		return each(v, func(l lane) sem.Value[term] { return sem.Value[term]{Bits: bits(l), Poison: l.poison} })
	})
	return r.evaluator.Eval(op, scalars...)
}

// passProvenance says what each pointer in the result of an operation is based on.
func (r *run) passProvenance(op *sem.Operation, operands []value, result value) {
	switch {
	case op.Name == "inttoptr":
		for i := range result {
			result[i].provenance = r.ownerOf(result[i].bits)
		}
	case op.Name == "getelementptr", op.Name == "llvm.ptrmask", op.Promise() != nil:
		for i := range result {
			result[i].provenance = operands[0][min(i, len(operands[0])-1)].provenance
		}
	case op.Name == "freeze":
		for i, l := range operands[0] {
			if l.provenance != nil {
				result[i].provenance = r.Ite(l.poison, r.Uint(provenanceWidth, 0), l.provenance)
			}
		}
	case op.Name == "select", op.Name == "bitcast", op.MovesLanes():
		// The operation moves provenance as it moves addresses, so it is done once more on that.
		r.domain.run = nil
		moved := r.evaluate(op, operands, func(l lane) term {
			if l.provenance == nil {
				return l.bits
			}
			return r.ZExt(l.provenance, r.pointerWidth)
		})
		for i, scalar := range sem.Scalars(op.Result) {
			if scalar.IsPtr() {
				result[i].provenance = branchwise(r.Builder, moved[i].Bits, map[term]term{}, func(t term) term {
					return r.Extract(t, 0, provenanceWidth)
				})
			}
		}
	default:
		refuse("%s on pointers is not modelled", op.Name)
	}
}

// hold applies what attributes or metadata promise about a value.
func (r *run) hold(p sem.Promise, t *ir.Type, v value) value {
	op := p.On(t)
	if op == nil {
		return v
	}
	if p.NoUndef {
		v = r.withoutUndef(v, "a value that is marked noundef")
	}
	v = r.compute(op, []value{v})
	if p.NoUndef { // whatever follows may take it that the value is not poison
		for i := range v {
			v[i].poison = r.False
		}
	}
	return v
}

// approximate handles a flag such as reassoc, which lets later passes change the result. The exact
// result is one that the source allows. The target may keep such a flag on that result, but not gain one.
func (r *run) approximate(op *sem.Operation, result value) {
	r.doubtIf(r.True, "fast-math flags let its results change in ways that are not modelled")
	for _, flag := range ir.FlagWords {
		if op.Flags.Has(flag.Flag) && flag.Flag&(ir.FlagReassoc|ir.FlagARcp|ir.FlagContract|ir.FlagAFn) == flag.Flag {
			r.claim(fmt.Sprint(flag.Word, " on ", op.Name, " ", op.Result), each(result, func(l lane) term { return l.bits }))
		}
	}
}
