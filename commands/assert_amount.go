package commands

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
)

// comparisons are the signs of a claim about an amount.
var comparisons = map[string]func(got, want uint64) bool{
	"<":  func(got, want uint64) bool { return got < want },
	"<=": func(got, want uint64) bool { return got <= want },
	"==": func(got, want uint64) bool { return got == want },
	"!=": func(got, want uint64) bool { return got != want },
	">=": func(got, want uint64) bool { return got >= want },
	">":  func(got, want uint64) bool { return got > want },
}

// isAmountClaim reports whether some words are "QUANTITY SIGN N".
func isAmountClaim(words []arg) bool {
	return len(words) >= 3 && comparisons[words[len(words)-2].text] != nil
}

// refuteAmount returns the fact that makes "QUANTITY SIGN N" false, or "".
func (c *call) refuteAmount(words, relation []arg, f *ir.Func) (fact string, err error) {
	n := len(words)
	quantity := words[:n-2]
	sign := words[n-2]
	bound := words[n-1]
	want, err := strconv.ParseUint(strings.ReplaceAll(bound.text, "_", ""), 10, 64)
	if err != nil {
		return "", bound.errorf("expected a whole number after %s, found %s", sign.text, bound.text)
	}
	got, err := c.amount(quantity, relation, f)
	if err != nil || comparisons[sign.text](got, want) {
		return "", err
	}
	return fmt.Sprintf("%s is %d", joinArgs(quantity).text, got), nil
}

// amount gives a counter, or counts "[executed] OPCODE" or "[executed] instructions" in a place.
func (c *call) amount(quantity, relation []arg, f *ir.Func) (uint64, error) {
	executed := quantity[0].text == "executed"
	what := quantity[len(quantity)-1]
	if len(quantity) > 2 || len(quantity) == 2 && !executed {
		return 0, joinArgs(quantity).errorf("expected a counter, an opcode, `instructions`, or `executed` and one of the last two")
	}
	op := opcodeOf(what.text)
	if op == ir.OpInvalid && what.text != "instructions" && what.text != "executed" {
		if executed || relation != nil {
			return 0, what.errorf("%s is not an opcode", what.text).Suggest("", what.text, ir.OpcodeNames)
		}
		return c.counter(what)
	}
	covers, funcs, err := c.counted(relation, f)
	if err != nil {
		return 0, err
	}
	total := uint64(0)
	for _, f := range funcs {
		runs, profiled := c.blockCounts(f)
		if executed && !profiled {
			return 0, quantity[0].errorf("the module has not been profiled since it last changed").WithHint("put a `profile` before this")
		}
		for in := range f.Instrs() {
			switch {
			case !covers(in.Block()), in.Op == ir.OpDebug, op != ir.OpInvalid && in.Op != op:
			case executed:
				total += runs[in.Block().Index()]
			default:
				total++
			}
		}
	}
	return total, nil
}

// counter returns a counter of the latest run of its pass.
func (c *call) counter(name arg) (uint64, error) {
	var names []string
	for _, stats := range slices.Backward(c.session.State.Progress.Stats()) {
		for _, counter := range stats.Counters {
			if counter.Name == name.text {
				return uint64(max(counter.Value, 0)), nil
			}
			names = append(names, counter.Name)
		}
	}
	return 0, name.errorf("%s is not an opcode, nor a counter of a pass that has run", name.text).
		WithHint("`stats` lists the counters").Suggest("", name.text, slices.Values(names))
}
