// Package codegen turns a lowered program into calls to libgccjit.
//
// Registers become local variables, and each operation an assignment that carries its
// instruction's place. Integers are computed without sign in the next C width up, with the spare
// bits zero; those past 128 bits are arrays of words. Memory is reached through byte pointers, with
// no assumption of alignment or type. Nothing here loads the library: see package gccjit.
package codegen

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

// A Unit is the input of one compilation, and what is needed to make sense of its result.
type Unit struct {
	Tape *jit.Tape
	// Places has the instruction behind each position in the debug information.
	Places map[Place]*ir.Instr
	// Linked has the symbols that were needed, by their names in the object.
	Linked map[string]*lower.Symbol

	// The rest is set by [Runnable] alone.

	// Stops are the faults that the code can raise itself. It raises number n with an illegal
	// instruction, while rax holds StopTag plus n.
	Stops []*engine.Fault
	// Block is what to give to the entry function. It has the arguments, and room for the result,
	// which is left at its start as the words of each scalar in turn.
	Block []byte
}

// StopTag marks a trap as one of [Unit.Stops].
const StopTag = 0x69726c62 << 32

// A generator holds the state of making one Unit.
type generator struct {
	*Unit
	*lower.Program
	t           *jit.Tape
	run         *Run   // nil when the code is for other programs
	size        int    // operations so far
	mostSelects int    // in any one block
	hash        uint32 // see moduleHash

	names     *cabi.Names
	symbols   map[*lower.Symbol]*symbol
	imports   map[string]*symbol
	aliased   map[*lower.Symbol]bool
	types     map[typeKey]jit.Ref
	constants map[constantKey]jit.Ref
	builtins  map[string]*builtin
	places    places
	fuel      jit.Ref // the variable that counts down the steps, if they are limited
	block     jit.Ref // the variable that points to Unit.Block
}

// A symbol is a function or variable as libgccjit knows it.
type symbol struct {
	name      string
	ref       jit.Ref // what the code refers to
	isFunc    bool
	isLiteral bool // ref is then the address of a string, and not a variable
	prototype prototype

	body   jit.Ref // of a defined function; it differs from ref if the name is an assembler alias
	params []jit.Ref
	layout []segment // of a defined variable
	typ    jit.Ref
}

// implicitNames are the functions that GCC may call of its own accord, so that no internal one may have the name.
const implicitNames = "memcpy memmove memset memcmp strlen malloc calloc abort fmod fmodf fmodl sqrt sqrtf sqrtl floor floorf floorl " +
	"ceil ceilf ceill trunc truncf truncl round roundf roundl nearbyint nearbyintf nearbyintl fmin fminf fminl fmax fmaxf fmaxl fma fmaf fmal"

func newGenerator(p *lower.Program, run *Run) *generator {
	t := &jit.Tape{}
	return &generator{
		Unit:    &Unit{Tape: t, Places: map[Place]*ir.Instr{}, Linked: map[string]*lower.Symbol{}},
		Program: p, t: t, run: run, names: cabi.NewNames(implicitNames, EntryName),
		symbols: map[*lower.Symbol]*symbol{}, imports: map[string]*symbol{}, aliased: map[*lower.Symbol]bool{},
		types: map[typeKey]jit.Ref{}, constants: map[constantKey]jit.Ref{}, builtins: map[string]*builtin{},
		places: newPlaces(),
	}
}

// Library makes code for other programs: all that the module exports, under its own names.
// Whatever is unsupported or unfinished in that is an error.
func Library(p *lower.Program, debug bool) (*Unit, error) {
	g := newGenerator(p, nil)
	needed := cabi.Reach(p, cabi.Exports(p))
	if err := cabi.Check(p, needed); err != nil {
		return nil, err
	}
	if err := cabi.CheckNames(p, needed, true); err != nil {
		return nil, err
	}
	g.define(needed)
	for alias, s := range cabi.Aliases(p) {
		g.export(alias, alias.Name(), g.symbols[s].name)
	}
	g.structors(".init_array", p.Constructors())
	g.options(needed, debug)
	return g.Unit, nil
}

// define makes the code and data of the symbols.
func (g *generator) define(needed []*lower.Symbol) {
	// Names that the linker sees are not ours to choose, so they are taken first.
	public := func(s *lower.Symbol) bool { return cabi.IsImported(s) || g.exports(s) }
	for _, s := range needed {
		if public(s) && !g.names.Taken(cabi.LinkName(s)) && cabi.Identifier(cabi.LinkName(s)) == cabi.LinkName(s) {
			g.names.New(cabi.LinkName(s))
		}
	}
	for alias, s := range cabi.Aliases(g.Program) {
		g.names.New(alias.Name())
		g.aliased[s] = true
	}
	needed = slices.DeleteFunc(slices.Clone(needed), cabi.IsImported)
	for _, s := range needed {
		if s.IsFunc {
			g.symbols[s] = g.declareFunc(s)
		} else {
			g.symbols[s] = g.declareVariable(s)
		}
	}
	for _, s := range needed {
		g.Linked[g.symbols[s].name] = s
		if s.IsFunc {
			g.function(s)
		} else if !g.symbols[s].isLiteral {
			g.initialise(s)
		}
	}
	g.structors(".fini_array", g.Destructors())
}

func (g *generator) exports(s *lower.Symbol) bool { return g.run == nil && cabi.IsExported(s.IR) }

// linkage chooses the name and kind of a definition, and exports it if it should be.
func (g *generator) linkage(s *lower.Symbol) (name string, kind jit.Int) {
	name = cabi.LinkName(s)
	if !g.exports(s) {
		name = g.names.New(name)
		if g.run == nil && g.aliased[s] {
			return g.private(name), jit.Exported // GCC does not see that the assembler needs it
		}
		return name, jit.Internal
	}
	if cabi.Identifier(name) != name {
		name = g.private(name)
	}
	g.export(s.IR, cabi.LinkName(s), name)
	return name, jit.Exported
}

// private returns a name for what GCC must export and no other object should see. It is unlike
// those of other modules, since several may be linked into one program.
func (g *generator) private(stem string) string {
	name := g.names.New(fmt.Sprintf("%s_%08x", stem, g.moduleHash()))
	g.assemble(".hidden %s", name)
	return name
}

// export gives a definition its public name, binding and visibility.
func (g *generator) export(v ir.GlobalValue, public, name string) {
	public, _ = cabi.AsmName(public)
	if public != name {
		g.assemble(".globl %s\n.set %[1]s, %s", public, name)
	}
	if cabi.IsMergeable(v) {
		g.assemble(".weak %s", public)
	}
	if v.Link().Keywords.Has("hidden") {
		g.assemble(".hidden %s", public)
	}
}

func (g *generator) assemble(format string, args ...any) {
	g.t.Context("add_top_level_asm", jit.Ref(0), jit.String(fmt.Sprintf(format, args...)))
}

// linkedStatically are in the part of glibc that is an archive, from which a weak reference takes nothing.
var linkedStatically = []string{"atexit", "at_quick_exit", "pthread_atfork", "stat", "fstat", "lstat", "mknod"}

// importName returns what to call a symbol of another object. In a run every import is weak, so
// that a missing one is an error only when it is used.
func (g *generator) importName(public string, weak bool) string {
	name := public
	spelled, _ := cabi.AsmName(public)
	if spelled != public {
		name = g.names.New(public)
		g.assemble(".set %s, %s", name, spelled)
	}
	if weak || g.run != nil && !slices.Contains(linkedStatically, public) {
		g.assemble(".weak %s", spelled)
	}
	return name
}

// structors has the loader call some functions in order.
func (g *generator) structors(section string, list []*lower.Symbol) {
	if len(list) == 0 {
		return
	}
	name := g.private("irlab" + strings.ReplaceAll(section, ".", "_"))
	f := g.newFunction(g.t.New("function", jit.Exported, g.basic(jit.Void), jit.String(name), jit.Int(0), jit.List{}, jit.Int(0)))
	f.callEach(list)
	f.returnVoid()
	g.assemble(".pushsection %s,\"aw\"\n.balign 8\n.quad %s\n.popsection", section, name)
}

// trackedSize is the most operations for which GCC follows variables through optimisation, which is slow.
const trackedSize = 2000

// optimisedSelects is the most selects in one block for which GCC optimises. It sees each as a branch, and
// takes minutes over the hundreds that come from a long vector with an index that is not a constant.
const optimisedSelects = 200

func (g *generator) options(needed []*lower.Symbol, debug bool) {
	level := jit.Int(2)
	if g.mostSelects > optimisedSelects {
		level = 0
	}
	g.t.Context("set_int_option", jit.OptimizationLevel, level)
	g.t.Context("set_bool_allow_unreachable_blocks", jit.Int(1))
	// No flag turns on an optimisation that -O2 lacks: those are the ones that are least tested.
	flags := []string{
		"-fno-strict-aliasing", "-fwrapv-pointer", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math",
		"-fno-semantic-interposition", "-fno-delete-null-pointer-checks", "-fno-isolate-erroneous-paths-dereference",
		"-fno-aggressive-loop-optimizations", "-w",
		// Even at plain -O2, GCC 12 vectorises wrongly a loop with one induction variable for each
		// lane, which is what the lowering makes of a loop that LLVM has vectorised.
		"-fno-tree-loop-vectorize",
		"-fno-optimize-strlen", // that pass crashes in libgccjit 12
	}
	if g.run != nil {
		// A fault must be blamed on the instruction that made it, and on the calls that led there.
		flags = append(flags, "-fno-optimize-sibling-calls", "-fno-ipa-icf", "-fno-crossjumping", "-fno-tree-tail-merge", "-fstack-clash-protection")
	}
	if debug {
		g.t.Context("set_bool_option", jit.DebugInfo, jit.Int(1))
		if g.size > trackedSize {
			flags = append(flags, "-fno-var-tracking")
		}
	}
	for _, flag := range flags {
		g.t.Context("add_command_line_option", jit.String(flag))
	}
	libraries := []string{"-Wl,--no-as-needed", "-lm", "-Wl,--export-dynamic", "-Wl,-z,noexecstack"}
	if g.run != nil {
		libraries = append(libraries, "-lgcc_s") // for __divdc3 and the like, which as weak imports the archive does not give
	}
	if slices.ContainsFunc(needed, isFromCXX) {
		libraries = append(libraries, "-l:libstdc++.so.6")
	}
	for _, option := range libraries {
		g.t.Context("add_driver_option", jit.String(option))
	}
}

func isFromCXX(s *lower.Symbol) bool {
	return cabi.IsImported(s) && (strings.HasPrefix(s.Name, "_Z") || strings.HasPrefix(s.Name, "__cxa_") || s.Name == "__dynamic_cast")
}
