package sil

import (
	"fmt"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// debugInfo makes the debug information that lets other commands speak in the file's own terms.
type debugInfo struct {
	module   *ir.Module
	count    int
	file     *ir.Node
	unit     *ir.Node
	globals  *ir.Node
	types    map[string]*ir.Node
	unfilled []func()
	latest   struct {
		pos        diag.Pos
		scope, loc *ir.Node
	}
}

func word[T string | int | uint64](name string, v T) ir.Field {
	return ir.Field{Name: name, Value: ir.MDWord(fmt.Sprint(v))}
}

func text(name, s string) ir.Field { return ir.Field{Name: name, Value: ir.MDString(s)} }

func child(name string, n *ir.Node) ir.Field {
	if n == nil {
		return ir.Field{Name: name}
	}
	return ir.Field{Name: name, Value: n}
}

func emptyExpression() *ir.Node { return &ir.Node{ID: ir.Inline, Kind: "DIExpression"} }

func (d *debugInfo) node(kind string, fields ...ir.Field) *ir.Node {
	n := &ir.Node{ID: d.count, Kind: kind, Fields: fields}
	d.count++
	d.module.AppendNode(n)
	return n
}

func (d *debugInfo) distinct(kind string, fields ...ir.Field) *ir.Node {
	n := d.node(kind, fields...)
	n.Distinct = true
	return n
}

func newDebugInfo(m *ir.Module, src *diag.Source) *debugInfo {
	d := &debugInfo{module: m, types: map[string]*ir.Node{}}
	d.file = d.node("DIFile", text("filename", src.Name), text("directory", ""))
	d.globals = d.node("")
	d.unit = d.distinct("DICompileUnit", word("language", "DW_LANG_Swift"), child("file", d.file), text("producer", "irlab"),
		word("emissionKind", "FullDebug"), child("globals", d.globals))
	number := func(n int64) ir.Field { return ir.Field{Value: ir.MDValue{Value: ir.NewInt(ir.I32, n)}} }
	m.Named = []ir.NamedNodes{
		{Name: "llvm.dbg.cu", Nodes: []*ir.Node{d.unit}},
		{Name: "llvm.module.flags", Nodes: []*ir.Node{d.node("", number(2), text("", "Debug Info Version"), number(3))}},
	}
	return d
}

func (d *debugInfo) location(pos diag.Pos, scope *ir.Node) *ir.Node {
	if d.latest.pos != pos || d.latest.scope != scope {
		d.latest.pos, d.latest.scope = pos, scope
		d.latest.loc = d.node("DILocation", word("line", pos.Line()), child("scope", scope))
	}
	return d.latest.loc
}

func (d *debugInfo) describeGlobal(v *variable) {
	variable := d.distinct("DIGlobalVariable", text("name", v.name.text), child("scope", d.unit), child("file", d.file),
		word("line", v.name.pos.Line()), child("type", d.typeOf(v.typ)), word("isLocal", "false"), word("isDefinition", "true"))
	n := d.node("DIGlobalVariableExpression", child("var", variable), child("expr", emptyExpression()))
	v.global.Meta = ir.Attachments{{Kind: "dbg", Node: n}}
	d.globals.Fields = append(d.globals.Fields, child("", n))
}

func (d *debugInfo) describeFunction(f *ir.Func, t *typ, pos diag.Pos) *ir.Node {
	types := []ir.Field{{}}
	if !t.elem.isVoid() {
		types[0] = child("", d.typeOf(t.elem))
	}
	for _, param := range t.parts {
		types = append(types, child("", d.typeOf(param)))
	}
	n := d.distinct("DISubprogram", text("name", f.Name()), child("scope", d.file), child("file", d.file), word("line", pos.Line()),
		child("type", d.node("DISubroutineType", child("types", d.node("", types...)))), word("spFlags", "DISPFlagDefinition"), child("unit", d.unit))
	f.Meta = ir.Attachments{{Kind: "dbg", Node: n}}
	return n
}

// local describes a variable; argument counts parameters from 1, and is 0 for any other.
func (d *debugInfo) local(name string, t *typ, argument int, pos diag.Pos, scope *ir.Node) *ir.Node {
	fields := []ir.Field{text("name", name), word("arg", argument), child("scope", scope), child("file", d.file), word("line", pos.Line()), child("type", d.typeOf(t))}
	if argument == 0 || argument > 0xffff {
		fields = append(fields[:1], fields[2:]...)
	}
	return d.node("DILocalVariable", fields...)
}

// typeOf describes a type. Members are filled in from a queue, so that a long chain of classes
// makes no deep recursion.
func (d *debugInfo) typeOf(t *typ) *ir.Node {
	n := d.shellOf(t)
	for ; len(d.unfilled) > 0; d.unfilled = d.unfilled[1:] {
		d.unfilled[0]()
	}
	return n
}

func (d *debugInfo) bits(t *ir.Type) uint64 { return d.module.Layout().Size(t) * 8 }

func (d *debugInfo) shellOf(t *typ) *ir.Node {
	if n := d.types[t.name]; n != nil {
		return n
	}
	var n *ir.Node
	switch {
	case t.kind == intType || t.kind == floatType:
		n = d.node("DIBasicType", text("name", t.name), word("size", d.bits(t.ir)), word("encoding", encodingOf(t)))
	case t.kind == classType:
		n = d.pointer(t.name, d.record("DW_TAG_class_type", t.name, t.decl.layout, membersOf(t.decl)))
	case t.kind == structType:
		n = d.record("DW_TAG_structure_type", t.name, t.ir, membersOf(t.decl))
	case t.isNullable():
		n = d.node("DIDerivedType", word("tag", "DW_TAG_typedef"), text("name", t.name), child("baseType", d.shellOf(t.elem)))
	case t.ir == ir.Ptr && t.elem != nil && t.kind != functionType:
		n = d.pointer(t.name, d.shellOf(t.elem))
	case t.ir == ir.Ptr:
		n = d.pointer(t.name, nil)
	default:
		n = d.record("DW_TAG_structure_type", t.name, t.ir, partsOf(t))
	}
	d.types[t.name] = n
	return n
}

func encodingOf(t *typ) string {
	switch {
	case t.kind == floatType:
		return "DW_ATE_float"
	case t.ir == ir.I1:
		return "DW_ATE_boolean"
	case t.name == "CChar":
		return "DW_ATE_signed_char"
	case isUnsigned(t):
		return "DW_ATE_unsigned"
	}
	return "DW_ATE_signed"
}

func (d *debugInfo) pointer(name string, to *ir.Node) *ir.Node {
	return d.node("DIDerivedType", word("tag", "DW_TAG_pointer_type"), text("name", name), child("baseType", to), word("size", d.bits(ir.Ptr)))
}

// A member is a field of a record, in the order of the IR struct.
type member struct {
	name string
	typ  *typ
}

func membersOf(n *nominal) []member {
	var members []member
	if n.typ.kind == classType {
		members = []member{{"_class", metatypeOf(n.typ)}, {"_references", &typ{kind: intType, name: "Int", ir: ir.I64}}}
	}
	for _, v := range n.stored {
		members = append(members, member{v.name.text, v.typ})
	}
	return members
}

func partsOf(t *typ) (members []member) {
	switch t.kind {
	case stringType:
		char := &typ{kind: intType, name: "CChar", ir: ir.I8}
		return []member{{"bytes", &typ{kind: pointerType, name: "UnsafePointer<CChar>", ir: ir.Ptr, elem: char}}, {"count", &typ{kind: intType, name: "Int", ir: ir.I64}}}
	case optionalType:
		return []member{{"value", t.elem}, {"isSome", &typ{kind: intType, name: "Bool", ir: ir.I1}}}
	}
	for i, part := range t.parts {
		members = append(members, member{fmt.Sprint(i), part})
	}
	return members
}

func (d *debugInfo) record(tag, name string, layout *ir.Type, members []member) *ir.Node {
	elements := d.node("")
	d.unfilled = append(d.unfilled, func() {
		for i, m := range members {
			n := d.node("DIDerivedType", word("tag", "DW_TAG_member"), text("name", m.name), child("baseType", d.shellOf(m.typ)),
				word("size", d.bits(m.typ.ir)), word("offset", d.module.Layout().Struct(layout).Offsets[i]*8))
			elements.Fields = append(elements.Fields, child("", n))
		}
	})
	return d.distinct("DICompositeType", word("tag", tag), text("name", name), word("size", d.bits(layout)), child("elements", elements))
}
