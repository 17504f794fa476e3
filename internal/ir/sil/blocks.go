package sil

import (
	"maps"
	"slices"

	"irlab/internal/ir"
)

// A silBlock is a block of SIL, whose arguments become phis.
type silBlock struct {
	label    token
	params   []token
	types    []*typ
	lines    []cursor
	ir       *ir.Block
	phis     []*ir.Instr
	incoming [][]ir.Value // for each phi, its operands
}

func isLabel(line cursor) bool {
	return line.peek().kind == wordToken && line.tokens[len(line.tokens)-1].text == ":"
}

// irName returns the name in IR of SIL's %13, which is %v13, or of %key.
func irName(v token) string {
	if name := v.text[1:]; name[0] < '0' || name[0] > '9' {
		return name
	}
	return "v" + v.text[1:]
}

func (b *builder) lowerBody(lines []cursor) {
	blocks := b.readBlocks(lines)
	entry := blocks[0]
	if len(entry.params) != len(b.typ.parts) {
		entry.label.failf("the first block has %d arguments, but the function takes %d", len(entry.params), len(b.typ.parts))
	}
	var names []string
	for i, param := range entry.params {
		names = append(names, irName(param))
		requireType(param, entry.types[i], b.typ.parts[i])
	}
	b.begin(entry.label.text, names)
	for i, param := range entry.params {
		b.names[param.text] = value{b.fn.Params()[i], entry.types[i]}
	}
	entry.ir = b.block
	for _, block := range blocks[1:] {
		b.at = block.label
		block.ir = b.addBlock(block.label.text)
	}
	if b.fn.Name() == "main" {
		b.initializeGlobals()
	}
	entry.ir = b.block
	for _, block := range b.inDominanceOrder(blocks) {
		b.lowerBlock(block, block == entry, block == blocks[len(blocks)-1])
	}
	// Only now are all the branches to each block known.
	journal := ir.NewJournal(b.module)
	for _, block := range blocks[1:] {
		for i, phi := range block.phis {
			if len(block.incoming[i]) == 0 {
				block.label.failf("nothing branches to %s, so its arguments have no values", block.label.text)
			}
			journal.AppendOperands(phi, block.incoming[i]...)
		}
	}
}

func (b *builder) readBlocks(lines []cursor) []*silBlock {
	var blocks []*silBlock
	if first := lines[0].peek(); !isLabel(lines[0]) {
		blocks = []*silBlock{{label: token{text: "entry", pos: first.pos}}}
	}
	for _, line := range lines {
		if !isLabel(line) {
			last := blocks[len(blocks)-1]
			last.lines = append(last.lines, line)
			if line.peek().kind == valueToken {
				b.define(line.peek())
			}
			continue
		}
		block := &silBlock{label: line.next()}
		if line.accept("(") {
			line.list(")", func() {
				param := line.expectKind(valueToken, "a value such as %1")
				line.expect(":")
				block.params = append(block.params, param)
				block.types = append(block.types, b.silType(&line))
				b.define(param)
			})
		}
		line.expect(":")
		if b.blocks[block.label.text] != nil {
			block.label.failf("there is already a block %s", block.label.text)
		}
		block.incoming = make([][]ir.Value, len(block.params))
		b.blocks[block.label.text], blocks = block, append(blocks, block)
	}
	return blocks
}

func (b *builder) define(name token) {
	if b.defined[name.text] {
		name.failf("%s is already defined", name.text)
	}
	b.defined[name.text] = true
}

// inDominanceOrder puts each block after one that branches to it, and so after those that dominate
// it, whose values it may use. The blocks that cannot be reached come last.
func (b *builder) inDominanceOrder(blocks []*silBlock) []*silBlock {
	order, seen := blocks[:1:1], map[*silBlock]bool{blocks[0]: true}
	for i := 0; i < len(order); i++ {
		if n := len(order[i].lines); n > 0 {
			for _, t := range order[i].lines[n-1].tokens {
				if next := b.blocks[t.text]; next != nil && !seen[next] {
					order, seen[next] = append(order, next), true
				}
			}
		}
	}
	return append(order, slices.DeleteFunc(slices.Clone(blocks), func(block *silBlock) bool { return seen[block] })...)
}

func (b *builder) lowerBlock(block *silBlock, isEntry, isLast bool) {
	b.block, b.at = block.ir, block.label
	for i := 0; i < len(block.params) && !isEntry; i++ {
		phi := b.op(irName(block.params[i]), ir.OpPhi, block.types[i].ir)
		block.phis = append(block.phis, phi)
		b.names[block.params[i].text] = value{phi, block.types[i]}
	}
	for _, line := range block.lines {
		if b.block.Terminator() != nil {
			line.peek().failf("this comes after the end of block %s", block.label.text)
		}
		b.lowerInstruction(&line)
	}
	switch {
	case b.block.Terminator() != nil:
	case b.isFragment && isLast:
		b.ret(zero(b.typ.elem))
	default:
		b.at.failf("block %s ends here, with no branch or return", block.label.text)
	}
}

// target reads the name of a block.
func (b *builder) target(c *cursor) *silBlock {
	label := c.word()
	block := b.blocks[label.text]
	if block == nil {
		fail(label.errorf("there is no block %s", label.text).Suggest("", label.text, maps.Keys(b.blocks)))
	}
	if block.label.text == b.fn.Entry().Name() {
		label.failf("nothing may branch to the first block")
	}
	return block
}

// pass gives a block its arguments on the edge from the current block.
func (b *builder) pass(to *silBlock, args ...value) *ir.Block {
	if len(args) != len(to.params) {
		b.at.failf("%s takes %d arguments, not %d", to.label.text, len(to.params), len(args))
	}
	for i, arg := range args {
		requireType(b.at, arg.typ, to.types[i])
		to.incoming[i] = append(to.incoming[i], arg.ir, b.block)
	}
	return to.ir
}

// edge reads a block's name with its arguments.
func (b *builder) edge(c *cursor) *ir.Block {
	to := b.target(c)
	if c.at("(") {
		return b.pass(to, b.operandList(c)...)
	}
	return b.pass(to)
}

// requireType fails unless a value of type have can stand where want is expected. The types of
// functions are compared as IR has them, since listings abbreviate them.
func requireType(at token, have, want *typ) {
	if have.name != want.name && (have.kind != functionType || want.kind != functionType || have.signature() != want.signature()) {
		at.failf("expected a value of type $%s here, but this has type $%s", want, have)
	}
}

// lookup returns a SIL value. In a fragment, one that is never defined is built from the
// declarations, for which its type must be known.
func (b *builder) lookup(name token, t *typ) value {
	v, ok := b.names[name.text]
	switch {
	case ok:
	case b.defined[name.text]:
		name.failf("%s is used where it has not been defined yet", name.text)
	case !b.isFragment || t == nil:
		fail(name.errorf("%s is not defined", name.text).Suggest("", name.text, maps.Keys(b.defined)))
	case t.kind == addressType:
		v = value{b.standIn(name, t.elem), t}
		b.names[name.text] = v
	default:
		key := "address of " + name.text
		if _, ok := b.names[key]; !ok {
			b.names[key] = value{b.standIn(name, t), addressOf(t)}
		}
		v = b.load(irName(name), b.names[key])
	}
	if t != nil {
		requireType(name, v.typ, t)
	}
	return v
}

// standIn picks the global that an undefined value is the address or the contents of. Those of the
// right type are handed out in the order in which the Swift statements mention them, and then in the
// order of their declarations; the last one serves for any further values.
func (b *builder) standIn(name token, t *typ) *ir.Global {
	candidates := b.globalsOfType(t)
	if len(candidates) == 0 {
		err := name.errorf("%s is not defined, and no global of type %s is declared for it to stand for", name.text, t)
		if t.decl != nil {
			fail(err.WithHint("add `let instance = %s()` to the Swift", t))
		}
		fail(err)
	}
	n := b.standIns[t.name]
	b.standIns[t.name]++
	return candidates[min(n, len(candidates)-1)].global
}

func (l *lowering) globalsOfType(t *typ) []*variable {
	if l.globalsByType == nil {
		l.globalsByType = map[string][]*variable{}
		seen := map[*variable]bool{nil: true}
		var order []*variable
		for i, word := range l.mentioned {
			if i == 0 || l.mentioned[i-1].text != "." {
				order = append(order, l.globals[word.text])
			}
		}
		for _, v := range append(order, l.globalOrder...) {
			if !seen[v] {
				seen[v] = true
				l.globalsByType[v.typ.name] = append(l.globalsByType[v.typ.name], v)
			}
		}
	}
	return l.globalsByType[t.name]
}

// initializeGlobals starts @main with what the Swift declarations say.
func (b *builder) initializeGlobals() {
	names := b.names
	b.names = map[string]value{}
	for _, v := range b.globalOrder {
		b.at = v.name
		if v.initial != nil {
			b.store(b.wholeExpression(*v.initial, v.typ), value{v.global, addressOf(v.typ)})
		}
	}
	b.names = names
}
