package refine

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
)

// An event is something that the world outside can see: a call of a stand-in that may have an effect, or a volatile access.
type event struct {
	isCall bool
	// mayMove says that the call does nothing but change memory that the module can see, so that its place among the events is not fixed.
	mayMove bool
	name    string   // the function, or the kind of access
	parts   []string // the arguments, and then what the callee can see
	passed  int      // how many of the parts are arguments

	// When a solver's input is replayed, all that the callee can reach is kept.
	args     []engine.Value
	readable []bool // for each argument, whether the callee may read through it
	known    []uint64
	seesAll  bool
	memory   *snapshot
}

// unknown stands in an event for a value that is undefined, which any other refines.
const unknown = "?"

func (e event) arguments() []string { return e.parts[:e.passed] }

func (e event) String() string {
	if !e.isCall {
		return fmt.Sprintf("makes a volatile %s (%s)", e.name, strings.Join(e.parts, ", "))
	}
	call := fmt.Sprintf("calls %s(%s)", e.name, strings.Join(e.arguments(), ", "))
	return strings.Join(append([]string{call}, e.parts[e.passed:]...), ", ")
}

// shownOutside words a scalar in a way that is the same in both versions.
func (o *outcome) shownOutside(s engine.Scalar, t *ir.Type) string {
	switch {
	case s.Undefined != nil:
		return unknown
	case t.IsPtr() && s.Bits[0] != 0 && !o.isFixed(s.Bits[0]):
		return "a pointer"
	}
	return s.Text(t)
}

// mostEvents is how many events of one run are compared.
const mostEvents = 100_000

// noteVolatile records the volatile access that is about to be made.
func (o *outcome) noteVolatile(in *ir.Instr) {
	if len(o.events) >= mostEvents {
		return
	}
	e := event{name: in.Op.String()}
	operands := in.Operands()
	if in.IsCall() {
		e.name = in.Callee().Name()
		operands = in.Args()
	} else {
		e.name += " of " + in.AccessType().String()
	}
	for _, operand := range operands {
		v, _ := o.innermost().Value(operand)
		for i, t := range slices.Collect(engine.ScalarTypes(operand.Type()))[:len(v.Parts)] {
			e.parts = append(e.parts, o.shownOutside(v.Parts[i], t))
		}
	}
	o.events = append(o.events, e)
}

// compareEvents returns the first way in which what the world sees of two runs differs, or nil.
func (pl *plan) compareEvents(old, now *outcome) *Difference {
	canMove := func(e event) bool { return e.mayMove }
	for _, y := range now.events {
		if y.mayMove && !slices.ContainsFunc(old.events, func(x event) bool { return x.mayMove && x.allows(y, len(y.arguments())) }) {
			return &Difference{What: "a call out of the module differs", Before: "makes no such call", After: y.String()}
		}
	}
	old = old.withEvents(slices.DeleteFunc(slices.Clone(old.events), canMove))
	now = now.withEvents(slices.DeleteFunc(slices.Clone(now.events), canMove))
	for i := range max(len(old.events), len(now.events)) {
		kind, none := "volatile access", "makes no such access"
		show := func(o *outcome) string {
			if i >= len(o.events) {
				return none
			}
			return o.events[i].String()
		}
		if i < len(old.events) && old.events[i].isCall || i < len(now.events) && now.events[i].isCall {
			kind, none = "call", "makes no such call"
		}
		what := fmt.Sprintf("%s %d differs", kind, i+1)
		if kind == "call" {
			what = fmt.Sprintf("call %d out of the module differs", i+1)
		}
		if i >= min(len(old.events), len(now.events)) {
			return &Difference{What: what, Before: show(old), After: show(now)}
		}
		x, y := old.events[i], now.events[i]
		if !x.allows(y, max(len(x.parts), len(y.parts))) {
			return &Difference{What: what, Before: show(old), After: show(now)}
		}
		if d := pl.compareSights(old, now, x, y); d != nil {
			d.What = what
			return d
		}
	}
	return nil
}

// allows reports whether an event of the new version refines e, in its first n parts.
func (e event) allows(other event, n int) bool {
	first := func(e event) []string { return e.parts[:min(n, len(e.parts))] }
	return e.name == other.name && slices.EqualFunc(first(e), first(other), func(a, b string) bool { return a == b || a == unknown })
}

func (o *outcome) withEvents(events []event) *outcome {
	return &outcome{version: o.version, machine: o.machine, addresses: o.addresses, events: events}
}

// compareSights compares all that the callee could see at two calls.
func (pl *plan) compareSights(old, now *outcome, x, y event) *Difference {
	if x.memory == nil || y.memory == nil || len(x.args) != len(y.args) {
		return nil
	}
	c := &comparison{plan: pl, old: old.asOf(x.memory), now: now.asOf(y.memory), matched: map[uint64]uint64{}, verb: "sees"}
	for i, arg := range x.args {
		queued := len(c.work)
		if !c.refinesValue(arg, y.args[i]) {
			passes := func(e event) string { return fmt.Sprintf("passes %s to %s", e.args[i], e.name) }
			return &Difference{Before: passes(x), After: passes(y)}
		}
		switch {
		case !x.readable[i]:
			c.work = c.work[:queued]
		case arg.Type.IsPtr() && arg.Parts[0].Undefined == nil && c.old.isFixed(arg.Parts[0].Bits[0]):
			c.work = append(c.work, [2]checked.Object{c.old.at(arg.Parts[0].Bits[0]), c.now.at(arg.Parts[0].Bits[0])})
		}
	}
	if x.seesAll {
		for i := range min(len(x.known), len(y.known)) {
			if c.old.isMovable(x.known[i]) {
				c.samePointer(x.known[i], y.known[i])
			} else {
				c.work = append(c.work, [2]checked.Object{c.old.at(x.known[i]), c.now.at(x.known[i])})
			}
		}
		c.queueRoots(pl.isKnownOutside)
	}
	d := c.compareQueued()
	if d != nil {
		d.Before = x.name + " " + d.Before
		d.After = y.name + " " + d.After
	}
	return d
}

// isKnownOutside reports whether any function outside the module may have the address of a buffer or a global.
func (pl *plan) isKnownOutside(name string) bool {
	if g := pl.shared(name); g != nil {
		return !g.IsLocal()
	}
	return !pl.script.exclusive[name]
}

// asOf returns the outcome with the memory that it had at an earlier moment.
func (o *outcome) asOf(s *snapshot) *outcome {
	return &outcome{version: o.version, machine: o.machine, addresses: o.addresses, memory: s}
}

// A snapshot is a copy of the objects that were alive at one moment.
type snapshot struct {
	objects []checked.Object
	poison  map[uint64]bool
}

// mostSnapshot is the most bytes that a snapshot has.
const mostSnapshot = 1 << 18

func snapshotOf(m memory) *snapshot {
	s := &snapshot{poison: map[uint64]bool{}}
	total := uint64(0)
	for o := range m.Objects() {
		total += o.Size
		if total > mostSnapshot {
			return nil
		}
		o.Bytes = slices.Clone(o.Bytes)
		o.Undefined = slices.Clone(o.Undefined)
		s.objects = append(s.objects, o)
		for i, undefined := range o.Undefined {
			if address := o.Address + uint64(i); undefined != 0 && m.IsPoison(address) {
				s.poison[address] = true
			}
		}
	}
	return s
}

func (s *snapshot) Object(address uint64) (checked.Object, bool) {
	for _, o := range s.objects {
		if address-o.Address <= o.Size {
			return o, true
		}
	}
	return checked.Object{}, false
}

func (s *snapshot) Objects() iter.Seq[checked.Object] { return slices.Values(s.objects) }

func (s *snapshot) IsPoison(address uint64) bool { return s.poison[address] }
