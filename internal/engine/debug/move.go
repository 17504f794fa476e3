package debug

import (
	"context"
	"errors"
	"fmt"

	"irlab/internal/ir"
)

// A Breakpoint is a set of instructions before which a run pauses.
type Breakpoint struct {
	Number    int
	Where     string // as people name it
	Instrs    []*ir.Instr
	WholeLine bool        // only on coming from another line
	Condition *Expression // may be nil
}

// A Stop says why a move ended where it did, if that is not simply where it was going.
type Stop struct {
	Breakpoint *Breakpoint
	Why        string // in words
}

// A Stride is how far a move goes.
type Stride uint8

// The strides.
const (
	Into     Stride = iota // to the next instruction, wherever that is
	Next                   // likewise, but over calls
	IntoLine               // to the start of another source line
	NextLine
	Finish   // out of the present call
	Continue // only a breakpoint stops it
)

// breakpointTest returns a function that says whether a breakpoint applies where the run stands,
// and if so fills in the stop. One whose condition cannot be worked out applies.
func (r *Run) breakpointTest(breakpoints []*Breakpoint, stop *Stop) func() bool {
	at := map[*ir.Instr][]*Breakpoint{}
	for _, b := range breakpoints {
		for _, in := range b.Instrs {
			at[in] = append(at[in], b)
		}
	}
	return func() bool {
		for _, b := range at[r.current()] {
			if b.WholeLine && !r.startsLine() {
				continue
			}
			holds, err := true, error(nil)
			if b.Condition != nil {
				frame, _ := r.Frame(0)
				holds, err = b.Condition.holds(frame)
			}
			if err != nil {
				*stop = Stop{b, fmt.Sprintf("breakpoint %d, whose condition has no answer: %v", b.Number, err)}
				return true
			} else if holds {
				*stop = Stop{b, fmt.Sprint("breakpoint ", b.Number)}
				return true
			}
		}
		return false
	}
}

// LineOf returns an instruction's line in the source program or, in a function without debug
// information, in the text that it was read from. Line is 0 if it has none.
func LineOf(in *ir.Instr) ir.SourceLine {
	if in.Func().Meta.Get("dbg") != nil {
		line := in.Loc.SourceLine()
		line.Column = 0
		return line
	}
	if !in.Origin.IsValid() {
		return ir.SourceLine{}
	}
	return ir.SourceLine{File: in.Origin.Source.Name, Line: in.Origin.Line()}
}

func (r *Run) lineOf(in *ir.Instr) ir.SourceLine {
	line, ok := r.lines[in.Loc]
	if !ok {
		line = LineOf(in)
		if in.Loc != nil {
			r.lines[in.Loc] = line
		}
	}
	return line
}

// startsLine reports whether the present call has just come to another line.
func (r *Run) startsLine() bool {
	a := r.top()
	line := r.lineOf(a.current)
	return line.Line != 0 && (a.located == nil || r.lineOf(a.located) != line)
}

// Move goes forwards. Afterwards the run may have an Ending.
func (r *Run) Move(ctx context.Context, stride Stride, breakpoints []*Breakpoint) (stop Stop) {
	r.trail = append(r.trail, r.now)
	if stride == Continue {
		r.trail = nil
	}
	atBreakpoint := r.breakpointTest(breakpoints, &stop)
	depth := r.machine.Depth()
	arrived := false
	r.advance(ctx, func() bool {
		switch now := r.machine.Depth(); stride {
		case Into:
			arrived = true
		case Next:
			arrived = now <= depth
		case IntoLine:
			arrived = now < depth || r.startsLine()
		case NextLine:
			arrived = now < depth || now == depth && r.startsLine()
		case Finish:
			arrived = now < depth
		}
		arrived = atBreakpoint() || arrived
		return arrived
	})
	if !arrived && r.ending == nil {
		stop.Why = "interrupted"
	}
	return stop
}

// ErrAtStart is the error of going back from the first instruction.
var ErrAtStart = errors.New("the run is at its first instruction")

// previous returns the position before the present one, or 0.
func (r *Run) previous() uint64 {
	// A run that has ended is past its last instruction, unless that one is at fault.
	if r.ending != nil && (r.ending.Fault == nil || r.now <= 1 || r.ending.Fault.Instr() != r.current()) {
		return r.now
	}
	return r.now - 1
}

// Back takes back, so many times, the latest move other than Continue or, if there is none, one instruction.
// If that would pass the start, it does not move.
func (r *Run) Back(ctx context.Context, times int) (Stop, error) {
	to, trail := r.previous()+1, r.trail
	for done := range times {
		to--
		if to == 0 && done > 0 {
			return Stop{}, fmt.Errorf("after %d, %w", done, ErrAtStart)
		} else if to == 0 {
			return Stop{}, ErrAtStart
		}
		if n := len(trail); n > 0 {
			to, trail = min(to, trail[n-1]), trail[:n-1]
		}
	}
	r.trail = trail
	return r.backTo(ctx, to, Stop{})
}

func (r *Run) backTo(ctx context.Context, position uint64, stop Stop) (Stop, error) {
	if err := r.seek(ctx, position); err != nil {
		return Stop{}, err
	}
	if r.now != position {
		r.trail, stop = nil, Stop{Why: "interrupted"}
	}
	return stop, nil
}

// Reverse goes back to the latest breakpoint, or else to the start. If the run has met a fault it also stops at
// the cause: the call that freed the very block, or the latest run of what made the bad value or object.
func (r *Run) Reverse(ctx context.Context, breakpoints []*Breakpoint) (Stop, error) {
	last := r.previous()
	if last == 0 {
		return Stop{}, ErrAtStart
	}
	if err := r.restart(); err != nil {
		return Stop{}, err
	}
	r.trail = nil
	position, stop := uint64(1), Stop{Why: "the start of the run"}
	atBreakpoint := r.breakpointTest(breakpoints, &stop)
	r.advance(ctx, func() bool {
		if r.freedAt >= position {
			position, stop = r.freedAt, Stop{Why: "the call that frees the block"}
		}
		switch {
		case r.now > last:
			return true
		case r.current() == r.cause:
			position = r.now
			stop = Stop{Why: "the latest run of the instruction that the fault points back to"}
		case atBreakpoint():
			position = r.now
		}
		return r.now == last && r.dangling == 0 // a free is seen only once it has run
	})
	if r.now < last {
		return Stop{Why: "interrupted"}, nil
	}
	return r.backTo(ctx, position, stop)
}
