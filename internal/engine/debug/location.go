package debug

import (
	"encoding/binary"
	"slices"
	"strconv"

	"irlab/internal/analysis/ditype"
	"irlab/internal/ir"
)

// This file finds a variable of optimised code, which debug records give piece by piece, as values
// or as formulas.

// A variableKey tells apart the copies of a variable that inlining makes.
type variableKey struct{ variable, inlinedAt *ir.Node }

func keyOf(record *ir.Instr) variableKey {
	return variableKey{record.Debug().Variable(), record.Loc.Child("inlinedAt")}
}

func wordOf(f ir.Field) string {
	w, _ := f.Value.(ir.MDWord)
	return string(w)
}

func numberOf(f ir.Field) uint64 {
	n, _ := strconv.ParseUint(wordOf(f), 10, 64)
	return n
}

// wholeVariable is the end of a piece that is all of its variable.
const wholeVariable = 1 << 62

// pieceOf returns the steps of a record's expression, and the bits of its variable that they give.
func pieceOf(record *ir.Instr) (steps []ir.Field, start, end uint64) {
	if e := record.Debug().Expression(); e != nil {
		steps = e.Fields
	}
	if n := len(steps) - 3; n >= 0 && wordOf(steps[n]) == "DW_OP_LLVM_fragment" {
		start = numberOf(steps[n+1])
		return steps[:n], start, start + numberOf(steps[n+2])
	}
	return steps, 0, wholeVariable
}

// record notes a debug record that says where a variable, or a piece of it, is from now on.
func (a *activation) record(in *ir.Instr, now uint64) {
	_, start, end := pieceOf(in)
	if kind := in.Debug().Kind; kind == "label" || kind == "declare" && end == wholeVariable {
		return
	}
	if a.records == nil {
		a.records = map[variableKey][]passedRecord{}
	}
	key := keyOf(in)
	a.records[key] = append(slices.DeleteFunc(a.records[key], func(old passedRecord) bool {
		_, from, to := pieceOf(old.in)
		return from < end && start < to
	}), passedRecord{in, now})
}

// A passedRecord is a debug record, with the run's position when it was last passed.
type passedRecord struct {
	in *ir.Instr
	at uint64
}

// enter notes that the call has come to a block, whose instructions are about to get new values.
func (a *activation) enter(b *ir.Block, now uint64) {
	if a.records != nil {
		a.entered = append(a.entered, make([]uint64, max(b.Index()+1-len(a.entered), 0))...)
		a.entered[b.Index()] = now
	}
}

// inForce returns a variable's records, without those whose values have been computed afresh since,
// as happens to `previous = i` on a loop's next trip.
func (a *activation) inForce(key variableKey) (records []*ir.Instr) {
	for _, r := range a.records[key] {
		if !slices.ContainsFunc(r.in.Operands(), func(v ir.Value) bool {
			def, ok := v.(*ir.Instr)
			return ok && def.Block().Index() < len(a.entered) && a.entered[def.Block().Index()] > r.at
		}) {
			records = append(records, r.in)
		}
	}
	return records
}

func recordOperand(in *ir.Instr, arg int) ir.Value {
	if args := in.Debug().Args; arg < len(args) {
		return operandAt(in, args[arg])
	}
	return nil
}

func operandAt(in *ir.Instr, m ir.Metadata) ir.Value {
	if i, ok := m.(ir.MDOperand); ok {
		return in.Operand(int(i))
	}
	return nil
}

func isDereference(steps []ir.Field) bool {
	return len(steps) == 1 && wordOf(steps[0]) == "DW_OP_deref"
}

// homeOf returns the address of all of a record's variable, if the record gives that.
func (f Frame) homeOf(in *ir.Instr, t *ditype.Type) ir.Value {
	steps, start, end := pieceOf(in)
	switch kind := in.Debug().Kind; {
	case start > 0 || end < 8*t.Size:
	case kind == "declare" && len(steps) == 0, kind == "value" && isDereference(steps):
		return recordOperand(in, 0)
	case kind == "assign":
		if home, ok := recordOperand(in, 4).(*ir.Instr); ok && home.Op == ir.OpAlloca && f.run.program.Lowered.Layout.Size(home.Elem) == t.Size {
			return home
		}
	}
	return nil
}

// largestPieced is the size of the largest variable that is put together from pieces.
const largestPieced = 1 << 16

// pieced puts a variable together from the records in force, and reports whether any gives a value.
func (f Frame) pieced(records []*ir.Instr, t *ditype.Type) (d Datum, ok bool) {
	if t.Size > largestPieced {
		return d, false
	}
	d = Datum{Source: t, run: f.run, bytes: make([]byte, t.Size), undefined: slices.Repeat([]byte{0xff}, int(t.Size)), isPieced: true}
	for _, in := range records {
		steps, start, end := pieceOf(in)
		end = min(end, 8*t.Size)
		piece, known := f.piece(in, steps)
		if !known || start%8 != 0 || end%8 != 0 || start >= end || (end-start)/8 > uint64(len(piece.bytes)) {
			continue
		}
		if start == 0 && end == 8*t.Size {
			piece.Source = t
			return piece, true
		}
		copy(d.bytes[start/8:end/8], piece.bytes)
		copy(d.undefined[start/8:end/8], piece.undefined)
		ok = true
	}
	return d, ok
}

// piece returns the bytes that a record gives.
func (f Frame) piece(in *ir.Instr, steps []ir.Field) (Datum, bool) {
	locations := []ir.Value{recordOperand(in, 0)}
	if list, ok := in.Debug().Args[0].(*ir.Node); ok {
		locations = nil
		for _, field := range list.Fields {
			locations = append(locations, operandAt(in, field.Value))
		}
	}
	var first Datum
	var args []uint64
	for i, location := range locations {
		v, ok := f.Value(location)
		if c, isConst := location.(*ir.Const); !ok || isConst && (c.Kind == ir.ConstUndef || c.Kind == ir.ConstPoison) {
			return first, false
		}
		d := f.run.datumOf(v)
		if i == 0 {
			first = d
		}
		if len(steps) > 0 && (d.size() > 8 || binary.LittleEndian.Uint64(d.undefined) != 0) {
			return first, false
		}
		args = append(args, binary.LittleEndian.Uint64(d.bytes))
	}
	switch {
	case len(args) == 0:
		return first, false
	case len(steps) == 0 && in.Debug().Kind == "declare":
		d, err := f.run.datumAt(first.target(), Datum{IR: ir.I8})
		return d, err == nil
	case len(steps) == 0:
		return first, true
	}
	n, ok := formula(steps, args)
	return Datum{run: f.run, bytes: binary.LittleEndian.AppendUint64(nil, n), undefined: make([]byte, 8)}, ok
}

// binarySteps are the operations whose low bits do not depend on the operands' width.
var binarySteps = map[string]func(x, y uint64) uint64{
	"DW_OP_plus":  func(x, y uint64) uint64 { return x + y },
	"DW_OP_minus": func(x, y uint64) uint64 { return x - y },
	"DW_OP_mul":   func(x, y uint64) uint64 { return x * y },
	"DW_OP_shl":   func(x, y uint64) uint64 { return x << y },
	"DW_OP_and":   func(x, y uint64) uint64 { return x & y },
	"DW_OP_or":    func(x, y uint64) uint64 { return x | y },
	"DW_OP_xor":   func(x, y uint64) uint64 { return x ^ y },
}

// formula works out a DWARF expression that computes a value, if it knows all the steps.
func formula(steps []ir.Field, args []uint64) (uint64, bool) {
	stack := []uint64{args[0]}
	for len(steps) > 0 {
		op := wordOf(steps[0])
		top := &stack[len(stack)-1]
		taken := 2
		switch {
		case op == "DW_OP_stack_value":
			return *top, len(steps) == 1
		case binarySteps[op] != nil && len(stack) > 1:
			stack, taken = stack[:len(stack)-1], 1
			stack[len(stack)-1] = binarySteps[op](stack[len(stack)-1], *top)
		case len(steps) < 3:
			return 0, false
		case op == "DW_OP_LLVM_arg" && numberOf(steps[1]) < uint64(len(args)):
			stack = append(stack, args[numberOf(steps[1])])
		case op == "DW_OP_constu":
			stack = append(stack, numberOf(steps[1]))
		case op == "DW_OP_plus_uconst":
			*top += numberOf(steps[1])
		case op == "DW_OP_LLVM_convert":
			spare := 64 - min(numberOf(steps[1]), 64)
			taken = 3
			if wordOf(steps[2]) == "DW_ATE_signed" {
				*top = uint64(int64(*top<<spare) >> spare)
			} else {
				*top = *top << spare >> spare
			}
		default:
			return 0, false
		}
		steps = steps[taken:]
	}
	return 0, false
}
