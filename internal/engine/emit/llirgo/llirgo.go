// Package llirgo writes a Go program that builds a module with github.com/llir/llvm.
package llirgo

import (
	"fmt"
	"go/format"
	"go/scanner"
	"go/token"
	"strings"

	"irlab/internal/engine/emit/recipe"
	"irlab/internal/ir"
	"irlab/internal/ir/dialect"
	"irlab/internal/ir/llirconv"
)

const about = `Builds an LLVM module with llir/llvm and prints it, with the typed pointers of LLVM 14:

	go mod init build && go get github.com/llir/llvm/ir@v0.3.6 && go run .`

// reserved has the keywords of Go, and the names that a variable must not hide.
const reserved = `break case chan const continue default defer else fallthrough for func go goto if import interface map
	package range return select struct switch type var nil true false append panic error any string byte init main
	fmt ir types constant enum metadata value m must declare`

const must = `
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
`

type emitter struct {
	*dialect.Copy
	at      ir.GlobalValue
	names   *recipe.Names
	words   recipe.Words
	ids     map[ir.Value]string
	structs map[*ir.Type]string
	nodes   map[*ir.Node]string
	groups  map[*ir.AttrGroup]string
	comdats map[string]string
	written map[*ir.Instr]bool
	early   map[*ir.Func]bool // its blocks are variables of the package

	vars, declare, bodies, calls recipe.Code
}

// Emit returns the program for a valid module, and names what it leaves out.
func Emit(m *ir.Module) (program string, omitted []string, err error) {
	c, err := dialect.NewCopy(m)
	if err != nil {
		return "", nil, err
	}
	c.StripDebugInfo()
	if err := c.TypePointers(llirconv.KeepsFloat); err != nil {
		return "", nil, err
	}
	e := &emitter{
		Copy: c, names: recipe.NewNames(reserved), words: recipe.NewWords(enumWords), early: recipe.AddressTaken(c.Module),
		ids: map[ir.Value]string{}, structs: map[*ir.Type]string{}, nodes: map[*ir.Node]string{},
		groups: map[*ir.AttrGroup]string{}, comdats: map[string]string{}, written: map[*ir.Instr]bool{},
	}
	defer dialect.Catch("llir/llvm", &e.at, &err)
	e.module()
	code := "var (\nm = ir.NewModule()\n\n" + e.vars.String() + ")\n\nfunc main() {\ndeclare()\n" + e.calls.String() +
		"fmt.Print(m)\n}\n\nfunc declare() {\n" + e.declare.String() + "}\n" + e.bodies.String()
	source, err := format.Source([]byte(recipe.Preface(about, c.Omitted()) + complete(code)))
	return string(source), c.Omitted(), err
}

// complete adds the package clause, and the imports and the helper that code uses.
func complete(code string) string {
	used := map[string]bool{}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind == token.IDENT {
			used[text] = true
		}
	}
	head := "package main\n\nimport (\n\"fmt\"\n\n\"github.com/llir/llvm/ir\"\n"
	for _, name := range []string{"constant", "enum", "metadata", "types", "value"} {
		if used[name] {
			head += `"github.com/llir/llvm/ir/` + name + "\"\n"
		}
	}
	if used["must"] {
		code += must
	}
	return head + ")\n\n" + code
}

func (e *emitter) module() {
	m := e.Module
	for _, field := range [][2]string{{"SourceFilename", m.SourceFile}, {"DataLayout", m.DataLayout}, {"TargetTriple", m.Triple}} {
		if field[1] != "" {
			e.declare.Line("m.%s = %q", field[0], field[1])
		}
	}
	if len(m.Asm) > 0 {
		e.declare.Line("m.ModuleAsms = %#v", m.Asm)
	}
	for _, t := range m.Types() {
		e.structs[t] = e.names.New(t.Name, "struct", "Ty")
	}
	for _, t := range m.Types() {
		e.vars.Line("%s = m.NewTypeDef(%q, %s).(*types.StructType)", e.structs[t], t.Name, e.structBody(t))
	}
	for _, c := range m.Comdats {
		e.comdats[c.Name] = e.names.New(c.Name, "c", "Comdat")
		e.vars.Line("%s = &ir.ComdatDef{Name: %q, Kind: %s}", e.comdats[c.Name], c.Name, e.enum("SelectionKind", c.Selection))
		e.declare.Line("m.ComdatDefs = append(m.ComdatDefs, %s)", e.comdats[c.Name])
	}
	for _, g := range m.Groups {
		if len(g.Attrs) > 0 {
			e.groups[g] = e.names.New(fmt.Sprint("attrs", g.ID), "", "")
			e.vars.Line("%s = &ir.AttrGroupDef{ID: %d, FuncAttrs: %s}", e.groups[g], g.ID, e.attrs("Func", g.Attrs))
			e.declare.Line("m.AttrGroupDefs = append(m.AttrGroupDefs, %s)", e.groups[g])
		}
	}
	e.symbols()
}

func (e *emitter) symbols() {
	m := e.Module
	for g := range m.Symbols() {
		e.ids[g] = e.names.Global(g)
		if f, ok := g.(*ir.Func); ok && e.early[f] {
			for _, b := range f.Blocks() {
				e.ids[b] = e.names.New(e.ids[f]+"_"+ir.Ref(b), "", "")
			}
		}
	}
	for g := range m.Symbols() {
		e.at = g
		e.create(g)
	}
	e.at = nil
	e.metadata()
	for g := range m.Symbols() {
		e.at = g
		e.describe(g)
	}
	for f := range m.Definitions() {
		e.at = f
		e.body(f)
	}
}

// create makes the variable for a global, with its whole type, on which constants depend.
func (e *emitter) create(g ir.GlobalValue) {
	id, name := e.ids[g], recipe.Name(g)
	switch g := g.(type) {
	case *ir.Func:
		args := []string{fmt.Sprintf("%q", name), e.typ(g.Result())}
		for _, p := range g.Params() {
			args = append(args, fmt.Sprintf("ir.NewParam(%q, %s)", p.Name(), e.typ(p.Type())))
		}
		e.vars.Line("%s = m.NewFunc(%s)", id, strings.Join(args, ", "))
		if g.Sig.Variadic {
			e.declare.Line("%s.Sig.Variadic = true", id)
		}
		for _, b := range g.Blocks() {
			if e.early[g] {
				e.vars.Line("%s = %s.NewBlock(%q)", e.ids[b], id, b.Name())
			}
		}
	case *ir.Global:
		if g.Kind == ir.Alias {
			e.vars.Line("%s = m.NewAlias(%q, %s)", id, name, e.value(g.Init))
			return
		}
		e.vars.Line("%s = m.NewGlobal(%q, %s)", id, name, e.typ(g.ValueType))
	}
	if space := g.Link().AddrSpace; space != 0 {
		e.declare.Line("%s.AddrSpace, %[1]s.Typ.AddrSpace = %d, %[2]d", id, space)
	}
}

// keywordFields has the field that each keyword of a global sets, apart from those of linkage.
var keywordFields = map[string]string{
	"dso_local": "Preemption", "dso_preemptable": "Preemption", "default": "Visibility", "hidden": "Visibility",
	"protected": "Visibility", "dllimport": "DLLStorageClass", "dllexport": "DLLStorageClass",
	"unnamed_addr": "UnnamedAddr", "local_unnamed_addr": "UnnamedAddr",
}

// A setter adds the statement that gives a field of some object a value.
type setter func(field string, value any)

func (e *emitter) describe(g ir.GlobalValue) {
	set := setter(func(field string, value any) { e.declare.Line("%s.%s = %v", e.ids[g], field, value) })
	e.linkage(g.Link(), set)
	switch g := g.(type) {
	case *ir.Global:
		if g.Constant {
			set("Immutable", true)
		}
		if g.Init == nil && !g.Keywords.Has("extern_weak") {
			set("Linkage", "enum.LinkageExternal")
		} else if g.Init != nil && g.Kind == ir.Variable {
			set("Init", e.value(g.Init))
		}
		e.callAttrs(&ir.CallAttrs{Fn: g.Attrs}, set)
	case *ir.Func:
		e.callAttrs(&g.Attrs, set)
		for i, attrs := range g.Attrs.Params {
			if len(attrs) > 0 {
				set(fmt.Sprintf("Params[%d].Attrs", i), e.attrs("Param", attrs))
			}
		}
		if g.GC != "" {
			set("GC", fmt.Sprintf("%q", g.GC))
		}
		for i, v := range []ir.Value{g.Prefix, g.Prologue, g.Personality} {
			if v != nil {
				set([...]string{"Prefix", "Prologue", "Personality"}[i], e.value(v))
			}
		}
	}
}

func (e *emitter) linkage(l *ir.Linkage, set setter) {
	for _, a := range l.Keywords {
		switch field := keywordFields[a.Name]; {
		case field != "":
			set(field, e.enum(field, a.Name))
		case a.Name == "thread_local" && a.Arg == "":
			set("TLSModel", "enum.TLSModelGeneric")
		case a.Name == "thread_local":
			set("TLSModel", e.enum("TLSModel", a.Arg))
		case a.Name == "externally_initialized":
			set("ExternallyInitialized", true)
		case a.Name != "external":
			set("Linkage", e.enum("Linkage", a.Name))
		}
	}
	for _, a := range l.Placement {
		set(strings.ToUpper(a.Name[:1])+a.Name[1:], fmt.Sprintf("%q", a.Arg))
	}
	if l.Comdat != "" {
		set("Comdat", e.comdats[l.Comdat])
	}
	if l.Align != 0 {
		set("Align", l.Align)
	}
	e.attachments(l.Meta, set)
}

func (e *emitter) attachments(list ir.Attachments, set setter) {
	if len(list) > 0 {
		set("Metadata", "ir.Metadata{"+recipe.List(list, func(a ir.Attachment) string {
			return fmt.Sprintf("{Name: %q, Node: %s}", a.Kind, e.nodes[a.Node])
		})+"}")
	}
}

func (e *emitter) metadata() {
	nodes := dialect.UsedNodes(e.Module)
	for i, n := range nodes {
		distinct := ""
		e.nodes[n] = e.names.New(fmt.Sprint("node", i), "", "")
		if n.Distinct {
			distinct = ", Distinct: true"
		}
		e.vars.Line("%s = &metadata.Tuple{MetadataID: %d%s}", e.nodes[n], i, distinct)
	}
	node := func(n *ir.Node) string { return e.nodes[n] }
	for _, n := range nodes {
		e.declare.Line("%s.Fields = []metadata.Field{%s}", e.nodes[n], recipe.List(n.Fields, func(f ir.Field) string { return e.metadataValue(f.Value) }))
	}
	if len(nodes) > 0 {
		e.declare.Line("m.MetadataDefs = []metadata.Definition{%s}", recipe.List(nodes, node))
	}
	for _, named := range e.Module.Named {
		e.declare.Line("m.NamedMetadataDefs[%q] = &metadata.NamedDef{Name: %[1]q, Nodes: []metadata.Node{%s}}", named.Name, recipe.List(named.Nodes, node))
	}
}

func (e *emitter) metadataValue(m ir.Metadata) string {
	switch m := m.(type) {
	case *ir.Node:
		if m.Kind != "" {
			dialect.Refuse("debug info passed to a call")
		}
		return e.nodes[m]
	case ir.MDString:
		return fmt.Sprintf("&metadata.String{Value: %q}", string(m))
	case ir.MDValue:
		return e.value(m.Value)
	}
	return "metadata.Null"
}
