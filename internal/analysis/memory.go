package analysis

import (
	"slices"
	"sort"

	"irlab/internal/ir"
)

// Memory follows values through the memory of one function: from a store to the loads that may read
// it, and back. It sees loads, stores and block copies whose addresses differ from one base by a
// constant. It does not see what a callee or an alias does, so it serves explanations, not
// transformations. It is valid until the function is edited.
type Memory struct {
	*Pointers
	cells map[ir.Value]Cell
	sole  map[*ir.Instr]*ir.Instr
	moves map[blockBase][]Move // in text order
	bases map[ir.Value][]Move
	preds map[*ir.Block][]*ir.Block
}

// NewMemory returns an analysis of f, which is in a module. It does no work yet.
func NewMemory(f *ir.Func) *Memory {
	return &Memory{Pointers: NewPointers(f), cells: map[ir.Value]Cell{}, sole: map[*ir.Instr]*ir.Instr{}}
}

// A Cell is the byte at an offset from a base.
type Cell struct {
	Base   ir.Value
	Offset int64
}

// Plus returns the cell n bytes further on.
func (c Cell) Plus(n int64) Cell { return Cell{c.Base, c.Offset + n} }

// A Move is a load or a store, or one side of a memcpy, memmove or memset.
type Move struct {
	Instr *ir.Instr
	Cell
	Size   int64
	Writes bool
}

func (m Move) covers(c Cell) bool { return m.Offset <= c.Offset && c.Offset-m.Offset < m.Size }

type blockBase struct {
	block *ir.Block
	base  ir.Value
}

// CellOf returns the cell that a pointer points to. Its base is the first value behind the pointer
// that is not a constant step from another, looking through variables that are assigned once.
func (m *Memory) CellOf(ptr ir.Value) Cell {
	type step struct {
		to    ir.Value
		bytes int64
	}
	var steps []step
	cell, known := m.cells[ptr]
	for !known {
		cell = Cell{Base: ptr}
		m.cells[ptr] = cell // final for a base, and an end to the cycles that unreachable code may have
		if links := m.Links(ptr); len(links) == 1 && links[0].Exact {
			steps = append(steps, step{ptr, links[0].Offset})
			ptr = links[0].From
		} else if store := m.SoleStore(ptr); store != nil {
			steps = append(steps, step{ptr, 0})
			ptr = store.Operand(0)
		} else {
			break
		}
		cell, known = m.cells[ptr]
	}
	for _, s := range slices.Backward(steps) {
		cell = cell.Plus(s.bytes)
		m.cells[s.to] = cell
	}
	return cell
}

// SoleStore returns the store that gives v its value, if v is a load of an alloca that is stored
// to once and whose address goes nowhere else.
func (m *Memory) SoleStore(v ir.Value) *ir.Instr {
	load, _ := v.(*ir.Instr)
	if load == nil || load.Op != ir.OpLoad {
		return nil
	}
	slot, _ := load.Address().(*ir.Instr)
	if slot == nil || slot.Op != ir.OpAlloca {
		return nil
	}
	store, known := m.sole[slot]
	if !known {
		store = findSoleStore(slot)
		m.sole[slot] = store
	}
	if store == nil || store.AccessType() != load.Type() {
		return nil
	}
	return store
}

func findSoleStore(slot *ir.Instr) (store *ir.Instr) {
	notMarker := func(u ir.Use) bool { return !IsLifetimeMarker(u.User) }
	for _, u := range slot.Uses() {
		switch in := u.User; {
		case in.Op == ir.OpStore && u.Index == 1 && store == nil:
			store = in
		case in.Op == ir.OpLoad, IsLifetimeMarker(in):
		case in.Op != ir.OpBitCast || slices.ContainsFunc(in.Uses(), notMarker):
			return nil
		}
	}
	return store
}

// CopyOf returns the two ends of a memcpy or memmove, or nil and nil.
func CopyOf(in *ir.Instr) (to, from ir.Value) {
	if !in.IsCall() || len(in.Args()) < 3 || !in.CallsIntrinsic("llvm.memcpy") && !in.CallsIntrinsic("llvm.memmove") {
		return nil, nil
	}
	return in.Args()[0], in.Args()[1]
}

func (m *Memory) index() {
	if m.moves != nil {
		return
	}
	m.moves = map[blockBase][]Move{}
	m.bases = map[ir.Value][]Move{}
	m.preds = map[*ir.Block][]*ir.Block{}
	add := func(in *ir.Instr, ptr ir.Value, size int64, writes bool) {
		move := Move{in, m.CellOf(ptr), size, writes}
		key := blockBase{in.Block(), move.Base}
		m.moves[key] = append(m.moves[key], move)
		m.bases[move.Base] = append(m.bases[move.Base], move)
	}
	for in := range m.Func.Instrs() {
		switch to, from := CopyOf(in); {
		case in.Op == ir.OpLoad || in.Op == ir.OpStore:
			add(in, in.Address(), int64(m.layout.StoreSize(in.AccessType())), in.Op == ir.OpStore)
		case to != nil || in.CallsIntrinsic("llvm.memset") && len(in.Args()) > 2:
			size, constant := ir.IntValue(in.Args()[2])
			if !constant {
				size = ir.TooLarge
			}
			if from != nil {
				add(in, from, size, false)
			}
			add(in, in.Args()[0], size, true)
		}
		for s := range in.Succs() {
			m.preds[s] = append(m.preds[s], in.Block())
		}
	}
}

// Moves returns all the moves from and to a base, in text order. The slice must not be changed.
func (m *Memory) Moves(base ir.Value) []Move {
	m.index()
	return m.bases[base]
}

// farthest is how many blocks and moves one search looks at.
const farthest = 4096

// Readers returns the moves that may read what a cell holds just after an instruction. In a very
// large function they may be only the nearest.
func (m *Memory) Readers(c Cell, after *ir.Instr) []Move {
	m.index()
	var readers []Move
	seen := map[*ir.Block]bool{}
	budget := farthest
	for todo := []*ir.Block{after.Block()}; len(todo) > 0 && budget > 0; todo, after = todo[1:], nil {
		moves := m.moves[blockBase{todo[0], c.Base}]
		if after != nil {
			moves = moves[sort.Search(len(moves), func(i int) bool { return after.Before(moves[i].Instr) }):]
		}
		overwritten := slices.ContainsFunc(moves, func(move Move) bool {
			budget--
			if move.covers(c) && !move.Writes {
				readers = append(readers, move)
			}
			return move.covers(c) && move.Writes || budget < 0
		})
		for s := range todo[0].Succs() {
			budget--
			if !overwritten && !seen[s] {
				seen[s] = true
				todo = append(todo, s)
			}
		}
	}
	return readers
}

// Writers returns the moves that may have been the last to write a cell before an instruction, and
// whether every path from the function's entry is known to pass one of them.
func (m *Memory) Writers(c Cell, before *ir.Instr) (writers []Move, complete bool) {
	m.index()
	seen := map[*ir.Block]bool{}
	budget := farthest
	complete = true
	for todo := []*ir.Block{before.Block()}; len(todo) > 0; todo, before = todo[1:], nil {
		moves := m.moves[blockBase{todo[0], c.Base}]
		if before != nil {
			moves = moves[:sort.Search(len(moves), func(i int) bool { return !moves[i].Instr.Before(before) })]
		}
		last := len(moves) - 1
		for ; last >= 0 && budget > 0 && (!moves[last].Writes || !moves[last].covers(c)); last-- {
			budget--
		}
		budget -= len(m.preds[todo[0]])
		switch {
		case budget <= 0:
			return writers, false
		case last >= 0:
			if !slices.Contains(writers, moves[last]) {
				writers = append(writers, moves[last])
			}
			continue
		case todo[0] == m.Func.Entry():
			complete = false
		}
		for _, pred := range m.preds[todo[0]] {
			if !seen[pred] {
				seen[pred] = true
				todo = append(todo, pred)
			}
		}
	}
	return writers, complete
}

// MemberOffset returns where the member that an extractvalue or insertvalue names lies in its
// aggregate, and its size.
func MemberOffset(layout *ir.Layout, in *ir.Instr) (offset, size int64) {
	t := in.Operand(0).Type()
	for _, i := range in.More().Indices {
		member := t.Member(i)
		switch {
		case member == nil:
			return 0, 0
		case t.Kind == ir.StructKind:
			offset += int64(layout.Struct(t).Offsets[i])
		default:
			offset += int64(i * layout.Size(member))
		}
		t = member
	}
	return offset, int64(layout.Size(t))
}
