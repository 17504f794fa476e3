package ir

// An Edit is the smallest change to a module, as plain data: "give this object that state".
// Applying one returns the edit that puts the old state back. Edits never change, so one can be
// applied again whenever the module is once more as it was.
type Edit interface {
	apply(j *Journal) (inverse Edit)
}

// PlaceInstr puts an instruction in a block, before another or at the end. A nil Block removes it.
type PlaceInstr struct {
	Instr  *Instr
	Block  *Block
	Before *Instr
}

func (e PlaceInstr) apply(j *Journal) Edit {
	in := e.Instr
	inverse := PlaceInstr{in, in.block, in.next}
	if in.block != nil {
		j.touched(in.Func())
		in.block.remove(in)
	}
	if e.Block != nil {
		e.Block.insert(in, e.Before)
		j.touched(in.Func())
	}
	return inverse
}

// PlaceBlock puts a block in a function, before another or at the end. A nil Func removes it.
type PlaceBlock struct {
	Block  *Block
	Func   *Func
	Before *Block
}

func (e PlaceBlock) apply(j *Journal) Edit {
	b := e.Block
	inverse := PlaceBlock{b, b.fn, b.next}
	if b.fn != nil {
		j.touched(b.fn)
		b.fn.remove(b)
	}
	if e.Func != nil {
		e.Func.insert(b, e.Before)
		j.touched(b.fn)
	}
	return inverse
}

// PlaceSymbol puts a global in the module, before another or at the end, or removes it.
type PlaceSymbol struct {
	Symbol  GlobalValue
	Present bool
	Before  GlobalValue
}

func (e PlaceSymbol) apply(j *Journal) Edit {
	s := e.Symbol.Sym()
	inverse := PlaceSymbol{e.Symbol, s.module != nil, s.next}
	if s.module != nil {
		j.module.remove(e.Symbol)
	}
	if e.Present {
		j.module.insert(e.Symbol, e.Before)
	}
	j.touchedSymbol(e.Symbol)
	return inverse
}

// SetOperand replaces one operand.
type SetOperand struct {
	Instr *Instr
	Index int
	Value Value
}

func (e SetOperand) apply(j *Journal) Edit {
	inverse := SetOperand{e.Instr, e.Index, e.Instr.operands[e.Index]}
	e.Instr.setOperand(e.Index, e.Value)
	j.touchedInstr(e.Instr, e.Value.Type() == Label)
	return inverse
}

// SetOperands replaces the operands from index From on, and may change their number.
type SetOperands struct {
	Instr  *Instr
	From   int
	Values []Value
}

func (e SetOperands) apply(j *Journal) Edit {
	j.touchedInstr(e.Instr, true)
	return SetOperands{e.Instr, e.From, e.Instr.setTail(e.From, e.Values)}
}

// SetProps replaces an instruction's flags, metadata and other properties.
type SetProps struct {
	Instr *Instr
	Props Props
}

func (e SetProps) apply(j *Journal) Edit {
	e.Instr.Props, e.Props = e.Props, e.Instr.Props
	j.touchedInstr(e.Instr, false)
	return e
}

// SetLocalName renames a parameter, block or instruction.
type SetLocalName struct {
	Value Local
	Name  string
}

func (e SetLocalName) apply(j *Journal) Edit {
	f, l := e.Value.Func(), e.Value.base()
	if f != nil {
		f.leave(e.Value)
	}
	l.name, e.Name = e.Name, l.name
	if f != nil {
		f.enter(e.Value)
		f.touch(false)
		j.touched(f)
	}
	return e
}

// SetSymbolName renames a global or function that is in the module.
type SetSymbolName struct {
	Symbol   GlobalValue
	Name     string
	Numbered bool
}

func (e SetSymbolName) apply(j *Journal) Edit {
	s := e.Symbol.Sym()
	delete(j.module.symbols, symbolKey{s.name, s.numbered})
	s.name, e.Name = e.Name, s.name
	s.numbered, e.Numbered = e.Numbered, s.numbered
	j.module.symbols[symbolKey{s.name, s.numbered}] = e.Symbol
	j.module.sorted = nil
	j.touchedAll()
	return e
}

// SetHeader replaces a function's linkage and attributes. The signature stays the same.
type SetHeader struct {
	Func   *Func
	Header Header
}

func (e SetHeader) apply(j *Journal) Edit {
	e.Func.Header, e.Header = e.Header, e.Func.Header
	e.Func.touch(false)
	j.touched(e.Func)
	return e
}

// SwapDefinition exchanges header, parameters and body between a function and one that is in no module.
type SwapDefinition struct{ Func, Other *Func }

func (e SwapDefinition) apply(j *Journal) Edit {
	e.Func.swapDefinition(e.Other)
	j.touched(e.Func)
	return e
}

// SetGlobal replaces everything about a global but its name.
type SetGlobal struct {
	Global *Global
	Props  GlobalProps
}

func (e SetGlobal) apply(j *Journal) Edit {
	e.Global.GlobalProps, e.Props = e.Props, e.Global.GlobalProps
	j.touchedSymbol(e.Global)
	return e
}

// PlaceType adds a named struct after the others, or removes the last one.
type PlaceType struct {
	Type    *Type
	Present bool
}

func (e PlaceType) apply(j *Journal) Edit {
	m := j.module
	if e.Present {
		m.AppendType(e.Type)
	} else {
		m.types = m.types[:len(m.types)-1]
		delete(m.typesByName, symbolKey{e.Type.Name, e.Type.Numbered})
	}
	j.touchedTop()
	return PlaceType{e.Type, !e.Present}
}

// SetStruct replaces the body of a named struct.
type SetStruct struct {
	Type           *Type
	Fields         []*Type
	Packed, Opaque bool
}

func (e SetStruct) apply(j *Journal) Edit {
	t := e.Type
	inverse := SetStruct{t, t.Fields, t.Packed, t.Opaque}
	t.Fields = e.Fields
	t.Packed = e.Packed
	t.Opaque = e.Opaque
	j.module.layout = nil
	j.touchedTop()
	return inverse
}

// PlaceNode adds a numbered node to the module or removes it. NextID is the number that the next
// new node is to get.
type PlaceNode struct {
	Node    *Node
	Present bool
	NextID  int
}

func (e PlaceNode) apply(j *Journal) Edit {
	m := j.module
	inverse := PlaceNode{e.Node, !e.Present, m.nextNode}
	if e.Present {
		m.nodes[e.Node.ID] = e.Node
	} else {
		delete(m.nodes, e.Node.ID)
	}
	m.nextNode = e.NextID
	j.touchedNode(e.Node)
	return inverse
}

// SetNode replaces the contents of a node.
type SetNode struct {
	Node     *Node
	Contents Node
}

func (e SetNode) apply(j *Journal) Edit {
	*e.Node, e.Contents = e.Contents, *e.Node
	j.touchedNode(e.Node)
	return e
}

// SetGroup replaces the members of an attribute group.
type SetGroup struct {
	Group *AttrGroup
	Attrs Attrs
}

func (e SetGroup) apply(j *Journal) Edit {
	e.Group.Attrs, e.Attrs = e.Attrs, e.Group.Attrs
	j.touchedTop()
	return e
}

// SetModule replaces the module's target, comdats, groups and named metadata.
type SetModule struct{ Props ModuleProps }

func (e SetModule) apply(j *Journal) Edit {
	j.module.ModuleProps, e.Props = e.Props, j.module.ModuleProps
	j.touchedTop()
	return e
}

// ReplaceModule puts another module in the journal's charge.
type ReplaceModule struct{ Module *Module }

func (e ReplaceModule) apply(j *Journal) Edit {
	j.module, e.Module = e.Module, j.module
	j.touchedAll()
	return e
}
