package passes

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/passes/internal/licm"
	"irlab/passes/internal/pass"
)

// A Step is one iteration of a pass, or a part of one. Unnamed values in it have the numbers that
// they had before its first move.
type Step struct {
	Number int    `json:"step"` // from 1
	Func   string `json:"function"`
	Title  string `json:"title"`
	Moves  []Move `json:"moves"`
}

// A Move is one change, after which the module verifies and runs.
type Move struct {
	Kind string `json:"kind"`
	What string `json:"what"`
	From string `json:"from,omitempty"` // a block
	To   string `json:"to,omitempty"`
	Why  string `json:"why"`
}

// A Watcher is shown a function just before a step's moves and just after them, with the
// instructions that they concern. It must not edit.
type Watcher func(s *Step, f *ir.Func, after bool, instrs []*ir.Instr)

// Since describes the steps that lead from an earlier point of the run to r, or the first limit of
// them. It visits the past to do so, and leaves the module as it found it. watch may be nil.
func (r *Run) Since(earlier *Run, limit int, watch Watcher) []*Step {
	defer r.journal.Rollback(r.journal.Mark())
	r.player.Rewind(r.at, earlier.at)
	var steps []*Step
	for at := earlier.at; at < r.at && len(steps) < limit; at++ {
		events := r.events()[at:]
		if end := slices.IndexFunc(events, func(e pass.Event) bool { return e.Move == nil }); end >= 0 {
			events = events[:end]
		}
		if len(events) == 0 {
			continue
		}
		s, instrs := describe(events)
		if watch != nil {
			watch(s, events[0].Step.Func, false, instrs)
		}
		for range events {
			r.player.Redo(at)
			at++
		}
		if watch != nil {
			watch(s, events[0].Step.Func, true, instrs)
		}
		steps = append(steps, s)
	}
	return steps
}

// describe words moves of one step, none of which has been made.
func describe(moves []pass.Event) (s *Step, instrs []*ir.Instr) {
	info := moves[0].Step
	s = &Step{Number: info.Number, Func: ir.Ref(info.Func), Title: info.Title.String()}
	for _, e := range moves {
		m := e.Move
		s.Moves = append(s.Moves, Move{m.Kind, m.What.String(), blockRef(m.From), blockRef(m.To), m.Why.String()})
		instrs = append(instrs, m.Instrs...)
	}
	return s, instrs
}

func blockRef(b *ir.Block) string {
	if b == nil {
		return ""
	}
	return ir.Ref(b)
}

// Previous returns the point that Back would go to, or nil, and changes nothing.
func (r *Run) Previous() *Run { return r.last }

// History returns the steps so far that concerned an instruction, each with only those moves.
func (r *Run) History(in *ir.Instr) []*Step {
	defer r.journal.Rollback(r.journal.Mark())
	var steps []*Step
	var moves []pass.Event
	events, present := r.events(), r.at
	for at, e := range slices.Backward(events) {
		if e.Move != nil && slices.Contains(e.Move.Instrs, in) {
			moves = append(moves, e)
		}
		if len(moves) > 0 && (at == 0 || events[at-1].Move == nil) {
			r.player.Rewind(present, at)
			slices.Reverse(moves)
			s, _ := describe(moves)
			steps, moves, present = append(steps, s), nil, at
		}
	}
	slices.Reverse(steps)
	return steps
}

// A Reason says why a pass leaves something as it is, or what it would do with it.
type Reason struct {
	Why     string   `json:"why"`
	Details []string `json:"details,omitempty"`
	Cure    string   `json:"cure,omitempty"`
}

func reasons(obstacles []pass.Obstacle) []Reason {
	var list []Reason
	for _, o := range obstacles {
		reason := Reason{Why: o.Why.String(), Cure: o.Cure.String()}
		for _, d := range o.Details {
			reason.Details = append(reason.Details, d.String())
		}
		list = append(list, reason)
	}
	return list
}

func (r *Run) obstacles() []pass.Obstacle {
	if r.at == 0 {
		return nil
	}
	return r.events()[r.at-1].Obstacles
}

// Idle says why a finished run made no move: the first limit reasons, and how many more there are.
func (r *Run) Idle(limit int) (first []Reason, more int) {
	obstacles := r.obstacles()
	if len(obstacles) == 0 {
		return []Reason{{Why: r.pass.Idle}}, 0
	}
	limit = min(limit, len(obstacles))
	return reasons(obstacles[:limit]), len(obstacles) - limit
}

// Obstacles returns what the run has recorded against changing an instruction, for a pass that
// [Explain] cannot ask.
func (r *Run) Obstacles(in *ir.Instr) []Reason {
	for _, o := range slices.Backward(r.obstacles()) {
		if r.pass.Explain == nil && o.Subject == ir.Value(in) {
			return reasons([]pass.Obstacle{o})
		}
	}
	return nil
}

// Deleted returns the last instruction with a name that the run has removed, or nil. f may be nil
// for any function.
func (r *Run) Deleted(f *ir.Func, name string) *ir.Instr {
	for _, e := range slices.Backward(r.events()) {
		if e.Move == nil || f != nil && e.Step.Func != f {
			continue
		}
		for _, in := range e.Move.Instrs {
			if in.Name() == name && in.Block() == nil {
				return in
			}
		}
	}
	return nil
}

// Explain says what a pass would make of an instruction as the module now stands, by the same code
// that decides when it runs. It returns nothing if the pass has no view. The spec's scope is ignored.
func Explain(j *ir.Journal, spec Spec, in *ir.Instr) ([]Reason, error) {
	p, err := spec.pass()
	if err != nil || p.Explain == nil {
		return nil, err
	}
	if err := pass.Check(in.Func()); err != nil {
		return nil, err
	}
	c := pass.NewContext(j, p, pass.Scope{}, spec.Options)
	found := p.Explain(c, in)
	if skip := c.Skips(in.Func()); skip != nil && len(found) > 0 {
		found = append(found, *skip)
	}
	return reasons(found), nil
}

// An Invariant is an instruction that gives the same value on every trip of its loop.
type Invariant struct {
	Value   string `json:"value"`
	Movable bool   `json:"movable"` // licm can take it out
}

// Invariants returns, for each of some loops of f, what is invariant in its own blocks.
// It fails if f does not verify.
func Invariants(j *ir.Journal, f *ir.Func, loops []*analysis.Loop) ([][]Invariant, error) {
	if err := pass.Check(f); err != nil {
		return nil, err
	}
	all := make([][]Invariant, len(loops))
	for i, found := range licm.Invariants(pass.NewContext(j, licm.Pass, pass.Scope{}, nil), loops) {
		for _, each := range found {
			all[i] = append(all[i], Invariant{ir.Ref(each.Instr), each.Free})
		}
	}
	return all, nil
}
