package prove

import (
	"fmt"

	"irlab/internal/ir"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
)

type term = *smt.Term

// A Side is one of the two versions.
type Side int

// The sides.
const (
	Source Side = iota
	Target
)

// A method is one way to encode a pair of functions.
type method struct {
	bound     int  // how often a loop may go round, when it is unrolled
	inductive bool // loops are cut at their headers instead
	inlineAll bool // even a callee that needs no looking into is run in place
	// ownChoices gives the source variables of its own for its choices. Otherwise it makes the same
	// choices as the target, which needs no quantifier and is enough for most proofs.
	ownChoices bool
}

// An encoding is both versions as terms, with what they have in common: the inputs and the world outside.
type encoding struct {
	*smt.Builder
	*problem
	method
	objects
	memories
	runs      [2]*run
	evaluator *sem.Evaluator[term]
	domain    *domain

	arguments []value
	axioms    term   // what is true of every real execution
	inner     []term // the variables that stand for "any byte"
	observed  value  // what the source leaves where the target leaves something that depends on undef
	// losesPointer holds where the source has copied a byte of a pointer, and the target has an integer.
	losesPointer term
	// assumed is what a proof takes for granted about the memory that comes from outside.
	assumed term
	// doubtful holds where the source may have undefined behaviour, or freedom, that is not modelled.
	// No difference is reported there.
	doubtful      term
	doubt         string
	inexact       bool // some input is wider in the model than it can really be
	seesAddresses bool // some code compares pointers, or makes an integer of one
	opaque        bool // a function of the module was treated as unknown
}

// A run is the symbolic execution of one version.
type run struct {
	*encoding
	side Side
	f    *ir.Func
	state
	at       *ir.Instr // the instruction in hand, or nil on entry
	callers  []*ir.Instr
	invoking map[*ir.Instr]*frame // the frame in which each invoke was last begun
	executed int

	undefined  []violation
	broken     []brokenPromise
	unmodelled []violation
	exceeded   term // some loop goes round more often than the bound
	claims     []claim
	typed      []typedAccess
	copies     []*memory  // just after each memcpy
	oddStores  []*ir.Type // that do not fill their bytes
	events     []*event
	pureCalls  []*event
	returns    []exit
	stops      []stop
	catches    []catch
	ahead      bool // it is only looking for undefined behaviour that is yet to come
	choices
}

// A state is what changes as a run goes on, apart from the values of instructions.
type state struct {
	reach  term // the condition under which this point is reached
	memory *memory
	count  term // of the events so far
}

const countWidth = 16

// A violation is a way for a run to go wrong.
type violation struct {
	when term
	at   *ir.Instr
	why  string
	// uncertain says that it rests on a guess about a callee, which the callee's body may disprove.
	uncertain bool
}

// An exit is a return from a function.
type exit struct {
	state
	result value
}

// A stop is a call from which the function does not go on.
type stop struct {
	state
	exception term // that leaves the function; nil if the call exits, or runs for ever
}

func (e *encoding) newRun(side Side) *run {
	r := &run{encoding: e, side: side, f: e.funcs[side], exceeded: e.False}
	r.state = state{e.True, e.initialMemory(), e.Uint(countWidth, 0)}
	r.invoking = map[*ir.Instr]*frame{}
	r.made = map[string]int{}
	r.stored = map[term]bool{}
	e.runs[side] = r
	return r
}

func (e *encoding) assume(fact term) { e.axioms = e.And(e.axioms, fact) }

// undefinedIf records undefined behaviour of the instruction in hand.
func (r *run) undefinedIf(condition term, why string) {
	when := r.And(r.reach, condition)
	if when != r.False {
		r.undefined = append(r.undefined, violation{when: when, at: r.at, why: why})
	}
}

// undefinedByCallee is undefinedIf for what a callee does. Unless that is certain, the callee's body may rule it out.
func (r *run) undefinedByCallee(condition term, why string, isCertain bool) {
	when := r.And(r.reach, condition)
	if when != r.False {
		r.undefined = append(r.undefined, violation{when, r.at, why, !isCertain})
	}
}

// doubtIf notes that under a condition the source is not modelled well enough to blame the target.
func (r *run) doubtIf(condition term, why string) {
	when := r.And(r.reach, condition)
	if r.side == Source && when != r.False {
		r.doubtful = r.Or(r.doubtful, when)
		r.doubt = why
	}
}

// An unsupported is what the encoder panics with when it meets something that it does not model.
type unsupported string

func refuse(format string, args ...any) { panic(unsupported(fmt.Sprintf(format, args...))) }

// attempt calls work, and returns why it was refused, or "".
func attempt(work func()) (reason string) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case unsupported:
			reason = string(stop)
		default:
			panic(stop)
		}
	}()
	work()
	return ""
}

// giveUpIf ends the paths on which a condition holds, as ones that the model cannot follow.
func (r *run) giveUpIf(condition term, why string) {
	when := r.And(r.reach, condition)
	if when != r.False && !r.ahead {
		r.unmodelled = append(r.unmodelled, violation{when: when, at: r.at, why: why})
	}
	r.reach = r.And(r.reach, r.Not(condition))
}

// anyOf returns the condition that one of some violations happens.
func (e *encoding) anyOf(violations []violation) term {
	some := e.False
	for _, v := range violations {
		some = e.Or(some, v.when)
	}
	return some
}

// probe does some work as if it were run now, and returns the condition under which that would be
// undefined behaviour. The run is left as it was.
func (r *run) probe(memory *memory, work func()) (undefined term) {
	saved := *r
	r.state = state{r.True, memory, r.count}
	r.undefined = nil
	r.ahead = true
	defer func() {
		r.state = saved.state
		r.at = saved.at
		r.undefined = saved.undefined
		r.broken = saved.broken
		r.claims = saved.claims
		r.typed = saved.typed
		r.ahead = saved.ahead
	}()
	work()
	return r.anyOf(r.undefined)
}
