package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
)

// A proof by induction needs the two versions to have the same loops. It cuts both at each loop
// header, which leaves stretches of code with no cycles. At each pair of headers it has an
// invariant, which relates the values and the memory of the two versions. If from the entry, and from
// any state that an invariant allows, both versions get to the same header with its invariant true,
// or end alike, then they agree however often the loops go round. That is a simulation relation, as in
// Necula's "Translation Validation for an Optimizing Compiler".
//
// The invariants are found as Flanagan and Leino's Houdini finds them: start with every guess, and
// drop each that a stretch can make false, until none can.

// A cut is a pair of loop headers, with the guesses about the states there.
type cut struct {
	loops    [2]*analysis.Loop
	live     [2][]ir.Value // what is computed before each header, or by its phis, and is needed after
	inputs   [2][]*ir.Instr
	branches []analysis.Edge // that the source takes on every way to its header
	cells    []*cell
	guesses  []*guess
}

// An induction is one attempt at such a proof.
type induction struct {
	*problem
	ctx     context.Context
	budget  *smt.Budget
	cuts    []*cut
	objects map[ir.Value]*object // as every stretch makes them

	stepsPerGuess int64 // the most that one question about guesses may take
	wasHasty      bool  // a guess has been dropped for want of those steps
}

// induct makes up to three attempts, each more costly than the last.
func (p *problem) induct(ctx context.Context, budget *smt.Budget) (Result, error) {
	const usualSteps = 300_000
	var in *induction
	var reason string
	var err error
	try := func(byName bool, stepsPerGuess int64) {
		in = &induction{problem: p, ctx: ctx, budget: budget, stepsPerGuess: stepsPerGuess}
		in.pairLoops(p.shapeOf(p.funcs[Source]).loops.Roots, p.shapeOf(p.funcs[Target]).loops.Roots)
		for _, c := range in.cuts {
			in.makeGuesses(c, byName)
		}
		reason, err = in.prove()
	}
	try(true, usualSteps)
	if reason != "" && in.wasHasty {
		try(true, max(budget.Steps/4, usualSteps))
	}
	if reason != "" {
		try(false, usualSteps)
	}
	if err != nil || reason != "" {
		return Result{Reason: reason}, err
	}
	return Result{Outcome: Proved, Inductive: true}, nil
}

// pairLoops matches loops by the names of their headers, or else by their order.
func (in *induction) pairLoops(source, target []*analysis.Loop) {
	if len(source) != len(target) {
		refuse("the two versions have different loops")
	}
	namesake := func(l *analysis.Loop) int {
		return slices.IndexFunc(target, func(other *analysis.Loop) bool {
			return l.Header.Name() != "" && other.Header.Name() == l.Header.Name()
		})
	}
	byName := !slices.ContainsFunc(source, func(l *analysis.Loop) bool { return namesake(l) < 0 })
	for i, l := range source {
		if byName {
			i = namesake(l)
		}
		if mustEnd(target[i]) && !mustEnd(l) || in.funcs[Target].Attrs.Fn.Has("willreturn") && !in.funcs[Source].Attrs.Fn.Has("willreturn") {
			refuse("the new version promises that a loop ends, and the original does not")
		}
		in.cuts = append(in.cuts, &cut{loops: [2]*analysis.Loop{l, target[i]}})
		in.pairLoops(l.Children, target[i].Children)
	}
}

// mustEnd reports whether it is undefined behaviour for a loop to go round for ever with no effect.
func mustEnd(l *analysis.Loop) bool {
	attrs := l.Header.Func().Attrs.Fn
	isMarked := slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return promisesProgress(latch.Terminator()) })
	return isMarked || attrs.Has("mustprogress") || attrs.Has("willreturn")
}

func promisesProgress(branch *ir.Instr) bool {
	return hasLoopProperty(branch, "llvm.loop.mustprogress")
}

func hasLoopProperty(branch *ir.Instr, name string) bool {
	return slices.ContainsFunc(branch.Meta.Get("llvm.loop").Children(), func(property *ir.Node) bool {
		return len(property.Fields) > 0 && property.Fields[0].Value == ir.MDString(name)
	})
}

// prove returns why the proof fails, or "".
func (in *induction) prove() (reason string, err error) {
	starts := append([]*cut{nil}, in.cuts...)
	stretches := map[*cut]*stretch{}
	for work := slices.Clone(starts); len(work) > 0; {
		start := work[0]
		work = work[1:]
		stretches[start] = in.runFrom(start)
		in.budget.Steps -= int64(stretches[start].Work())
		if in.budget.Steps <= 0 {
			return "", smt.ErrBudget
		}
		weakened, err := stretches[start].weaken()
		if err != nil {
			return "", err
		}
		for _, c := range weakened {
			if !slices.Contains(work, c) {
				work = append(work, c)
			}
		}
		slices.SortFunc(work, func(x, y *cut) int { return slices.Index(starts, x) - slices.Index(starts, y) })
	}
	for _, start := range starts {
		reason, err = stretches[start].check()
		if reason != "" || err != nil {
			return reason, err
		}
	}
	return "", nil
}

// A stretch is both versions run from a cut, or from their entries, as far as the next cuts.
type stretch struct {
	*encoding
	induction *induction
	start     *cut
	frames    [2]*frame
	meetings  []*meeting
	failures  []failure
	premise   term
	queries   []term // that have shown its guesses to hold
}

// A meeting is the two versions' arrival at a cut.
type meeting struct {
	*cut
	view
	both  term
	holds map[*guess]term
}

// A view is the two versions' states at a cut.
type view struct {
	values   [2]func(ir.Value) value
	memories [2]*memory
}

func (in *induction) runFrom(start *cut) *stretch {
	s := &stretch{encoding: in.newEncoding(in.ctx, method{inductive: true}), induction: in, start: start}
	for side, r := range s.runs {
		s.fixObjects(r)
		s.frames[side] = r.enter()
		s.frames[side].cut = true
	}
	if start == nil {
		for _, f := range s.frames {
			f.walk(f.f.Entry(), arrival{state: f.state})
		}
	} else {
		s.resume()
	}
	var arrivals []failure
	for _, c := range in.cuts {
		arrivals = append(arrivals, s.meet(c)...)
	}
	for _, f := range s.frames {
		f.returns = f.exits
	}
	from := s.funcs[Source].Entry()
	if start != nil {
		from = start.loops[Source].Header
	}
	s.lookAhead(s.frames[Source], from, mostAhead)
	s.refuseRepeatedChoices()
	s.failures = append(s.encoding.failures(), arrivals...)
	s.premise = s.And(s.encoding.premise(), s.assumed)
	return s
}

// fixObjects makes the objects of the allocas and mallocs that run at most once.
func (s *stretch) fixObjects(r *run) {
	for _, b := range s.shapeOf(r.f).members[nil] {
		for in := range b.Instrs() {
			if !isAllocation(in) || s.shapeOf(r.f).isHeader(b) {
				continue
			}
			kind := Heap
			align := uint64(mallocAlignment)
			size := s.bytes(1)
			factors := in.Operands()
			if in.Op == ir.OpAlloca {
				kind = Stack
				align = s.allocaAlignment(in)
				size = s.bytes(s.layout.Size(in.Elem))
			} else {
				factors = in.Args()
			}
			for _, factor := range factors {
				n, ok := ir.IntValue(factor)
				if !ok || n < 0 || n > 1<<24 {
					size = nil
					break
				}
				size = s.Mul(size, s.bytes(uint64(n)))
			}
			s.fixed[in] = r.allocate(in, kind, size, align)
		}
	}
}

// phisOf returns the values of a header's phis.
func phisOf(header *ir.Block, valueOf func(ir.Value) value) (phis []value) {
	for phi := range header.Phis() {
		phis = append(phis, valueOf(phi))
	}
	return phis
}

// arrivalAt returns the state in which a frame gets to a header, and its values there.
func (s *stretch) arrivalAt(f *frame, header *ir.Block) (arrival, func(ir.Value) value) {
	a := s.merge(f.reached[header])
	phis := map[ir.Value]value{}
	for phi := range header.Phis() {
		phis[phi] = a.phis[len(phis)]
	}
	return a, func(v ir.Value) value {
		if known, ok := phis[v]; ok {
			return slices.Clone(known)
		}
		return f.value(v)
	}
}

// meet works out the guesses of a cut on arriving there, and returns what else can go wrong on the way.
func (s *stretch) meet(c *cut) []failure {
	source, target := s.frames[Source], s.frames[Target]
	if len(source.reached[c.loops[Source].Header]) == 0 {
		return nil
	}
	at := c.loops[Target].Header.First()
	m := &meeting{cut: c, holds: map[*guess]term{}}
	x, sourceValues := s.arrivalAt(source, c.loops[Source].Header)
	if len(target.reached[c.loops[Target].Header]) == 0 {
		return []failure{{violation{when: x.reach, at: at}, OtherEnding}}
	}
	y, targetValues := s.arrivalAt(target, c.loops[Target].Header)
	m.view = view{[2]func(ir.Value) value{sourceValues, targetValues}, [2]*memory{x.memory, y.memory}}
	m.both = s.And(x.reach, y.reach)
	source.count = x.count
	target.count = y.count
	for _, g := range c.guesses {
		if !g.dropped {
			m.holds[g] = s.evaluate(g, m.view)
		}
	}
	s.meetings = append(s.meetings, m)
	anywhere := s.anyPlace("differing")
	same := s.Or(s.isInCells(c, m.view, anywhere), s.refinesMemory(x.memory, y.memory, anywhere))
	return []failure{
		{violation{when: s.And(x.reach, s.Not(y.reach)), at: at}, OtherEnding},
		{violation{when: s.And(m.both, s.Ne(x.count, y.count)), at: at}, OtherEvents},
		{violation{when: s.And(m.both, s.Not(same)), at: at}, OtherMemory},
	}
}

// mostAhead is how many loops, one inside or after another, the source is followed into.
const mostAhead = 4

// lookAhead runs the source on into the first trip of each loop that it enters. An instruction
// that has been hoisted may be undefined behaviour before the loop, if it would have been in that trip.
func (s *stretch) lookAhead(f *frame, from *ir.Block, depth int) {
	f.ahead = true
	for _, c := range s.induction.cuts {
		l := c.loops[Source]
		if depth == 0 || len(f.reached[l.Header]) == 0 || l.Contains(from) {
			continue
		}
		a, _ := s.arrivalAt(f, l.Header)
		next := f.newFrame(f.f)
		next.cut = true
		next.earlier = f.value
		next.walk(l.Header, a)
		s.lookAhead(next, l.Header, depth-1)
	}
}

// refuseRepeatedChoices refuses a target that chooses on each trip what the source chose once, before the loop.
func (s *stretch) refuseRepeatedChoices() {
	isRecalled := map[term]bool{}
	for _, c := range s.runs[Source].chosen {
		isRecalled[c.variable] = c.recalled && c.frozen
	}
	for _, c := range s.runs[Target].chosen {
		if isRecalled[c.variable] && !c.recalled && c.at != nil && (c.at.Func() != s.funcs[Target] || s.start.loops[Target].Contains(c.at.Block())) {
			refuse("an operation that may give several results has moved into a loop")
		}
	}
}

// An obligation is a guess, with the condition that it is false when the stretch gets to its cut.
type obligation struct {
	*guess
	cut   *cut
	fails term
}

func (o obligation) stands() bool { return !o.dropped }

// weaken drops the guesses that can be false at the end of the stretch, and returns the cuts that lost some.
//
// To drop a guess is always safe. So the questions leave out what products and quotients mean, and
// a guess also goes if the solver takes long over it.
func (s *stretch) weaken() (weakened []*cut, err error) {
	abstraction := s.Abstraction()
	premise := abstraction.Rewrite(s.withWitness(s.premise))
	all := s.obligations(abstraction)
	var hard []obligation
	drop := func(failed []obligation) {
		for _, o := range failed {
			o.dropped = true
			weakened = append(weakened, o.cut)
		}
	}
	// Once the start has lost a guess, the stretch must be run again, from a state of which less is known.
	for groups := [][]obligation{all}; len(groups) > 0 && !slices.Contains(weakened, s.start); {
		group := filtered(groups[0], obligation.stands)
		query := s.Given(premise, s.Any(each(group, func(o obligation) term { return o.fails })...))
		var model *smt.Model
		s.induction.budget.Within(s.induction.stepsPerGuess, func(part *smt.Budget) { model, err = s.Solver(s.induction.ctx, query, part) })
		isHard := errors.Is(err, smt.ErrBudget) && s.induction.budget.Steps > 0
		switch {
		case isHard && len(group) > 1:
			groups = slices.Concat(slices.Collect(slices.Chunk(group, 1)), groups[1:])
		case isHard:
			hard = append(hard, group[0])
			groups = groups[1:]
		case err != nil:
			return nil, err
		case model != nil:
			drop(filtered(all, func(o obligation) bool { return o.stands() && model.Holds(o.fails) }))
		default:
			s.queries = append(s.queries, query)
			groups = groups[1:]
		}
	}
	// The hard ones go last, since they are often easy once a false guess no longer muddles the state.
	isLeastLikely := func(o obligation) bool { return o.stands() && o.kind == cellsAgree && o.cut == s.start }
	switch {
	case slices.Contains(weakened, s.start):
	case slices.ContainsFunc(hard, isLeastLikely):
		drop(filtered(hard, isLeastLikely))
	case len(hard) > 0:
		drop(hard)
		s.induction.wasHasty = true
	}
	return weakened, nil
}

// obligations lists the guesses that are not plainly true where the stretch ends.
func (s *stretch) obligations(abstraction *smt.Rewriter) (all []obligation) {
	for _, m := range s.meetings {
		for _, g := range m.guesses {
			if !g.dropped && m.holds[g] != s.True {
				fails := s.withWitness(s.And(m.both, s.Not(m.holds[g])))
				all = append(all, obligation{g, m.cut, abstraction.Rewrite(fails)})
			}
		}
	}
	return all
}

func (s *stretch) name() string {
	if s.start == nil {
		return "on the way from the entry"
	}
	return "on the way from " + ir.Ref(s.start.loops[Source].Header)
}

// check returns how the versions may part during the stretch, or "".
func (s *stretch) check() (reason string, err error) {
	for _, query := range s.queries {
		if s.Asked != nil && !query.IsZero() {
			s.Asked("can an invariant be false "+s.name()+"?", query)
		}
	}
	query := s.withWitness(s.Given(s.premise, s.anyFailure(s.failures)))
	model, err := s.ask(s.induction.ctx, "can the versions part "+s.name()+"?", query, s.induction.budget)
	if model == nil {
		return "", err
	}
	at := slices.IndexFunc(s.failures, func(f failure) bool { return model.Holds(s.withWitness(f.when)) })
	f := s.failures[max(at, 0)]
	if f.kind == notModelled {
		return f.why, nil
	}
	what := [...]string{
		NewUndefinedBehaviour: "the new version is defined", OtherEvents: "they make the same calls", OtherEnding: "they go the same way",
		OtherResult: "they return the same", OtherMemory: "they leave the same memory",
	}[f.kind]
	return fmt.Sprintf("no invariant was found which shows that %s %s", what, s.name()), nil
}

// isInput reports whether the value of an instruction cannot be worked out again from its operands.
func isInput(in *ir.Instr) bool {
	if isAllocation(in) {
		return in.Op != ir.OpAlloca
	}
	op, _ := sem.Of(in)
	return op == nil || in.Op == ir.OpFreeze || op.Name == "llvm.objectsize" || op.Name == "llvm.is.constant" || in.IsCall() && op.Name == "llvm.assume"
}

// isRecomputed reports whether a value from before a header is worked out again there, and not guessed at.
// A freeze of the target's may then choose anew, which covers what it really chose.
func isRecomputed(side Side, in *ir.Instr) bool {
	return !isInput(in) || side == Target && in.Op == ir.OpFreeze
}

// findLive lists the values that one version has at a header and needs afterwards, and the inputs that they are computed from.
func (in *induction) findLive(c *cut, side Side) {
	header := c.loops[side].Header
	s := in.shapeOf(in.funcs[side])
	var before []*ir.Block
	for b := header; s.Idom(b) != nil; b = s.Idom(b) {
		before = append(before, s.Idom(b))
		if preds := s.Preds(b); side == Source && len(preds) == 1 && preds[0].Terminator().IsCondBr() {
			c.branches = append(c.branches, analysis.Edge{From: preds[0], To: b})
		}
	}
	seen := map[ir.Value]bool{}
	var need func(v ir.Value)
	need = func(v ir.Value) {
		instr, ok := v.(*ir.Instr)
		if !ok || seen[v] {
			return
		}
		seen[v] = true
		if isInput(instr) {
			c.inputs[side] = append(c.inputs[side], instr)
		}
		if instr.Op != ir.OpAlloca && (isRecomputed(side, instr) || canRepeat(instr)) {
			for _, operand := range instr.Operands() {
				need(operand)
			}
		}
	}
	keep := func(v ir.Value) {
		c.live[side] = append(c.live[side], v)
		need(v)
	}
	for phi := range header.Phis() {
		keep(phi)
	}
	for _, b := range before {
		later := reachableFrom(header, b)
		for instr := range b.Instrs() {
			if slices.ContainsFunc(instr.Uses(), func(u ir.Use) bool { return later[u.Block()] }) {
				keep(instr)
			}
		}
	}
	for _, p := range in.funcs[side].Params() {
		if len(p.Uses()) > 0 {
			keep(p)
		}
	}
	if side == Source {
		for _, edge := range c.branches {
			need(edge.From.Terminator().Operand(0))
		}
	}
}

// reachableFrom returns the blocks that can be reached from one without going through another.
func reachableFrom(start, avoid *ir.Block) map[*ir.Block]bool {
	reached := map[*ir.Block]bool{start: true}
	for work := []*ir.Block{start}; len(work) > 0; work = work[1:] {
		for next := range work[0].Succs() {
			if !reached[next] && next != avoid {
				reached[next] = true
				work = append(work, next)
			}
		}
	}
	return reached
}

// canRepeat reports whether an instruction only looks at memory, so that doing it again may give the same.
func canRepeat(in *ir.Instr) bool {
	if in.Op == ir.OpCall {
		op, _ := sem.Of(in)
		return op == nil && analysis.CallEffects(in).Any()&analysis.Writes == 0 && !isAllocation(in)
	}
	return in.Op == ir.OpLoad && in.IsSimpleAccess()
}
