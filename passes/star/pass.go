package star

import (
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"irlab/internal/base/diag"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

// Prefix begins the name of a pass or analysis that is written in Starlark, as in "star:licm.star".
const Prefix = "star:"

// The counters that every script has.
const (
	countMoved    = "Star_Moved"
	countReplaced = "Star_Replaced"
	countErased   = "Star_Erased"
	countInserted = "Star_Inserted"
)

// Row returns the row that a name with [Prefix] would have in the table of passes. Its Load makes the real pass.
func Row(name string) *pass.Pass {
	row := &pass.Pass{
		Name:     name,
		Summary:  "a pass of your own, in Starlark",
		Counters: []string{countMoved, countReplaced, countErased, countInserted},
		Idle:     "the script made no edit; it can say why with stays(instruction, why)",
	}
	row.Load = func(src *diag.Source) (*pass.Pass, error) {
		script, err := Compile(src)
		if err != nil {
			return nil, err
		}
		return script.pass(*row)
	}
	return row
}

func (s *Script) pass(p pass.Pass) (*pass.Pass, error) {
	if !s.defines("run") {
		err := diag.Errorf(s.src.At(0), "a pass needs `def run(f):`, which is called with each function")
		if s.IsAnalysis() {
			err.Hint = "this is an analysis, which `dataflow " + p.Name + "` runs"
		}
		return nil, err
	}
	p.Counters = slices.Concat(p.Counters, s.counters())
	p.Run = func(c *pass.Context) {
		if err := s.transform(c, p.Counters); err != nil {
			c.Fail(err)
		}
	}
	return &p, nil
}

// counters returns the names that the script gives to count. They are read from its text, so
// that they are reported at zero too.
func (s *Script) counters() []string {
	var names []string
	syntax.Walk(s.file, func(n syntax.Node) bool {
		call, ok := n.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		fn, _ := call.Fn.(*syntax.Ident)
		first, _ := call.Args[0].(*syntax.Literal)
		if fn == nil || fn.Name != "count" || first == nil {
			return true
		}
		if name, ok := first.Value.(string); ok && !slices.Contains(names, name) && !strings.HasPrefix(name, "Star_") {
			names = append(names, name)
		}
		return true
	})
	return names
}

// transform calls the script's run with each function.
func (s *Script) transform(c *pass.Context, counters []string) error {
	it := &interpreter{script: s, poll: c.Err, output: c.Output}
	if err := it.start(); err != nil {
		return err
	}
	for f := range c.Funcs() {
		it.facts = facts{function: f}
		it.editor = newEditor(c, f, counters)
		it.renewBudget()
		c.Step(f, words.Say("run"))
		if _, err := it.call("run", wrap(it, f)); err != nil {
			return err
		}
		if err := it.flush(); err != nil {
			return err
		}
	}
	return nil
}

// flush ends the move of what the builder has made and nothing has used.
func (it *interpreter) flush() (err error) {
	defer it.catch(&err)
	it.finishInsertions()
	return nil
}
