package snapshot

import (
	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// This file has the records of the IR, which formats 1 and 2 share. The quoted names, and the order
// of each enumeration, never change. A test fails if package ir has a field that is missing here.

func (c *Codec) declareIR() {
	c.declareEnumerations()
	c.declareValues()
	c.declareInstrs()
	c.declareGlobals()
	c.declareMetadata()
	c.declareEdits()
	Declare(c, func(r *diag.Pos) Fields {
		return Fields{F("Source", &r.Source), F("Offset", &r.Offset)}
	})
	Declare(c, func(r *diag.Source) Fields {
		return Fields{F("Name", &r.Name), F("Text", &r.Text), F("LinesBefore", &r.LinesBefore)}
	})
}

func (c *Codec) declareEnumerations() {
	enumerateBits(c,
		ir.FlagInBounds, ir.FlagNUSW, ir.FlagNUW, ir.FlagNSW, ir.FlagExact, ir.FlagDisjoint, ir.FlagNNeg, ir.FlagSameSign,
		ir.FlagReassoc, ir.FlagNNaN, ir.FlagNInf, ir.FlagNSZ, ir.FlagARcp, ir.FlagContract, ir.FlagAFn, ir.FlagWeak,
		ir.FlagVolatile, ir.FlagInAlloca, ir.FlagSwiftError, ir.FlagTail, ir.FlagMustTail, ir.FlagNoTail, ir.FlagCleanup, ir.FlagUnwindDest,
	)
	enumerate(c,
		ir.FloatFalse, ir.FloatOEQ, ir.FloatOGT, ir.FloatOGE, ir.FloatOLT, ir.FloatOLE, ir.FloatONE, ir.FloatORD,
		ir.FloatUNO, ir.FloatUEQ, ir.FloatUGT, ir.FloatUGE, ir.FloatULT, ir.FloatULE, ir.FloatUNE, ir.FloatTrue,
		ir.IntEQ, ir.IntNE, ir.IntUGT, ir.IntUGE, ir.IntULT, ir.IntULE, ir.IntSGT, ir.IntSGE,
		ir.IntSLT, ir.IntSLE,
	)
	enumerate(c, ir.NotAtomic, ir.Unordered, ir.Monotonic, ir.Acquire, ir.Release, ir.AcqRel, ir.SeqCst)
	enumerate(c,
		ir.VoidKind, ir.IntKind, ir.HalfKind, ir.BFloatKind, ir.FloatKind, ir.DoubleKind, ir.X86FP80Kind, ir.FP128Kind,
		ir.PPCFP128Kind, ir.PtrKind, ir.ArrayKind, ir.VectorKind, ir.StructKind, ir.FuncKind, ir.LabelKind, ir.MetadataKind,
		ir.TokenKind, ir.X86MMXKind, ir.X86AMXKind, ir.TargetKind,
	)
	enumerate(c,
		ir.ConstInt, ir.ConstFloat, ir.ConstNull, ir.ConstNone, ir.ConstUndef, ir.ConstPoison, ir.ConstZero, ir.ConstAggregate,
		ir.ConstString, ir.ConstSplat, ir.ConstExpr, ir.ConstBlockAddress, ir.ConstWrapped, ir.ConstAsm,
	)
	enumerate(c, ir.Variable, ir.Alias, ir.IFunc)
	enumerate(c, ir.AttrWord, ir.AttrSpace, ir.AttrParens, ir.AttrEquals, ir.AttrQuoted, ir.AttrKey, ir.AttrKeyValue)
}

func (c *Codec) declareValues() {
	declareKind[*ir.Instr](c, "*ir.Instr")
	declareKind[*ir.Param](c, "*ir.Param")
	declareKind[*ir.Block](c, "*ir.Block")
	declareKind[*ir.Placeholder](c, "*ir.Placeholder")
	declareKind[*ir.Global](c, "*ir.Global")
	declareKind[*ir.Func](c, "*ir.Func")
	declareKind[*ir.Const](c, "*ir.Const")
	declareKind[*ir.MetaValue](c, "*ir.MetaValue")
	Declare(c, func(r *ir.Type) Fields {
		return Fields{
			F("Kind", &r.Kind),
			F("Packed", &r.Packed),
			F("Opaque", &r.Opaque),
			F("Named", &r.Named),
			F("Numbered", &r.Numbered),
			F("Variadic", &r.Variadic),
			F("Scalable", &r.Scalable),
			F("Bits", &r.Bits),
			F("AddrSpace", &r.AddrSpace),
			F("Len", &r.Len),
			F("Elem", &r.Elem),
			F("Fields", &r.Fields),
			F("Ints", &r.Ints),
			F("Name", &r.Name),
		}
	})
	Declare(c, func(r *ir.Const) Fields {
		return Fields{
			F("Kind", &r.Kind),
			F("Typ", &r.Typ),
			F("Lo", &r.Lo),
			F("Hi", &r.Hi),
			F("Big", &r.Big),
			F("Text", &r.Text),
			F("Elems", &r.Elems),
			F("Expr", &r.Expr),
			F("Asm", &r.Asm),
		}
	})
	Declare(c, func(r *ir.InlineAsm) Fields {
		return Fields{F("Keywords", &r.Keywords), F("Code", &r.Code), F("Constraints", &r.Constraints)}
	})
	Declare(c, func(r *localRecord) Fields {
		return Fields{F("Type", &r.Type), F("Name", &r.Name), F("Number", &r.Number), F("Func", &r.Func), F("Origin", &r.Origin)}
	})
}

func (c *Codec) declareInstrs() {
	Declare(c, func(r *instrRecord) Fields {
		return Fields{
			F("Op", &r.Op),
			F("Type", &r.Type),
			F("Name", &r.Name),
			F("Operands", &r.Operands),
			F("Props", &r.Props),
			F("Origin", &r.Origin),
		}
	})
	Declare(c, func(r *blockRecord) Fields {
		return Fields{F("Name", &r.Name), F("Instrs", &r.Instrs), F("Origin", &r.Origin)}
	})
	Declare(c, func(r *ir.Props) Fields {
		return Fields{
			F("Flags", &r.Flags),
			F("Pred", &r.Pred),
			F("Ordering", &r.Ordering),
			F("Align", &r.Align),
			F("Elem", &r.Elem),
			F("Loc", &r.Loc),
			F("Meta", &r.Meta),
			F("Extra", &r.Extra),
		}
	})
	Declare(c, func(r *ir.Extra) Fields {
		return Fields{
			F("Attrs", &r.Attrs),
			F("Bundles", &r.Bundles),
			F("NumIndirect", &r.NumIndirect),
			F("Indices", &r.Indices),
			F("RMW", &r.RMW),
			F("FailureOrdering", &r.FailureOrdering),
			F("SyncScope", &r.SyncScope),
			F("InRange", &r.InRange),
			F("InRangeOperand", &r.InRangeOperand),
			F("Debug", &r.Debug),
		}
	})
	Declare(c, func(r *ir.Bundle) Fields {
		return Fields{F("Tag", &r.Tag), F("Count", &r.Count)}
	})
	Declare(c, func(r *ir.CallAttrs) Fields {
		return Fields{F("Conv", &r.Conv), F("Fn", &r.Fn), F("Result", &r.Result), F("Params", &r.Params)}
	})
	Declare(c, func(r *ir.Attr) Fields {
		return Fields{F("Name", &r.Name), F("Form", &r.Form), F("Arg", &r.Arg), F("Type", &r.Type), F("Group", &r.Group)}
	})
	Declare(c, func(r *ir.AttrGroup) Fields {
		return Fields{F("ID", &r.ID), F("Attrs", &r.Attrs)}
	})
}

func (c *Codec) declareGlobals() {
	Declare(c, func(r *symbolRecord) Fields {
		return Fields{F("Name", &r.Name), F("Numbered", &r.Numbered), F("Origin", &r.Origin)}
	})
	Declare(c, func(r *funcRecord) Fields {
		return Fields{
			F("Symbol", &r.Symbol),
			F("Header", &r.Header),
			F("Params", &r.Params),
			F("Blocks", &r.Blocks),
			F("Misnumbered", &r.Misnumbered),
		}
	})
	Declare(c, func(r *globalRecord) Fields {
		return Fields{F("Symbol", &r.Symbol), F("Props", &r.Props)}
	})
	Declare(c, func(r *moduleRecord) Fields {
		return Fields{F("Props", &r.Props), F("Symbols", &r.Symbols), F("Types", &r.Types), F("Nodes", &r.Nodes)}
	})
	Declare(c, func(r *ir.Header) Fields {
		return Fields{
			F("Linkage", &r.Linkage),
			F("Sig", &r.Sig),
			F("Attrs", &r.Attrs),
			F("GC", &r.GC),
			F("Prefix", &r.Prefix),
			F("Prologue", &r.Prologue),
			F("Personality", &r.Personality),
		}
	})
	Declare(c, func(r *ir.Linkage) Fields {
		return Fields{
			F("Keywords", &r.Keywords),
			F("AddrSpace", &r.AddrSpace),
			F("Align", &r.Align),
			F("Comdat", &r.Comdat),
			F("Placement", &r.Placement),
			F("Meta", &r.Meta),
		}
	})
	Declare(c, func(r *ir.Misnumber) Fields {
		return Fields{F("Value", &r.Value), F("Written", &r.Written), F("Expected", &r.Expected), F("Pos", &r.Pos)}
	})
	Declare(c, func(r *ir.GlobalProps) Fields {
		return Fields{
			F("Linkage", &r.Linkage),
			F("Kind", &r.Kind),
			F("Constant", &r.Constant),
			F("ValueType", &r.ValueType),
			F("Init", &r.Init),
			F("Attrs", &r.Attrs),
		}
	})
	Declare(c, func(r *ir.ModuleProps) Fields {
		return Fields{
			F("ID", &r.ID),
			F("SourceFile", &r.SourceFile),
			F("DataLayout", &r.DataLayout),
			F("Triple", &r.Triple),
			F("Asm", &r.Asm),
			F("Comdats", &r.Comdats),
			F("Groups", &r.Groups),
			F("Named", &r.Named),
			F("Trailer", &r.Trailer),
		}
	})
	Declare(c, func(r *ir.Comdat) Fields {
		return Fields{F("Name", &r.Name), F("Selection", &r.Selection)}
	})
}

func (c *Codec) declareMetadata() {
	declareKind[*ir.Node](c, "*ir.Node")
	declareKind[ir.MDString](c, "ir.MDString")
	declareKind[ir.MDWord](c, "ir.MDWord")
	declareKind[ir.MDValue](c, "ir.MDValue")
	declareKind[ir.MDOperand](c, "ir.MDOperand")
	Declare(c, func(r *ir.Node) Fields {
		return Fields{F("ID", &r.ID), F("Distinct", &r.Distinct), F("Kind", &r.Kind), F("Fields", &r.Fields)}
	})
	Declare(c, func(r *ir.Field) Fields {
		return Fields{F("Name", &r.Name), F("Value", &r.Value)}
	})
	Declare(c, func(r *ir.MDValue) Fields {
		return Fields{F("Value", &r.Value)}
	})
	Declare(c, func(r *ir.MetaValue) Fields {
		return Fields{F("Metadata", &r.Metadata)}
	})
	Declare(c, func(r *ir.Attachment) Fields {
		return Fields{F("Kind", &r.Kind), F("Node", &r.Node)}
	})
	Declare(c, func(r *ir.NamedNodes) Fields {
		return Fields{F("Name", &r.Name), F("Nodes", &r.Nodes)}
	})
	Declare(c, func(r *ir.DebugRecord) Fields {
		return Fields{F("Kind", &r.Kind), F("Args", &r.Args), F("Intrinsic", &r.Intrinsic)}
	})
}

func declareEdit[T ir.Edit](c *Codec, name string, fields func(*T) Fields) {
	declareKind[T](c, name)
	Declare(c, fields)
}

func (c *Codec) declareEdits() {
	declareEdit(c, "ir.PlaceInstr", func(r *ir.PlaceInstr) Fields {
		return Fields{F("Instr", &r.Instr), F("Block", &r.Block), F("Before", &r.Before)}
	})
	declareEdit(c, "ir.PlaceBlock", func(r *ir.PlaceBlock) Fields {
		return Fields{F("Block", &r.Block), F("Func", &r.Func), F("Before", &r.Before)}
	})
	declareEdit(c, "ir.PlaceSymbol", func(r *ir.PlaceSymbol) Fields {
		return Fields{F("Symbol", &r.Symbol), F("Present", &r.Present), F("Before", &r.Before)}
	})
	declareEdit(c, "ir.SetOperand", func(r *ir.SetOperand) Fields {
		return Fields{F("Instr", &r.Instr), F("Index", &r.Index), F("Value", &r.Value)}
	})
	declareEdit(c, "ir.SetOperands", func(r *ir.SetOperands) Fields {
		return Fields{F("Instr", &r.Instr), F("From", &r.From), F("Values", &r.Values)}
	})
	declareEdit(c, "ir.SetProps", func(r *ir.SetProps) Fields {
		return Fields{F("Instr", &r.Instr), F("Props", &r.Props)}
	})
	declareEdit(c, "ir.SetLocalName", func(r *ir.SetLocalName) Fields {
		return Fields{F("Value", &r.Value), F("Name", &r.Name)}
	})
	declareEdit(c, "ir.SetSymbolName", func(r *ir.SetSymbolName) Fields {
		return Fields{F("Symbol", &r.Symbol), F("Name", &r.Name), F("Numbered", &r.Numbered)}
	})
	declareEdit(c, "ir.SetHeader", func(r *ir.SetHeader) Fields {
		return Fields{F("Func", &r.Func), F("Header", &r.Header)}
	})
	declareEdit(c, "ir.SwapDefinition", func(r *ir.SwapDefinition) Fields {
		return Fields{F("Func", &r.Func), F("Other", &r.Other)}
	})
	declareEdit(c, "ir.SetGlobal", func(r *ir.SetGlobal) Fields {
		return Fields{F("Global", &r.Global), F("Props", &r.Props)}
	})
	declareEdit(c, "ir.PlaceType", func(r *ir.PlaceType) Fields {
		return Fields{F("Type", &r.Type), F("Present", &r.Present)}
	})
	declareEdit(c, "ir.SetStruct", func(r *ir.SetStruct) Fields {
		return Fields{F("Type", &r.Type), F("Fields", &r.Fields), F("Packed", &r.Packed), F("Opaque", &r.Opaque)}
	})
	declareEdit(c, "ir.PlaceNode", func(r *ir.PlaceNode) Fields {
		return Fields{F("Node", &r.Node), F("Present", &r.Present), F("NextID", &r.NextID)}
	})
	declareEdit(c, "ir.SetNode", func(r *ir.SetNode) Fields {
		return Fields{F("Node", &r.Node), F("Contents", &r.Contents)}
	})
	declareEdit(c, "ir.SetGroup", func(r *ir.SetGroup) Fields {
		return Fields{F("Group", &r.Group), F("Attrs", &r.Attrs)}
	})
	declareEdit(c, "ir.SetModule", func(r *ir.SetModule) Fields {
		return Fields{F("Props", &r.Props)}
	})
	declareEdit(c, "ir.ReplaceModule", func(r *ir.ReplaceModule) Fields {
		return Fields{F("Module", &r.Module)}
	})
}
