package licm

import (
	"container/heap"
	"iter"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/words"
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
	plain    queue // those that touch no memory
	accesses queue // simple loads and stores, of which only the address need be invariant
	stuck    []*ir.Instr
	// rewritten has the types of the values that sinking loads and regrouping have replaced.
	rewritten []*ir.Type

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

// instrs yields the loop's instructions in reverse post-order, without debug records.
func (l *loop) instrs() iter.Seq[*ir.Instr] {
	return func(yield func(*ir.Instr) bool) {
		for _, b := range l.Blocks() {
			for in := range b.Instrs() {
				if in.Op != ir.OpDebug && !yield(in) {
					return
				}
			}
		}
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

// scan starts afresh from the instructions that are invariant now.
func (l *loop) scan() {
	l.plain, l.accesses, l.stuck = nil, nil, nil
	for in := range l.instrs() {
		l.offer(in)
	}
}

func (l *loop) offer(in *ir.Instr) {
	switch {
	case in.Op == ir.OpPhi || in.IsTerminator() || l.varying(in) != nil:
	case in.IsSimpleAccess():
		heap.Push(&l.accesses, queued{in, l.cfg.Order(in.Block())})
	default:
		heap.Push(&l.plain, queued{in, l.cfg.Order(in.Block())})
	}
}

// offerUsers is called when an instruction has left the loop.
func (l *loop) offerUsers(gone *ir.Instr) {
	for _, u := range gone.Uses() {
		user := u.User
		if user.Op == ir.OpPhi || !l.Defines(user) {
			continue
		}
		if user.Op == ir.OpStore && u.Index == 1 || user.Op != ir.OpStore && slices.Index(user.Operands(), ir.Value(gone)) == u.Index {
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
