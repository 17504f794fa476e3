package snapshot

import (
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
	if s.Origin = r.Origin; r.Numbered {
		s.MarkNumbered()
	}
}

func (c *Codec) addIR() {
	allow[ir.Value](c, &ir.Instr{}, &ir.Param{}, &ir.Block{}, &ir.Placeholder{}, &ir.Global{}, &ir.Func{}, &ir.Const{}, &ir.MetaValue{})
	allow[ir.Metadata](c, &ir.Node{}, ir.MDString(""), ir.MDWord(""), ir.MDValue{}, ir.MDOperand(0))
	allow[ir.Edit](c, ir.PlaceInstr{}, ir.PlaceBlock{}, ir.PlaceSymbol{}, ir.SetOperand{}, ir.SetOperands{}, ir.SetProps{},
		ir.SetLocalName{}, ir.SetSymbolName{}, ir.SetHeader{}, ir.SwapDefinition{}, ir.SetGlobal{}, ir.PlaceType{}, ir.SetStruct{},
		ir.PlaceNode{}, ir.SetNode{}, ir.SetGroup{}, ir.SetModule{}, ir.ReplaceModule{})
	Adapt(c, (*big.Int).Bytes, func(n *big.Int, bytes []byte) { n.SetBytes(bytes) })
	Adapt(c, func(t *ir.Type) ir.Type { return *t }, func(t *ir.Type, r ir.Type) {
		t.Name, t.Numbered, t.Fields, t.Packed, t.Opaque = r.Name, r.Numbered, r.Fields, r.Packed, r.Opaque
	})
	c.addLocals()
	c.addGlobals()
}

func (c *Codec) addLocals() {
	Adapt(c, func(in *ir.Instr) instrRecord {
		return instrRecord{in.Op.String(), in.Type(), in.Name(), in.Operands(), in.Props, in.Origin}
	}, func(in *ir.Instr, r instrRecord) {
		op := ir.OpcodeByName(r.Op)
		if r.Op == ir.OpDebug.String() {
			op = ir.OpDebug
		} else if op == ir.OpInvalid {
			fail("it has an unknown instruction, %q", r.Op)
		}
		*in = *ir.NewInstr(op, r.Type, r.Operands...).WithName(r.Name)
		in.Props, in.Origin = r.Props, r.Origin
	})
	Adapt(c, func(b *ir.Block) blockRecord {
		return blockRecord{b.Name(), slices.Collect(b.Instrs()), b.Origin}
	}, func(b *ir.Block, r blockRecord) {
		*b = *ir.NewBlock(r.Name)
		b.Origin = r.Origin
		adopt(c, r.Instrs, func(in *ir.Instr) bool { return in.Block() == nil }, b.Append)
	})
	Adapt(c, func(p *ir.Param) localRecord {
		return localRecord{Type: p.Type(), Name: p.Name(), Func: p.Func()}
	}, func(p *ir.Param, r localRecord) { *p = *ir.NewParam(r.Type, r.Name) })
	Adapt(c, func(p *ir.Placeholder) localRecord {
		return localRecord{p.Type(), p.Name(), ir.Number(p), p.Func(), p.Pos}
	}, func(p *ir.Placeholder, r localRecord) {
		*p = *ir.NewPlaceholder(r.Func, r.Type, r.Name, r.Number, r.Origin)
	})
}

func (c *Codec) addGlobals() {
	Adapt(c, func(f *ir.Func) funcRecord {
		return funcRecord{saveSymbol(f.Sym()), f.Header, f.Params(), f.Blocks(), f.Misnumbered}
	}, func(f *ir.Func, r funcRecord) {
		*f = *ir.NewFunc(r.Symbol.Name, nil)
		r.Symbol.load(f.Sym())
		f.Header, f.Misnumbered = r.Header, r.Misnumbered
		adopt(c, r.Params, func(p *ir.Param) bool { return p.Func() == nil }, f.AppendParam)
		adopt(c, r.Blocks, func(b *ir.Block) bool { return b.Func() == nil }, f.Append)
	})
	Adapt(c, func(g *ir.Global) globalRecord { return globalRecord{saveSymbol(g.Sym()), g.GlobalProps} }, func(g *ir.Global, r globalRecord) {
		*g = *ir.NewGlobal(r.Symbol.Name, r.Props)
		r.Symbol.load(g.Sym())
	})
	Adapt(c, func(m *ir.Module) moduleRecord {
		return moduleRecord{m.ModuleProps, slices.Collect(m.Symbols()), m.Types(), m.Nodes()}
	}, func(m *ir.Module, r moduleRecord) {
		*m = *ir.NewModule()
		m.ModuleProps = r.Props
		adopt(c, r.Symbols, func(g ir.GlobalValue) bool { return g.Sym().Module() == nil }, m.Append)
		adopt(c, r.Types, func(t *ir.Type) bool { return t.Named }, m.AppendType)
		adopt(c, r.Nodes, func(n *ir.Node) bool { return n.ID >= 0 }, m.AppendNode)
	})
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

// nests reports whether a pointer from one object to another is of a kind that never makes a cycle.
func nests(from, to reflect.Value) bool {
	switch inner := to.Interface().(type) {
	case *ir.Const, *ir.AttrGroup:
		return true
	case *ir.Instr:
		return from.Type() == reflect.TypeFor[*ir.Const]()
	case *ir.Node:
		return inner.ID == ir.Inline
	}
	return to.Type().Elem().PkgPath() != irTypePointer.Elem().PkgPath()
}
