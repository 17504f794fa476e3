// Package dialect rewrites a copy of a module for readers that know less than irlab does: older
// versions of LLVM, llir/llvm, which like LLVM 14 has typed pointers, and the programs that rebuild
// a module by API calls.
//
// Whatever only tells an optimiser or a debugger more may be left out, and is then named. What
// bears on behaviour is expressed in another way, or refused.
package dialect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

// A Copy is a private copy of a valid module, with a list of what has been left out of it.
type Copy struct {
	Module *ir.Module

	journal *ir.Journal
	omitted map[string]map[string]bool // names, by kind
}

// NewCopy copies a module, with the data layout that irlab assumes for it, or returns its errors.
func NewCopy(m *ir.Module) (*Copy, error) {
	if err := verify.Check(m); err != nil {
		return nil, err
	}
	copied, err := asm.ParseString("copy", Exported(m))
	if err != nil {
		return nil, err
	}
	c := &Copy{copied, ir.NewJournal(copied), map[string]map[string]bool{}}
	if copied.Trailer != nil {
		copied.Trailer = nil
		c.Omit("the ThinLTO summary", "")
	}
	return c, nil
}

// Omit notes that something of a kind such as "attributes" was left out. name may be "".
func (c *Copy) Omit(kind, name string) {
	if c.omitted[kind] == nil {
		c.omitted[kind] = map[string]bool{}
	}
	if name != "" {
		c.omitted[kind][name] = true
	}
}

// Omitted returns a line for each kind of thing that was left out, such as "flags: disjoint, nneg".
func (c *Copy) Omitted() []string {
	var lines []string
	for _, kind := range slices.Sorted(maps.Keys(c.omitted)) {
		if names := slices.Sorted(maps.Keys(c.omitted[kind])); len(names) > 0 {
			kind += ": " + strings.Join(names, ", ")
		}
		lines = append(lines, kind)
	}
	return lines
}

// A refusal is the panic that Refuse raises.
type refusal struct{ what string }

// Refuse ends a rewriting, which must have deferred [Catch], by naming what cannot be expressed.
func Refuse(format string, args ...any) { panic(refusal{fmt.Sprintf(format, args...)}) }

// Catch turns a refusal into an error that names the reader, and the global that *at then is.
func Catch(reader string, at *ir.GlobalValue, err *error) {
	switch r := recover().(type) {
	case nil:
	case refusal:
		if *at != nil {
			r.what += ", which " + ir.Ref(*at) + " has"
		}
		*err = diag.Errorf(diag.Pos{}, "%s cannot express %s", reader, r.what)
	default:
		panic(r)
	}
}

// replace puts a new instruction in the place of an old one, with its name and location.
func (c *Copy) replace(old, in *ir.Instr) {
	in.Loc = old.Loc
	c.journal.InsertBefore(in, old)
	c.journal.ReplaceUses(old, in)
	c.journal.Erase(old)
	if in.Type() != ir.Void {
		c.journal.Rename(in, old.Name())
	}
}

// declare returns the function with a name, and declares it if the module lacks it.
func (c *Copy) declare(name string, sig *ir.Type) ir.GlobalValue {
	if g := c.Module.Lookup(name); g != nil {
		return g
	}
	f := ir.NewFunc(name, sig)
	c.journal.AddSymbol(f)
	return f
}

// calls returns the calls of each intrinsic.
func (c *Copy) calls() map[*ir.Func][]*ir.Instr {
	calls := map[*ir.Func][]*ir.Instr{}
	for f := range c.Module.Definitions() {
		for in := range f.Instrs() {
			if callee := in.Callee(); callee.IsIntrinsic() {
				calls[callee] = append(calls[callee], in)
			}
		}
	}
	return calls
}
