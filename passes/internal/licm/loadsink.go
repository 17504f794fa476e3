package licm

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/ssa"
	"irlab/passes/internal/surgery"
)

// This file has phase 4, which takes a load that only later code uses to the exits.

// A sinking is the plan for one load.
type sinking struct {
	load  *ir.Instr
	exits []*ir.Block // where its value is live, in text order
	phis  []*ir.Instr // phis in those exits that only pass it on
}

// judgeLoadSink decides on a load whose address is invariant. A copy in an exit reads the same value
// if the loop never writes it, and cannot fault if the load ran on every way to that exit.
func (l *loop) judgeLoadSink(load *ir.Instr) (*sinking, verdict) {
	if len(load.Uses()) == 0 {
		return nil, unused()
	}
	if user := l.useInside(load); user != nil {
		return nil, refuse("the loop uses it, in %s", user)
	}
	same := l.unwritten(load)
	if !same.ok() {
		return nil, same
	}
	plan, v := l.findLiveExits(load)
	if !v.ok() {
		return nil, v
	}
	for _, b := range plan.exits {
		if fit := l.exits().byName[b].fit; !fit.ok() {
			return nil, fit
		}
		if !l.cfg.Dominates(load.Block(), b) {
			return nil, refuse("the exit %s can be reached without it", b)
		}
	}
	return plan, l.unlessOff(noLoadSink, allow("it is used only after the loop, its address does not change, and %s", same.why))
}

// findLiveExits finds the exits through which the load's value reaches a use.
func (l *loop) findLiveExits(load *ir.Instr) (*sinking, verdict) {
	plan := &sinking{load: load}
	var points []ssa.Point
	for _, u := range ir.SortedUses(load) {
		user := u.User
		if user.Op == ir.OpPhi && l.Contains(u.Block()) { // a phi in an exit, such as lcssa makes
			if len(plan.phis) > 0 && plan.phis[len(plan.phis)-1] == user {
				continue
			}
			if fit := l.exits().byName[user.Block()].fit; !fit.ok() {
				return nil, fit
			}
			for i := range user.NumIncoming() {
				if user.IncomingValue(i) != ir.Value(load) {
					return nil, refuse("the phi %s chooses between it and another value, and a copy would come after that phi", user)
				}
			}
			plan.phis = append(plan.phis, user)
			plan.exits = append(plan.exits, user.Block())
		} else if b := u.Block(); l.exits().byName[b] != nil {
			plan.exits = append(plan.exits, b)
		} else {
			points = append(points, ssa.Point{Block: b})
		}
	}
	// A use further on may be reached through several exits.
	if only := l.exits().blocks; len(only) == 1 && slices.ContainsFunc(points, func(p ssa.Point) bool { return l.cfg.Reachable(p.Block) }) {
		plan.exits = append(plan.exits, only[0])
	} else if len(points) > 0 {
		plan.exits = append(plan.exits, l.exitFlow().Sources(points...)...)
	}
	if len(plan.exits) == 0 {
		return nil, refuse("only unreachable code uses it").cure("run simplifycfg to delete that code")
	}
	slices.SortFunc(plan.exits, func(a, b *ir.Block) int { return a.Index() - b.Index() })
	plan.exits = slices.Compact(plan.exits)
	for _, b := range plan.exits {
		if pad := l.exits().byName[b].top; pad != nil && pad.Prev() != nil && pad.Prev().IsPad() && slices.Contains(pad.Prev().Operands(), ir.Value(load)) {
			return nil, refuse("the pad of %s uses it, and a copy would come after that pad", b)
		}
	}
	return plan, verdict{}
}

// sinkLoad moves the load itself to the first exit, so that it keeps its name, and copies it to the others.
func (l *loop) sinkLoad(plan *sinking, v verdict) {
	j := l.Journal
	load := plan.load
	from := load.Block()
	l.pointers.Replacing(load)
	if load.Meta != nil {
		j.SetProps(load, func(p *ir.Props) { p.Meta = surgery.WithoutScopes(p.Meta) })
	}
	for _, phi := range plan.phis {
		j.ReplaceUses(phi, load)
		j.Erase(phi)
	}
	u := ssa.New(j, l.cfg, load.Type(), stem(load, "load")+".joined")
	u.Origin = load.Origin
	copies := map[*ir.Block]*ir.Instr{}
	var made []*ir.Instr
	for i, b := range plan.exits {
		each := load
		e := l.exits().byName[b]
		if i == 0 {
			j.Move(load, b, e.top)
		} else {
			each = load.Clone()
			j.InsertBefore(each, e.top)
		}
		e.top = each
		copies[b] = each
		l.settled[each] = true
		made = append(made, each)
		u.Define(b, each)
	}
	// Each use takes the copy in its own block or, where copies meet, a phi of them.
	for _, use := range ir.SortedUses(load) {
		if local := copies[use.Block()]; local == nil {
			u.Rewrite(use)
		} else if local != load {
			j.SetOperand(use.User, use.Index, local)
		}
	}
	l.mendDebugUses(load, made)
	why := v.why
	if len(made) > 1 {
		why = words.Say("%s\nthere is a copy in each exit that needs it: %s", why, plan.exits)
	}
	l.Count(countLoadSink, 1)
	l.moved(pass.Move{Kind: "sink", What: words.Whole(load), From: from, To: plan.exits[0], Why: why, Instrs: append(made, u.Phis...)})
}

// mendDebugUses gives each debug record of a sunk load the copy that dominates it, or poison.
func (l *loop) mendDebugUses(load *ir.Instr, copies []*ir.Instr) {
	for _, use := range slices.Clone(load.DebugUses()) {
		var v ir.Value = ir.Poison(load.Type())
		if i := slices.IndexFunc(copies, func(each *ir.Instr) bool { return l.cfg.InstrDominates(each, use.User) }); i >= 0 {
			v = copies[i]
		}
		l.Journal.SetOperand(use.User, use.Index, v)
	}
}
