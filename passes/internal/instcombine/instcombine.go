// Package instcombine is peephole optimisation (McKeeman, "Peephole optimization", 1965): it looks at
// an instruction and the few that make its operands, and writes the same in a simpler way.
//
// What it knows about integers is in builtin.rules, one rewrite on each line, and a user may give it
// a file of the same kind. docs/instcombine.md has the syntax.
//
//	parse.go, types.go  from a line of text to a rule
//	match.go            from a rule and an instruction to its replacement
//	prove.go            from a rule to a proof, or to a counterexample
//	other.go            the rewrites of phis, branches and addresses, which a rule cannot say
package instcombine

import (
	_ "embed"
	"slices"
	"sync"

	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

const (
	countRules  = "InstCombine_Rules"
	countFolded = "InstCombine_Folded"
	countOther  = "InstCombine_Other"
	countDead   = "InstCombine_Dead"

	// MergeAddresses is the option that joins two getelementptrs with variable indices.
	MergeAddresses = "merge-addresses"
)

//go:embed builtin.rules
var builtinText string

var builtin = sync.OnceValue(func() *ruleSet {
	rules, err := parseRules(&diag.Source{Name: "builtin.rules", Text: builtinText})
	if err != nil {
		panic(err)
	}
	return newRuleSet(rules)
})

// Pass makes one rewrite in each step.
var Pass = func() *pass.Pass {
	p := newPass(builtin)
	p.Load = func(text *diag.Source) (*pass.Pass, error) {
		rules, err := load(text)
		return newPass(func() *ruleSet { return rules }), err
	}
	return p
}()

func newPass(rules func() *ruleSet) *pass.Pass {
	return &pass.Pass{
		Name:     "instcombine",
		Summary:  "rewrite small groups of instructions in simpler ways, by one-line rules",
		Counters: []string{countRules, countFolded, countOther, countDead},
		Options: []pass.Option{
			{Name: "rules", File: true, Help: "use the rules of a file, each proved first, in place of the built-in ones"},
			{Name: MergeAddresses, Help: "also join getelementptrs with variable indices, which is best left until after licm"},
		},
		Idle: "no rule fits any instruction",
		Run: func(c *pass.Context) {
			if proofs := rules().proofs; proofs != nil {
				if err := proofs.proveAll(c.Polling()); err != nil {
					c.Fail(err)
				}
			}
			for f := range c.Funcs() {
				newCombiner(c, f, rules()).run()
			}
		},
		Explain: func(c *pass.Context, in *ir.Instr) []pass.Obstacle {
			return newCombiner(c, in.Func(), rules()).explain(in)
		},
	}
}

// A ruleSet is rules by the opcode at the root of their patterns, in the order written.
type ruleSet struct {
	byOpcode map[ir.Opcode][]*rule
	// proofs is set for a user's rules. The built-in ones are proved by the tests.
	proofs *proofs
}

func newRuleSet(rules []*rule) *ruleSet {
	set := &ruleSet{byOpcode: map[ir.Opcode][]*rule{}}
	for _, r := range rules {
		set.byOpcode[r.pattern.op] = append(set.byOpcode[r.pattern.op], r)
	}
	return set
}

// A rewrite is the decision to replace an instruction. Finding one changes nothing.
type rewrite struct {
	value   ir.Value    // what takes its place
	made    []*ir.Instr // the new instructions, in order; the last is value, if that is new
	rule    *rule       // nil if it is not by a rule
	counter string
	why     words.Text
}

// A combiner works on one function until no rewrite is left.
type combiner struct {
	*pass.Context
	*ruleSet
	cfg    *analysis.CFG
	work   []*ir.Instr
	queued map[*ir.Instr]bool

	explaining bool // the user has asked why
}

func newCombiner(c *pass.Context, f *ir.Func, rules *ruleSet) *combiner {
	return &combiner{Context: c, ruleSet: rules, cfg: c.CFG(f), queued: map[*ir.Instr]bool{}}
}

// visitLater queues a value if it is an instruction. Unreachable code is left out, since there an
// instruction may be its own operand.
func (c *combiner) visitLater(v ir.Value) {
	in, ok := v.(*ir.Instr)
	if ok && !c.queued[in] && in.Op != ir.OpDebug && c.cfg.Reachable(in.Block()) {
		c.queued[in] = true
		c.work = append(c.work, in)
	}
}

func (c *combiner) run() {
	// In reverse post-order, an instruction's operands have been simplified before it is looked at.
	for _, b := range c.cfg.ReversePostOrder() {
		for in := range b.Instrs() {
			c.visitLater(in)
		}
	}
	// Rules that are each right can still undo each other for ever.
	budget := 1000 + 50*len(c.work)
	for len(c.work) > 0 {
		in := c.work[0]
		c.work = c.work[1:]
		delete(c.queued, in)
		if in.Block() == nil {
			continue
		}
		r, obstacles := c.find(in)
		if r == nil {
			for _, o := range obstacles {
				c.Blocked(o)
			}
			continue
		}
		budget--
		if budget < 0 && r.rule != nil {
			c.Fail(diag.Errorf(r.rule.pos, "the rules never finish with %s: %s still fits", ir.Ref(c.cfg.Func), r.rule.title()).
				WithHint("it fits its own result, or another rule undoes it"))
		}
		c.apply(in, r)
	}
}

// find returns the first rewrite of an instruction, or else what stopped the rules that fit it.
func (c *combiner) find(in *ir.Instr) (found *rewrite, obstacles []pass.Obstacle) {
	layout := c.Module.Layout()
	if v := fold.Instr(layout, in, in.Operands()); v != nil && !in.Flags.Has(ir.FlagMustTail) && !in.IsTerminator() {
		return &rewrite{value: v, counter: countFolded, why: words.Say("its operands are constants, and it gives %s", v)}, nil
	}
	for _, r := range c.byOpcode[in.Op] {
		var objection words.Text
		fits := r.matches(layout, in, func(m *match) bool {
			found, objection = c.judge(m)
			return found != nil
		})
		if fits {
			return found, nil
		}
		// Most built-in conditions fail on most instructions, which is no news.
		if !objection.IsZero() && (c.proofs != nil || c.explaining) {
			obstacles = append(obstacles, pass.Obstacle{Subject: in, Why: words.Say("%s fits the pattern of %s, but %s", in, r.title(), objection)})
		}
	}
	if c.proofs == nil {
		found = c.findOther(in)
	}
	return found, obstacles
}

// judge decides on a rule whose pattern fits.
func (c *combiner) judge(m *match) (found *rewrite, objection words.Text) {
	if !m.holds() {
		return nil, words.Say("its condition is not known to hold")
	}
	v, made := m.build(m.replacement)
	if v == nil {
		return nil, words.Say("a constant of its replacement would be poison")
	}
	// The pattern's inner instructions go only if nothing else uses them.
	for _, inner := range m.instrs[1:] {
		usedElsewhere := slices.ContainsFunc(inner.Uses(), func(u ir.Use) bool { return !slices.Contains(m.instrs, u.User) })
		if len(made) > 1 && usedElsewhere {
			return nil, words.Say("%s has other uses and would stay, so the code would grow", inner)
		}
	}
	if c.proofs != nil {
		switch proved, err := c.proofs.ofUse(c.Polling(), m); {
		case err != nil && !c.explaining:
			c.Fail(err)
		case !proved:
			return nil, words.Say("it cannot be proved for %s and these constants", m.instrs[0].Operand(0).Type())
		}
	}
	found = &rewrite{value: v, made: made, rule: m.rule, counter: countRules, why: m.describe()}
	if len(made) == 0 {
		found.why = words.Say("%s\nit becomes %s", found.why, v)
	}
	m.freezeRepeats(found)
	return found, words.Text{}
}

func (r *rule) describe() words.Text {
	why := words.Say("%s", r.text)
	if r.name != "" {
		why = words.Say("%s: %s", r.name, why)
	}
	if r.reason != "" {
		why = words.Say("%s\n%s", why, r.reason)
	}
	return why
}

// freezeRepeats freezes each variable that the replacement uses twice. Every use of undef may see
// other bits, so without that "x + x" could be odd.
func (m *match) freezeRepeats(r *rewrite) {
	var freezes []*ir.Instr
	for _, e := range m.leaves {
		v := m.values[e.name]
		if m.replacement.mentions(e.name) < 2 || analysis.NeverUndef(v) {
			continue
		}
		frozen := ir.NewInstr(ir.OpFreeze, v.Type(), v)
		freezes = append(freezes, frozen)
		m.values[e.name] = frozen
		r.why = words.Say("%s\n%s is now used twice and may be undef, so it is frozen first", r.why, v)
	}
	if freezes != nil {
		r.value, r.made = m.build(m.replacement)
		r.made = append(freezes, r.made...)
	}
}

// apply is one step: it replaces an instruction, and deletes what only that instruction used.
func (c *combiner) apply(in *ir.Instr, r *rewrite) {
	j := c.Journal
	from := in.Block()
	c.Step(c.cfg.Func, words.Say("rewrite %s", in))
	for _, each := range r.made {
		before := in
		if in.Op == ir.OpPhi && each.Op != ir.OpPhi {
			before = from.FirstNonPhi()
		}
		j.InsertBefore(surgery.Like(each, in).WithName(surgery.Suffixed(in, each.Op.String())), before)
		declare(j, each)
		c.visitLater(each)
	}
	for _, u := range ir.SortedUses(in) {
		c.visitLater(u.User)
	}
	j.ReplaceUses(in, r.value)
	j.Erase(in)
	if len(r.made) > 0 {
		j.Rename(r.made[len(r.made)-1], in.Name())
	}
	c.Count(r.counter, 1)
	c.Moved(pass.Move{Kind: "rewrite", What: words.Whole(in), From: from, Why: r.why, Instrs: append([]*ir.Instr{in}, r.made...)})

	dead := surgery.EraseUnused(j, in.Operands()...)
	if len(dead) > 0 {
		c.Count(countDead, len(dead))
		c.Moved(pass.Move{Kind: "delete", What: words.Say("%s", dead), Why: words.Say("the rewrite took away the last use"), Instrs: dead})
	}
	// An operand with one use left may now go with the rewrite of that use.
	for _, gone := range append(dead, in) {
		for _, v := range gone.Operands() {
			if operand, ok := v.(*ir.Instr); ok && len(operand.Uses()) == 1 {
				c.visitLater(operand.Uses()[0].User)
			}
		}
	}
	c.EndStep()
}

func (c *combiner) explain(in *ir.Instr) []pass.Obstacle {
	if in.Op == ir.OpDebug || !c.cfg.Reachable(in.Block()) {
		return nil
	}
	c.explaining = true
	r, obstacles := c.find(in)
	if r != nil {
		return []pass.Obstacle{{Subject: in, Why: words.Say("%s can be rewritten: %s", in, r.why)}}
	}
	o := pass.Obstacle{Subject: in, Why: words.Say("no rule rewrites %s", in)}
	for _, each := range obstacles {
		o.Details = append(o.Details, each.Why)
	}
	return []pass.Obstacle{o}
}
