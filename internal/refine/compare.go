package refine

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
)

// ending says in a few words how a run ended.
func (o *outcome) ending() string {
	switch {
	case o.broken != "":
		return o.broken
	case o.fault != nil && o.fault.Kind == engine.StepLimit:
		return fmt.Sprintf("is still running after %d instructions", o.steps)
	case o.fault != nil:
		return o.fault.Heading()
	case o.unwound:
		return "throws"
	case o.result.Exited:
		return fmt.Sprintf("exits with status %d", o.result.Status)
	case o.result.Value.Type == ir.Void:
		return "returns"
	}
	return "returns " + o.result.Value.String()
}

func (o *outcome) hasThrown() bool { return o.fault != nil && o.fault.Kind == engine.Thrown }

// A comparison sets two runs side by side.
type comparison struct {
	*plan
	old, now *outcome
	matched  map[uint64]uint64 // blocks of the heap, whose addresses may differ
	work     [][2]checked.Object
	verb     string // for what a version has in memory
}

// compare returns how the second run fails to refine the first, or nil.
func (pl *plan) compare(old, now *outcome) *Difference {
	endings := func(what string) *Difference {
		return &Difference{What: what, Before: old.ending(), After: now.ending()}
	}
	switch {
	case now.broken != "":
		return endings(newUndefined)
	case now.fault != nil && now.fault.Kind.IsUndefined():
		d := endings(newUndefined)
		if in := now.fault.Instr(); in != nil && in.Block() != nil {
			d.Notes = []string{placeNote(in)}
		}
		return d
	case !now.ended():
		d := endings("it no longer ends")
		d.Before += fmt.Sprintf(" after %d instructions", old.steps)
		return d
	case (old.fault == nil) != (now.fault == nil), old.fault != nil && old.fault.Kind != now.fault.Kind,
		old.hasThrown() && old.fault.Message != now.fault.Message,
		old.result.Exited != now.result.Exited, old.result.Exited && old.result.Status != now.result.Status:
		return endings("it ends differently")
	}
	c := &comparison{plan: pl, old: old, now: now, matched: map[uint64]uint64{}, verb: "leaves"}
	returned := old.fault == nil && !old.result.Exited
	if returned && !c.refinesValue(old.result.Value, now.result.Value) {
		d := endings("the result differs")
		if d.Before == d.After && old.result.Value.Type.Scalar().IsFloat() {
			d.Before += fmt.Sprintf(", with the bits %#x", bitsOf(old.result.Value))
			d.After += fmt.Sprintf(", with the bits %#x", bitsOf(now.result.Value))
		}
		return d
	}
	for _, d := range []*Difference{
		compareText("the output differs", old.stdout.String(), now.stdout.String()),
		compareText("the error output differs", old.stderr.String(), now.stderr.String()),
		pl.compareEvents(old, now),
	} {
		if d != nil {
			return d
		}
	}
	if !returned && !old.unwound && !old.hasThrown() || pl.isProgram() { // then nobody is left to look at memory
		return nil
	}
	c.queueRoots(func(string) bool { return true })
	return c.compareQueued()
}

func bitsOf(v engine.Value) (words []uint64) {
	for _, part := range v.Parts {
		words = append(words, part.Bits...)
	}
	return words
}

func compareText(what, before, after string) *Difference {
	if before == after {
		return nil
	}
	for n := 1; ; n++ {
		a, b := firstLine(before), firstLine(after)
		if a != b {
			return &Difference{What: fmt.Sprintf("%s at line %d", what, n), Before: printed(a, b), After: printed(b, a)}
		}
		before, after = before[len(a):], after[len(b):]
	}
}

func firstLine(text string) string {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

// printed quotes a line, or the part of it around where it leaves another.
func printed(line, other string) string {
	if line == "" {
		return "prints nothing more"
	}
	const around = 40
	at := 0
	for at < min(len(line), len(other)) && line[at] == other[at] {
		at++
	}
	return "prints " + strconv.Quote(line[max(at-around, 0):min(at+around, len(line))])
}

func (c *comparison) refinesValue(a, b engine.Value) bool {
	parts, _ := c.old.program.Lowered.Parts(a.Type)
	if len(b.Parts) != len(parts) {
		return false
	}
	for i, part := range parts {
		if !c.refines(a.Parts[i], b.Parts[i], part.Type) {
			return false
		}
	}
	return true
}

// refines reports whether b has every bit that a defines. Any NaN is as good as another.
func (c *comparison) refines(a, b engine.Scalar, t *ir.Type) bool {
	if a.Poison || b.Poison {
		return a.Poison
	}
	if a.Undefined == nil && b.Undefined == nil {
		if t.IsPtr() {
			return c.samePointer(a.Bits[0], b.Bits[0])
		}
		// Only the solver knows whether the original had a choice of NaNs.
		if t.IsFloat() && a.Text(t) == "nan" && (c.script == nil || !c.script.isForAllChoices()) {
			return b.Text(t) == "nan"
		}
	}
	word := func(words []uint64, i int) uint64 {
		if words == nil {
			return 0
		}
		return words[i]
	}
	for i := range a.Bits {
		if (a.Bits[i]^b.Bits[i]|word(b.Undefined, i))&^word(a.Undefined, i) != 0 {
			return false
		}
	}
	return true
}

// isFixed reports whether an address is in an object that has the same address in both versions.
func (o *outcome) isFixed(address uint64) bool {
	found, ok := o.memory.Object(address)
	return ok && (found.Kind == checked.Global || found.Kind == checked.Function || o.isBuffer(found.Address))
}

func (o *outcome) isBuffer(address uint64) bool {
	for _, each := range o.addresses {
		if each == address {
			return true
		}
	}
	return false
}

// isMovable reports whether a word is a pointer into an object that may lie elsewhere in the other version.
func (o *outcome) isMovable(word uint64) bool {
	found, ok := o.memory.Object(word)
	return ok && !o.isFixed(word) && (found.Dead || word-found.Address <= found.Size)
}

// samePointer compares two pointers, and queues the blocks that they lead to.
func (c *comparison) samePointer(a, b uint64) bool {
	if !c.old.isMovable(a) {
		return a == b
	}
	x := c.old.at(a)
	y, ok := c.now.memory.Object(b)
	if x.Dead {
		return true
	}
	if !ok || y.Dead || x.Kind != y.Kind || a-x.Address != b-y.Address || x.Size != y.Size {
		return false
	}
	if c.matched[x.Address] == 0 {
		c.matched[x.Address] = y.Address
		c.work = append(c.work, [2]checked.Object{x, y})
	}
	return c.matched[x.Address] == y.Address
}

// queueRoots queues the buffers, and the globals that either run touched, if their names pass a test.
func (c *comparison) queueRoots(test func(name string) bool) {
	var roots []uint64
	for _, o := range c.objects {
		if !o.isGlobal && test(o.name) {
			roots = append(roots, c.old.addresses[o])
		}
	}
	var globals []string
	for _, run := range []*outcome{c.old, c.now} {
		for o := range run.memory.Objects() {
			if o.Kind == checked.Global && c.shared(o.Name) != nil && test(o.Name) {
				globals = append(globals, o.Name)
			}
		}
	}
	slices.Sort(globals)
	for _, name := range slices.Compact(globals) {
		address, errOld := c.old.machine.AddressOf(c.old.symbols[name])
		_, errNow := c.now.machine.AddressOf(c.now.symbols[name])
		if errOld == nil && errNow == nil {
			roots = append(roots, address)
		}
	}
	for _, address := range roots {
		c.work = append(c.work, [2]checked.Object{c.old.at(address), c.now.at(address)})
	}
}

// compareQueued looks at the objects that are queued, and at what those lead to.
func (c *comparison) compareQueued() *Difference {
	for ; len(c.work) > 0; c.work = c.work[1:] {
		a, b := c.work[0][0], c.work[0][1]
		if b.Dead && !a.Dead && a.Bytes != nil {
			return &Difference{What: memoryDiffers, Before: "leaves " + a.Name + " alive", After: "frees it"}
		}
		if d := c.compareObjects(a, b); d != nil {
			return d
		}
	}
	return nil
}

// The kinds of difference that other code looks for.
const (
	memoryDiffers = "memory differs"
	newUndefined  = "there is new undefined behaviour"
)

func (c *comparison) compareObjects(a, b checked.Object) *Difference {
	const word = 8
	for at, size := uint64(0), uint64(min(len(a.Bytes), len(b.Bytes))); at < size; at++ {
		start := at
		var t *ir.Type
		if address, ok := c.old.pointerAt(a, at); ok && at+c.old.pointerSize() <= size && c.old.isMovable(address) {
			t = ir.Ptr
		} else if at%word == 0 && at+word <= size && !c.old.isNarrow() && isSameWord(a, b, at) {
			at += word - 1
			continue
		}
		if t == nil {
			isPoisoned := b.Undefined[at] != 0 && c.now.memory.IsPoison(b.Address+at) && !c.old.memory.IsPoison(a.Address+at)
			if (a.Bytes[at]^b.Bytes[at]|b.Undefined[at])&^a.Undefined[at] == 0 && !isPoisoned {
				continue
			}
			start, t = c.scalarAround(a, at)
		}
		x, y := c.old.read(a, start, t), c.now.read(b, start, t)
		// With 32 bits, a number that both versions leave may look like a pointer.
		isSameNumber := t.IsPtr() && c.old.isNarrow() && c.refines(c.old.read(a, start, ir.I32), c.now.read(b, start, ir.I32), ir.I32)
		if !c.refines(x, y, t) && !isSameNumber {
			place := a.Place(a.Address + start)
			return &Difference{What: memoryDiffers, Before: fmt.Sprintf("%s %s %s in %s", c.verb, t, x.Text(t), place), After: fmt.Sprintf("%s %s %s in %s", c.verb, t, y.Text(t), place)}
		}
		at = start + c.old.module.Layout().Size(t) - 1
	}
	return nil
}

// isSameWord reports whether b has eight defined bytes at an offset, and they are a's.
func isSameWord(a, b checked.Object, at uint64) bool {
	le := binary.LittleEndian
	return le.Uint64(a.Bytes[at:]) == le.Uint64(b.Bytes[at:]) && le.Uint64(b.Undefined[at:]) == 0
}

// scalarAround returns the start and type of the scalar that holds a byte, as far as that is known.
func (c *comparison) scalarAround(o checked.Object, at uint64) (start uint64, t *ir.Type) {
	layout := c.old.module.Layout()
	t = ir.I8
	if g, ok := o.Symbol.(*ir.Global); ok {
		t = g.ValueType
	} else if i := slices.IndexFunc(c.objects, func(each *object) bool { return each.name == o.Name }); i >= 0 {
		t = ir.ArrayOf(o.Size, c.objects[i].elem)
	}
	for t.Count() > 0 && layout.Size(t) > 0 {
		if t.Kind == ir.StructKind {
			offsets := layout.Struct(t).Offsets
			after, _ := slices.BinarySearch(offsets, at-start+1)
			start, t = start+offsets[after-1], t.Fields[after-1]
		} else {
			size := layout.Size(t.Elem)
			start, t = start+(at-start)/size*size, t.Elem
		}
	}
	if end := start + layout.Size(t); !isPlainNumber(t) && t != ir.Ptr || at >= end || end > o.Size {
		return at, ir.I8
	}
	return start, t
}
