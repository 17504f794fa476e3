package session

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/passes"
)

// Format 1 has a pass as each command left it: all its edits so far, and the positions of its stops.
// It has no words for the moves, and does not say which edits lead to which stop. But the entries
// before have the same pass at earlier stops, and the edits that were added since then lead back there.

// addPasses gives each entry its Progress, after those of the entries that it is based on.
func (u *upgrade) addPasses() {
	done := map[*entry1]bool{nil: true}
	for _, old := range u.waiting {
		var path []*entry1
		for ; !done[old]; old = old.base {
			done[old] = true
			path = append(path, old)
		}
		for _, each := range slices.Backward(path) {
			e := u.entries[each]
			e.state.Progress = u.stop(each.state.pass, each.base)
			if each.state.pass != nil && each.state.pass.ended {
				e.state.beforeEdit = e.base
			}
		}
	}
}

// stop returns the stop that stands for a pass, which is that of a command that followed base.
func (u *upgrade) stop(old *pass1, base *entry1) *Progress {
	p, known := u.stops[old]
	if known {
		return p
	}
	if old.ended {
		p = &Progress{Stop: Stop{Done: old.done}, Steps: old.steps, job: &job{spec: old.spec, stats: old.stats}}
	} else {
		p = u.openStop(old, base)
	}
	u.stops[old] = p
	return p
}

func (u *upgrade) openStop(old *pass1, base *entry1) *Progress {
	own := old.stats[len(old.stats)-1]
	positions := old.positions()
	from, fromOld := u.earlierStop(old, base, positions)
	if from == nil {
		j := &job{spec: old.spec, stats: old.stats[:len(old.stats)-1], earlier: u.stop(old.earlier, base)}
		for _, counter := range own.Counters {
			j.counters = append(j.counters, counter.Name)
		}
		from = &Progress{Stop: Stop{Stepper: savedPass{Lost: true}}, job: j}
		fromOld = &pass1{}
	}
	positions = positions[len(fromOld.positions()):]
	if len(positions) == 0 {
		return from // the command went back to it
	}

	var changes []ir.Change
	for l := old.edits; l != fromOld.edits; l = l.Rest {
		changes = append(changes, l.Item)
	}
	slices.Reverse(changes)
	undo := slices.Concat(changes...)
	stop := Stop{Stepper: savedPass{Positions: positions, Lost: true}, Done: old.done}
	for _, counter := range own.Counters {
		stop.Counts = append(stop.Counts, counter.Value)
	}
	if len(undo) > 0 {
		stop.Step = lostStep(old.steps, undo)
	}
	return from.then(stop, undo)
}

// positions returns those of the pass's stops, oldest first, without the start.
func (p *pass1) positions() []int {
	var positions []int
	for at := p.position; at != nil; at = at.earlier {
		positions = append(positions, at.at)
	}
	slices.Reverse(positions)
	return positions
}

// earlierStop looks through the entries from base back for the same run of a pass, at the latest of
// its stops that one of them has. It returns nil if there is none.
func (u *upgrade) earlierStop(old *pass1, base *entry1, positions []int) (*Progress, *pass1) {
	for e := base; e != nil; e = e.base {
		other := e.state.pass
		if other == nil || other.ended || !old.follows(other) {
			break
		}
		theirs := other.positions()
		if len(theirs) <= len(positions) && slices.Equal(theirs, positions[:len(theirs)]) {
			return u.stops[other], other
		}
	}
	return nil, nil
}

// follows reports whether p is the same run as other, later on: it has all of other's edits.
func (p *pass1) follows(other *pass1) bool {
	if other.edits == nil {
		return false
	}
	for l := p.edits; l != nil; l = l.Rest {
		if l == other.edits {
			return true
		}
	}
	return false
}

// lostStep tells of edits whose words were not saved, by the instructions that they put in or took out.
func lostStep(number int, undo ir.Change) *Step {
	step := &Step{Number: number}
	seen := map[*ir.Instr]bool{}
	for _, edit := range undo {
		place, ok := edit.(ir.PlaceInstr)
		if ok && !seen[place.Instr] {
			seen[place.Instr] = true
			step.Instrs = append(step.Instrs, []*ir.Instr{place.Instr})
		}
	}
	step.Describe = func() *passes.Step {
		words := &passes.Step{Number: number, Title: "as far as here, by an earlier irlab that did not save its reasons"}
		for _, instrs := range step.Instrs {
			move := passes.Move{Kind: "edit", What: asm.Brief(instrs[0])}
			if instrs[0].Func() != nil {
				move.From = ir.Ref(instrs[0].Block())
			}
			words.Moves = append(words.Moves, move)
		}
		return words
	}
	return step
}
