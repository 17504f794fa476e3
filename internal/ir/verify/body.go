package verify

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// A bodyChecker has the rules about how the instructions of a function fit together.
type bodyChecker struct {
	*checker
	cfg          *analysis.CFG // nil until needed
	undefined    map[*ir.Placeholder]bool
	padType      *ir.Type // of the first landingpad or resume
	lacksNodes   bool     // undefined metadata has been reported
	pads         map[*ir.Block]*ir.Instr
	vaCalls      []*ir.Instr // va_start, va_copy and va_end
	debug        *ir.Node    // the function's DISubprogram, or nil
	lastLocation *ir.Node
	firstRecord  *ir.DebugRecord
	blamed       map[*ir.Block]bool // the stray blocks that have been reported
	lateAllocas  []*ir.Instr        // those outside the entry block
	restoring    []*ir.Block        // the blocks that call llvm.stackrestore
	edges        []edges            // by block index, for the block whose phis are being checked
}

// edges counts what comes from one predecessor.
type edges struct {
	branches, entries int
	value             ir.Value
}

func (c *checker) function() {
	c.header()
	if c.fn.IsDeclaration() {
		return
	}
	b := &bodyChecker{checker: c, debug: c.subprogram()}
	b.numbering()
	for _, block := range c.fn.Blocks() {
		b.block(block)
	}
	b.parameterUses()
	b.varargLists()
	b.stackGrowth()
	b.warnOfStrays()
}

// parameterUses checks the parameters that an attribute keeps from ordinary use.
func (c *bodyChecker) parameterUses() {
	naked := c.fn.Attrs.Fn.Has("naked")
	for _, param := range c.fn.Params() {
		if naked && len(param.Uses()) > 0 {
			use := ir.SortedUses(param)[0]
			c.reportIn(use.User, wrong(use.Index, "%s is naked, so it cannot use its parameters", c.fn).as(Attribute).tolerate())
		}
		if param.Attrs().Has("swifterror") {
			c.swiftErrorUses(param)
		}
	}
}

func (c *bodyChecker) graph() *analysis.CFG {
	if c.cfg == nil {
		c.cfg = analysis.NewCFG(c.fn)
	}
	return c.cfg
}

// canExplain reports whether there is still time for an explanation that reads the whole function.
func (c *checker) canExplain() bool { return len(c.findings) <= explained }

func (c *bodyChecker) numbering() {
	for _, m := range c.fn.Misnumbered {
		if m.Value.Func() != c.fn || m.Value.Name() != "" {
			continue // erased or renamed since
		}
		numbered, n := c.fn.Numbered(), ir.Number(m.Value)
		if n > 0 {
			previous, _ := numbered[n-1].(*ir.Block)
			if c.blameStray(previous, Numbering, "that block takes the number %%%d, which is used again at line %d", m.Expected-1, m.Pos.Line()) {
				continue
			}
		}
		e := c.errorAt(m.Pos, Numbering, "%%%d is misnumbered: the next free number in %s is %%%d", m.Written, c.fn, m.Expected)
		if n > 0 {
			switch previous := numbered[n-1].(type) {
			case *ir.Block:
				if text := previous.Origin; text.IsValid() && previous.First() != nil && previous.First().Origin == text {
					note(e, "a block with no label takes a number too: the one at line %d is %%%d", text.Line(), m.Expected-1)
				}
			case *ir.Instr:
				if text := previous.Origin; text.IsValid() && text.Source.Text[text.Offset] != '%' {
					note(e, "a result that is given no name takes a number too: the %s at line %d is %%%d", previous.Op, text.Line(), m.Expected-1)
				}
			}
		}
		hint(e, "unnamed parameters, blocks and results share one rising count; write %%%d, or use names", m.Expected)
	}
}

func (c *bodyChecker) block(b *ir.Block) {
	if b.First() == nil {
		e := c.report(Finding{Code: EmptyBlock, Block: b,
			Err: say(b.Origin, "block %s of %s is named but never filled, so it has no terminator", b, c.fn)})
		hint(e, "give it instructions, the last of them ret, br or unreachable")
		return
	}
	var preds []*ir.Block
	if b.First().Op == ir.OpPhi {
		preds = b.Preds()
	}
	inPhis := true
	for in := b.First(); in != nil; in = in.Next() {
		sound := c.instr(in)
		switch {
		case in.Op != ir.OpPhi:
			inPhis = false
		case !inPhis:
			hint(c.errorIn(in, -1, Phi, "the phi %s is not at the top of block %s", in, b), "a block's phis come before all else in it")
		case sound:
			c.phi(in, preds)
		}
		if in.IsTerminator() && in.Next() != nil {
			e := c.errorIn(in.Next(), -1, Terminator, "this comes after the terminator of block %s", b)
			hint(e, strayHint, in.Op)
		}
	}
	if b.Terminator() == nil && !c.blameStray(b, Terminator, "that block has no terminator") {
		e := c.errorIn(b.Last(), -1, Terminator, "block %s of %s has no terminator", b, c.fn)
		hint(e, "end it with ret, br, switch or unreachable")
		if b.Next() != nil {
			hint(e, "%s; a block never falls through, so to go on write br label %s", e.Hint, b.Next())
		}
	}
}

// instr checks an instruction, and reports whether its operands have the right types.
func (c *bodyChecker) instr(in *ir.Instr) bool {
	p := c.rules(in)
	c.reportIn(in, p)
	if p != nil && !p.tolerated {
		c.uses(in, in.Op != ir.OpPhi)
		return false
	}
	c.uses(in, true)
	c.attachments(in)
	c.debugInfo(in)
	switch {
	case in.IsCall():
		c.callAttrs(in)
		c.suspectCall(in)
		if in.Flags&ir.FlagMustTail != 0 {
			c.mustTail(in)
		}
	case in.Op == ir.OpGEP:
		c.suspectGEP(in)
	case in.Op == ir.OpAlloca:
		if in.Block() != c.fn.Entry() {
			c.lateAllocas = append(c.lateAllocas, in)
		}
		if in.Flags.Has(ir.FlagSwiftError) {
			c.swiftErrorUses(in)
		}
	}
	if in.IsPad() || in.IsTerminator() {
		c.exceptions(in)
	}
	return true
}

// uses checks that each local operand exists and, if asked, that it is ready.
func (c *bodyChecker) uses(in *ir.Instr, dominance bool) {
	for i, v := range in.Operands() {
		switch v := v.(type) {
		case *ir.Instr:
			if c.belongs(in, i, v) && dominance && in.Op != ir.OpDebug && (v.Block() != in.Block() || !v.Before(in)) {
				c.dominance(v, ir.Use{User: in, Index: i})
			}
		case *ir.Param:
			c.belongs(in, i, v)
		case *ir.Block:
			if c.belongs(in, i, v) && in.IsTerminator() && v == c.fn.Entry() {
				hint(c.errorIn(in, i, EntryBranch, "this branches to %s, the entry block, which nothing may branch to", v),
					"put the loop in a block of its own, and end the entry block with a branch to it")
			}
		case *ir.Placeholder:
			c.placeholder(in, i, v)
		}
	}
}

func (c *bodyChecker) belongs(in *ir.Instr, i int, v ir.Local) bool {
	switch v.Func() {
	case c.fn:
		return true
	case nil:
		c.errorIn(in, i, Undefined, "%s is used, but is no longer in %s", v, c.fn)
	default:
		c.errorIn(in, i, Undefined, "%s belongs to %s, and cannot be used in %s", v, v.Func(), c.fn)
	}
	return false
}

func (c *bodyChecker) placeholder(in *ir.Instr, i int, v *ir.Placeholder) {
	if c.undefined[v] {
		return
	}
	remember(&c.undefined, v, true)
	e := c.errorIn(in, i, Undefined, "%s is used but never defined in %s", v, c.fn)
	if c.canExplain() {
		e.Suggest("%", v.Name(), func(yield func(string) bool) {
			for known := range c.fn.Locals() {
				if known.Type() == v.Type() && !yield(known.Name()) {
					return
				}
			}
		})
	}
}

func (c *bodyChecker) dominance(def *ir.Instr, use ir.Use) {
	in, at := use.User, use.Block()
	if at.Func() != c.fn || c.graph().DominatesUse(def, use) {
		return
	}
	if def.Block() != at && c.blameStray(def.Block(), Dominance, "since that block never runs, %s has no value where it is used", def) {
		return
	}
	var e *reported
	switch {
	case def == in && in.Op != ir.OpPhi:
		e = c.errorIn(in, use.Index, Dominance, "%s uses its own value, so its definition does not dominate the use", def)
		hint(e, "only a phi can do that: it carries a value round a loop")
		return
	case def.Block() == at && in.Op != ir.OpPhi:
		e = c.errorIn(in, use.Index, Dominance, "%s is used before it is defined, so its definition does not dominate the use", def)
		hint(e, "move the definition up; for the value from the last time round a loop, use a phi")
	case in.Op == ir.OpPhi:
		e = c.errorIn(in, use.Index, Dominance, "the definition of %s does not dominate the end of block %s, where this phi takes it from", def, at)
		hint(e, "each entry needs a value that is ready when its block ends")
	default:
		e = c.errorIn(in, use.Index, Dominance, "the definition of %s does not dominate this use in block %s", def, at)
		hint(e, "merge the values of the paths with a phi, or define %s in a block that every path passes through", def)
	}
	if !c.canExplain() {
		return
	}
	note(e, "%s is defined in block %s", def, def.Block())
	if def.Origin.IsValid() {
		e.Notes[len(e.Notes)-1] += ", at " + def.Origin.String()
	}
	switch path := c.graph().PathAvoiding(at, def.Block()); {
	case path != nil:
		note(e, "this path avoids it: %s", words.Path(path))
	case def.Op == ir.OpInvoke:
		note(e, "an invoke has a result only if it returns, and %s can be reached after it unwinds", at)
	}
}

// phi compares a phi's entries with the edges into its block.
func (c *bodyChecker) phi(in *ir.Instr, preds []*ir.Block) {
	if in.NumIncoming() != len(preds) && !c.canExplain() { // or the findings could be as many as phis times edges
		c.errorIn(in, -1, Phi, "the phi %s has %s, but %s has %s", in, count(in.NumIncoming(), "value"), in.Block(), count(len(preds), "incoming edge"))
		return
	}
	if c.edges == nil {
		c.edges = make([]edges, len(c.fn.Blocks()))
	}
	for _, pred := range preds {
		c.edges[pred.Index()].branches++
	}
	for i := range in.NumIncoming() {
		if from := in.IncomingBlock(i); from.Func() == c.fn {
			c.phiEntry(in, i, preds)
		}
	}
	for _, pred := range preds {
		switch e := c.edges[pred.Index()]; {
		case e.entries != e.branches && c.blameStray(pred, Phi, "that block is a predecessor of %s for which the phi %s has no entry", in.Block(), in):
		case e.entries == 0 && e.branches > 0:
			hint(c.errorIn(in, -1, Phi, "the phi %s has no entry for %s, which is a predecessor of %s", in, pred, in.Block()),
				"add [ VALUE, %s ], or AddIncoming(%s, VALUE, %s)", pred, in, pred)
		case e.entries != e.branches:
			hint(c.errorIn(in, -1, Phi, "%s has %s to %s, but the phi %s names it %s", pred, count(e.branches, "edge"), in.Block(), in, count(e.entries, "time")),
				"a phi has one entry for each edge")
		}
		c.edges[pred.Index()] = edges{}
	}
}

func (c *bodyChecker) phiEntry(in *ir.Instr, i int, preds []*ir.Block) {
	from, value := in.IncomingBlock(i), in.IncomingValue(i)
	seen := &c.edges[from.Index()]
	switch {
	case seen.branches == 0 && slices.Contains(preds, from.Next()) &&
		c.blameStray(from.Next(), Phi, "so %s is not the predecessor of %s that the phi %s takes it for", from, in.Block(), in):
		return
	case seen.branches == 0 && c.blameStray(in.Block(), Phi, "that block has no predecessors for the phi to choose between"):
		return
	case seen.branches == 0:
		e := c.errorIn(in, 2*i+1, Phi, "the phi %s has an entry for %s, which is not a predecessor of %s", in, from, in.Block())
		switch {
		case len(preds) == 0:
			note(e, "nothing branches to %s", in.Block())
		case c.canExplain():
			note(e, "%s is entered from %s", in.Block(), words.Say("%s", slices.Compact(slices.Clone(preds))))
		}
		if from.Terminator() == nil {
			note(e, "%s has no terminator yet", from)
		}
		return
	case seen.entries > 0 && !ir.SameValue(seen.value, value):
		c.errorIn(in, 2*i, Phi, "the phi %s has two different values for %s: %s and %s", in, from, seen.value, value)
	}
	seen.entries, seen.value = seen.entries+1, value
}
