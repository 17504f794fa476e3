// Package link joins modules into one, by the rules of llvm-link.
//
// It first decides which definition each name stands for, and then copies what it has chosen into
// a new module. Unlike llvm-link it keeps an internal or linkonce definition that nothing uses.
package link

import (
	"cmp"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// An Input is a module, with the name that errors call it.
type Input struct {
	Name   string
	Module *ir.Module
}

type linker struct {
	inputs []Input
	out    *ir.Module
	types  typeMap
	nodes  nodeMap

	chosen    map[string]ir.GlobalValue   // the definition or declaration that each shared name stands for
	namesakes map[string][]ir.GlobalValue // all that have the name, in order
	discarded map[ir.GlobalValue]bool     // the members of a comdat that another module has too

	copies      map[ir.GlobalValue]ir.GlobalValue
	unfilled    []ir.GlobalValue // whose copies have no body or initial value yet
	locals      map[ir.Local]ir.Local
	groups      map[*ir.AttrGroup]*ir.AttrGroup
	groupsByKey map[string]*ir.AttrGroup
	numbered    int            // how many globals like @0 have been made
	suffixes    map[string]int // the last that each name was given
	hasRecords  bool           // some module has #dbg records, which cannot be mixed with llvm.dbg calls
}

// Modules links the inputs, which it leaves as they are. One module alone is returned as it is.
func Modules(inputs []Input) (*ir.Module, error) {
	if len(inputs) == 1 {
		return inputs[0].Module, nil
	}
	l := &linker{
		inputs: inputs, out: ir.NewModule(),
		chosen: map[string]ir.GlobalValue{}, namesakes: map[string][]ir.GlobalValue{}, discarded: map[ir.GlobalValue]bool{},
		copies: map[ir.GlobalValue]ir.GlobalValue{}, locals: map[ir.Local]ir.Local{},
		groups: map[*ir.AttrGroup]*ir.AttrGroup{}, groupsByKey: map[string]*ir.AttrGroup{}, suffixes: map[string]int{},
		types: newTypeMap(), nodes: newNodeMap(),
	}
	for _, step := range []func() error{l.chooseTarget, l.chooseComdats, l.chooseSymbols, l.copySymbols, l.joinNamedMetadata} {
		err := step()
		if err != nil {
			return nil, err
		}
	}
	l.fillCopies() // metadata can name a global that nothing else does
	return l.out, nil
}

// nameOf returns the name of the input that has a global.
func (l *linker) nameOf(g ir.GlobalValue) string {
	return l.inputs[slices.IndexFunc(l.inputs, func(in Input) bool { return in.Module == g.Sym().Module() })].Name
}

// chooseTarget takes the first triple and layout that are given, and refuses others that disagree.
func (l *linker) chooseTarget() error {
	var withTriple, withLayout *Input
	for i := range l.inputs {
		in := &l.inputs[i]
		if architecture(in.Module.Triple) != "" {
			withTriple = cmp.Or(withTriple, in)
			if architecture(in.Module.Triple) != architecture(withTriple.Module.Triple) {
				return conflict("%s is for %s, but %s is for %s", withTriple.Name, withTriple.Module.Triple, in.Name, in.Module.Triple)
			}
		}
		if in.Module.DataLayout == "" {
			continue
		}
		withLayout = cmp.Or(withLayout, in)
		difference := layoutDifference(withLayout.Module.Layout(), in.Module.Layout())
		if difference != "" {
			return conflict("the data layouts of %s and %s differ in %s", withLayout.Name, in.Name, difference)
		}
		// LLVM 18 raised the alignment of i128 on x86, and upgrades older modules to that.
		if in.Module.Layout().Align(ir.Int(128)) > withLayout.Module.Layout().Align(ir.Int(128)) {
			withLayout = in
		}
	}
	first := &l.inputs[0]
	l.out.ID = first.Module.ID
	l.out.SourceFile = first.Module.SourceFile
	l.out.Triple = cmp.Or(withTriple, first).Module.Triple
	l.out.DataLayout = cmp.Or(withLayout, first).Module.DataLayout
	for _, in := range l.inputs {
		l.out.Asm = append(l.out.Asm, in.Module.Asm...)
	}
	return nil
}

func conflict(format string, args ...any) error {
	return diag.Errorf(diag.Pos{}, format, args...).WithHint("modules can be linked only if they are made for one target")
}

// architecture returns the first part of a triple, or "" if that says nothing.
func architecture(triple string) string {
	name, _, _ := strings.Cut(triple, "-")
	alias, isAlias := map[string]string{"unknown": "", "amd64": "x86_64", "arm64": "aarch64", "i486": "i386", "i586": "i386", "i686": "i386"}[name]
	if isAlias {
		return alias
	}
	return name
}

// layoutDifference names something that two layouts place differently in memory, or returns "".
func layoutDifference(a, b *ir.Layout) string {
	if a.BigEndian != b.BigEndian {
		return "the order of bytes"
	}
	if a.Size(ir.Ptr) != b.Size(ir.Ptr) {
		return "the size of ptr"
	}
	for _, t := range []*ir.Type{ir.Ptr, ir.I8, ir.I16, ir.I32, ir.I64, ir.Float, ir.Double, ir.X86FP80, ir.FP128, ir.StructOf(false, ir.I8)} {
		if a.Align(t) != b.Align(t) {
			return "the alignment of " + t.String()
		}
	}
	return ""
}
