package passes

import (
	"strings"
	"testing"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

// This is the worked example of docs/extending.md.

var doubling = &pass.Pass{
	Name:     "doubling",
	Summary:  "turn a multiplication by 2 into an addition",
	Counters: []string{"Doubling_Replaced"},
	Idle:     "nothing is multiplied by 2",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			c.Step(f, words.Say("multiplications"))
			for in := range f.Instrs() {
				if in.Op == ir.OpMul && ir.SameValue(in.Operand(1), ir.NewInt(ir.I32, 2)) {
					replaceByAddition(c, in)
				}
			}
		}
	},
}

func replaceByAddition(c *pass.Context, mul *ir.Instr) {
	x := mul.Operand(0)
	// Each use of undef may differ, so x + x could be odd. Freezing x rules that out.
	frozen := ir.NewInstr(ir.OpFreeze, x.Type(), x).WithName("frozen")
	add := ir.NewInstr(ir.OpAdd, x.Type(), frozen, frozen).WithName("doubled")
	for _, in := range []*ir.Instr{frozen, add} {
		in.Origin, in.Loc = mul.Origin, mul.Loc
		c.Journal.InsertBefore(in, mul)
	}
	c.Journal.ReplaceUses(mul, add)
	c.Journal.Erase(mul)
	c.Count("Doubling_Replaced", 1)
	c.Moved(pass.Move{
		Kind: "replace", What: words.Whole(mul), Instrs: []*ir.Instr{add, mul},
		Why: words.Say("twice %s is %s plus itself", x, x),
	})
}

func TestWorkedExample(t *testing.T) {
	defer func(was []*pass.Pass) { table = was }(table)
	table = []*pass.Pass{doubling}
	m, err := asm.ParseString("f.ll", "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 2\n  ret i32 %y\n}\n")
	if err != nil {
		t.Fatal(err)
	}
	before := asm.Module(m)
	j := ir.NewJournal(m)
	advanced(t, started(t, j, "doubling"), OneMove)
	if after := asm.Module(m); !strings.Contains(after, "%doubled = add i32 %frozen, %frozen\n  ret i32 %doubled") {
		t.Errorf("the pass gave:\n%s", after)
	}
	j.Rollback(0)
	if asm.Module(m) != before {
		t.Errorf("going back gave:\n%s", asm.Module(m))
	}
}
