package match

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
)

func parse(t *testing.T, text string) *ir.Module {
	t.Helper()
	m, err := asm.ParseString("test", text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// TestNamesMakeNoDifference takes the names off one version, and then changes one instruction in it.
func TestNamesMakeNoDifference(t *testing.T) {
	for seed := range uint64(8) {
		before := AllParts(parse(t, loopgen.Program(seed)))
		m := parse(t, loopgen.Program(seed))
		j := ir.NewJournal(m)
		var adds []*ir.Instr
		for f := range m.Definitions() {
			for _, v := range Locals(f) {
				j.Rename(v, "")
				if in, ok := v.(*ir.Instr); ok && in.Op == ir.OpAdd && in.Type() == ir.I32 {
					adds = append(adds, in)
				}
			}
		}
		changed := func() (lines []string) {
			for _, change := range Compare(before, AllParts(m)) {
				for _, line := range change.Diff {
					if line.Sign == '+' || line.Sign == '-' {
						lines = append(lines, string(line.Sign)+line.Text)
					}
				}
			}
			return lines
		}
		if lines := changed(); lines != nil {
			t.Fatalf("seed %d: %q", seed, lines)
		}
		j.SetOperand(adds[len(adds)/2], 1, ir.NewInt(ir.I32, 123456))
		if lines := changed(); len(lines) != 2 || !strings.HasSuffix(lines[1], "123456") {
			t.Errorf("seed %d: %q", seed, lines)
		}
	}
}

func TestFates(t *testing.T) {
	before := parse(t, `define i32 @f(i32 %0, ptr %1) {
		br label %3
	3:
		%4 = mul i32 %0, %0
		%5 = add i32 %4, 0
		%6 = load i32, ptr %1, !range !0
		%7 = xor i32 %6, 1
		store i32 %5, ptr %1
		%8 = icmp eq i32 %6, 0
		br i1 %8, label %3, label %9
	9:
		ret i32 %6
	}
	!0 = !{i32 0, i32 9}`)
	after := parse(t, `define i32 @f(i32 %0, ptr %1) {
		%3 = mul i32 %0, %0
		br label %4
	4:
		%5 = load i32, ptr %1, !range !7
		store i32 %3, ptr %1
		%6 = icmp ne i32 %5, 0
		br i1 %6, label %7, label %4
	7:
		ret i32 %5
	}
	!7 = !{i32 0, i32 9}`)
	var got []string
	for _, fate := range Compare(AllParts(before), AllParts(after))[0].Pairs.Fates() {
		got = append(got, strings.TrimSpace(fmt.Sprintln(fate.Kind, strings.Fields(fate.What)[0], fate.To+fate.Outcome)))
	}
	want := []string{
		"move %4 %2", "replace %5 its users now take %3", "delete %7", "change store it became store i32 %3, ptr %1",
		"change %8 it became %6 = icmp ne i32 %5, 0", "change br it became br i1 %6, label %7, label %4",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
