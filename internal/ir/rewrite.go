package ir

import "slices"

// This file has the journal's everyday operations, each made of one or more edits.

// Insert puts a new instruction in b, before another or, if before is nil, at the end.
// If its name is taken it gets a number after it.
func (j *Journal) Insert(in *Instr, b *Block, before *Instr) {
	if b.fn != nil {
		j.freshen(in, b.fn)
	}
	j.Apply(PlaceInstr{in, b, before})
}

func (j *Journal) freshen(v Local, f *Func) {
	if name := f.FreshName(v.Name()); name != v.Name() {
		j.Apply(SetLocalName{v, name})
	}
}

// InsertBefore puts a new instruction before another.
func (j *Journal) InsertBefore(in, before *Instr) { j.Insert(in, before.block, before) }

// Move moves an instruction within its function, to b before another or, if before is nil, to the end.
func (j *Journal) Move(in *Instr, b *Block, before *Instr) {
	if in != before {
		j.Apply(PlaceInstr{in, b, before})
	}
}

// Erase removes an instruction. Debug records that refer to it get poison; any other uses are the
// caller's to remove or replace.
func (j *Journal) Erase(in *Instr) {
	for _, u := range slices.Clone(in.DebugUses()) {
		j.SetOperand(u.User, u.Index, Poison(in.typ))
	}
	j.Apply(PlaceInstr{Instr: in})
}

// InsertBlock puts a new, empty block in f, before another or, if before is nil, at the end.
// If its name is taken it gets a number after it.
func (j *Journal) InsertBlock(b *Block, f *Func, before *Block) {
	j.freshen(b, f)
	j.Apply(PlaceBlock{b, f, before})
}

// MoveBlock moves a block within its function, before another or, if before is nil, to the end.
func (j *Journal) MoveBlock(b, before *Block) {
	if b != before && b.next != before {
		j.Apply(PlaceBlock{b, b.fn, before})
	}
}

// EraseBlock removes a block and its instructions. Branches and phis that name it are the caller's to mend.
func (j *Journal) EraseBlock(b *Block) {
	for b.last != nil {
		j.Erase(b.last)
	}
	j.Apply(PlaceBlock{Block: b})
}

// SetOperand replaces operand i.
func (j *Journal) SetOperand(in *Instr, i int, v Value) { j.Apply(SetOperand{in, i, v}) }

// AppendOperands adds operands: an entry of a phi, a case of a switch.
func (j *Journal) AppendOperands(in *Instr, values ...Value) {
	j.Apply(SetOperands{in, len(in.operands), values})
}

// RemoveOperands removes n operands from index i on, and keeps the order of the rest.
func (j *Journal) RemoveOperands(in *Instr, i, n int) {
	j.Apply(SetOperands{in, i, slices.Clone(in.operands[i+n:])})
}

// SetProps changes an instruction's properties: change gets a copy of them to alter.
func (j *Journal) SetProps(in *Instr, change func(*Props)) {
	props := in.Props
	change(&props)
	j.Apply(SetProps{in, props})
}

// ReplaceUses points every use of old at v, debug records included.
func (j *Journal) ReplaceUses(old Local, v Value) {
	for _, u := range slices.Concat(old.Uses(), old.DebugUses()) {
		j.SetOperand(u.User, u.Index, v)
	}
}

// Rename gives a local value a name, with a number after it if that is taken; "" makes it unnamed.
func (j *Journal) Rename(v Local, name string) {
	if name != v.Name() {
		j.Apply(SetLocalName{v, v.Func().FreshName(name)})
	}
}

// AddSymbol adds a global or function, whose name must be free, at the end of the module.
func (j *Journal) AddSymbol(g GlobalValue) { j.Apply(PlaceSymbol{Symbol: g, Present: true}) }

// EraseSymbol removes a global or function. Its uses are the caller's to remove or replace.
func (j *Journal) EraseSymbol(g GlobalValue) { j.Apply(PlaceSymbol{Symbol: g}) }

// SetHeader changes a function's linkage and attributes: change gets a copy of them to alter.
func (j *Journal) SetHeader(f *Func, change func(*Header)) {
	header := f.Header
	change(&header)
	j.Apply(SetHeader{f, header})
}

// SetGlobal changes a global: change gets a copy of its properties to alter.
func (j *Journal) SetGlobal(g *Global, change func(*GlobalProps)) {
	props := g.GlobalProps
	change(&props)
	j.Apply(SetGlobal{g, props})
}

// SetModule changes the module's own properties: change gets a copy of them to alter.
func (j *Journal) SetModule(change func(*ModuleProps)) {
	props := j.module.ModuleProps
	change(&props)
	j.Apply(SetModule{props})
}

// ReplaceSymbolUses points every mention of old in instructions, initialisers and headers at the
// constant v. It reads the whole module.
func (j *Journal) ReplaceSymbolUses(old GlobalValue, v Value) {
	instrs, globals := j.module.UsersOf(old)
	for _, in := range instrs {
		for i, operand := range in.operands {
			if changed := Substitute(operand, old, v); changed != operand {
				j.SetOperand(in, i, changed)
			}
		}
	}
	for _, user := range globals {
		switch user := user.(type) {
		case *Global:
			j.SetGlobal(user, func(p *GlobalProps) { p.Init = Substitute(p.Init, old, v) })
		case *Func:
			j.SetHeader(user, func(h *Header) {
				for _, part := range []*Value{&h.Prefix, &h.Prologue, &h.Personality} {
					*part = Substitute(*part, old, v)
				}
			})
		}
	}
}

// AddNode adds a node to the module under its own number, which must be free.
func (j *Journal) AddNode(n *Node) { j.Apply(PlaceNode{n, true, max(j.module.nextNode, n.ID+1)}) }

// NewNode adds a node to the module under the next free number.
func (j *Journal) NewNode(kind string, distinct bool, fields ...Field) *Node {
	n := &Node{ID: j.module.nextNode, Distinct: distinct, Kind: kind, Fields: fields}
	j.AddNode(n)
	return n
}
