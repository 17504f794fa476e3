package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

func assertCommand() *command {
	return &command{
		name: "assert", group: groupLook, usage: "CLAIM", minArgs: 2, maxArgs: many,
		complete: completeAny(completeValues, completeBlocks, completeWords("in", "inside", "outside", "dominates", "no", "not")),
		summary:  "fail unless the module has a certain structure",
		help: "A claim is one of these, where a loop is named by its header:\n\n" +
			"    THING in BLOCK        THING not in BLOCK      THING in @f\n" +
			"    THING inside LOOP     THING outside LOOP      THING dominates THING\n" +
			"    no OPCODE in PLACE    N OPCODE in PLACE       no OPCODE inside LOOP\n" +
			"    COUNTER >= N          OPCODE <= N in PLACE    executed OPCODE < N in PLACE\n\n" +
			"The signs are `<`, `<=`, `==`, `!=`, `>=` and `>`, and `instructions` stands for every opcode. What was executed is taken from the latest `profile`. " +
			"A place is a block or a function; with none, the whole module is counted. `loop` counts loops as an opcode does instructions. " +
			"A name that stands for nothing is a failure, never a pass. " + selectorHelp,
		example: "assert %ab in loop\nassert store @total inside loop\nassert no alloca in @work\nassert 3 load inside loop\nprofile @work(2, 5, 4)\nassert executed loads <= 12",
		run:     assert,
	}
}

var relations = []string{"in", "inside", "outside", "dominates"}

func assert(c *call) error {
	args := c.args
	var f *ir.Func
	if n := len(args); n > 4 && args[n-2].text == "in" && isGlobalName(args[n-1].text) && slices.Contains(relations, args[n-4].text) {
		var err error
		args, f, err = c.takeFunction(args)
		if err != nil {
			return err
		}
	}
	subject, relation := args, []arg(nil)
	if n := len(args); n > 2 && slices.Contains(relations, args[n-2].text) {
		subject, relation = args[:n-2], args[n-2:]
	}
	var fact string
	var err error
	if isAmountClaim(subject) {
		fact, err = c.refuteAmount(subject, relation, f)
	} else if want, notNumber := strconv.Atoi(subject[0].text); len(subject) == 2 && (notNumber == nil || subject[0].text == "no") && subject[1].text != "not" {
		fact, err = c.refuteCount(want, subject[1], relation, f)
	} else if relation == nil {
		err = joinArgs(args).errorf("this is not a claim that assert knows").WithHint("`help assert` lists them; one is `assert %%x in BLOCK`")
	} else {
		fact, err = c.refutePlace(subject, relation, f)
	}
	if err != nil {
		return err
	}
	if fact != "" {
		return joinArgs(c.args).errorf("assertion failed: %s", fact)
	}
	c.confirm("yes")
	return nil
}

// region returns a test for the blocks that "in BLOCK", "in @f", "inside LOOP" or "outside LOOP" covers, and their function.
func (c *call) region(relation []arg, f *ir.Func) (func(*ir.Block) bool, *ir.Func, error) {
	switch word, place := relation[0].text, relation[1]; {
	case word == "in" && isGlobalName(place.text):
		named, err := c.function(place)
		return func(b *ir.Block) bool { return b.Func() == named }, named, err
	case word == "in":
		block, err := c.block(place, f)
		if err != nil {
			return nil, nil, err
		}
		return func(b *ir.Block) bool { return b == block }, block.Func(), nil
	case word == "dominates":
		return nil, nil, relation[0].errorf("expected in, inside or outside")
	default:
		loop, err := c.loop(place, f)
		if err != nil {
			return nil, nil, err
		}
		f = loop.Header.Func()
		return func(b *ir.Block) bool { return b.Func() == f && loop.Contains(b) == (word == "inside") }, f, nil
	}
}

// counted is like region, for a relation that may be left out to mean the whole module.
func (c *call) counted(relation []arg, f *ir.Func) (func(*ir.Block) bool, []*ir.Func, error) {
	if relation == nil {
		return func(*ir.Block) bool { return true }, slices.Collect(c.module().Definitions()), nil
	}
	covers, f, err := c.region(relation, f)
	return covers, []*ir.Func{f}, err
}

// opcodeOf reads an opcode, in the singular or the plural.
func opcodeOf(word string) ir.Opcode {
	return cmp.Or(ir.OpcodeByName(word), ir.OpcodeByName(strings.TrimSuffix(word, "s")))
}

// refuteCount returns the fact that makes "N OPCODE in PLACE" false, or "".
func (c *call) refuteCount(want int, what arg, relation []arg, f *ir.Func) (fact string, err error) {
	op := opcodeOf(what.text)
	if op == ir.OpInvalid && what.text != "loop" && what.text != "loops" {
		return "", what.errorf("%s is not an opcode", what.text).Suggest("", what.text, ir.OpcodeNames)
	}
	covers, funcs, err := c.counted(relation, f)
	if err != nil {
		return "", err
	}
	var found []string
	for _, f := range funcs {
		found = append(found, occurrences(f, op, covers)...)
	}
	switch len(found) {
	case want:
		return "", nil
	case 0:
		return "there is none", nil
	case 1:
		return "there is 1: " + found[0], nil
	}
	return fmt.Sprintf("there are %d, and the first is %s", len(found), found[0]), nil
}

// occurrences describes the instructions with an opcode or, for OpInvalid, the loops.
func occurrences(f *ir.Func, op ir.Opcode, covers func(*ir.Block) bool) (found []string) {
	if op == ir.OpInvalid {
		for _, loop := range analysis.NewCFG(f).Loops().All {
			if covers(loop.Header) {
				found = append(found, "the loop at "+blockName(loop.Header))
			}
		}
	}
	for in := range f.Instrs() {
		if in.Op == op && covers(in.Block()) {
			found = append(found, "`"+asm.Brief(in)+"` in block "+blockName(in.Block()))
		}
	}
	return found
}

// refutePlace returns the fact that makes a claim about one instruction or block false, or "".
func (c *call) refutePlace(subject, relation []arg, f *ir.Func) (fact string, err error) {
	negated := len(subject) > 1 && subject[len(subject)-1].text == "not"
	if negated {
		subject = subject[:len(subject)-1]
	}
	if f == nil && !negated && relation[0].text == "in" && isGlobalName(relation[1].text) {
		f, err = c.function(relation[1])
		if err != nil {
			return "", err
		}
	} else if place, err := c.local(relation[1], f); err == nil {
		f = place.Func() // a name that only one function has settles which is meant
	}
	thing, block, err := c.located(subject, f)
	if err != nil {
		return "", err
	}
	name := joinArgs(subject).text
	if relation[0].text == "dominates" {
		holds, err := c.dominates(thing, block, relation[1])
		if err != nil || holds != negated {
			return "", err
		}
		return name + map[bool]string{true: " dominates ", false: " does not dominate "}[holds] + relation[1].text, nil
	}
	covers, _, err := c.region(relation, block.Func())
	if err != nil || covers(block) != negated {
		return "", err
	}
	return fmt.Sprintf("%s is in block %s of %s", name, blockName(block), ir.Ref(block.Func())), nil
}

// located returns an instruction and its block, or a block twice.
func (c *call) located(args []arg, f *ir.Func) (ir.Named, *ir.Block, error) {
	thing, err := c.thing(args, f)
	if err != nil {
		return nil, nil, err
	}
	switch v := thing.(type) {
	case *ir.Instr:
		return v, v.Block(), nil
	case *ir.Block:
		return v, v, nil
	}
	return nil, nil, joinArgs(args).errorf("%s is %s, and is in no block", ir.Ref(thing), kindOf(thing))
}

func (c *call) dominates(thing ir.Named, block *ir.Block, other arg) (bool, error) {
	second, secondBlock, err := c.located([]arg{other}, block.Func())
	if err != nil || secondBlock.Func() != block.Func() {
		return false, err
	}
	if in, ok := thing.(*ir.Instr); ok && block == secondBlock {
		at, ok := second.(*ir.Instr)
		return ok && in.Before(at), nil
	}
	return analysis.NewCFG(block.Func()).Dominates(block, secondBlock), nil
}
