// Package refine looks for an input on which a function behaves differently in two versions of a module.
//
// The second version must refine the first: where the first has undefined behaviour, or gives poison
// or undef, the second may do anything. This is testing. A difference that is found is real, and
// finding none proves nothing.
package refine

import (
	"context"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// DefaultTrials is how many inputs are made for a function, unless it has fewer or runs long.
const DefaultTrials = 500

// Options say what to check.
type Options struct {
	// Func is the one function to check, as "@f". If it is empty, those that differ are, and then @main.
	Func string
	// Args, if not nil, are constants for Func's parameters, which are tried before those that are made up.
	Args   []ir.Value
	Trials int
	// WholeProgram says that the change may rely on how the module uses its internal functions and
	// variables, so that those cannot be given inputs of their own.
	WholeProgram bool
	// Promote brings values out of allocas in a scratch copy, so that the uses of pointers can be seen.
	Promote func(j *ir.Journal) error

	MaxSteps, MaxMemory uint64 // of one run, if not zero
	Host                host.Host
	Dir                 string // the only folder that the code can read
}

// A Report is what checking found for one function.
type Report struct {
	Func string `json:"function"`
	// Skipped says why the function was not run at all.
	Skipped string `json:"skipped,omitempty"`
	// Of the inputs tried: those on which the versions agree, those on which the first has undefined
	// behaviour, and those on which they could not be compared, with the first reason for that.
	Agreed    int    `json:"agreed"`
	Excused   int    `json:"excused"`
	Undecided int    `json:"undecided"`
	Obstacle  string `json:"obstacle,omitempty"`
	// StandIns are the functions that were called but are only declared.
	StandIns   []string    `json:"stand_ins,omitempty"`
	Difference *Difference `json:"difference,omitempty"`
	// Doubt is an input on which the second version has undefined behaviour while the first has none yet.
	Doubt *Difference `json:"doubt,omitempty"`
}

// A Difference is the smallest input found on which the versions disagree.
type Difference struct {
	Call   string   `json:"call"`
	Where  []string `json:"where,omitempty"` // the rest of the input: memory, and what stand-ins do
	What   string   `json:"what"`
	Before string   `json:"before"`
	After  string   `json:"after"`
	Notes  []string `json:"notes,omitempty"`
}

// Modules compares two versions of a module, which verify and are given as text. The reports end
// with the first function that differs.
func Modules(ctx context.Context, before, after string, o Options) ([]Report, error) {
	p, err := newPair(before, after, o)
	if err != nil {
		return nil, err
	}
	subjects, err := p.subjects()
	if err != nil {
		return nil, err
	}
	var reports []Report
	for _, f := range subjects {
		r := Report{Func: ir.Ref(f), Skipped: p.unfit(f)}
		if r.Skipped == "" {
			if err := p.test(ctx, f, max(allSteps/uint64(len(subjects)), leastSteps), &r); err != nil {
				return nil, err
			}
		}
		if reports = append(reports, r); r.Difference != nil {
			break
		}
	}
	return reports, nil
}

// subjects returns the functions of the first version to check. A caller of one that cannot be
// checked on its own is checked in its place.
func (p *pair) subjects() ([]*ir.Func, error) {
	if p.Func != "" {
		f, _ := p.before.symbols[p.Func].(*ir.Func)
		if f == nil || f.IsDeclaration() {
			return nil, diag.Errorf(diag.Pos{}, "%s was not defined before the change, so there is nothing to compare it with", p.Func)
		}
		return []*ir.Func{f}, nil
	}
	globalsDiffer := false
	for g := range p.before.module.Globals() {
		other, _ := p.after.symbols[ir.Ref(g)].(*ir.Global)
		globalsDiffer = globalsDiffer || other == nil || other.Constant != g.Constant ||
			(g.Init == nil) != (other.Init == nil) || g.Init != nil && asm.Value(g.Init) != asm.Value(other.Init)
	}
	wanted := map[*ir.Func]bool{}
	var work []*ir.Func
	for f := range p.before.module.Definitions() {
		if other := p.counterpart(f); globalsDiffer || other == nil || !sameCode(f, other) {
			wanted[f], work = true, append(work, f)
		}
	}
	main := p.before.module.Func("main")
	changed, callers := len(work) > 0, callersIn(p.before.module)
	for ; len(work) > 0; work = work[1:] {
		if p.unfit(work[0]) == "" {
			continue
		}
		for _, caller := range callers[work[0]] {
			if !wanted[caller] {
				wanted[caller], work = true, append(work, caller)
			}
		}
	}
	subjects := slices.DeleteFunc(slices.Collect(p.before.module.Definitions()), func(f *ir.Func) bool {
		return !wanted[f] || f == main || p.counterpart(f) == nil && (f.IsLocal() || f.Keywords.Has("linkonce_odr"))
	})
	if changed && main != nil && !main.IsDeclaration() {
		subjects = append(subjects, main)
	}
	return subjects, nil
}

func callersIn(m *ir.Module) map[*ir.Func][]*ir.Func {
	callers := map[*ir.Func][]*ir.Func{}
	for f := range m.Definitions() {
		for in := range f.Instrs() {
			if callee := in.Callee(); callee != nil {
				callers[callee] = append(callers[callee], f)
			}
		}
	}
	return callers
}

// sameCode reports whether two functions read the same, apart from the attributes and metadata that are not tested.
func sameCode(f, g *ir.Func) bool {
	code := func(f *ir.Func) (lines []string) {
		lines = testedAttrs(f)
		for _, p := range f.Params() {
			lines = append(lines, asm.Value(p))
		}
		for _, b := range f.Blocks() {
			lines = append(lines, ir.Ref(b))
			for in := range b.Instrs() {
				if in.Op != ir.OpDebug {
					lines = append(lines, asm.Brief(in))
				}
			}
		}
		return lines
	}
	return slices.Equal(code(f), code(g))
}

// counterpart returns the second version's definition of f, or nil.
func (p *pair) counterpart(f *ir.Func) *ir.Func {
	if other, _ := p.after.symbols[ir.Ref(f)].(*ir.Func); other != nil && !other.IsDeclaration() {
		return other
	}
	return nil
}

// unfit says why f cannot be checked on its own, or gives "".
func (p *pair) unfit(f *ir.Func) string {
	other := p.counterpart(f)
	switch {
	case other == nil:
		return "it is no longer defined"
	case other.Sig.String() != f.Sig.String():
		return "its type has changed"
	case p.WholeProgram && f.IsLocal():
		return "it is internal, and the pass may rely on how it is called"
	}
	for _, t := range append([]*ir.Type{f.Result()}, f.Sig.Fields...) {
		if _, failure := p.before.program.Lowered.Parts(t); failure != nil {
			return "values of type " + t.String() + " cannot be made"
		}
	}
	return ""
}
