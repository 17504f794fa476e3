package scalar

import (
	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// How far back cse looks for a write. The limits keep it linear; past them it assumes the worst.
const (
	mostWrites = 64
	mostEdges  = 64
)

// A write is a link in the list of what may have written memory on the way to some point.
type write struct {
	in      *ir.Instr // nil for a join whose paths were too many to follow
	join    *ir.Block
	earlier *write
}

// memory keeps that list during a walk down the dominator tree.
type memory struct {
	cfg      *analysis.CFG
	pointers *analysis.Pointers
	newest   *write
	atEnd    map[*ir.Block]*write
	writers  map[*ir.Block][]*ir.Instr
	preds    map[*ir.Block][]*ir.Block
}

func newMemory(cfg *analysis.CFG) *memory {
	m := &memory{cfg, analysis.NewPointers(cfg.Func), nil, map[*ir.Block]*write{}, map[*ir.Block][]*ir.Instr{}, map[*ir.Block][]*ir.Block{}}
	for _, b := range cfg.ReversePostOrder() {
		m.preds[b] = cfg.Preds(b)
		for in := range b.Instrs() {
			if writes(in) {
				m.writers[b] = append(m.writers[b], in)
			}
		}
	}
	return m
}

func writes(in *ir.Instr) bool { return analysis.MemoryMode(in)&analysis.Writes != 0 }

func (m *memory) note(in *ir.Instr) {
	if writes(in) {
		m.newest = &write{in: in, earlier: m.newest}
	}
}

func (m *memory) leave(b *ir.Block) { m.atEnd[b] = m.newest }

// enter starts from the end of b's dominator, and adds the writes on every path from there to b.
func (m *memory) enter(b *ir.Block) {
	top := m.cfg.Idom(b)
	m.newest = m.atEnd[top]
	seen := map[*ir.Block]bool{top: true}
	edges := 0
	found := 0
	for work := []*ir.Block{b}; len(work) > 0; work = work[1:] {
		for _, p := range m.preds[work[0]] {
			if !seen[p] {
				found += len(m.writers[p])
			}
			edges++
			if edges > mostEdges || found > mostWrites {
				m.newest = &write{join: b, earlier: m.atEnd[top]}
				return
			}
			if !seen[p] {
				seen[p] = true
				work = append(work, p)
				for _, in := range m.writers[p] {
					m.newest = &write{in: in, earlier: m.newest}
				}
			}
		}
	}
}

// changedSince says what may have changed the memory that reader reads since an earlier point.
// It is the zero Text if nothing has.
func (m *memory) changedSince(then *write, reader *ir.Instr) words.Text {
	count := 0
	for w := m.newest; w != then; w = w.earlier {
		if w.in == nil {
			return words.Say("too many paths or writes lead to %s to examine them all", w.join)
		}
		count++
		if count > mostWrites {
			return words.Say("more than %d writes lie between them", mostWrites)
		}
		if may, why := m.clobbers(w.in, reader); may {
			return words.Say("%s may write that memory in between, since %s", w.in, why)
		}
	}
	return words.Text{}
}

func (m *memory) clobbers(writer, reader *ir.Instr) (may bool, why words.Text) {
	switch {
	case analysis.ReturnsTwice(writer):
		return true, words.Say("it may return a second time")
	case reader.IsCall() && writer.IsCall() && analysis.CallEffects(reader).Hidden != 0 && analysis.CallEffects(writer).Hidden&analysis.Writes != 0:
		return true, words.Say("both may use state that the module cannot see")
	}
	for _, read := range m.pointers.Accesses(reader) {
		if may, why := m.pointers.MayAccess(writer, analysis.Writes, read.Location); may {
			return true, why
		}
	}
	return false, words.Text{}
}
