// Package mem2reg turns local variables that live in allocas into SSA values.
//
// It is the construction of Cytron, Ferrante, Rosen, Wegman and Zadeck, "Efficiently computing static
// single assignment form and the control dependence graph" (1991), one variable at a time:
//
//  1. The blocks that store to the variable define it.
//  2. Different definitions can meet only in the iterated dominance frontier of those blocks. Such a
//     block gets a phi if a load needs it, and if the values that meet there really differ.
//  3. Each load gets the nearest definition above it in the dominator tree.
//
// Package ssa does steps 2 and 3, which other passes need too.
package mem2reg

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/ssa"
)

const (
	promoted = "Mem2Reg_Promoted"
	phis     = "Mem2Reg_Phis"
	loads    = "Mem2Reg_Loads"
	stores   = "Mem2Reg_Stores"
)

// Pass promotes one alloca in each step.
var Pass = &pass.Pass{
	Name:     "mem2reg",
	Summary:  "turn allocas that are only loaded and stored into SSA values",
	Counters: []string{promoted, phis, loads, stores},
	Idle:     "there is no alloca to promote",
	Run:      run,
	Explain:  explain,
}

func run(c *pass.Context) {
	for f := range c.Funcs() {
		for _, alloca := range PromoteAll(c, f) {
			c.Blocked(*obstacle(alloca))
		}
	}
}

// PromoteAll does the pass's work on one function, and returns the allocas that are left.
func PromoteAll(c *pass.Context, f *ir.Func) (left []*ir.Instr) {
	var allocas []*ir.Instr
	for in := range f.Instrs() {
		if in.Op == ir.OpAlloca {
			allocas = append(allocas, in)
		}
	}
	// Promoting a variable that held another's address can leave that other one promotable.
	for work := slices.Clone(allocas); len(work) > 0; work = work[1:] {
		if alloca := work[0]; alloca.Block() != nil && CanPromote(alloca) {
			work = append(work, promote(c, alloca)...)
		}
	}
	return slices.DeleteFunc(allocas, func(in *ir.Instr) bool { return in.Block() == nil })
}

// CanPromote reports whether v is an alloca that the pass would promote.
func CanPromote(v ir.Value) bool {
	in, ok := v.(*ir.Instr)
	objects := func(u ir.Use) bool { return !objection(in, u).IsZero() }
	return ok && in.Op == ir.OpAlloca && in.Block() == in.Func().Entry() && !slices.ContainsFunc(in.Uses(), objects)
}

// obstacle returns why an alloca cannot be promoted, or nil.
func obstacle(alloca *ir.Instr) *pass.Obstacle {
	if alloca.Block() != alloca.Func().Entry() {
		return &pass.Obstacle{
			Subject: alloca,
			Why:     words.Say("%s stays in memory: mem2reg promotes only the allocas of the entry block", alloca),
			Cure:    words.Say("create it in %s", alloca.Func().Entry()),
		}
	}
	for _, u := range ir.SortedUses(alloca) {
		if why := objection(alloca, u); !why.IsZero() {
			return &pass.Obstacle{Subject: alloca, Why: words.Say("%s stays in memory: `%s` %s", alloca, words.Whole(u.User), why)}
		}
	}
	return nil
}

// objection says what a use does that an SSA value, which has no address, could not serve.
func objection(alloca *ir.Instr, u ir.Use) words.Text {
	switch in := u.User; {
	case analysis.MarksLifetime(in):
	case in.IsCall():
		return words.Say("is given its address")
	case in.Op == ir.OpGEP:
		return words.Say("takes the address of a part of it")
	case in.Op == ir.OpStore && u.Index == 0:
		return words.Say("stores its address")
	case in.Op != ir.OpLoad && in.Op != ir.OpStore:
		return words.Say("uses its address")
	case in.Flags.Has(ir.FlagVolatile):
		return words.Say("is volatile")
	case in.AccessType() != alloca.Elem:
		return words.Say("accesses it as %s, and it holds %s", in.AccessType(), alloca.Elem)
	}
	return words.Text{}
}

func explain(_ *pass.Context, in *ir.Instr) []pass.Obstacle {
	alloca := in
	if in.Op == ir.OpLoad || in.Op == ir.OpStore {
		alloca, _ = in.Address().(*ir.Instr)
	}
	if alloca == nil || alloca.Op != ir.OpAlloca {
		return nil
	}
	if o := obstacle(alloca); o != nil {
		return []pass.Obstacle{*o}
	}
	return []pass.Obstacle{{Why: words.Say("mem2reg can promote %s, which is only loaded and stored", alloca)}}
}

// A promotion is the work on one alloca.
type promotion struct {
	*pass.Context
	alloca   *ir.Instr
	accesses []*ir.Instr
	markers  []*ir.Instr // lifetime markers, each before the cast that it uses
	updater  *ssa.Updater
	made     map[*ir.Instr]bool // the new phis
}

// promote is one step. It returns the allocas whose addresses the variable held.
func promote(c *pass.Context, alloca *ir.Instr) (held []*ir.Instr) {
	cfg := c.CFG(alloca.Func())
	p := &promotion{Context: c, alloca: alloca, updater: ssa.New(c.Journal, cfg, alloca.Elem, alloca.Name())}
	p.updater.Origin = alloca.Origin
	p.updater.Numbered = true
	held = p.gatherUses()
	ssa.SortInstrs(cfg, p.accesses)

	c.Step(alloca.Func(), words.Say("promote %s", alloca))
	// Find the value that each load gets. That inserts the phis, which is the first move.
	reads := p.updater.Carry(p.accesses)
	p.reportPhis()
	// The loads give way one at a time. The stores are still there, so the function runs after each move.
	for _, r := range reads {
		p.replace(r)
	}
	p.finish()
	c.EndStep()
	return held
}

// gatherUses sorts the alloca's users into accesses and markers, and returns the allocas that are stored in it.
func (p *promotion) gatherUses() (held []*ir.Instr) {
	for _, u := range ir.SortedUses(p.alloca) {
		in := u.User
		if in.Op != ir.OpLoad && in.Op != ir.OpStore {
			for _, marker := range ir.SortedUses(in) {
				p.markers = append(p.markers, marker.User)
			}
			p.markers = append(p.markers, in)
			continue
		}
		p.accesses = append(p.accesses, in)
		if v, ok := pointer.Base(in.Operand(0)).(*ir.Instr); ok && in.Op == ir.OpStore && v.Op == ir.OpAlloca {
			held = append(held, v)
		}
	}
	return held
}

func (p *promotion) reportPhis() {
	made := slices.Clone(p.updater.Phis)
	if len(made) == 0 {
		return
	}
	var blocks []*ir.Block
	p.made = map[*ir.Instr]bool{}
	for _, phi := range made {
		p.made[phi] = true
		blocks = append(blocks, phi.Block())
	}
	var assigning []*ir.Block
	for _, in := range p.accesses {
		if in.Op == ir.OpStore {
			assigning = append(assigning, in.Block())
		}
	}
	cfg := p.CFG(p.alloca.Func())
	explanation := func() words.Text { return frontiers(cfg, assigning, blocks) } // worked out only if it is read
	p.Count(phis, len(made))
	p.Moved(pass.Move{
		Kind: "insert phi", What: words.Say("%s", made), Instrs: made,
		Why: words.Say("paths that give %s different values meet in %s%s", p.alloca, blocks, explanation),
	})
}

// mostFrontiers is for how many of a variable's phis the reason is spelled out.
const mostFrontiers = 4

// frontiers gives a line for each join, which names the definition whose dominance frontier has it.
func frontiers(cfg *analysis.CFG, stores, joins []*ir.Block) words.Text {
	lines := words.Say("%s", "")
	for _, join := range joins[:min(len(joins), mostFrontiers)] {
		leadsThere := func(b *ir.Block) bool { return slices.Contains(cfg.Frontier(b), join) }
		anotherLeadsThere := func(b *ir.Block) bool { return b != join && leadsThere(b) }
		if i := slices.IndexFunc(stores, leadsThere); i >= 0 {
			lines = words.Say("%s\n%s is in the dominance frontier of %s, which stores to it", lines, join, stores[i])
			continue
		}
		iterated := cfg.IteratedFrontier(stores)
		if i := slices.IndexFunc(iterated, anotherLeadsThere); i >= 0 {
			lines = words.Say("%s\n%s is in the dominance frontier of %s, where its values meet too", lines, join, iterated[i])
		}
	}
	return lines
}

func (p *promotion) replace(r ssa.Read) {
	why := words.Say("it becomes %s, the value last stored", r.Value)
	if phi, ok := r.Value.(*ir.Instr); ok && p.made[phi] {
		why = words.Say("it becomes %s, which has the value last stored on each path", phi)
	} else if c, ok := r.Value.(*ir.Const); ok && c.Kind == ir.ConstUndef {
		why = words.Say("it becomes undef, since no value has been stored in %s", p.alloca)
	} else if !p.CFG(p.alloca.Func()).Reachable(r.Load.Block()) {
		why = words.Say("it becomes poison, since no path reaches it")
	}
	from := r.Load.Block()
	p.Journal.ReplaceUses(r.Load, r.Value)
	p.Journal.Erase(r.Load)
	p.Count(loads, 1)
	p.Moved(pass.Move{Kind: "replace", What: words.Whole(r.Load), From: from, Why: why, Instrs: []*ir.Instr{r.Load}})
}

// finish deletes the stores, which nothing reads any more, and the alloca.
func (p *promotion) finish() {
	made := len(p.updater.Phis)
	p.updater.Tidy()
	p.Count(phis, len(p.updater.Phis)-made)
	dead := slices.DeleteFunc(p.accesses, func(in *ir.Instr) bool { return in.Op != ir.OpStore })
	describeValues(p.Journal, p.alloca, dead, p.updater.Phis)
	p.Count(promoted, 1)
	p.Count(stores, len(dead))
	why := words.Say("nothing uses it")
	if len(dead) > 0 {
		why = words.Say("nothing loads it any more, so it goes, and with it %s", words.Count(len(dead), "store"))
	}
	from := p.alloca.Block()
	for _, in := range slices.Concat(dead, p.markers, []*ir.Instr{p.alloca}) {
		p.Journal.Erase(in)
	}
	p.Moved(pass.Move{Kind: "delete", What: words.Whole(p.alloca), From: from, Why: why, Instrs: append([]*ir.Instr{p.alloca}, dead...)})
}
