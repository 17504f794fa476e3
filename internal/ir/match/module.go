package match

import (
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// A Part is a function, global or the module's own lines, as it was at one time.
type Part struct {
	Name string    // "@f", or "module"
	Text string    // exactly as it is written
	Code *Snapshot // of a function; for another part it has only a header
}

// Parts returns some functions and globals of the camera's module. Those that it does not have are left out,
// and so are the declarations that only debug info needs.
func (c *Camera) Parts(symbols []ir.GlobalValue) []Part {
	var parts []Part
	for _, symbol := range symbols {
		if symbol.Sym().Module() != c.module || strings.HasPrefix(symbol.Name(), "llvm.dbg.") {
			continue
		}
		part := Part{Name: ir.Ref(symbol)}
		switch symbol := symbol.(type) {
		case *ir.Func:
			part.Text = asm.Func(symbol)
			part.Code = c.Take(symbol)
		case *ir.Global:
			part.Text = asm.Global(symbol) + "\n"
			part.Code = &Snapshot{Ref: part.Name, header: c.line(asm.Global(symbol), nil, symbol.Attrs)}
		}
		parts = append(parts, part)
	}
	return parts
}

// AllParts returns every function and global of a module.
func AllParts(m *ir.Module) []Part { return NewCamera(m).Parts(slices.Collect(m.Symbols())) }

// A Change is a part that differs. What did not exist has no text.
type Change struct {
	Name          string
	Before, After string
	Pairs         *Pairs
	Diff          []Line // empty if only names, numbers or debug info differ
}

// Compare returns the parts that are not exactly the same, in their new order, and then those that are gone.
func Compare(before, after []Part) []Change {
	olds := map[string]Part{}
	for _, part := range before {
		olds[part.Name] = part
	}
	var changes []Change
	add := func(name string, old, now Part) {
		// The same text may still differ in what its attribute groups and metadata hold.
		if old.Text == now.Text && !strings.ContainsAny(now.Text, "#!") {
			return
		}
		pairs := Pair(orEmpty(old.Code), orEmpty(now.Code))
		diff := pairs.Diff()
		if old.Text != now.Text || len(diff) > 0 {
			changes = append(changes, Change{name, old.Text, now.Text, pairs, diff})
		}
	}
	for _, part := range after {
		add(part.Name, olds[part.Name], part)
		delete(olds, part.Name)
	}
	for _, part := range before {
		if _, gone := olds[part.Name]; gone {
			add(part.Name, part, Part{})
		}
	}
	return changes
}

func orEmpty(s *Snapshot) *Snapshot {
	if s == nil {
		return &Snapshot{}
	}
	return s
}
