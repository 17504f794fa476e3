package passes

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/view"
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
	// Picture, if set, is shown in place of the code before and after. A saved session does not keep it.
	Picture func() view.View `json:"-"`
}

// A Move is one change, after which the module verifies and runs.
type Move struct {
	Kind string `json:"kind"`
	What string `json:"what"`
	From string `json:"from,omitempty"` // a block
	To   string `json:"to,omitempty"`
	Why  string `json:"why"`
}

// A Deed is the moves that a run has made in one step, or in a part of one. They have not been put
// into words, which takes time in proportion to the function.
type Deed struct{ moves []pass.Event }

// Deeds returns what leads from an earlier point of the run to r.
func (r *Run) Deeds(earlier *Run) []Deed {
	var deeds []Deed
	events := r.events()
	for start := earlier.at; start < r.at; {
		end := start
		for end < r.at && events[end].Move != nil {
			end++
		}
		if end > start {
			// A copy, so that the deed does not hold on to an array that the tape has outgrown.
			deeds = append(deeds, Deed{slices.Clone(events[start:end])})
		}
		start = end + 1
	}
	return deeds
}

// Func returns the function in which the moves were made.
func (d Deed) Func() *ir.Func { return d.moves[0].Step.Func }

// Instrs returns, for each move, the instructions that it moved, changed, made or deleted.
func (d Deed) Instrs() [][]*ir.Instr {
	instrs := make([][]*ir.Instr, len(d.moves))
	for i, e := range d.moves {
		instrs[i] = e.Move.Instrs
	}
	return instrs
}

// Describe words the moves. The module must be as it was just before them.
func (d Deed) Describe() *Step {
	info := d.moves[0].Step
	s := &Step{Number: info.Number, Func: ir.Ref(info.Func), Title: info.Title.String()}
	for _, e := range d.moves {
		m := e.Move
		s.Moves = append(s.Moves, Move{m.Kind, m.What.String(), blockRef(m.From), blockRef(m.To), m.Why.String()})
		s.Picture = m.Picture
	}
	return s
}

// Since describes the steps that lead from an earlier point of the run to r, or the first limit of
// them. It visits the past to do so, and leaves the module as it found it.
func (r *Run) Since(earlier *Run, limit int) []*Step {
	defer r.journal.Rollback(r.journal.Mark())
	r.player.Rewind(r.at, earlier.at)
	deeds := r.Deeds(earlier)
	var steps []*Step
	for _, deed := range deeds[:min(len(deeds), limit)] {
		steps = append(steps, deed.Describe())
		for _, e := range deed.moves {
			e.Redo(r.journal)
		}
	}
	return steps
}

func blockRef(b *ir.Block) string {
	if b == nil {
		return ""
	}
	return ir.Ref(b)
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
	return r.latest().Obstacles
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

// An Obstacle is why a pass left an instruction as it was.
type Obstacle struct {
	Instr *ir.Instr
	Reason
}

// Obstacles returns what the run has recorded against changing instructions, oldest first, for a
// pass that [Explain] cannot ask. The module must be as the run left it.
func (r *Run) Obstacles() []Obstacle {
	if r.pass.Explain != nil {
		return nil
	}
	var found []Obstacle
	for _, o := range r.obstacles() {
		in, ok := o.Subject.(*ir.Instr)
		if ok && in.Func() != nil {
			found = append(found, Obstacle{in, reasons([]pass.Obstacle{o})[0]})
		}
	}
	return found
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
