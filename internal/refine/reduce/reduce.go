// Package reduce shrinks a module for as long as it still shows some failure.
//
// The frame is delta debugging (Zeller and Hildebrandt, "Simplifying and Isolating Failure-Inducing
// Input", 2002), with each kind of edit tried on halves of its sites, then on quarters, and so on, as
// in C-Reduce (Regehr and others, "Test-Case Reduction for C Compiler Bugs", 2012). Nearly all the time
// goes on asking whether a candidate still fails. So bold guesses come first, which take most of the
// module away in one question each (leaps.go), and no candidate is asked about unless it is valid and new.
//
// No edit brings in poison or undef. What is taken away gives place to a constant, to another value,
// or to a new parameter, for which a checker can then choose whatever shows the fault.
package reduce

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/dialect"
	"irlab/internal/ir/verify"
)

// A Verdict is the answer about one candidate.
type Verdict struct {
	Fails bool
	Func  string // the name of the function in which the failure shows, or "" if that is not known
}

// Options say what to keep, and whom to tell.
type Options struct {
	// Test reports whether a valid module still shows the failure. An error ends the reduction.
	Test func(ctx context.Context, text string) (Verdict, error)
	// Simplifiers are transformations that keep a module's meaning, and may make it smaller.
	Simplifiers []func(*ir.Journal) error
	// Improved, which may be nil, is given each module that is smaller than all before it.
	Improved func(Result) error
}

// A Result is the smallest failing module so far.
type Result struct {
	Text  string
	Size  Size
	Edit  string // the kind that led to it
	Tests int    // how many candidates have been tested
}

// A Size is what is to be made small, the most important first.
type Size struct{ Instructions, Blocks, Bytes int }

func (s Size) compare(other Size) int {
	return cmp.Or(s.Instructions-other.Instructions, s.Blocks-other.Blocks, s.Bytes-other.Bytes)
}

// SizeOf measures a module that has a text.
func SizeOf(m *ir.Module, text string) Size {
	size := Size{Bytes: len(text)}
	for f := range m.Definitions() {
		size.Blocks += len(f.Blocks())
		for in := range f.Instrs() {
			if in.Op != ir.OpDebug {
				size.Instructions++
			}
		}
	}
	return size
}

type reducer struct {
	Options
	ctx     context.Context
	journal *ir.Journal
	best    Result
	focus   string // Verdict.Func of the best
	hazards int    // of the best; see countHazards
	tested  map[[sha256.Size]byte]bool
	err     error // once it is set, nothing more is tried
}

// Run shrinks a valid module that fails, in the function with a name if that is not "". It returns the
// best that it has found, also along with an error or when it is interrupted.
func Run(ctx context.Context, text, function string, o Options) (Result, error) {
	m, err := asm.ParseString("module", text)
	if err != nil {
		return Result{}, err
	}
	r := &reducer{Options: o, ctx: ctx, journal: ir.NewJournal(m), focus: function, tested: map[[sha256.Size]byte]bool{}}
	r.best = Result{Text: text, Size: SizeOf(m, text)}
	r.hazards = countHazards(m)
	for r.err == nil {
		size := r.best.Size
		r.leap()
		for _, kind := range kinds {
			r.sweep(kind)
		}
		if r.best.Size == size {
			break
		}
	}
	return r.best, r.err
}

func (r *reducer) module() *ir.Module { return r.journal.Module() }

// sweep tries one kind of edit at all its sites at once, and then at ever fewer.
func (r *reducer) sweep(kind editKind) {
	sites := kind.sites(r)
	chunk := len(sites)
	if kind.singly {
		chunk = min(chunk, 1)
	}
	for ; chunk > 0 && r.err == nil; chunk = min(chunk/2, len(sites)) {
		// From the end, since what comes last is used by the least.
		for end := len(sites); end > 0 && r.err == nil; {
			start := max(end-chunk, 0)
			accepted := r.try(kind.name, func() {
				for _, edit := range slices.Backward(sites[start:end]) {
					edit()
				}
			})
			if accepted {
				sites = kind.sites(r)
			}
			end = min(start, len(sites))
		}
		if chunk == 3 {
			chunk++ // so that pairs are tried too
		}
	}
}

// try makes some edits, and keeps them if the module is then smaller and still fails.
func (r *reducer) try(name string, edit func()) bool {
	if r.err != nil {
		return false
	}
	edit()
	for f := range r.module().Definitions() {
		r.dropUnreachable(f)
	}
	if r.journal.Mark() > 0 && r.accept(name) {
		r.journal.Commit()
		return true
	}
	r.journal.Rollback(0)
	return false
}

// accept makes the module as it now stands the best, if it deserves that.
func (r *reducer) accept(name string) bool {
	m := r.module()
	hazards := countHazards(m)
	if hazards > r.hazards || verify.Check(m) != nil {
		return false
	}
	text := withoutUnused(dialect.Exported(m))
	size := SizeOf(m, text)
	if size.compare(r.best.Size) >= 0 {
		return false
	}
	verdict := r.test(text)
	if !verdict.Fails {
		return false
	}
	r.best = Result{Text: text, Size: size, Edit: name, Tests: r.best.Tests}
	r.focus = cmp.Or(verdict.Func, r.focus)
	r.hazards = hazards
	if r.Improved != nil {
		r.err = r.Improved(r.best)
	}
	return true
}

// test asks about a text, unless that has been done before. It can then only have been in vain.
func (r *reducer) test(text string) Verdict {
	key := sha256.Sum256([]byte(text))
	if r.tested[key] || r.err != nil {
		return Verdict{}
	}
	r.tested[key] = true
	r.best.Tests++
	verdict, err := r.Test(r.ctx, text)
	r.err = cmp.Or(r.ctx.Err(), err)
	if r.err != nil {
		return Verdict{}
	}
	return verdict
}

// countHazards counts the instructions that have undefined behaviour, or read what was never
// written, on every input. A test that does not run the code would not mind them.
func countHazards(m *ir.Module) int {
	count := 0
	for f := range m.Definitions() {
		for in := range f.Instrs() {
			if isHazard(in) {
				count++
			}
		}
	}
	return count
}

func isHazard(in *ir.Instr) bool {
	isZero := func(v ir.Value) bool { return v != nil && ir.SameValue(v, ir.Zero(v.Type())) }
	switch in.Op {
	case ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem:
		return isZero(in.Operand(1))
	case ir.OpAlloca:
		isLoad := func(u ir.Use) bool { return u.User.Op == ir.OpLoad }
		return len(in.Uses()) > 0 && !slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return !isLoad(u) })
	case ir.OpUnreachable:
		return in.Prev() == nil && in.Block() == in.Func().Entry()
	}
	return isZero(in.Address()) || in.CallsIntrinsic("llvm.assume") && isZero(in.Args()[0])
}
