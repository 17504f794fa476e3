// Package pass is what a pass is written against.
//
// A pass is a plain function that runs from start to end. It edits through Context.Journal and,
// each time the module is valid again, calls [Context.Moved] to say what it did and why. It may be
// suspended inside that call for as long as the user likes; when the call returns, the module is
// as the pass left it, object for object. [Context.Step] groups the moves that follow.
//
// A replay file must build the same module each time, so a pass must be deterministic: no ranging
// over maps, and ir.SortedUses wherever the order of uses could show. A slice from Uses does not
// survive a call of Moved or Step.
package pass

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/verify"
	"irlab/internal/ir/words"
	"irlab/internal/view"
)

// A Pass is a row of the table of passes.
type Pass struct {
	Name     string
	Summary  string
	Counters []string // all are reported, in this order, even at zero
	Options  []Option
	// Loops says that the pass can be confined to one loop, and asks Context.InScope.
	Loops bool
	// CrossesFunctions says that the pass reads functions that Context.Funcs has not given it.
	CrossesFunctions bool
	// Idle says why nothing changed, when the pass recorded no obstacle: "no alloca is left".
	Idle string
	Run  func(c *Context)
	// Load, if set, returns the pass as a text of the user's makes it, such as a file of rules.
	Load func(text *diag.Source) (*Pass, error)
	// Explain, if set, says what the pass would do with an instruction now. It must not edit.
	Explain func(c *Context, in *ir.Instr) []Obstacle
}

// An Option is a switch, a number that is given as name=N, or a file that is given as name=FILE.
type Option struct {
	Name, Help string
	Number     bool
	File       bool // its text goes to Pass.Load
}

// A Move is one change after which the module verifies and runs.
//
// Its texts are worded with the module as it was before the step, so they show the numbers and
// operands that the user last saw. A value that the step makes has no number then: mention it only
// if it has a name.
type Move struct {
	Kind     string // a word or two: "hoist", "fold", "delete block"
	What     words.Text
	From, To *ir.Block // either may be nil
	Why      words.Text
	// Instrs are the instructions that were moved, changed, made or deleted, the main one first.
	// Asking why of any of them finds this move.
	Instrs []*ir.Instr
	// Picture, if set, draws what a move that edits nothing has done. It is shown in place of the code,
	// and must not read the module.
	Picture func() view.View
}

// An Obstacle is why something was left as it is.
type Obstacle struct {
	Subject ir.Value // an instruction, block or function
	Why     words.Text
	Details []words.Text // further lines
	Cure    words.Text   // may be empty
}

// A Context is a pass's view of one run.
type Context struct {
	Journal *ir.Journal
	Module  *ir.Module

	pass    *Pass
	stage   *Pass              // the part of a pipeline that is running, or nil
	settled map[attempt]uint64 // the version of a function in which a stage has found nothing to do
	scope   Scope
	options []string
	cfg     *analysis.CFG

	tape  *Tape
	yield func(struct{}) bool
	step  *StepInfo
}

// A Scope confines a pass to a function or, given its header, to a loop and the loops in it.
type Scope struct {
	Func   *ir.Func
	Header *ir.Block
}

// IgnoreOptnone is an option that every pass has.
const IgnoreOptnone = "ignore-optnone"

// NewContext returns a context for Pass.Explain.
func NewContext(j *ir.Journal, p *Pass, scope Scope, options []string) *Context {
	return &Context{Journal: j, Module: j.Module(), pass: p, scope: scope, options: options}
}

// Funcs yields the definitions to work on. Like opt, it passes over those marked optnone.
func (c *Context) Funcs() iter.Seq[*ir.Func] {
	all := c.Module.Definitions()
	if c.scope.Func != nil {
		all = slices.Values([]*ir.Func{c.scope.Func})
	}
	return func(yield func(*ir.Func) bool) {
		for f := range all {
			if skip := c.Skips(f); skip != nil {
				c.Blocked(*skip)
				continue
			}
			if c.stage == nil {
				c.require(f)
			}
			if !c.visit(f, yield) {
				return
			}
		}
	}
}

// Check returns an error unless f verifies, as a pass needs it to.
func Check(f *ir.Func) error {
	if err := verify.CheckFunc(f); err != nil {
		refusal := diag.Errorf(diag.Pos{}, "%s does not verify, and a pass needs finished code", ir.Ref(f))
		refusal.Notes = strings.Split(err.Error(), "\n")
		return refusal
	}
	return nil
}

// Skips returns why no pass works on f, or nil.
func (c *Context) Skips(f *ir.Func) *Obstacle {
	if !f.Attrs.Fn.Has("optnone") || c.Option(IgnoreOptnone) {
		return nil
	}
	return &Obstacle{
		Subject: f,
		Why:     words.Say("%s is marked optnone, as clang marks every function at -O0", f),
		Cure:    words.Say("add --%s, or compile with -Xclang -disable-O0-optnone", IgnoreOptnone),
	}
}

// Scope returns what the run is confined to.
func (c *Context) Scope() Scope { return c.scope }

// InScope reports whether the run may work on l.
func (c *Context) InScope(l *analysis.Loop) bool {
	if c.scope.Header == nil {
		return true
	}
	outer := l.CFG().Loops().Of(c.scope.Header)
	return outer != nil && outer.Encloses(l)
}

// CFG returns the present graph of f. It is made anew only if blocks or edges have been touched.
func (c *Context) CFG(f *ir.Func) *analysis.CFG {
	if c.cfg == nil || c.cfg.Func != f {
		c.cfg = analysis.NewCFG(f)
	}
	c.cfg = c.cfg.Fresh()
	return c.cfg
}

// Option reports whether a switch is on.
func (c *Context) Option(name string) bool { return slices.Contains(c.options, name) }

// Number returns the value of a numeric option, or usual if it was not given.
func (c *Context) Number(name string, usual int) int {
	for _, option := range slices.Backward(c.options) {
		if digits, ok := strings.CutPrefix(option, name+"="); ok {
			if n, err := strconv.Atoi(digits); err == nil {
				return n
			}
		}
	}
	return usual
}

// Step ends the step in progress and begins one in f. A step with no moves is never shown.
func (c *Context) Step(f *ir.Func, title words.Text) {
	c.EndStep()
	c.step = &StepInfo{Func: f, Title: c.titled(title)}
}

// EndStep ends the step in progress, so that it does not wait for the search for the next one.
// Funcs does not call it.
func (c *Context) EndStep() {
	step := c.step
	c.step = nil
	if step != nil && step.Number > 0 {
		c.pause(Event{Step: step})
	}
}

// Moved reports the edits made since the last call as one move of the step in progress.
func (c *Context) Moved(m Move) {
	if c.step.Number == 0 {
		c.tape.steps++
		c.step.Number = c.tape.steps
	}
	c.tape.moves++
	if c.tape.Batch {
		c.hurry()
		return
	}
	c.pause(Event{Step: c.step, Move: new(m)})
}

// Count adds to one of the pass's counters. Call it before the Moved that it belongs to.
func (c *Context) Count(counter string, n int) {
	c.tape.counters[slices.Index(c.pass.Counters, counter)] += n
}

// Blocked records why something stays, for a run that changes nothing and for the question why.
func (c *Context) Blocked(o Obstacle) { c.tape.obstacles = append(c.tape.obstacles, o) }

// Fail ends the run with an error, and does not return. Whoever began the run takes its edits back.
func (c *Context) Fail(err error) {
	c.tape.failure = err
	panic(abandoned{})
}
