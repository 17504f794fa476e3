// Package words has sentences about IR that are put into words only when someone reads them.
//
// Every edit renumbers a function's unnamed values, and finding a number again takes time in
// proportion to the function. So a pass or an analysis keeps the values that it is talking about,
// which costs next to nothing, and whoever shows the sentence decides whose numbering it has.
package words

import (
	"fmt"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// A Text is a sentence, or part of one. The zero Text is empty.
type Text struct {
	format string
	args   []any
}

// Say is like fmt.Sprintf, but put off until String is called. With the verb %s, an ir.Value is
// written as an operand (%x, @g, 7), and an instruction with no result in full. A slice of blocks,
// instructions or values is a list in prose, and a func() Text is called. See also [Whole] and [Path].
func Say(format string, args ...any) Text { return Text{format, args} }

// IsZero reports whether t is the zero Text.
func (t Text) IsZero() bool { return t.format == "" }

// String words t, with the numbers that unnamed values have now.
func (t Text) String() string {
	args := make([]any, len(t.args))
	for i, arg := range t.args {
		switch arg := arg.(type) {
		case ir.Value:
			args[i] = value(arg)
		case []*ir.Block:
			args[i] = list(arg)
		case []*ir.Instr:
			args[i] = list(arg)
		case []ir.Value:
			args[i] = list(arg)
		case func() Text:
			args[i] = arg()
		default:
			args[i] = arg
		}
	}
	return fmt.Sprintf(t.format, args...)
}

// Whole is an instruction written in full, without its metadata.
func Whole(in *ir.Instr) Text { return Say("%s", whole{in}) }

type whole struct{ in *ir.Instr }

func (w whole) String() string { return asm.Brief(w.in) }

func value(v ir.Value) string {
	if in, ok := v.(*ir.Instr); ok && in.Type() == ir.Void {
		return "`" + whole{in}.String() + "`"
	}
	return asm.Operand(v)
}

// longest is how many members of a list or path are spelled out.
const longest = 6

func list[T ir.Value](values []T) string {
	var names []string
	for _, v := range values[:min(len(values), longest)] {
		names = append(names, value(v))
	}
	if rest := len(values) - longest; rest > 0 {
		names = append(names, fmt.Sprint(rest, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// Path is a run of blocks, as in "%a -> %b". The middle of a long one is left out.
func Path(blocks []*ir.Block) Text { return Say("%s", path(blocks)) }

type path []*ir.Block

func (p path) String() string {
	if len(p) > 2*longest+1 {
		return p[:longest].String() + " -> ... -> " + p[len(p)-longest:].String()
	}
	names := make([]string, len(p))
	for i, b := range p {
		names[i] = ir.Ref(b)
	}
	return strings.Join(names, " -> ")
}

// Count is a number and a noun that takes an s in the plural: "1 load", "2 loads".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
