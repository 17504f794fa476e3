package debug

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/ir"
)

// This file shows a datum as text.

func isCharacter(t *ditype.Type) bool {
	return t != nil && t.Underlying().Size == 1 && t.Underlying().Encoding != ditype.Bool && t.Unqualified().Name == "char"
}

// TypeName returns the datum's type as its language spells it.
func (d Datum) TypeName() string {
	switch {
	case d.Source == nil && d.repeat > 0:
		return ir.ArrayOf(d.repeat, d.IR).String()
	case d.Source == nil:
		return d.IR.String()
	case d.repeat > 0:
		return d.Source.Declare(fmt.Sprintf("[%d]", d.repeat))
	}
	return d.sourceType().String()
}

// Uninitialised is how a scalar or an aggregate is shown when none of its bits has a value.
const Uninitialised = "<uninitialised>"

// outOfBounds is how a member is shown that its block is too small for.
const outOfBounds = "<out of bounds>"

// OptimisedOut is how a variable, or a member of one, is shown that optimisation has left no value for.
const OptimisedOut = "<optimised out>"

func (d Datum) absent() string {
	if d.isPieced {
		return OptimisedOut
	}
	return Uninitialised
}

// maxShown bounds the scalars in the text of a datum.
const maxShown = 40

// String shows the datum on one line. An SSA value has its type in front, as `run` prints it.
func (d Datum) String() string {
	if d.Source == nil && d.value != nil {
		return d.value.String()
	}
	return d.Text()
}

// Text is like String, but never has a type in front.
func (d Datum) Text() string {
	if d.Source == nil && d.value != nil {
		return d.value.Text()
	}
	budget := maxShown
	return d.text(&budget)
}

// Held returns the contents of the live object at whose start an SSA pointer points.
func (d Datum) Held() (Datum, bool) {
	o, ok := d.run.machine.Object(d.target())
	if !ok || d.Source != nil || d.value == nil || o.Bytes == nil || o.Address != d.target() {
		return d, false
	}
	return d.run.contents(o), true
}

// leafText returns the text of a datum that is not shown member by member, or false.
func (d Datum) leafText() (string, bool) {
	if t := d.scalarType(); t != nil {
		return d.scalarText(t), true
	}
	size := min(d.size(), uint64(len(d.bytes)))
	if size < d.size() && (size == 0 || d.members() == nil) {
		return outOfBounds, true
	}
	if size > 0 && !slices.ContainsFunc(d.undefined[:size], func(b byte) bool { return b != 0xff }) && !d.run.machine.IsPoison(d.address) {
		return d.absent(), true
	}
	if like, count, _, ok := d.elements(); ok && like.dims == 0 && (isCharacter(like.Source) || like.Source == nil && like.IR == ir.I8) {
		if text, ok := d.cString(count); ok {
			return text, true
		}
	}
	if text, ok := d.swiftString(); ok {
		return text, true
	}
	if d.members() == nil {
		return fmt.Sprintf("<%d bytes>", d.size()), true
	}
	return "", false
}

func (d Datum) text(budget *int) string {
	*budget--
	if text, ok := d.leafText(); ok {
		return text
	}
	if like, count, stride, ok := d.elements(); ok {
		return d.arrayText(like, count, stride, budget)
	}
	var parts []string
	for step, member := range d.members() {
		if *budget <= 0 {
			parts = append(parts, "...")
			break
		}
		text := member.text(budget)
		if d.Source != nil && step != "" {
			text = step[1:] + " = " + text
		} else if step == "" && member.isEmpty(0) {
			continue
		}
		parts = append(parts, text)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// isEmpty reports whether d is a record with no data, as many a base class is.
func (d Datum) isEmpty(depth int) bool {
	if t := d.underlying(); t == nil || !t.IsRecord() || len(t.Fields) > 0 || t.Size > 1 || depth > deepestBase {
		return false
	}
	for _, base := range d.members() {
		if !base.isEmpty(depth + 1) {
			return false
		}
	}
	return true
}

// leastFolded is the shortest run of equal elements that is shown as one.
const leastFolded = 5

func (d Datum) arrayText(like Datum, count, stride uint64, budget *int) string {
	same := func(i, j uint64) bool {
		if stride == 0 || (j+1)*stride > uint64(len(d.bytes)) {
			return false
		}
		for k := range stride {
			a, b := i*stride+k, j*stride+k
			if d.undefined[a] != d.undefined[b] || (d.bytes[a]^d.bytes[b])&^d.undefined[a] != 0 {
				return false
			}
		}
		return true
	}
	var parts []string
	for i := uint64(0); i < count; i++ {
		if *budget <= 0 {
			parts = append(parts, "...")
			break
		}
		text, run := d.part(i*stride, like).text(budget), uint64(1)
		for i+run < count && same(i, i+run) {
			run++
		}
		if run >= leastFolded {
			text, i = fmt.Sprintf("%s (%d times)", text, run), i+run-1
		}
		parts = append(parts, text)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// swiftString quotes a String of a module that was lowered from SIL.
func (d Datum) swiftString() (string, bool) {
	if t := d.underlying(); t == nil || t.Language != ditype.Swift || t.Name != "String" {
		return "", false
	}
	to, err := d.run.datumAt(d.part(0, Datum{IR: ir.Ptr}).target(), Datum{Source: basicType("char")})
	if err != nil {
		return "", false
	}
	return to.cString(uint64(len(to.bytes)))
}

// cString quotes the text at the start of the datum, if a NUL ends it within n bytes and it reads as text.
func (d Datum) cString(n uint64) (string, bool) {
	const longest = 60
	for i := range min(n, uint64(len(d.bytes))) {
		switch c := d.bytes[i]; {
		case d.undefined[i] != 0 || c != 0 && c < '\t' || c == 0 && i == 0 && d.Source == nil:
			return "", false
		case c == 0:
			return strconv.Quote(string(d.bytes[:i])), true
		case i == longest:
			return strconv.Quote(string(d.bytes[:i])) + "...", true
		}
	}
	return "", false
}

func (d Datum) scalarText(holder *ir.Type) string {
	s, t := d.scalar(holder), d.underlying()
	text := s.Text(holder)
	switch {
	case text == "undef":
		return d.absent()
	case s.Undefined != nil || t == nil || holder.IsFloat():
		return text
	case holder.IsPtr():
		if to, err := d.run.datumAt(s.Bits[0], Datum{Source: t.Elem}); err == nil && isCharacter(t.Elem) {
			if quoted, ok := to.cString(uint64(len(to.bytes))); ok {
				return text + " " + quoted
			}
		}
		return text
	}
	n := s.Int(holder.Bits, t.IsSigned())
	for _, e := range t.Enumerators {
		if t.EnumeratorValue(e) == n.String() {
			return e.Name
		}
	}
	switch {
	case t.Encoding == ditype.Bool && n.BitLen() <= 1:
		return strconv.FormatBool(n.Sign() != 0)
	case isCharacter(d.Source) && n.Int64() >= ' ' && n.Int64() <= '~':
		return fmt.Sprintf("%d %q", n, rune(n.Int64()))
	}
	return n.String()
}
