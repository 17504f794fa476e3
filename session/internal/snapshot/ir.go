package snapshot

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// This file has the records that stand for the objects of package ir. Links, use lists and
// numberings are not saved, but made again.

var irTypePointer = reflect.TypeFor[*ir.Type]()

type instrRecord struct {
	Op       string
	Type     *ir.Type
	Name     string
	Operands []ir.Value
	Props    ir.Props
	Origin   diag.Pos
}

type blockRecord struct {
	Name   string
	Instrs []*ir.Instr
	Origin diag.Pos
}

type localRecord struct { // a parameter or a placeholder
	Type   *ir.Type
	Name   string
	Number int
	Func   *ir.Func
	Origin diag.Pos
}

type symbolRecord struct {
	Name     string
	Numbered bool
	Origin   diag.Pos
}

type funcRecord struct {
	Symbol      symbolRecord
	Header      ir.Header
	Params      []*ir.Param
	Blocks      []*ir.Block
	Misnumbered []ir.Misnumber
}

type globalRecord struct {
	Symbol symbolRecord
	Props  ir.GlobalProps
}

type moduleRecord struct {
	Props   ir.ModuleProps
	Symbols []ir.GlobalValue
	Types   []*ir.Type
	Nodes   []*ir.Node
}

func saveSymbol(s *ir.Symbol) symbolRecord { return symbolRecord{s.Name(), s.IsNumbered(), s.Origin} }

func (r symbolRecord) load(s *ir.Symbol) {
	s.Origin = r.Origin
	if r.Numbered {
		s.MarkNumbered()
	}
}

func (c *Codec) adaptIR() {
	Adapt(c, (*big.Int).Bytes, func(n *big.Int, bytes []byte) error {
		n.SetBytes(bytes)
		return nil
	})
	Adapt(c, func(t *ir.Type) ir.Type { return *t }, loadNamedStruct)
	Adapt(c, saveInstr, loadInstr)
	Adapt(c, saveBlock, c.loadBlock)
	Adapt(c, saveParam, loadParam)
	Adapt(c, savePlaceholder, loadPlaceholder)
	Adapt(c, saveFunc, c.loadFunc)
	Adapt(c, saveGlobal, loadGlobal)
	Adapt(c, saveModule, c.loadModule)
}

func loadNamedStruct(t *ir.Type, r ir.Type) error {
	t.Name, t.Numbered = r.Name, r.Numbered
	t.Fields = r.Fields
	t.Packed = r.Packed
	t.Opaque = r.Opaque
	return nil
}

// debugRecordName stands for the opcode of a debug record, which has no keyword in IR.
const debugRecordName = "#dbg"

func saveInstr(in *ir.Instr) instrRecord {
	r := instrRecord{in.Op.String(), in.Type(), in.Name(), in.Operands(), in.Props, in.Origin}
	if in.Op == ir.OpDebug {
		r.Op = debugRecordName
	}
	return r
}

func loadInstr(in *ir.Instr, r instrRecord) error {
	op := ir.OpcodeByName(r.Op)
	if r.Op == debugRecordName {
		op = ir.OpDebug
	}
	if op == ir.OpInvalid {
		return fmt.Errorf("it has an unknown instruction, %q", r.Op)
	}
	*in = *ir.NewInstr(op, r.Type, r.Operands...).WithName(r.Name)
	in.Props = r.Props
	in.Origin = r.Origin
	return nil
}

func saveBlock(b *ir.Block) blockRecord {
	return blockRecord{b.Name(), slices.Collect(b.Instrs()), b.Origin}
}

func (c *Codec) loadBlock(b *ir.Block, r blockRecord) error {
	*b = *ir.NewBlock(r.Name)
	b.Origin = r.Origin
	adopt(c, r.Instrs, func(in *ir.Instr) bool { return in.Block() == nil }, b.Append)
	return nil
}

func saveParam(p *ir.Param) localRecord {
	return localRecord{Type: p.Type(), Name: p.Name(), Func: p.Func()}
}

func loadParam(p *ir.Param, r localRecord) error {
	*p = *ir.NewParam(r.Type, r.Name)
	return nil
}

func savePlaceholder(p *ir.Placeholder) localRecord {
	return localRecord{p.Type(), p.Name(), ir.Number(p), p.Func(), p.Pos}
}

func loadPlaceholder(p *ir.Placeholder, r localRecord) error {
	*p = *ir.NewPlaceholder(r.Func, r.Type, r.Name, r.Number, r.Origin)
	return nil
}

func saveFunc(f *ir.Func) funcRecord {
	return funcRecord{saveSymbol(f.Sym()), f.Header, f.Params(), f.Blocks(), f.Misnumbered}
}

func (c *Codec) loadFunc(f *ir.Func, r funcRecord) error {
	*f = *ir.NewFunc(r.Symbol.Name, nil)
	r.Symbol.load(f.Sym())
	f.Header = r.Header
	f.Misnumbered = r.Misnumbered
	adopt(c, r.Params, func(p *ir.Param) bool { return p.Func() == nil }, f.AppendParam)
	adopt(c, r.Blocks, func(b *ir.Block) bool { return b.Func() == nil }, f.Append)
	return nil
}

func saveGlobal(g *ir.Global) globalRecord { return globalRecord{saveSymbol(g.Sym()), g.GlobalProps} }

func loadGlobal(g *ir.Global, r globalRecord) error {
	*g = *ir.NewGlobal(r.Symbol.Name, r.Props)
	r.Symbol.load(g.Sym())
	return nil
}

func saveModule(m *ir.Module) moduleRecord {
	return moduleRecord{m.ModuleProps, slices.Collect(m.Symbols()), m.Types(), m.Nodes()}
}

func (c *Codec) loadModule(m *ir.Module, r moduleRecord) error {
	*m = *ir.NewModule()
	m.ModuleProps = r.Props
	adopt(c, r.Symbols, func(g ir.GlobalValue) bool { return g.Sym().Module() == nil }, m.Append)
	adopt(c, r.Types, func(t *ir.Type) bool { return t.Named }, m.AppendType)
	adopt(c, r.Nodes, func(n *ir.Node) bool { return n.ID >= 0 }, m.AppendNode)
	return nil
}

// adopt adds members to their owner once every object has its contents. Each must be free to join.
func adopt[T any](c *Codec, members []T, free func(T) bool, add func(T)) {
	c.finish = append(c.finish, func() {
		for _, member := range members {
			if !free(member) {
				fail("a part of the module is out of place")
			}
			add(member)
		}
	})
}

// unique returns the one type that has t's shape.
func unique(t *ir.Type) *ir.Type {
	switch t.Kind {
	case ir.IntKind:
		if t.Bits >= 1 && t.Bits <= ir.MaxIntBits {
			return ir.Int(t.Bits)
		}
	case ir.PtrKind:
		return ir.PtrIn(t.AddrSpace)
	case ir.ArrayKind:
		return ir.ArrayOf(t.Len, t.Elem)
	case ir.VectorKind:
		return ir.VectorOf(t.Len, t.Elem, t.Scalable)
	case ir.StructKind:
		return ir.StructOf(t.Packed, t.Fields...)
	case ir.FuncKind:
		return ir.FuncOf(t.Elem, t.Fields, t.Variadic)
	case ir.TargetKind:
		return ir.TargetOf(t.Name, t.Fields, t.Ints)
	}
	i := slices.IndexFunc(ir.KeywordTypes, func(known *ir.Type) bool { return known.Kind == t.Kind })
	if i < 0 {
		fail("it has an unknown kind of type")
	}
	return ir.KeywordTypes[i]
}

// mayNest reports whether a pointer from one type of object to another can be of a kind that never makes a cycle.
func mayNest(from, to reflect.Type) bool {
	switch to {
	case reflect.TypeFor[*ir.Const](), reflect.TypeFor[*ir.AttrGroup](), reflect.TypeFor[*ir.Node]():
		return true
	case reflect.TypeFor[*ir.Instr]():
		return from == reflect.TypeFor[*ir.Const]()
	case reflect.TypeFor[*diag.Source]():
		return false // it points to nothing
	}
	return to.Elem().PkgPath() != irTypePointer.Elem().PkgPath()
}

// nests settles that, once the object that is pointed to has its contents.
func nests(to reflect.Value) bool {
	node, isNode := to.Interface().(*ir.Node)
	return !isNode || node.ID == ir.Inline
}
