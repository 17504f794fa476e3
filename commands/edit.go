package commands

import (
	"slices"

	"irlab/internal/base/script"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
)

func eraseCommand() *command {
	return &command{
		name: "erase", group: groupBuild, usage: "THING", minArgs: 1, maxArgs: many, complete: completeAny(completeValues, completeBlocks),
		summary: "remove an instruction, block, global or function that nothing uses",
		help:    "If it is still used, the uses are listed and nothing changes. " + selectorHelp,
		example: "erase store @total",
		run:     erase,
	}
}

func replaceCommand() *command {
	return &command{
		name: "replace", group: groupBuild, usage: "THING VALUE | THING = INSTRUCTION", minArgs: 2, maxArgs: many, complete: completeAny(completeValues, completeBlocks), passFlags: true,
		summary: "point the uses of a value at another, or put a new instruction in an old one's place",
		help: "With a value, which may follow the word `with`, the old instruction stays, unused. " +
			"With `=`, the new instruction is IR or a builder call, and takes over the name and the uses of the old one.",
		example: "replace %ab 10\nreplace %k = CreateSub(%ab, %s)",
		run:     replace,
	}
}

func renameCommand() *command {
	return &command{
		name: "rename", group: groupBuild, usage: "OLD NEW", minArgs: 2, maxArgs: 4, complete: completeAny(completeValues, completeBlocks),
		summary: "give a value, block, global or function another name",
		help:    "The new name must be free. A name in quotes may hold any character.",
		example: "rename %ab %product\nrename @work @weighted",
		run:     rename,
	}
}

func usersOf(v ir.Local) []*ir.Instr {
	var users []*ir.Instr
	for _, use := range ir.SortedUses(v) {
		users = append(users, use.User)
	}
	return slices.Compact(users)
}

func erase(c *call) error {
	thing, err := c.thing(c.args, nil)
	if err != nil {
		return err
	}
	at, text := joinArgs(c.args), ir.Ref(thing)
	switch v := thing.(type) {
	case *ir.Instr:
		text = asm.Brief(v)
		err = c.eraseInstr(v, at)
	case *ir.Block:
		err = c.eraseBlock(v, at)
	case ir.GlobalValue:
		err = c.eraseGlobal(v, at)
	default:
		err = at.errorf("a parameter cannot be erased").WithHint("define the function again without it")
	}
	if err == nil {
		c.confirm("erased %s", text)
	}
	return err
}

func (c *call) eraseInstr(in *ir.Instr, at arg) error {
	users := slices.DeleteFunc(usersOf(in), func(user *ir.Instr) bool { return user == in })
	if len(users) > 0 {
		return listInstrs(at.errorf("%s is still used", ir.Ref(in)), users).WithHint("first `replace %s VALUE`, or erase what uses it", ir.Ref(in))
	}
	if state := &c.session.State; state.Before == in {
		state.Block, state.Before = in.Block(), in.Next()
	}
	c.journal().Erase(in)
	return nil
}

// eraseBlock also takes the block's entries out of the phis that follow it.
func (c *call) eraseBlock(b *ir.Block, at arg) error {
	if b.Prev() == nil && b.Next() != nil && len(b.Next().Uses()) > 0 {
		return at.errorf("without its entry block, %s would begin at %s, which is branched to", ir.Ref(b.Func()), blockName(b.Next()))
	}
	for _, phi := range usersOf(b) {
		for i := phi.NumIncoming() - 1; phi.Op == ir.OpPhi && i >= 0; i-- {
			if phi.IncomingBlock(i) == b {
				c.journal().RemoveOperands(phi, 2*i, 2)
			}
		}
	}
	users := usersOf(b)
	for in := range b.Instrs() {
		users = append(users, usersOf(in)...)
	}
	users = slices.DeleteFunc(users, func(user *ir.Instr) bool { return user.Block() == b })
	if len(users) > 0 {
		return listInstrs(at.errorf("block %s, or a value in it, is still used", blockName(b)), users)
	}
	if c.addressTaken(b) {
		return at.errorf("a blockaddress still names block %s", blockName(b))
	}
	c.journal().EraseBlock(b)
	return nil
}

func (c *call) addressTaken(b *ir.Block) bool {
	instrs, globals := c.module().UsersOf(b.Func())
	mentions := func(v ir.Value) bool { return ir.IsConstant(v) && ir.Mentions(v, b) }
	return slices.ContainsFunc(instrs, func(in *ir.Instr) bool { return slices.ContainsFunc(in.Operands(), mentions) }) ||
		slices.ContainsFunc(globals, func(g ir.GlobalValue) bool { v, ok := g.(*ir.Global); return ok && mentions(v.Init) })
}

func (c *call) eraseGlobal(g ir.GlobalValue, at arg) error {
	instrs, globals := c.module().UsersOf(g)
	instrs = slices.DeleteFunc(instrs, func(in *ir.Instr) bool { return ir.GlobalValue(in.Func()) == g })
	globals = slices.DeleteFunc(globals, func(user ir.GlobalValue) bool { return user == g })
	if len(instrs) > 0 {
		return listInstrs(at.errorf("%s is still used", ir.Ref(g)), instrs)
	}
	if len(globals) > 0 {
		return at.errorf("%s is still used by %s", ir.Ref(g), ir.Ref(globals[0]))
	}
	for _, node := range c.module().Nodes() {
		if slices.ContainsFunc(node.Fields, func(f ir.Field) bool { v, ok := f.Value.(ir.MDValue); return ok && ir.Mentions(v.Value, g) }) {
			return at.errorf("%s is still used by the metadata node !%d", ir.Ref(g), node.ID)
		}
	}
	c.journal().EraseSymbol(g)
	return nil
}

func replace(c *call) error {
	old, repl := c.args[:1], c.args[1:]
	at := slices.IndexFunc(c.args, func(a arg) bool { return a.text == "=" || a.text == "with" })
	if at >= 0 {
		old, repl = c.args[:at], c.args[at+1:]
	}
	if len(old) == 0 || len(repl) == 0 {
		return c.usageError(c.args[at], "%s needs something on both sides", c.args[at].text)
	}
	thing, err := c.thing(old, nil)
	if err != nil {
		return err
	}
	text := joinArgs(repl)
	if in, ok := thing.(*ir.Instr); ok && builder.IsStatement(text.pos.Source, text.pos.Offset, text.end()) {
		return c.replaceInstr(in, text)
	}
	return c.replaceUses(thing, text)
}

// building runs the builder with its insert point before an instruction, or with none if that is nil,
// and with the names of f. The session's own insert point stays.
func (c *call) building(f *ir.Func, before *ir.Instr, build func(*builder.Builder) error) error {
	cursor := c.session.State.Cursor
	cursor.Focus = f
	cursor.Block = nil
	cursor.Before = before
	cursor.Builders = nil
	cursor.Builder = ""
	err := build(builder.New(c.journal(), &cursor))
	c.session.State.Awaited = cursor.Awaited
	return err
}

func (c *call) replaceUses(old ir.Named, text arg) error {
	local, isLocal := old.(ir.Local)
	var f *ir.Func
	if isLocal {
		f = local.Func()
	}
	if old.Type() == ir.Void {
		return text.errorf("that instruction has no result, so only another instruction can replace it")
	}
	return c.building(f, nil, func(b *builder.Builder) error {
		v, err := b.ParseValue(text.pos.Source, text.pos.Offset, text.end(), old.Type(), "what replaces "+ir.Ref(old))
		switch other, otherIsLocal := v.(ir.Local); {
		case err != nil:
			return err
		case v == ir.Value(old):
			return text.errorf("that is the same value")
		case otherIsLocal && other.Func() != f:
			return text.errorf("%s belongs to %s, and cannot be used outside it", ir.Ref(other), ir.Ref(other.Func()))
		case !isLocal:
			c.journal().ReplaceSymbolUses(old.(ir.GlobalValue), v)
		case v == ir.Value(f.Entry()):
			return text.errorf("nothing may branch to the entry block")
		default:
			for _, use := range slices.Concat(local.Uses(), local.DebugUses()) {
				if ir.Value(use.User) != v { // the new value may be made from the old
					c.journal().SetOperand(use.User, use.Index, v)
				}
			}
		}
		c.confirm("%s is used in place of %s", asm.Operand(v), ir.Ref(old))
		return nil
	})
}

// replaceInstr builds the new instruction while the old one is still there, so that numbers keep their meaning.
func (c *call) replaceInstr(old *ir.Instr, text arg) error {
	return c.building(old.Func(), old, func(b *builder.Builder) error {
		b.Replacing = old
		if err := b.Run(text.pos.Source, text.pos.Offset); err != nil {
			return err
		}
		if len(b.Made) == 0 {
			return text.errorf("this makes no instruction")
		}
		in, j := b.Made[len(b.Made)-1], c.journal()
		if in.Type() == old.Type() {
			j.ReplaceUses(old, in)
		} else if len(old.Uses()) > 0 {
			return text.errorf("%s is used as %s, but this gives %s", ir.Ref(old), old.Type(), in.Type())
		}
		if in.Loc == nil {
			j.SetProps(in, func(p *ir.Props) { p.Loc = old.Loc })
		}
		if c.session.State.Before == old {
			c.session.State.Before = b.Made[0]
		}
		j.Erase(old)
		if in.Name() == "" && in.Type() != ir.Void {
			j.Rename(in, old.Name())
		}
		c.confirmBuilt(b)
		return nil
	})
}

func rename(c *call) error {
	args := c.args
	var f *ir.Func
	var err error
	if len(args) > 2 && args[1].text == "to" {
		args = slices.Delete(args, 1, 2)
	} else if len(args) > 2 {
		args, f, err = c.takeFunction(args)
		if err != nil {
			return err
		}
	}
	if len(args) != 2 {
		return c.usageError(args[2], "rename takes two names")
	}
	thing, err := c.thing(args[:1], f)
	if err != nil {
		return err
	}
	to, was := args[1], ir.Ref(thing)
	name, number := builder.DecodeName(to.text)
	sigil := 0
	if to.text[0] == '%' || to.text[0] == '@' {
		sigil = 1
	}
	switch {
	case thing.Type() == ir.Void:
		return args[0].errorf("an instruction with no result cannot have a name")
	case name == "" || script.NameEnd(to.text, sigil) != len(to.text):
		return to.errorf("%s is not a name", to.text).WithHint("one with unusual characters goes in double quotes")
	case number >= 0:
		return to.errorf("numbers are given by position, and cannot be chosen")
	case sigil == 1 && to.text[0] != was[0]:
		return to.errorf("the name of %s begins with %c", kindOf(thing), was[0])
	}
	if err := builder.Rename(c.journal(), thing, name); err != nil {
		return to.locate(err)
	}
	c.confirm("%s is now %s", was, ir.Ref(thing))
	return nil
}
