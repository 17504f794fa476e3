package commands

import (
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/view"
)

func (c *call) builder() *builder.Builder {
	b := builder.New(c.journal(), &c.session.State.Cursor)
	b.Commands = commandNames
	return b
}

// build carries out an entry that is IR or a builder call.
func (c *call) build() error {
	b := c.builder()
	if err := b.Run(c.entry.Source, c.entry.Start()); err != nil {
		return err
	}
	if c.console.Confirm != nil {
		c.confirmBuilt(b)
	}
	return nil
}

// confirmBuilt shows the IR that a statement made, unless that is just what was typed.
func (c *call) confirmBuilt(b *builder.Builder) {
	var lines []string
	for _, g := range b.Defined[:min(len(b.Defined), maxListed)] {
		switch g := g.(type) {
		case *ir.Global:
			lines = append(lines, asm.Global(g))
		case *ir.Func:
			lines = append(lines, asm.Header(g))
		}
	}
	for _, in := range slices.Concat(b.Made, b.Changed) {
		lines = append(lines, asm.Brief(in))
	}
	var listing view.Listing
	for _, line := range lines {
		if strings.TrimSpace(line) != c.entry.Text() {
			listing.Lines = append(listing.Lines, view.Line{Text: view.Shorten(line, 200), Mark: view.Added})
		}
	}
	if listing.Lines != nil {
		c.send(c.console.Confirm, listing)
	}
	if more := len(b.Defined) - maxListed; more > 0 {
		c.confirm("and %d more", more)
	}
	for _, block := range b.Blocks {
		if block != c.session.State.Block {
			c.confirm("new block %s; SetInsertPoint(%[1]s) goes there", blockName(block))
		}
	}
}

// Prompt returns what stands before a command in the terminal. It shows the insert point.
func (l *Lab) Prompt() string {
	block, before := l.session.State.InsertPoint(l.session.Module())
	if block == nil {
		return "irlab> "
	}
	place := view.Shorten(ir.Ref(block.Func()), 30) + ":" + view.Shorten(blockName(block), 30)
	if before != nil && before.Type() != ir.Void {
		place += " before " + view.Shorten(ir.Ref(before), 30)
	} else if before != nil {
		place += " before " + before.Op.String()
	}
	return "irlab " + strings.ReplaceAll(place, ">", `\3E`) + "> "
}
