// Package irbuilder writes a C++ program that builds a module with the IRBuilder of LLVM 19 to 22.
package irbuilder

import (
	"cmp"
	"fmt"
	"strings"

	"irlab/internal/engine/emit/recipe"
	"irlab/internal/ir"
	"irlab/internal/ir/dialect"
)

const about = `Builds an LLVM module with IRBuilder, verifies it and prints it. For LLVM 19 to 22:

  g++ -std=c++17 build.cpp $(llvm-config --cppflags --ldflags --libs core --system-libs)`

const opening = `
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/ConstantRangeList.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/NoFolder.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/ModRef.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

struct Generator {
  LLVMContext context;
  Module module{%s, context};
  // The usual IRBuilder<> would fold an instruction whose operands are constants.
  IRBuilder<NoFolder> builder{context};
`

const closing = `
  // Some intrinsics have changed their names or arguments since LLVM 19.
  for (Function &f : make_early_inc_range(generator.module))
    UpgradeCallsToIntrinsic(&f);
  if (verifyModule(generator.module, &errs()))
    return 1;
  generator.module.print(outs(), nullptr);
  return 0;
}
`

// reserved has the keywords of C++, and the names and macros that a variable must not hide or be.
const reserved = `alignas alignof and asm auto bitand bitor bool break case catch char class compl concept const consteval
	constexpr constinit continue decltype default delete do double else enum explicit export extern false float for friend
	goto if inline int long mutable namespace new noexcept not nullptr operator or private protected public register
	requires return short signed sizeof static struct switch template this throw true try typedef typeid typename typeof
	union unsigned using virtual void volatile while xor errno stdin stdout stderr linux unix i386 std llvm
	context module builder cast declare`

type emitter struct {
	*dialect.Copy
	at       ir.GlobalValue
	names    *recipe.Names
	ids      map[ir.Value]string
	structs  map[*ir.Type]string
	nodes    map[*ir.Node]string
	attrSets map[string]string // from the code that makes one
	plain    recipe.Words
	early    map[*ir.Func]bool // its blocks are members

	members, attrs, declare, bodies, calls recipe.Code
}

// Emit returns the program for a valid module, and names what it leaves out.
func Emit(m *ir.Module) (program string, omitted []string, err error) {
	c, err := dialect.NewCopy(m)
	if err != nil {
		return "", nil, err
	}
	e := &emitter{
		Copy: c, names: recipe.NewNames(reserved), ids: map[ir.Value]string{}, structs: map[*ir.Type]string{},
		nodes: map[*ir.Node]string{}, attrSets: map[string]string{}, early: recipe.AddressTaken(c.Module),
		plain: recipe.NewWords(plainAttrs),
	}
	defer dialect.Catch("the API that LLVM 19 to 22 share", &e.at, &err)
	e.members.Indent = "  "
	e.attrs.Indent = "  "
	e.declare.Indent = "    "
	e.calls.Indent = "  "
	c.StripDebugInfo()
	c.RestoreArguments()
	c.FoldMemoryWords()
	e.module()
	parts := []string{
		recipe.Preface(about, c.Omitted()), fmt.Sprintf(opening, quote(cmp.Or(m.ID, "module"))),
		section(&e.members), section(&e.attrs), "\n  void declare() {\n", e.declare.String(), "  }\n", e.bodies.String(),
		"};\n\nint main() {\n  Generator generator;\n  generator.declare();\n", e.calls.String(), closing,
	}
	return strings.Join(parts, ""), c.Omitted(), nil
}

func section(c *recipe.Code) string {
	if c.Len() == 0 {
		return ""
	}
	return "\n" + c.String()
}

// quote returns a C++ string literal. Question marks are escaped for fear of trigraphs.
func quote(s string) string {
	b := []byte{'"'}
	for _, c := range []byte(s) {
		switch {
		case c == '"' || c == '\\' || c == '?':
			b = append(b, '\\', c)
		case c == '\n':
			b = append(b, `\n`...)
		case c < ' ' || c > '~':
			b = fmt.Appendf(b, `\%03o`, c)
		default:
			b = append(b, c)
		}
	}
	if literal := string(b) + `"`; !strings.Contains(s, "\x00") {
		return literal
	}
	return fmt.Sprintf(`StringRef(%s", %d)`, b, len(s))
}

func (e *emitter) module() {
	m := e.Module
	e.target()
	for _, t := range m.Types() {
		name := ", " + quote(t.Name)
		if t.Numbered {
			name = ""
		}
		e.structs[t] = e.names.New(t.Name, "struct", "Ty")
		e.members.Line("StructType *%s = StructType::create(context%s);", e.structs[t], name)
	}
	for _, t := range m.Types() {
		if !t.Opaque {
			e.declare.Line("%s->setBody({%s}, /*isPacked=*/%t);", e.structs[t], recipe.List(t.Fields, e.typ), t.Packed)
		}
	}
	for g := range m.Symbols() {
		e.at, e.ids[g] = g, e.names.Global(g)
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

func (e *emitter) target() {
	m, out := e.Module, &e.declare
	if m.SourceFile != "" {
		out.Line("module.setSourceFileName(%s);", quote(m.SourceFile))
	}
	if m.DataLayout != "" {
		out.Line("module.setDataLayout(UpgradeDataLayoutString(%s, %s));", quote(m.DataLayout), quote(m.Triple))
	}
	if m.Triple != "" {
		out.WriteString("#if LLVM_VERSION_MAJOR >= 21\n")
		out.Line("module.setTargetTriple(Triple(%s));\n#else", quote(m.Triple))
		out.Line("module.setTargetTriple(%s);\n#endif", quote(m.Triple))
	}
	for _, line := range m.Asm {
		out.Line("module.appendModuleInlineAsm(%s);", quote(line))
	}
	for _, c := range m.Comdats {
		if c.Selection != "any" {
			kind := recipe.NewWords("ExactMatch Largest NoDeduplicate SameSize").Get(c.Selection)
			out.Line("module.getOrInsertComdat(%s)->setSelectionKind(Comdat::%s);", quote(c.Name), kind)
		}
	}
}

var linkages = map[string]string{
	"private": "Private", "internal": "Internal", "available_externally": "AvailableExternally", "linkonce": "LinkOnceAny",
	"linkonce_odr": "LinkOnceODR", "weak": "WeakAny", "weak_odr": "WeakODR", "common": "Common", "appending": "Appending",
	"extern_weak": "ExternalWeak",
}

// create makes the member for a global. What it refers to is given later, by describe.
func (e *emitter) create(g ir.GlobalValue) {
	linkage := "External"
	for _, a := range g.Link().Keywords {
		linkage = cmp.Or(linkages[a.Name], linkage)
	}
	linkage = "GlobalValue::" + linkage + "Linkage"
	id := e.ids[g]
	name := quote(recipe.Name(g))
	space := g.Link().AddrSpace
	switch g := g.(type) {
	case *ir.Func:
		if space != 0 {
			linkage += fmt.Sprint(", ", space)
		}
		e.members.Line("Function *%s = Function::Create(%s, %s, %s, &module);", id, e.typ(g.Sig), linkage, name)
		for _, b := range g.Blocks() {
			if e.early[g] {
				e.ids[b] = e.names.New(id+"_"+ir.Ref(b), "", "")
				e.members.Line("BasicBlock *%s = BasicBlock::Create(context, %s, %s);", e.ids[b], quote(b.Name()), id)
			}
		}
	case *ir.Global:
		if g.Kind != ir.Variable {
			class := [...]string{ir.Alias: "GlobalAlias", ir.IFunc: "GlobalIFunc"}[g.Kind]
			e.members.Line("%s *%s = %[1]s::create(%[3]s, %d, %s, %s, nullptr, &module);", class, id, e.typ(g.ValueType), space, linkage, name)
			return
		}
		if space != 0 {
			name += fmt.Sprint(", nullptr, GlobalValue::NotThreadLocal, ", space)
		}
		e.members.Line("GlobalVariable *%s = new GlobalVariable(module, %s, /*isConstant=*/%t, %s, nullptr, %s);", id, e.typ(g.ValueType), g.Constant, linkage, name)
	}
}

// setters has the call that each keyword of a global stands for.
var setters = map[string]string{
	"dso_local":                 "setDSOLocal(true)",
	"hidden":                    "setVisibility(GlobalValue::HiddenVisibility)",
	"protected":                 "setVisibility(GlobalValue::ProtectedVisibility)",
	"dllimport":                 "setDLLStorageClass(GlobalValue::DLLImportStorageClass)",
	"dllexport":                 "setDLLStorageClass(GlobalValue::DLLExportStorageClass)",
	"thread_local":              "setThreadLocal(true)",
	"thread_local localdynamic": "setThreadLocalMode(GlobalValue::LocalDynamicTLSModel)",
	"thread_local initialexec":  "setThreadLocalMode(GlobalValue::InitialExecTLSModel)",
	"thread_local localexec":    "setThreadLocalMode(GlobalValue::LocalExecTLSModel)",
	"unnamed_addr":              "setUnnamedAddr(GlobalValue::UnnamedAddr::Global)",
	"local_unnamed_addr":        "setUnnamedAddr(GlobalValue::UnnamedAddr::Local)",
	"externally_initialized":    "setExternallyInitialized(true)",
}

func (e *emitter) describe(g ir.GlobalValue) {
	l := g.Link()
	set := func(format string, args ...any) { e.declare.Line("%s->%s;", e.ids[g], fmt.Sprintf(format, args...)) }
	for _, a := range l.Keywords {
		if call := setters[strings.TrimSpace(a.Name+" "+a.Arg)]; call != "" {
			set("%s", call)
		}
	}
	for _, a := range l.Placement {
		if setter := recipe.NewWords("Section Partition").Get(a.Name); setter != "" {
			set("set%s(%s)", setter, quote(a.Arg))
		} else {
			e.Omit("attributes", a.Name)
		}
	}
	if l.Comdat != "" {
		set("setComdat(module.getOrInsertComdat(%s))", quote(l.Comdat))
	}
	if l.Align != 0 {
		set("setAlignment(Align(%d))", l.Align)
	}
	for _, a := range l.Meta {
		set("addMetadata(%s, *%s)", quote(a.Kind), e.nodes[a.Node])
	}
	switch g := g.(type) {
	case *ir.Global:
		if g.Init != nil {
			set("set%s(%s)", [...]string{"Initializer", "Aliasee", "Resolver"}[g.Kind], e.value(g.Init))
		}
		if len(g.Attrs) > 0 {
			set("setAttributes(%s)", e.attrSet(g.Attrs))
		}
	case *ir.Func:
		for _, call := range e.callAttrs(&g.Attrs) {
			set("%s", call)
		}
		if g.GC != "" {
			set("setGC(%s)", quote(g.GC))
		}
		for i, v := range []ir.Value{g.Prefix, g.Prologue, g.Personality} {
			if v != nil {
				set("set%s(%s)", [...]string{"PrefixData", "PrologueData", "PersonalityFn"}[i], e.value(v))
			}
		}
	}
}

// metadata makes the nodes. One on a cycle is made distinct, with a gap that is filled in later.
func (e *emitter) metadata() {
	nodes := dialect.UsedNodes(e.Module)
	made := map[*ir.Node]bool{}
	for i, n := range nodes {
		e.nodes[n] = e.names.New(fmt.Sprint("node", i), "", "")
	}
	for _, n := range nodes {
		distinct, members := n.Distinct, make([]string, len(n.Fields))
		for i, f := range n.Fields {
			members[i] = e.metadataValue(f.Value)
			if child, ok := f.Value.(*ir.Node); ok && !made[child] {
				e.declare.Line("%s->replaceOperandWith(%d, %s);", e.nodes[n], i, members[i])
				distinct, members[i] = true, "nullptr"
			}
		}
		get := "get"
		made[n] = true
		if distinct {
			get = "getDistinct"
		}
		e.members.Line("MDNode *%s = MDNode::%s(context, {%s});", e.nodes[n], get, strings.Join(members, ", "))
	}
	for _, named := range e.Module.Named {
		if len(named.Nodes) == 0 {
			e.declare.Line("module.getOrInsertNamedMetadata(%s);", quote(named.Name))
		}
		for _, n := range named.Nodes {
			e.declare.Line("module.getOrInsertNamedMetadata(%s)->addOperand(%s);", quote(named.Name), e.nodes[n])
		}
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
		return "MDString::get(context, " + quote(string(m)) + ")"
	case ir.MDValue:
		return "ValueAsMetadata::get(" + e.value(m.Value) + ")"
	}
	return "nullptr"
}
