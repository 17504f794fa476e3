package verify

import (
	"strings"

	"irlab/internal/ir"
)

// This file is about instructions that follow a terminator with no label between. LLVM reads them as
// a block of their own, with a number that the text never shows. Whatever else is then wrong with
// that block, the author needs to hear of the missing label.

// isStray reports whether b was begun by an instruction after a terminator, and nothing branches to it.
func isStray(b *ir.Block) bool {
	if b == nil || b.Name() != "" || b.Prev() == nil || b.First() == nil {
		return false
	}
	return b.Origin.IsValid() && b.First().Origin == b.Origin && b.Prev().Terminator() != nil && len(b.Preds()) == 0
}

// blameStray reports, as the cause of an error with a code, that b is stray, if it is.
func (c *bodyChecker) blameStray(b *ir.Block, code Code, consequence string, args ...any) bool {
	if !isStray(b) {
		return false
	}
	if !c.blamed[b] {
		remember(&c.blamed, b, true)
		e := c.errorIn(b.First(), -1, code, "%s", strayMessage(b))
		note(e, "LLVM takes it for the start of a block with no label, and %s", phrase(consequence, args...))
		hint(e, strayHint, b.Prev().Terminator().Op)
	}
	return true
}

const strayHint = "remove it or the %s, since a block has one terminator; or put a label before it"

func strayMessage(b *ir.Block) string {
	previous := b.Prev()
	return phrase("this %s comes after the %s that ends block %s", b.First().Op, previous.Terminator().Op, previous)
}

// warnOfStrays reports the stray blocks that led to no error.
func (c *bodyChecker) warnOfStrays() {
	for _, b := range c.fn.Blocks() {
		// Old compilers wrote the label of a block that is never reached as a comment.
		if isStray(b) && !c.blamed[b] && !followsLabelComment(b) {
			e := c.warnIn(b.First(), -1, AfterTerminator, "%s, so it never runs", strayMessage(b))
			hint(e, strayHint, b.Prev().Terminator().Op)
		}
	}
}

func followsLabelComment(b *ir.Block) bool {
	const reach = 200
	text := b.Origin.Source.Text[:b.Origin.Offset]
	return strings.Contains(text[max(0, len(text)-reach):], "; No predecessors!")
}
