package licm

import (
	"container/heap"
	"iter"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

// A loop is the work on one loop. What is known about it is worked out when first needed.
type loop struct {
	*function
	*analysis.Loop
	preheader *ir.Block
	moves     int

	// An instruction joins a queue at the moment that it becomes invariant, so a long chain of
	// iterations costs no more than one pass over the loop.
	plain    queue       // those that touch no memory
	accesses queue       // simple loads and stores, of which only the address need be invariant
	offered  []*ir.Instr // all that have joined one
	stuck    []*ir.Instr // the loads that could not leave

	// leaving has the instructions that an explanation takes to be out of the loop already.
	leaving map[*ir.Instr]bool

	knownMemory    *memory
	knownGuarantee *analysis.Guarantee
	knownExits     *exits
}

func (f *function) newLoop(l *analysis.Loop) *loop {
	return &loop{function: f, Loop: l, preheader: l.Preheader()}
}

func (l *loop) name() words.Text { return words.Say("loop %s in %s", l.Header, l.cfg.Func) }

// instrsOf yields the instructions of some blocks, without debug records.
func instrsOf(blocks []*ir.Block) iter.Seq[*ir.Instr] {
	return func(yield func(*ir.Instr) bool) {
		for _, b := range blocks {
			for in := range b.Instrs() {
				if in.Op != ir.OpDebug && !yield(in) {
					return
				}
			}
		}
	}
}

// instrs yields the loop's instructions in reverse post-order.
func (l *loop) instrs() iter.Seq[*ir.Instr] { return instrsOf(l.Blocks()) }

// A remainder is all that matters of a finished loop to its parent, which need not read it again.
type remainder struct {
	invariant []*ir.Instr // what is invariant in the parent is invariant in the child
	touching  []*ir.Instr // what may access memory, or is a call
}

// gather returns the instructions of the loop's own blocks that pass a test, and those in one part
// of each child's remainder that are still there.
func (l *loop) gather(test func(*ir.Instr) bool, part func(*remainder) []*ir.Instr) []*ir.Instr {
	var found []*ir.Instr
	add := func(blocks []*ir.Block) {
		for in := range instrsOf(blocks) {
			if test(in) {
				found = append(found, in)
			}
		}
	}
	add(l.OwnBlocks())
	for _, child := range l.Children {
		r := l.remainders[child]
		if r == nil {
			add(child.Blocks())
			continue
		}
		for _, in := range part(r) {
			if child.Defines(in) {
				found = append(found, in)
			}
		}
	}
	return found
}

func (l *loop) touching() []*ir.Instr {
	return l.gather(func(in *ir.Instr) bool { return in.IsCall() || analysis.MemoryMode(in) != 0 }, func(r *remainder) []*ir.Instr { return r.touching })
}

// hopeless reports whether the parent need not look at an instruction: it has gone, or what keeps
// it here is another access, which is in the parent too. A load that is held has been counted.
func (l *loop) hopeless(in *ir.Instr) bool {
	switch {
	case !l.Defines(in):
		return true
	case l.preheader == nil || !in.IsSimpleAccess():
		return false
	case in.Op == ir.OpLoad:
		writer, _ := l.writer(in)
		return writer != nil
	}
	c := l.memory().cells[in]
	return !l.Option(unsoundStoreToExit) && in == c.stores[0] && !l.untouched(c).ok()
}

// finish leaves the loop's remainder in place of its children's.
func (l *loop) finish() {
	if l.Parent != nil {
		l.remainders[l.Loop] = &remainder{slices.DeleteFunc(l.offered, l.hopeless), l.touching()}
	}
	if l.moves > 0 {
		l.pointers.Forget()
	}
	for _, child := range l.Children {
		delete(l.remainders, child)
	}
}

// inputs returns the operands that must be invariant for an instruction to leave.
func inputs(in *ir.Instr) []ir.Value {
	if in.Op == ir.OpStore {
		return in.Operands()[1:]
	}
	return in.Operands()
}

// varying returns the first of an instruction's inputs that is defined in the loop, or nil.
func (l *loop) varying(in *ir.Instr) *ir.Instr {
	for _, v := range inputs(in) {
		if def, ok := v.(*ir.Instr); ok && l.Defines(def) && !l.leaving[def] {
			return def
		}
	}
	return nil
}

// start fills the queues for the first iteration.
func (l *loop) start() {
	for _, in := range l.gather(l.candidate, func(r *remainder) []*ir.Instr { return r.invariant }) {
		l.offer(in)
	}
}

// restart fills the queues afresh, since replacing loads can make anything invariant.
func (l *loop) restart() {
	l.plain = nil
	l.accesses = nil
	l.offered = nil
	l.stuck = nil
	for in := range l.instrs() {
		l.offer(in)
	}
}

// candidate reports whether an instruction has invariant inputs and is of a kind that can move.
func (l *loop) candidate(in *ir.Instr) bool {
	return in.Op != ir.OpPhi && !in.IsTerminator() && l.varying(in) == nil && l.pinned(in).ok()
}

func (l *loop) offer(in *ir.Instr) {
	if !l.candidate(in) {
		return
	}
	q := &l.plain
	l.offered = append(l.offered, in)
	if in.IsSimpleAccess() {
		q = &l.accesses
	}
	heap.Push(q, queued{in, l.cfg.Order(in.Block())})
}

// offerUsers is called when an instruction has left the loop.
func (l *loop) offerUsers(gone *ir.Instr) {
	for _, u := range gone.Uses() {
		user := u.User
		if user.Op == ir.OpPhi || !l.Defines(user) {
			continue
		}
		// A store waits only for its address. Any other user is offered once, however often it names the value.
		operand := slices.Index(user.Operands(), ir.Value(gone))
		if user.Op == ir.OpStore {
			operand = 1
		}
		if u.Index == operand {
			l.offer(user)
		}
	}
}

// useInside returns the first user of in that is in the loop, or nil.
func (l *loop) useInside(in *ir.Instr) *ir.Instr {
	var first *ir.Instr
	for _, u := range in.Uses() {
		if l.Defines(u.User) && (first == nil || ir.CompareInstrs(u.User, first) < 0) {
			first = u.User
		}
	}
	return first
}

func (l *loop) guarantee() *analysis.Guarantee {
	if l.knownGuarantee == nil {
		l.knownGuarantee = l.Guarantee()
	}
	return l.knownGuarantee
}

func (l *loop) moved(m pass.Move) {
	l.moves++
	l.Moved(m)
}

// A verdict is a decision about one instruction, with its reason.
type verdict struct {
	why words.Text // why the move is right
	// obstacle is set if it is not. It is a function since finding a path to show takes time.
	obstacle func() pass.Obstacle
}

func (v verdict) ok() bool { return v.obstacle == nil }

func allow(format string, args ...any) verdict { return verdict{why: words.Say(format, args...)} }

func refuse(format string, args ...any) verdict {
	return verdict{obstacle: func() pass.Obstacle { return pass.Obstacle{Why: words.Say(format, args...)} }}
}

// because adds a line to a refusal.
func (v verdict) because(detail words.Text) verdict {
	return v.amend(func(o *pass.Obstacle) { o.Details = append(o.Details, detail) })
}

func (v verdict) cure(format string, args ...any) verdict {
	return v.amend(func(o *pass.Obstacle) { o.Cure = words.Say(format, args...) })
}

func (v verdict) amend(change func(*pass.Obstacle)) verdict {
	return verdict{obstacle: func() pass.Obstacle {
		o := v.obstacle()
		change(&o)
		return o
	}}
}

// unlessOff turns down a move that would be right, if an option has switched its phase off.
func (l *loop) unlessOff(option string, v verdict) verdict {
	if !v.ok() || !l.Option(option) {
		return v
	}
	return refuse("the phase that would move it is switched off").cure("leave out --%s", option)
}

// A queue gives instructions in reverse post-order.
type queue []queued

type queued struct {
	in    *ir.Instr
	block int
}

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(queued)) }

func (q queue) Less(i, j int) bool {
	return q[i].block < q[j].block || q[i].block == q[j].block && q[i].in.Before(q[j].in)
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// drain yields and removes instructions until there are none, those added meanwhile included.
func (q *queue) drain() iter.Seq[*ir.Instr] {
	return func(yield func(*ir.Instr) bool) {
		for q.Len() > 0 && yield(heap.Pop(q).(queued).in) {
		}
	}
}
