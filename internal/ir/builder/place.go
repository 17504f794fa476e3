package builder

import (
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

// This file has the insert point, and the rules for what may go there.

const startHint = "start one, as in `define i32 @f(i32 %%x)`"

// function returns the function that is being worked on.
func (b *Builder) function(at expr) *ir.Func {
	f := b.cursor.Func(b.module())
	if f == nil {
		refuse(at.errorf("there is no insert point, and no function to put one in").WithHint(startHint))
	}
	return f
}

func (b *Builder) insertPoint(at expr) (*ir.Block, *ir.Instr) {
	block, before := b.cursor.InsertPoint(b.module())
	if block == nil {
		f := b.function(at)
		refuse(at.errorf("there is no insert point").
			WithHint("choose one in %s with SetInsertPoint(BLOCK) or SetInsertPoint(%%INSTRUCTION), or `define` a new function", ir.Ref(f)))
	}
	b.cursor.Focus = block.Func()
	return block, before
}

func (b *Builder) moveTo(block *ir.Block, before *ir.Instr) {
	b.cursor.Block = block
	b.cursor.Before = before
	b.cursor.Focus = block.Func()
}

// enter sets the insert point at the end of a block. An empty one first goes after the last block
// that has code, so that the text follows the order of typing.
func (b *Builder) enter(block *ir.Block) {
	if f := block.Func(); block.First() == nil && block != f.Entry() {
		first := block
		for first.Prev() != f.Entry() && first.Prev().First() == nil {
			first = first.Prev()
		}
		b.journal.MoveBlock(block, first)
	}
	b.moveTo(block, nil)
}

// label carries out "name:".
func (b *Builder) label(e expr) {
	f := b.function(e)
	name, number := e.name()
	if entry := f.Entry(); entry != nil && entry.First() == nil && entry.Next() == nil && Local(f, name, number) == nil {
		if number >= 0 {
			name = ""
		}
		b.journal.Rename(entry, name) // the first label of a function names its entry block
		b.requireNumber(e, entry, number)
		b.enter(entry)
		return
	}
	block := b.block(term{expr: e, kind: termName})
	if block.First() != nil {
		refuse(e.errorf("%s already has a block %s", ir.Ref(f), e.text()).
			WithHint("SetInsertPoint(%s) goes to its end; a new block needs a new name", e.text()))
	}
	b.enter(block)
	if number >= 0 {
		b.journal.Rename(block, "")
		b.requireNumber(e, block, number)
	}
}

// insert checks a new instruction and puts it at the insert point. operands has the text of the
// first of its operands, for the caret.
func (b *Builder) insert(in *ir.Instr, at expr, operands []term) {
	block, before := b.insertPoint(at)
	in.Origin = at.pos()
	b.requirePlace(in, block, before, at)
	b.requireValid(in, block.Func(), at, operands)
	for i, v := range in.Operands() {
		if def, ok := v.(*ir.Instr); ok && in.Op != ir.OpPhi && before != nil && def.Block() == block && !def.Before(before) {
			if def == b.Replacing {
				refuse(operandText(at, operands, i).errorf("the new instruction cannot use %s, which it replaces", ir.Ref(def)))
			}
			refuse(operandText(at, operands, i).errorf("%s is defined after the insert point, so it has no value here yet", ir.Ref(def)))
		}
	}
	b.journal.Insert(in, block, before)
	b.Made = append(b.Made, in)
}

func operandText(whole expr, operands []term, i int) expr {
	if i >= 0 && i < len(operands) && operands[i].src != nil {
		return operands[i].expr
	}
	return whole
}

// requireValid applies the rules that an instruction of f must obey wherever it stands.
func (b *Builder) requireValid(in *ir.Instr, f *ir.Func, at expr, operands []term) {
	for i, v := range in.Operands() {
		text := operandText(at, operands, i)
		if local, ok := v.(ir.Local); ok && local.Func() != f {
			refuse(text.errorf("%s belongs to %s, and cannot be used in %s", ir.Ref(local), ir.Ref(local.Func()), ir.Ref(f)).
				WithHint("pass it as an argument, or keep it in a global"))
		}
		if in.IsTerminator() && v == ir.Value(f.Entry()) {
			refuse(text.errorf("nothing may branch to the entry block, %s", ir.Ref(f.Entry())).
				WithHint("put the loop in a block of its own, and end the entry block with a branch to it"))
		}
	}
	if i, err := verify.Instr(in, f); err != nil {
		text := operandText(at, operands, i)
		if operands == nil && err.Pos.IsValid() && err.Pos != in.Origin {
			refuse(err) // the verifier has found the operand in the IR text
		}
		err.Pos = diag.Pos{}
		refuse(diag.Locate(err, text.pos(), len(text.text())))
	}
}

func (b *Builder) requirePlace(in *ir.Instr, block *ir.Block, before *ir.Instr, at expr) {
	previous := block.Last()
	if before != nil {
		previous = before.Prev()
	}
	if before != nil && before == b.Replacing {
		before = before.Next()
	}
	name := ir.Ref(block)
	switch {
	case previous != nil && previous.IsTerminator():
		refuse(at.errorf("block %s already ends with the terminator `%s`, and no code can follow a terminator", name, asm.Brief(previous)).
			WithHint("go on in another block with SetInsertPoint(BLOCK), or go before an instruction with SetInsertPoint(%%INSTRUCTION)"))
	case in.IsTerminator() && before != nil:
		refuse(at.errorf("a terminator must be last in its block, but the insert point is before `%s`", asm.Brief(before)).
			WithHint("SetInsertPoint(%s) goes to the end", name))
	case in.Op == ir.OpPhi && block == block.Func().Entry():
		refuse(at.errorf("the entry block has no predecessors, so a phi there has nothing to choose from"))
	case in.Op == ir.OpPhi && previous != nil && previous.Op != ir.OpPhi:
		refuse(at.errorf("a phi must be at the top of its block, and %s already has `%s`", name, asm.Brief(block.FirstNonPhi())).
			WithHint("go there first: SetInsertPoint(%s, %s->begin())", name, name))
	case in.Op != ir.OpPhi && before != nil && before.Op == ir.OpPhi:
		refuse(at.errorf("the phis of a block come first, and the insert point is before `%s`", asm.Brief(before)))
	}
}
