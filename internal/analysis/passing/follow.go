package passing

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// This file goes forward from a stack slot to all that is done with its address, into callees too.

type eventKind uint8

const (
	reads  eventKind = iota
	writes           //
	passes           // gives the address to a call
	keeps            // puts the address where it may outlive the slot
	ends             // llvm.lifetime.end
	starts           // llvm.lifetime.start
)

// An event is something that an instruction does with a slot.
type event struct {
	kind  eventKind
	in    *ir.Instr
	frame *frame
	// through is the call of the top frame that the address went into or came back from, or nil.
	through *ir.Instr
	how     words.Text // for keeps
}

// at returns the instruction of the slot's own function that the event is part of.
func (e event) at() *ir.Instr { return e.frame.outermost(e.in) }

func (e event) isOwn() bool { return e.frame.call == nil }

// A carrier is a scalar that holds the address.
type carrier struct {
	spot
	through *ir.Instr
}

type follower struct {
	*Analysis
	todo   []carrier
	seen   map[spot]bool
	budget int
	events []event
}

// follow returns the events of a slot, those nearest to it first.
func (a *Analysis) follow(alloca *ir.Instr) []event {
	f := &follower{Analysis: a, seen: map[spot]bool{}, budget: searchBudget}
	f.carry(carrier{spot: spot{frame: a.top(alloca.Func())}}, alloca, 0)
	for ; len(f.todo) > 0 && f.budget > 0; f.todo = f.todo[1:] {
		for _, u := range ir.SortedUses(f.todo[0].value.(ir.Local)) {
			if f.todo[0].frame.call != nil {
				f.budget--
			}
			f.use(f.todo[0], u)
		}
	}
	return f.events
}

func (f *follower) carry(c carrier, to ir.Local, at int64) {
	c.value, c.at = to, at
	if !f.seen[c.spot] {
		f.seen[c.spot], f.todo = true, append(f.todo, c)
	}
}

func (f *follower) note(kind eventKind, c carrier, in *ir.Instr) {
	f.events = append(f.events, event{kind: kind, in: in, frame: c.frame, through: c.through})
}

func (f *follower) keep(c carrier, in *ir.Instr, format string, args ...any) {
	f.events = append(f.events, event{keeps, in, c.frame, c.through, words.Say(format, args...)})
}

func (f *follower) use(c carrier, u ir.Use) {
	in := u.User
	switch offset, size := memberOf(f.layout, in); {
	case f.memory(c.frame.fn).Links(in) != nil, in.Op == ir.OpPhi, in.Op == ir.OpSelect, in.Op == ir.OpPtrToInt, in.Op == ir.OpIntToPtr:
		f.carry(c, in, c.at)
	case in.Op == ir.OpExtractValue && offset <= c.at && c.at < offset+size:
		f.carry(c, in, c.at-offset)
	case in.Op == ir.OpInsertValue && u.Index == 1:
		f.carry(c, in, c.at+offset)
	case in.Op == ir.OpInsertValue && (c.at < offset || c.at >= offset+size):
		f.carry(c, in, c.at)
	case in.Op == ir.OpLoad:
		f.note(reads, c, in)
	case in.Op == ir.OpStore && u.Index == 1:
		f.note(writes, c, in)
	case in.Op == ir.OpStore:
		f.land(c, in, in.Address(), c.at)
	case in.Op == ir.OpRet && c.frame.call == nil:
		f.keep(c, in, "%s returns it", c.frame.fn)
	case in.Op == ir.OpRet:
		call := c.frame.call
		c.frame = c.frame.outer
		f.carry(c, call, c.at)
	case in.IsCall() && u.Index > 0 && u.Index <= len(in.Args()):
		f.pass(c, in, u.Index-1)
	}
}

func memberOf(layout *ir.Layout, in *ir.Instr) (offset, size int64) {
	if in.Op != ir.OpExtractValue && in.Op != ir.OpInsertValue {
		return 0, 0
	}
	return analysis.MemberOffset(layout, in)
}

// land handles an instruction that puts the address in memory, at an offset from another address.
func (f *follower) land(c carrier, by *ir.Instr, address ir.Value, at int64) {
	key := spot{by, at, c.frame}
	f.budget--
	if f.seen[key] || f.budget < 0 {
		return
	}
	f.seen[key] = true
	memory := f.memory(c.frame.fn)
	cell := memory.CellOf(address).Plus(at)
	// A variable that is given the address directly is a reference, which makes the temporary live as long.
	isLocal := c.frame.call != nil || c.through == nil
	if in, ok := cell.Base.(*ir.Instr); !ok || in.Op != ir.OpAlloca || !isLocal {
		if where, outlives := f.outlives(address, c.frame); outlives {
			f.keep(c, by, "%s stores it in %s", c.frame.fn, where)
		}
	}
	for _, reader := range memory.Readers(cell, by) {
		if to, _ := analysis.CopyOf(reader.Instr); to != nil {
			f.land(c, reader.Instr, to, cell.Offset-reader.Offset)
		} else {
			f.carry(c, reader.Instr, cell.Offset-reader.Offset)
		}
	}
}

// outlives reports whether memory at an address may last longer than a temporary of the top frame.
func (f *follower) outlives(address ir.Value, in *frame) (where words.Text, ok bool) {
	for _, r := range f.traceWithin(address, in, &f.budget).roots {
		alloca, _ := r.value.(*ir.Instr)
		switch {
		case r.kind == object:
			return r.why, true
		case r.kind == stackSlot && f.purposeOf(alloca) != forTemporary:
			return words.Say("the variable %s", f.nameOf(alloca)), true
		}
	}
	return where, false
}

func (f *follower) pass(c carrier, call *ir.Instr, i int) {
	switch to, _ := analysis.CopyOf(call); {
	case call.CallsIntrinsic("llvm.lifetime.end"):
		f.note(ends, c, call)
	case call.CallsIntrinsic("llvm.lifetime.start"):
		f.note(starts, c, call)
	case to != nil && i == 1:
		f.note(reads, c, call)
	case to != nil || call.CallsIntrinsic("llvm.memset"):
		f.note(writes, c, call)
	case !call.Callee().IsIntrinsic():
		f.note(passes, c, call)
		funcs, _ := f.callees(call, c.frame, &f.budget)
		funcs = slices.DeleteFunc(funcs, c.frame.isInside)
		for _, callee := range funcs {
			if inner := f.enter(callee, call, c.frame); inner != nil && i < len(callee.Params()) && !analysis.ArgHas(call, i, "byval") {
				f.carry(carrier{spot{frame: inner}, c.frame.outermost(call)}, callee.Params()[i], c.at)
			}
		}
	}
}
