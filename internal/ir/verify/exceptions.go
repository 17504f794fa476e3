package verify

import "irlab/internal/ir"

// padOf returns the pad that a block starts with, or nil.
func padOf(b *ir.Block) *ir.Instr {
	if in := b.FirstNonPhi(); in != nil && in.IsPad() {
		return in
	}
	return nil
}

// isUnwindEdge reports whether operand i of a terminator is where an exception goes.
func isUnwindEdge(in *ir.Instr, i int) bool {
	last := i == len(in.Operands())-1
	return last && (in.Op == ir.OpInvoke || in.Op == ir.OpCleanupRet && i == 1 || in.Flags&ir.FlagUnwindDest != 0)
}

// exceptions checks a pad or a terminator against the rules of exception handling.
func (c *bodyChecker) exceptions(in *ir.Instr) {
	if (in.IsPad() || in.Op == ir.OpResume) && c.fn.Personality == nil {
		hint(c.errorIn(in, -1, Exceptions, "%s has a %s, so it needs a personality function", c.fn, in.Op),
			"for C++ on Linux and macOS, put this before its brace: personality ptr @__gxx_personality_v0")
	}
	if in.IsPad() {
		c.pad(in)
	}
	switch in.Op {
	case ir.OpResume:
		c.exceptionType(in, in.Operand(0).Type())
	case ir.OpCatchSwitch:
		if len(in.Operands()) < 2 || isUnwindEdge(in, 1) {
			c.errorIn(in, -1, Exceptions, "a catchswitch needs at least one handler")
		}
	case ir.OpCatchRet:
		c.token(in, ir.OpCatchPad)
	case ir.OpCleanupRet:
		c.token(in, ir.OpCleanupPad)
	}
	for i, v := range in.Operands() {
		if to, ok := v.(*ir.Block); ok && in.IsTerminator() && to.First() != nil {
			c.edge(in, i, to)
		}
	}
}

func (c *bodyChecker) pad(in *ir.Instr) {
	if previous := in.Prev(); previous != nil && previous.Op != ir.OpPhi {
		c.errorIn(in, -1, Exceptions, "a %s must come first in its block, after any phis", in.Op)
	} else if in.Block() == c.fn.Entry() {
		c.errorIn(in, -1, Exceptions, "a %s cannot be in the entry block", in.Op)
	}
	switch in.Op {
	case ir.OpLandingPad:
		c.exceptionType(in, in.Type())
		if len(in.Operands()) == 0 && in.Flags&ir.FlagCleanup == 0 {
			c.errorIn(in, -1, Exceptions, "a landingpad needs cleanup, or at least one catch or filter")
		}
		for i, clause := range in.Operands() {
			if t := clause.Type(); !t.IsPtr() && t.Kind != ir.ArrayKind {
				c.errorIn(in, i, Exceptions, "a catch takes a ptr, but %s is %s", clause, t)
			}
		}
	case ir.OpCatchPad:
		c.token(in, ir.OpCatchSwitch)
	default:
		if parent, ok := in.Operand(0).(*ir.Instr); ok && parent.Op != ir.OpCatchPad && parent.Op != ir.OpCleanupPad {
			c.errorIn(in, 0, Exceptions, "a %s is within a catchpad, a cleanuppad or none", in.Op)
		}
	}
}

func (c *bodyChecker) token(in *ir.Instr, want ir.Opcode) {
	if pad, ok := in.Operand(0).(*ir.Instr); !ok || pad.Op != want {
		c.errorIn(in, 0, Exceptions, "a %s takes the result of a %s, and %s is not one", in.Op, want, in.Operand(0))
	}
}

func (c *bodyChecker) exceptionType(in *ir.Instr, t *ir.Type) {
	if c.padType == nil {
		c.padType = t
	} else if t != c.padType {
		c.errorIn(in, -1, Exceptions, "the landingpads and resumes of a function share one type, but this has %s and the first %s", t, c.padType)
	}
}

// edge checks that exceptions, and only they, go to pads.
func (c *bodyChecker) edge(in *ir.Instr, i int, to *ir.Block) {
	pad := ir.OpInvalid
	if first := c.padAt(to); first != nil {
		pad = first.Op
	}
	switch unwinds := isUnwindEdge(in, i); {
	case in.Op == ir.OpCatchSwitch && !unwinds:
		if pad != ir.OpCatchPad || c.padAt(to).Operand(0) != ir.Value(in) {
			c.errorIn(in, i, Exceptions, "the handler %s must start with a catchpad within %s", to, in)
		}
	case !unwinds && pad != ir.OpInvalid:
		c.errorIn(in, i, Exceptions, "block %s starts with a %s, so only an exception can go there", to, pad)
	case unwinds && in.Op == ir.OpInvoke && (pad == ir.OpInvalid || pad == ir.OpCatchPad):
		c.errorIn(in, i, Exceptions, "this unwinds to %s, which does not start with a landingpad", to)
	case unwinds && in.Op != ir.OpInvoke && pad != ir.OpCleanupPad && pad != ir.OpCatchSwitch:
		c.errorIn(in, i, Exceptions, "this unwinds to %s, which does not start with a cleanuppad or catchswitch", to)
	}
}

// padAt is padOf, without passing over a block's phis once for each edge into it.
func (c *bodyChecker) padAt(b *ir.Block) *ir.Instr {
	if b.First().Op != ir.OpPhi {
		return padOf(b)
	}
	if pad, ok := c.pads[b]; ok {
		return pad
	}
	return remember(&c.pads, b, padOf(b))
}
