package star

import (
	"context"
	"io"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"irlab/internal/analysis"
	"irlab/internal/analysis/dataflow"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/passes/internal/pass"
)

// Analysis returns the dataflow analysis that a script defines. What it prints goes where passes print.
func Analysis(src *diag.Source) (dataflow.Definition, error) {
	s, err := Compile(src)
	if err != nil {
		return dataflow.Definition{}, err
	}
	if !s.defines("transfer") {
		err := diag.Errorf(src.At(0), "an analysis needs `def transfer(block, fact):`, beside direction, initial and meet")
		if s.defines("run") {
			err.Hint = "this is a pass, which `pass " + Prefix + src.Name + "` runs"
		}
		return dataflow.Definition{}, err
	}
	return dataflow.Definition{Name: Prefix + src.Name, Start: s.startAnalysis}, nil
}

// A lattice is a script at work as an analysis of one function.
type lattice struct {
	*interpreter
	ctx       context.Context // of the command that is using it
	namer     dataflow.Namer
	transfers map[*ir.Block]int
	// mostTransfers is how often one block may be visited before the analysis is taken not to end.
	mostTransfers int
}

func (s *Script) startAnalysis(ctx context.Context, g *analysis.CFG, order dataflow.Order) (dataflow.Run, error) {
	l := &lattice{ctx: ctx, transfers: map[*ir.Block]int{}, mostTransfers: 500 + 2*len(slices.Collect(g.Func.Locals()))}
	l.interpreter = &interpreter{
		script: s,
		poll:   func() error { return l.ctx.Err() },
		output: func() io.Writer { return pass.Output(l.ctx) },
	}
	if err := l.start(); err != nil {
		return nil, err
	}
	l.facts = facts{function: g.Func, graph: g}
	var a dataflow.Analysis[starlark.Value]
	if err := l.try(ctx, func() { a = l.analysis() }); err != nil {
		return nil, err
	}
	return dataflow.NewSolver(a, g, order), nil
}

func (l *lattice) try(ctx context.Context, work func()) (err error) {
	defer l.catch(&err)
	l.ctx = ctx
	work()
	return nil
}

func (l *lattice) analysis() dataflow.Analysis[starlark.Value] {
	l.require("meet", "a, b")
	l.require("transfer", "block, fact")
	a := dataflow.Analysis[starlark.Value]{
		Direction: l.direction(),
		Initial:   l.constant("initial"),
		Meet:      func(a, b starlark.Value) starlark.Value { return l.apply("meet", a, b) },
		Equal:     l.equal,
		Transfer:  l.transfer,
		Words:     l.words,
		Try:       l.try,
	}
	a.Boundary = a.Initial
	if l.globals.Has("boundary") {
		a.Boundary = l.constant("boundary")
	}
	if l.globals.Has("edge") {
		l.require("edge", "source, target, fact")
		a.Edge = func(from, to *ir.Block, fact starlark.Value) starlark.Value {
			return l.apply("edge", wrap(l.interpreter, from), wrap(l.interpreter, to), fact)
		}
	}
	if l.globals.Has("widen") {
		l.require("widen", "old, new")
		a.Widen = func(_ *ir.Block, old, next starlark.Value) starlark.Value { return l.apply("widen", old, next) }
	}
	return a
}

// fail stops the analysis with an error at the place where the script defines a name.
func (l *lattice) fail(name, hint, format string, args ...any) {
	err := errorf(format, args...)
	err.Pos = l.script.definitionOf(name)
	err.Hint = hint
	panic(refusal{err})
}

// definitionOf returns where a name is defined at the top level, or else the start of the script.
func (s *Script) definitionOf(name string) diag.Pos {
	for _, stmt := range s.file.Stmts {
		var defined *syntax.Ident
		switch stmt := stmt.(type) {
		case *syntax.DefStmt:
			defined = stmt.Name
		case *syntax.AssignStmt:
			defined, _ = stmt.LHS.(*syntax.Ident)
		}
		if defined != nil && defined.Name == name {
			return s.place(defined.NamePos)
		}
	}
	return s.src.At(0)
}

// require refuses a script that has no function of a name with those parameters.
func (l *lattice) require(name, parameters string) {
	fn, ok := l.globals[name].(*starlark.Function)
	if !ok || fn.NumParams() != strings.Count(parameters, ",")+1 {
		l.fail(name, "", "an analysis needs `def %s(%s):`", name, parameters)
	}
}

func (l *lattice) direction() dataflow.Direction {
	given, _ := l.globals["direction"].(starlark.String)
	if given == "backward" {
		return dataflow.Backward
	}
	if given != "forward" {
		l.fail("direction", "", "%s", `an analysis needs direction = "forward" or direction = "backward"`)
	}
	return dataflow.Forward
}

// constant reads a fact that the script gives as a value, or as a function of the function in hand.
func (l *lattice) constant(name string) starlark.Value {
	switch given := l.globals[name].(type) {
	case nil:
		l.fail(name, "it is the fact that every block starts with, such as set()", "an analysis needs `%s = FACT` or `def %[1]s(f):`", name)
	case *starlark.Function:
		l.require(name, "f")
		return l.apply(name, wrap(l.interpreter, l.function))
	default:
		return l.keep(name, given)
	}
	return nil
}

func (l *lattice) transfer(b *ir.Block, fact starlark.Value) starlark.Value {
	l.transfers[b]++
	if l.transfers[b] > l.mostTransfers {
		l.fail("transfer", "meet and transfer must move facts one way only; if they can go on for ever, as a counter can, define widen(old, new)",
			"the analysis does not settle: %s of %s has been visited %d times", b, l.function, l.mostTransfers)
	}
	return l.apply("transfer", wrap(l.interpreter, b), fact)
}

// apply calls one of the script's functions on copies of facts, which it is free to change.
func (l *lattice) apply(name string, args ...starlark.Value) starlark.Value {
	for i, fact := range args {
		args[i] = shallowCopy(fact)
	}
	result, err := l.call(name, args...)
	if err != nil {
		panic(refusal{err})
	}
	return l.keep(name, result)
}

// keep returns a fact that the script can no longer change.
func (l *lattice) keep(name string, fact starlark.Value) starlark.Value {
	if fact == starlark.None {
		l.fail(name, "every way through a function must end in `return` and a fact", "%s gave None, which is not a fact", name)
	}
	size := printedLength(fact)
	if size > maxLength {
		l.fail(name, "", "%s gave a fact of more than %d elements or characters", name, maxLength)
	}
	l.charge(size)
	fact = shallowCopy(fact)
	fact.Freeze()
	return fact
}

func shallowCopy(fact starlark.Value) starlark.Value {
	switch fact := fact.(type) {
	case *starlark.List:
		return starlark.NewList(slices.Collect(fact.Elements()))
	case *starlark.Dict:
		return fact.Union(new(starlark.Dict))
	case *starlark.Set:
		copied := starlark.NewSet(fact.Len())
		for member := range fact.Elements() {
			_ = copied.Insert(member) // it was hashed before
		}
		return copied
	}
	return fact
}

func (l *lattice) equal(a, b starlark.Value) bool {
	same, err := starlark.Equal(a, b)
	if err != nil {
		l.fail("transfer", "", "two facts cannot be compared: %v", err)
	}
	return same
}

// words spells a fact as irlab's own analyses do, so that the two can be compared.
func (l *lattice) words(fact starlark.Value) (words []string) {
	switch fact := fact.(type) {
	case *starlark.Dict:
		entries := fact.Items()
		slices.SortStableFunc(entries, func(a, b starlark.Tuple) int { return compareMembers(a[0], b[0]) })
		for _, entry := range entries {
			words = append(words, l.word(entry[0])+" = "+l.word(entry[1]))
		}
	case *starlark.Set:
		for _, member := range slices.SortedStableFunc(fact.Elements(), compareMembers) {
			words = append(words, l.word(member))
		}
	case *starlark.List:
		for member := range fact.Elements() {
			words = append(words, l.word(member))
		}
	default:
		words = append(words, l.word(fact))
	}
	return words
}

func (l *lattice) word(member starlark.Value) string {
	switch member := member.(type) {
	case value:
		return l.namer.Name(member.v)
	case starlark.String:
		return string(member)
	}
	return member.String()
}

// compareMembers sorts as Starlark does, and by their text what Starlark cannot compare.
func compareMembers(a, b starlark.Value) int {
	less, err := starlark.Compare(syntax.LT, a, b)
	switch {
	case err != nil:
		return strings.Compare(a.String(), b.String())
	case less:
		return -1
	}
	return 1
}

func expressionOf(it *interpreter, in *ir.Instr) starlark.Value {
	it.refresh()
	if it.expressions == nil {
		it.expressions = dataflow.Expressions(it.function)
		it.charge(10 * len(it.expressions))
	}
	text, ok := it.expressions[in]
	if !ok {
		return starlark.None
	}
	return starlark.String(text)
}
