package sroa

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// split carries out a plan. It is one move, since the module is not valid in between.
func (p *plan) split(c *pass.Context) {
	j := c.Journal
	from := p.alloca.Block()
	c.Step(p.alloca.Func(), words.Say("split %s", p.alloca))
	concerned := []*ir.Instr{p.alloca}
	why := words.Say("every use of it is at a constant offset")
	for i, each := range p.pieces {
		each.alloca = surgery.Like(ir.NewInstr(ir.OpAlloca, p.alloca.Type()), p.alloca).WithName(surgery.Suffixed(p.alloca, strconv.FormatInt(each.from, 10)))
		each.alloca.Elem = each.typ
		each.alloca.Align = p.layout.Align(each.typ)
		j.InsertBefore(each.alloca, p.alloca)
		concerned = append(concerned, each.alloca)
		if i < 8 {
			why = words.Say("%s\nbytes %d to %d become an alloca of %s", why, each.from, each.to-1, each.typ)
		}
	}
	for rest := p.slices; len(rest) > 0; {
		in := rest[0].in
		count := 1
		for count < len(rest) && rest[count].in == in {
			count++
		}
		w := writer{plan: p, journal: j, at: in}
		w.rewrite(rest[:count])
		j.Erase(in)
		concerned = append(concerned, in)
		rest = rest[count:]
	}
	p.describePieces(j)
	for _, in := range slices.Backward(p.helpers) {
		j.Erase(in)
	}
	j.Erase(p.alloca)
	c.Count(countSplit, 1)
	c.Count(countPieces, len(p.pieces))
	c.Moved(pass.Move{Kind: "split", What: words.Whole(p.alloca), From: from, Why: why, Instrs: append(concerned, p.helpers...)})
	c.EndStep()
}

// A writer puts the instructions that stand for one access just before it.
type writer struct {
	*plan
	journal *ir.Journal
	at      *ir.Instr
}

func (w writer) put(in *ir.Instr) *ir.Instr {
	w.journal.InsertBefore(surgery.Like(in, w.at), w.at)
	return in
}

func (w writer) emit(op ir.Opcode, t *ir.Type, operands ...ir.Value) *ir.Instr {
	return w.put(ir.NewInstr(op, t, operands...))
}

func (w writer) load(t *ir.Type, address ir.Value, align uint64) *ir.Instr {
	in := ir.NewInstr(ir.OpLoad, t, address)
	in.Align = align
	return w.put(in)
}

func (w writer) store(v, address ir.Value, align uint64) {
	in := ir.NewInstr(ir.OpStore, ir.Void, v, address)
	in.Align = align
	w.put(in)
}

func (w writer) member(op ir.Opcode, t *ir.Type, path []uint64, operands ...ir.Value) ir.Value {
	in := ir.NewInstr(op, t, operands...)
	in.Extra = &ir.Extra{Indices: path}
	return w.put(in)
}

// cast changes the width of an integer, or else reads the same bits as another type.
func (w writer) cast(v ir.Value, t *ir.Type) ir.Value {
	switch {
	case v.Type() == t:
		return v
	case v.Type().Bits < t.Bits:
		return w.emit(ir.OpZExt, t, v)
	case v.Type().Bits > t.Bits:
		return w.emit(ir.OpTrunc, t, v)
	}
	return w.emit(ir.OpBitCast, t, v)
}

// rewrite takes the slices of one instruction.
func (w writer) rewrite(all []slice) {
	switch all[0].kind {
	case loaded:
		var whole ir.Value = ir.Poison(w.at.Type())
		for _, s := range all {
			v := w.read(s)
			if s.path != nil {
				v = w.member(ir.OpInsertValue, whole.Type(), s.path, whole, v)
			}
			whole = v
		}
		w.journal.ReplaceUses(w.at, whole)
		name := w.at.Name()
		w.journal.Rename(w.at, "")
		w.journal.Rename(whole.(*ir.Instr), name)
	case stored:
		for _, s := range all {
			v := w.at.Operand(0)
			if s.path != nil {
				v = w.member(ir.OpExtractValue, s.typ, s.path, v)
			}
			w.write(s, v)
		}
	default:
		for _, each := range w.piecesOf(all[0]) {
			w.transfer(all[0], each)
		}
	}
}

// shift moves a piece's bits between the low end of an integer and their place in a slice.
func (w writer) shift(op ir.Opcode, v ir.Value, s slice, each *piece) ir.Value {
	below := each.from - s.from
	if w.layout.BigEndian {
		below = s.to - each.to
	}
	if below == 0 {
		return v
	}
	return w.emit(op, v.Type(), v, ir.NewInt(v.Type(), 8*below))
}

// read loads the pieces of a slice, and puts their bits together if there are several.
func (w writer) read(s slice) ir.Value {
	covered := w.piecesOf(s)
	var whole ir.Value
	for _, each := range covered {
		var v ir.Value = w.load(each.typ, each.alloca, each.alloca.Align)
		if len(covered) > 1 {
			v = w.cast(w.cast(v, ir.Int(each.typ.Bits)), ir.Int(s.typ.Bits))
			v = w.shift(ir.OpShl, v, s, each)
		}
		if whole != nil {
			v = w.emit(ir.OpOr, v.Type(), whole, v)
		}
		whole = v
	}
	return w.cast(whole, s.typ)
}

// write stores each piece of a slice its share of a value.
func (w writer) write(s slice, whole ir.Value) {
	covered := w.piecesOf(s)
	if len(covered) > 1 {
		whole = w.cast(whole, ir.Int(s.typ.Bits))
	}
	for _, each := range covered {
		v := whole
		if len(covered) > 1 {
			v = w.cast(w.shift(ir.OpLShr, whole, s, each), ir.Int(each.typ.Bits))
		}
		w.store(w.cast(v, each.typ), each.alloca, each.alloca.Align)
	}
}

// transfer does one piece's share of a memset, memcpy or memmove.
func (w writer) transfer(s slice, each *piece) {
	args := w.at.Args()
	offset := each.from - s.from
	switch {
	case s.kind != copiedOut && each.kinds[loaded] == nil && each.kinds[copiedOut] == nil:
		// Nothing ever reads this piece.
	case each.isBytes():
		w.transferBytes(s, each)
	case s.kind == filled:
		w.store(w.repeated(args[1].(*ir.Const), each), each.alloca, each.alloca.Align)
	case s.kind == copiedIn:
		w.store(w.load(each.typ, w.plus(args[1], offset), w.alignment(1, offset)), each.alloca, each.alloca.Align)
	default:
		w.store(w.load(each.typ, each.alloca, each.alloca.Align), w.plus(args[0], offset), w.alignment(0, offset))
	}
}

// transferBytes makes a shorter call of the same intrinsic.
func (w writer) transferBytes(s slice, each *piece) {
	operands := slices.Clone(w.at.Operands())
	args := operands[1:]
	offset := each.from - s.from
	switch s.kind {
	case copiedOut:
		args[0] = w.plus(args[0], offset)
		args[1] = each.alloca
	case copiedIn:
		args[0] = each.alloca
		args[1] = w.plus(args[1], offset)
	default:
		args[0] = each.alloca
	}
	args[2] = ir.NewInt(args[2].Type(), each.to-each.from)
	call := ir.NewInstr(ir.OpCall, ir.Void, operands...) // with none of the old call's promises of size and alignment
	call.Elem = w.at.Elem
	w.put(call)
}

func (w writer) repeated(b *ir.Const, each *piece) ir.Value {
	if b.IsZero() {
		return ir.Zero(each.typ)
	}
	bits := new(big.Int).SetBytes(bytes.Repeat([]byte{byte(b.Lo)}, int(each.to-each.from)))
	return w.cast(ir.NewBigInt(ir.Int(each.typ.Bits), bits), each.typ)
}

// plus steps from the other end of a copy. It stays in bounds, since the copy touches those bytes.
func (w writer) plus(base ir.Value, offset int64) ir.Value {
	if offset == 0 {
		return base
	}
	gep := ir.NewInstr(ir.OpGEP, base.Type(), base, ir.NewInt(ir.I64, offset))
	gep.Elem = ir.I8
	gep.Flags = ir.FlagInBounds
	return w.put(gep)
}

// alignment returns what is known of an argument of the copy plus an offset: the lowest bit set in either.
func (w writer) alignment(arg int, offset int64) uint64 {
	either := cmp.Or(w.at.CallAttrs().Param(arg).Uint("align"), 1) | uint64(offset)
	return either & -either
}

// describePieces tells a debugger which fragment of the source's variable each piece is.
func (p *plan) describePieces(j *ir.Journal) {
	var records []*ir.Instr
	for _, u := range p.alloca.DebugUses() {
		if r := u.User.Debug(); r.Kind == "declare" && r.Expression() != nil && len(r.Expression().Fields) == 0 {
			records = append(records, u.User)
		}
	}
	slices.SortFunc(records, ir.CompareInstrs)
	for _, declare := range records {
		bits := variableBits(declare.Debug().Variable())
		for _, each := range p.pieces {
			if 8*each.to > bits {
				continue
			}
			record := *declare.Debug()
			if size := 8 * (each.to - each.from); size < bits {
				record.Args = slices.Clone(record.Args)
				record.Args[2] = fragment(8*each.from, size)
			}
			in := declare.Clone(each.alloca)
			in.Extra = &ir.Extra{Debug: &record}
			j.InsertBefore(in, declare)
		}
		j.Erase(declare)
	}
}

func fragment(offset, size int64) *ir.Node {
	n := &ir.Node{ID: ir.Inline, Kind: "DIExpression"}
	for _, word := range []string{"DW_OP_LLVM_fragment", fmt.Sprint(offset), fmt.Sprint(size)} {
		n.Fields = append(n.Fields, ir.Field{Value: ir.MDWord(word)})
	}
	return n
}

// variableBits returns the size of a source variable, looking through typedefs and qualifiers; or 0.
func variableBits(variable *ir.Node) int64 {
	const deepest = 64 // metadata may have cycles
	t := variable.Child("type")
	for range deepest {
		if size, ok := t.Int("size"); ok {
			return size
		}
		t = t.Child("baseType")
	}
	return 0
}
