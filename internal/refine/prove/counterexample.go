package prove

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
)

// A Counterexample is an input on which the target may not refine the source.
type Counterexample struct {
	Arguments [][]Scalar
	Objects   []*Object // those from outside that it needs, and the function's own that calls use
	Runs      [2]Trace
	Kind      FailureKind
	// At and Why tell of new undefined behaviour. At is nil if that is on entry.
	At  *ir.Instr
	Why string
	// Exact says that the model has nothing that a real execution could not have, so the failure is certain.
	Exact bool
	// ForAllChoices says that no choice of the source's gives what the target does.
	ForAllChoices bool
	// NeverReturned says that the result in the target's trace is one that the source cannot give.
	NeverReturned bool
}

// A Scalar is an integer, a float, or a pointer with its offset in Bits.
type Scalar struct {
	Bits          *big.Int
	Poison, Undef bool
	Object        *Object // nil for a number, and for a pointer to nothing
}

// An Object is a block of memory.
type Object struct {
	Kind             ObjectKind
	Made             [2]ir.Value // the global, parameter or instruction, in each version that has it
	Size             uint64
	Misalignment     uint64 // how far its address is from a multiple of 4096
	ReadOnly, OnHeap bool
	Contents         []Cell // at the start; every other byte is zero
}

// A Cell is an integer or a pointer in memory.
type Cell struct {
	In     *Object
	Offset uint64
	Size   int // 1, 2, 4 or 8 bytes
	Scalar
}

// A Trace is what one version is to be told while it runs, and what it is expected to return.
type Trace struct {
	Choices []Choice
	Calls   []Call
	Result  []Scalar
}

// A Choice is one that an instruction makes.
type Choice struct {
	At   *ir.Instr
	Kind sem.Choice
	Bits sem.BitVec
}

// A Call is what an unknown function does.
type Call struct {
	At             *ir.Instr
	Callee         *Object // of an indirect call
	Result         []Scalar
	Halts, Unwinds bool
	Writes         []Cell
}

// refute looks into a proof that has failed. The source may yet have choices that match the target,
// and then the outcome is Proved. Otherwise it looks for a small input, and has that replayed.
func (e *encoding) refute(ctx context.Context, failures []failure, premise term, budget *smt.Budget) (Result, error) {
	if len(e.runs[Source].chosen) > 0 {
		m := e.method
		m.ownChoices = true
		e = e.newEncoding(ctx, m)
		e.runWhole()
		failures = e.failures()
		premise = e.premise()
	}
	s := &search{encoding: e, ctx: ctx, budget: budget, body: e.And(premise, e.anyFailure(failures))}
	if e.Asked != nil && e.ownChoices {
		e.Asked("the same, where each variable whose name has \"source\" in it is for all values", s.body)
	}
	if !smt.Mentions(e.assumed, s.universal()) {
		s.body = e.And(s.body, e.assumed)
	}
	model, err := s.solve(s.body, budget)
	switch {
	case err != nil:
		return Result{}, err
	case model == nil && e.mixesFreezeWithUndef():
		return Result{Reason: "it leaves a value that depends on both freeze and undef, which is not modelled"}, nil
	case model == nil:
		return Result{Outcome: Proved}, nil
	}
	s.model = model
	return s.confirm(failures)
}

// mixesFreezeWithUndef reports whether two members of each set were too few to compare them by.
func (e *encoding) mixesFreezeWithUndef() bool {
	var frozen []term
	for _, c := range e.runs[Source].chosen {
		if c.frozen {
			frozen = append(frozen, c.variable)
		}
	}
	return slices.ContainsFunc(e.observed, func(l lane) bool { return l.bits.HasUndef() && smt.Mentions(l.bits, frozen) })
}

// isEndless looks for an input on which only the target goes beyond the bound, and has it replayed to see whether it ever ends.
func (e *encoding) isEndless(ctx context.Context, defined term, budget *smt.Budget) bool {
	source, target := e.runs[Source], e.runs[Target]
	if source.exceeded == target.exceeded || len(source.chosen) > 0 || e.Confirm == nil {
		return false
	}
	s := &search{encoding: e, ctx: ctx, budget: budget, body: e.True}
	if !s.require(e.All(defined, e.Not(source.exceeded), target.exceeded)) {
		return false
	}
	result, _ := s.confirm([]failure{{violation{when: target.exceeded, uncertain: true}, OtherEnding}})
	return result.Outcome == Refuted
}

// A search narrows a model down to one that is easy to replay and to read.
type search struct {
	*encoding
	ctx    context.Context
	budget *smt.Budget
	body   term
	model  *smt.Model
}

func (s *search) universal() []term {
	if !s.ownChoices {
		return nil
	}
	return each(s.runs[Source].chosen, func(c choice) term { return c.variable })
}

func (s *search) solve(body term, budget *smt.Budget) (*smt.Model, error) {
	return smt.ExistsForall(s.ctx, s.Builder, s.Solver, smt.Quantified{Body: body, Forall: s.universal(), Inner: s.inner}, budget)
}

// require narrows the search to the models in which a condition holds, if there are any.
func (s *search) require(condition term) bool {
	body := s.And(s.body, condition)
	if s.model == nil || !s.model.Holds(condition) {
		var model *smt.Model
		s.budget.Within(max(s.budget.Steps/4, sideQuestion), func(part *smt.Budget) { model, _ = s.solve(body, part) })
		if model == nil {
			return false
		}
		s.model = model
	}
	s.body = body
	return true
}

// wish is require for conditions on the input, taken together or else one by one. It reports whether all hold.
func (s *search) wish(conditions ...term) bool {
	// A wish is about the run that is replayed, in which the source makes the usual choices.
	usual := map[term]term{}
	for _, v := range s.universal() {
		usual[v] = s.Uint(v.Width(), 0)
	}
	switch {
	case s.require(s.Substitute(s.All(conditions...), usual)):
		return true
	case len(conditions) > 1 && s.budget.Steps > 0:
		s.wish(conditions[:len(conditions)/2]...)
		s.wish(conditions[len(conditions)/2:]...)
	}
	return false
}

// confirm makes the model one that the checked engine can be given, and has it replayed.
func (s *search) confirm(failures []failure) (Result, error) {
	source := s.runs[Source]
	var unmodelled, certain []failure
	for _, f := range failures {
		if f.kind == notModelled {
			unmodelled = append(unmodelled, f)
		} else if !f.uncertain {
			certain = append(certain, f)
		}
	}
	first := func(failures []failure) failure {
		return failures[max(slices.IndexFunc(failures, func(f failure) bool { return s.model.Holds(f.when) }), 0)]
	}
	if !s.require(s.Not(s.anyFailure(unmodelled))) {
		return Result{Reason: first(unmodelled).why}, s.ctx.Err()
	}
	if !s.require(s.Not(s.doubtful)) {
		return Result{Reason: s.doubt}, s.ctx.Err()
	}
	if !s.require(s.Not(s.anyOf(each(source.broken, func(b brokenPromise) violation { return b.violation })))) && slices.ContainsFunc(source.broken, isCertain) {
		return Result{Reason: "the original does not keep to its own attributes"}, s.ctx.Err()
	}
	isExact := s.require(s.anyFailure(certain))
	if isExact {
		failures = certain
	}
	isExact = s.wish(s.realism()...) && isExact
	isOneMember := s.ownChoices && s.require(s.returnsAnother())
	s.shrink()
	f := first(failures)
	c := s.counterexample(f)
	c.NeverReturned = isOneMember
	c.Exact = isExact && !s.inexact && !s.opaque && s.model.IsExact()
	c.ForAllChoices = s.model.IsExact()
	if s.Confirm != nil && s.Confirm(c) {
		return Result{Outcome: Refuted}, nil
	}
	result := Result{Reason: "the solver's counterexample did not show a difference when it was run", Unconfirmed: c}
	switch {
	case !s.model.IsExact():
		result = Result{Reason: "this solver cannot reason about floating-point arithmetic", Stronger: true}
	case f.uncertain && f.why != "":
		result = Result{Reason: "in the new version " + f.why}
	}
	return result, s.ctx.Err()
}

// returnsAnother returns the condition that both versions return, and that one look at the results tells them apart.
func (e *encoding) returnsAnother() term {
	source, target := e.runs[Source], e.runs[Target]
	if len(source.returns) == 0 || len(target.returns) == 0 {
		return e.False
	}
	x, y := e.returned(source.returns), e.returned(target.returns)
	return e.All(x.reach, y.reach, e.Not(e.anyOf(target.undefined)), e.Not(e.refinesValue(x.result, y.result)))
}

func isCertain(b brokenPromise) bool { return !b.uncertain }

// mostObject is the size of the largest object that a counterexample has.
const mostObject = 1 << 16

// blocks returns the terms for all the blocks that the encoding mentions.
func (e *encoding) blocks() []term {
	return slices.Concat(each(e.all[1:], e.blockNumber), e.unknown)
}

// realism returns what is true of the engine's memory: the objects are far apart, are of a modest
// size, and are alive at the start, and malloc does not fail.
func (s *search) realism() (conditions []term) {
	low := s.pointerWidth / 2
	if s.pointerWidth == 32 {
		low = 17
	}
	for _, block := range s.blocks() {
		base := s.baseOf(block)
		isApart := s.Eq(s.Extract(base, low, s.pointerWidth-low), s.Trunc(s.ZExt(block, s.pointerWidth), s.pointerWidth-low))
		isLow := s.Ult(s.Extract(base, 0, low), s.Uint(low, 4096))
		isKnown := s.isOneOf(block, func(o *object) bool { return o.isSized || o.dynamic != nil })
		isModest := s.Or(isKnown, s.Ule(s.sizeOf(block), s.bytes(mostObject)))
		// Other code knows of no block but those that were there, and those that the function has made.
		isReal := s.Or(s.Ult(block, s.Uint(blockWidth, firstPublic)), s.isOneOf(block, func(*object) bool { return true }))
		conditions = append(conditions, s.All(isApart, isLow, isModest, isReal, s.isAlive(s.initialMemory(), block)))
	}
	for _, v := range slices.Concat(s.runs[Source].events, s.runs[Source].pureCalls, s.runs[Target].events, s.runs[Target].pureCalls) {
		if v.calleeBlock != nil {
			isFunction := s.All(s.Eq(v.callee, s.baseOf(v.calleeBlock)), s.Not(s.IsNonZero(s.sizeOf(v.calleeBlock))), s.IsNonZero(v.calleeBlock))
			conditions = append(conditions, s.Implies(v.reach, isFunction))
		}
	}
	for _, o := range s.all {
		if o.kind == Heap {
			conditions = append(conditions, s.Not(s.runsOut(o)))
		}
	}
	return conditions
}

// shrink prefers the inputs that are easiest to understand.
func (s *search) shrink() {
	var undef, poison, calm, plain []term
	var numbers []term
	for i, p := range s.funcs[Source].Params() {
		for j, l := range s.arguments[i] {
			undef = append(undef, s.Not(s.isUndef(p, j)))
			poison = append(poison, s.Not(l.poison))
			if l.provenance == nil {
				numbers = append(numbers, l.bits)
				continue
			}
			at := s.placeOf(l)
			isOwnBuffer := s.And(s.IsNonZero(at.block), s.Not(s.isOneOf(at.block, func(o *object) bool { return o.kind == Global })))
			offset := s.Sub(at.address, s.baseOf(at.block))
			plain = append(plain, s.Ule(offset, s.sizeOf(at.block)), isOwnBuffer, s.Ult(offset, s.bytes(16)), s.Not(s.IsNonZero(offset)))
		}
	}
	for _, r := range s.runs {
		for _, v := range slices.Concat(r.events, r.pureCalls) {
			calm = append(calm, s.Not(v.unwinds), s.Not(v.halts), s.Not(v.faults))
			for _, l := range v.result {
				poison = append(poison, s.Not(l.poison))
			}
		}
	}
	for _, read := range s.sortedReads() {
		if read.memory.kind == initial {
			poison = append(poison, s.Not(s.IsNonZero(s.reads[read].poison)))
		}
		if read.memory.kind == clobbered {
			calm = append(calm, s.Not(read.memory.call.frees(s.encoding, read.block)))
			poison = append(poison, s.Not(s.IsNonZero(s.unknownBytes("written", true, read.place, read.size, read.memory.call.number).poison)))
		}
	}
	var usual []term
	for _, block := range s.blocks() {
		isKnown := s.isOneOf(block, func(o *object) bool { return o.isSized || o.dynamic != nil })
		usual = append(usual, s.isAligned(s.baseOf(block), 4096), s.Or(isKnown, s.Not(s.isReadOnly(block))), s.Or(isKnown, s.Ule(s.sizeOf(block), s.bytes(64))))
	}
	for _, wishes := range [][]term{undef, poison, calm, usual, plain} {
		s.wish(wishes...)
	}
	for _, n := range numbers {
		for bits := 0; bits < n.Width() && s.budget.Steps > 0; bits = max(2*bits, 1) {
			isSmall := s.Ult(n, s.Const(n.Width(), new(big.Int).Lsh(big.NewInt(1), uint(bits))))
			if s.wish(isSmall) || bits > 0 && s.wish(s.Ult(s.Not(n), s.Const(n.Width(), new(big.Int).Lsh(big.NewInt(1), uint(bits-1))))) {
				break
			}
		}
	}
}

// sortedReads returns the reads of memory in an order that is the same on every run.
func (e *encoding) sortedReads() []reading {
	return slices.SortedFunc(maps.Keys(e.reads), func(x, y reading) int {
		return cmp.Or(x.memory.id-y.memory.id, y.size-x.size, x.block.ID()-y.block.ID(), x.address.ID()-y.address.ID(), cmp.Compare(x.align, y.align))
	})
}

// A reader turns a model into a counterexample.
type reader struct {
	*encoding
	model *smt.Model
	found map[uint64]*Object
	c     *Counterexample
}

func (s *search) counterexample(f failure) *Counterexample {
	r := &reader{s.encoding, s.model, map[uint64]*Object{}, &Counterexample{Kind: f.kind, At: f.at, Why: f.why}}
	for i, p := range s.funcs[Source].Params() {
		scalars := each(s.arguments[i], r.scalar)
		for j := range scalars {
			if s.model.Holds(s.isUndef(p, j)) {
				scalars[j] = Scalar{Bits: new(big.Int), Undef: true}
			}
		}
		r.c.Arguments = append(r.c.Arguments, scalars)
	}
	reads := s.sortedReads()
	for _, cell := range r.cells(reads, func(m *memory) bool { return m.kind == initial }) {
		if cell.In.Kind != Heap && (cell.In.Kind != Stack || isParameter(cell.In.Made[Source])) {
			cell.In.Contents = append(cell.In.Contents, cell)
		}
	}
	for side, run := range s.runs {
		r.c.Runs[side] = r.trace(run, reads)
	}
	return r.c
}

func isParameter(v ir.Value) bool {
	_, ok := v.(*ir.Param)
	return ok
}

func (r *reader) object(id uint64) *Object {
	if id == 0 || r.found[id] != nil {
		return r.found[id]
	}
	block := r.Uint(blockWidth, id)
	o := &Object{Size: r.model.Uint(r.sizeOf(block)), ReadOnly: r.model.Holds(r.isReadOnly(block)), OnHeap: r.model.Holds(r.isOnHeap(block))}
	o.Misalignment = r.model.Uint(r.baseOf(block)) % 4096
	if known := r.byID[id]; known != nil {
		o.Kind = known.kind
		o.Made = known.made
	}
	r.found[id] = o
	r.c.Objects = append(r.c.Objects, o)
	return o
}

// pointer returns an address as an offset into a block.
func (r *reader) pointer(block uint64, address *big.Int) Scalar {
	o := r.object(block)
	if o == nil {
		return Scalar{Bits: address}
	}
	offset := r.Sub(r.Const(r.pointerWidth, address), r.Const(r.pointerWidth, r.model.Value(r.baseOf(r.Uint(blockWidth, block)))))
	return Scalar{Bits: offset.Const(), Object: o}
}

func (r *reader) scalar(l lane) Scalar {
	switch {
	case r.model.Holds(l.poison):
		return Scalar{Bits: new(big.Int), Poison: true}
	case l.provenance != nil:
		return r.pointer(r.model.Uint(r.blockOf(l.provenance)), r.model.Value(l.bits))
	}
	return Scalar{Bits: r.model.Value(l.bits)}
}

// cells returns what the model has in some memories, wherever they were read.
func (r *reader) cells(reads []reading, wanted func(*memory) bool) []Cell {
	var numbers, pointers []Cell
	seen := map[string]bool{}
	for _, read := range reads {
		if !wanted(read.memory) || r.model.Uint(read.block) == 0 {
			continue
		}
		c := r.reads[read]
		id := r.model.Uint(read.block)
		size := r.model.Uint(r.sizeOf(r.Uint(blockWidth, id)))
		start := r.model.Uint(r.Sub(read.address, r.baseOf(r.Uint(blockWidth, id))))
		if start >= size || size-start < uint64(read.size) {
			continue
		}
		add := func(cells *[]Cell, offset uint64, size int, s Scalar) {
			isNew := false
			for i := range uint64(size) {
				key := fmt.Sprint(id, offset+i, s.Object != nil)
				isNew = isNew || !seen[key]
				seen[key] = true
			}
			if isNew {
				*cells = append(*cells, Cell{r.object(id), offset, size, s})
			}
		}
		step := 1 << trailingZeros(uint64(read.size|8))
		if r.model.Holds(r.Or(r.IsNonZero(c.poison), r.IsNonZero(c.uninit))) && !r.model.Holds(r.Eq(c.poison, r.Int(read.size, -1))) {
			step = 1
		}
		for i := 0; i < read.size; i += step {
			part := r.slice(c, i, step)
			if !r.model.Holds(part.uninit) {
				add(&numbers, start+uint64(i), step, Scalar{Bits: r.model.Value(part.bits), Poison: r.model.Holds(part.poison)})
			}
		}
		block := r.model.Uint(c.provenance) & (1<<blockWidth - 1)
		isPointer := 8*read.size == r.pointerWidth && block != 0 && block != 1<<blockWidth-1 && !r.model.Holds(r.IsNonZero(c.poison))
		if isPointer && r.model.Uint(r.baseOf(r.Uint(blockWidth, block))) != 0 {
			s := r.pointer(block, r.model.Value(r.inMemoryOrder(c.bits)))
			if s.Bits.Uint64() <= s.Object.Size {
				add(&pointers, start, read.size, s)
			}
		}
	}
	return append(numbers, pointers...)
}

func (r *reader) trace(run *run, reads []reading) (t Trace) {
	for _, p := range run.picks {
		if r.model.Holds(p.when) {
			t.Choices = append(t.Choices, Choice{p.at, p.kind, sem.FromBig(p.bits.Width(), r.model.Value(p.bits))})
		}
	}
	for _, v := range slices.Concat(run.events, run.pureCalls) {
		if !r.model.Holds(v.reach) {
			continue
		}
		call := Call{At: v.at, Result: each(v.result, r.scalar), Halts: r.model.Holds(v.halts), Unwinds: r.model.Holds(v.unwinds)}
		if v.calleeBlock != nil {
			call.Callee = r.object(r.model.Uint(v.calleeBlock))
		}
		if v.after != v.memory {
			// Each version reads only some of what the call leaves, and both must be told all of that.
			isThisCall := func(m *memory) bool {
				return m.kind == clobbered && r.model.Uint(m.call.number) == r.model.Uint(v.count)
			}
			written := slices.DeleteFunc(slices.Clone(reads), func(read reading) bool { return !isThisCall(read.memory) || !r.isWritten(read) })
			call.Writes = r.cells(written, isThisCall)
		}
		t.Calls = append(t.Calls, call)
	}
	if len(run.returns) > 0 {
		t.Result = each(r.returned(run.returns).result, r.scalar)
	}
	return t
}

// isWritten reports whether a call changes some of the bytes that were read after it.
func (r *reader) isWritten(read reading) bool {
	if !r.model.Holds(read.memory.call.reaches(r.encoding, read.block)) {
		return false
	}
	now, old := r.reads[read], r.encoding.read(read.memory.previous, read.place, read.size, read.align)
	fresh := r.unknownBytes("written", true, read.place, read.size, read.memory.call.number)
	isFresh := r.model.Holds(r.And(r.Eq(now.bits, fresh.bits), r.Not(r.IsNonZero(now.uninit))))
	return isFresh || r.model.Holds(r.Any(r.Ne(now.bits, old.bits), r.Ne(now.poison, old.poison), r.Ne(now.uninit, old.uninit)))
}
