package star_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
	"irlab/passes"
)

const module = `@g = global i32 7
declare void @unknown(ptr)

define i32 @f(i32 %a, i32 %n, ptr %p) {
entry:
  %slot = alloca i32
  store i32 1, ptr %slot
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %twice = mul nsw i32 %a, 2
  %v = load i32, ptr @g
  store i32 %twice, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  call void @unknown(ptr %p)
  ret i32 %v
}
`

func journal(t *testing.T, text string) *ir.Journal {
	t.Helper()
	m, err := asm.ParseString("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return ir.NewJournal(m)
}

// apply runs a script whose run has the given body, in which v finds a value by its name.
func apply(ctx context.Context, j *ir.Journal, body string) (printed string, err error) {
	source := "def run(f):\n  v = {x.name: x for x in f.args + f.blocks + f.instructions}\n  " + strings.ReplaceAll(body, "\n", "\n  ") + "\n"
	var out strings.Builder
	_, err = passes.Apply(passes.WithOutput(ctx, &out), j, passes.Spec{Pass: "star:t.star", Source: source})
	return strings.TrimSpace(out.String()), err
}

func TestQuestions(t *testing.T) {
	for question, want := range map[string]string{
		`f.blocks, f.entry, f.args`:                                                          "[%entry, %loop, %done] %entry [%a, %n, %p]",
		`v["next"].users, v["next"].uses`:                                                    "[%i, %more] [(%i, 1), (%more, 0)]",
		`v["i"].operands, v["i"].incoming`:                                                   "[0, %next] [(0, %entry), (%next, %loop)]",
		`v["twice"].flags, v["twice"].operands[1].signedValue`:                               `["nsw"] 2`,
		`v["a"].opcode, v["more"].predicate, v["more"].type == i1`:                           "None slt True",
		`v["done"].idom, v["loop"].frontier, v["loop"].predecessors`:                         "%loop [%loop] [%entry, %loop]",
		`dominates(v["i"], v["v"]), dominates(v["done"], v["loop"])`:                         "True False",
		`f.loops, f.loops[0].preheader, f.loops[0].exitBlocks`:                               "[loop %loop] %entry [%done]",
		`alias(v["v"], v["v"].next), alias(v["slot"], v["p"])`:                               "may no",
		`mayModify(v["done"].firstNonPHI, v["slot"])`:                                        "False",
		`v["done"].firstNonPHI.callee, v["done"].firstNonPHI.operands`:                       "@unknown [%p]",
		`ConstantInt(i8, 255).signedValue, ConstantInt(i8, -1) == ConstantInt(i8, 255)`:      "-1 True",
		`constantFold(v["twice"], [ConstantInt(i32, 21)]), constantFold(v["twice"])`:         "42 None",
		`sorted(set([v["more"], ConstantInt(i32, 1), v["i"], v["n"], ConstantInt(i32, 1)]))`: "[%n, %i, %more, 1]",
		`"ab" * 2, 2 * [0], 6 * 7, ",".join(["a", "b"]), "{}".format(1), 7 % 4, 1.5 * 2`:     "abab [0, 0] 42 a,b 1 3 3.0",
	} {
		if got, err := apply(t.Context(), journal(t, module), "print("+question+")"); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", question, got, err, want)
		}
	}
}

func TestEdits(t *testing.T) {
	for body, want := range map[string]string{
		`v["twice"].moveBefore(f.entry.terminator)`:                                          "%twice = mul nsw i32 %a, 2\n  br label %loop",
		`v["twice"].replaceWith(IRBuilder(v["twice"]).CreateShl(v["a"], 1, "s"))`:            "%s = shl i32 %a, 1\n  %v = load i32, ptr @g\n  store i32 %s, ptr %p",
		`v["v"].next.eraseFromParent()`:                                                      "@g\n  %next",
		`v["twice"].setFlags(["nuw"])`:                                                       "mul nuw i32",
		`v["i"].setOperand(0, v["a"])`:                                                       "[ %a, %entry ]",
		`IRBuilder(v["v"]).CreateGEP(i8, v["p"], [v["i"]], "at")`:                            "%at = getelementptr i8, ptr %p, i32 %i",
		`v["done"].splitPredecessors([v["loop"]])`:                                           "done.split:",
		"v[\"loop\"].terminator.foldBranch(v[\"done\"])\nv[\"done\"].mergeIntoPredecessor()": "%n\n  call void",
		"phi = IRBuilder(v[\"done\"].firstNonPHI).CreatePHI(i32, 1, \"out\")\nphi.addIncoming(v[\"v\"], v[\"loop\"])\n" +
			"v[\"done\"].terminator.setOperand(0, phi)": "ret i32 %out",
		"def swap():\n  v[\"more\"].moveBefore(v[\"twice\"])\n  v[\"next\"].moveBefore(v[\"more\"])\ntogether(swap)": "%n\n  %twice",
	} {
		j := journal(t, module)
		if _, err := apply(t.Context(), j, body); err != nil || !strings.Contains(asm.Module(j.Module()), want) {
			t.Errorf("%s: got %v, and want %q in\n%s", body, err, want, asm.Module(j.Module()))
		}
	}
}

func TestErrorsPointAtTheLine(t *testing.T) {
	for body, want := range map[string]string{
		`if f is None: pass`:               "no `is`",
		`load = 1`:                         "keyword",
		`print(missing)`:                   "undefined: missing",
		`f.entry.terminater`:               "did you mean .terminator",
		`v["v"].isSimple()`:                "leave out the ()",
		`v["more"].moveBefore(v["twice"])`: "does not verify",
		`v["next"].eraseFromParent()`:      "is still used by",
		`v["twice"].replaceWith(v["a"]); v["twice"].operands`:                "%twice has been erased",
		`v["twice"].replaceWith(v["more"])`:                                  "has the type i32",
		`v["twice"].moveBefore(f.entry)`:                                     "got block, want instruction",
		`IRBuilder(v["v"]).CreateAdd(v["a"], v["p"])`:                        "CreateAdd: ",
		`v["done"].firstNonPHI.callee.blocks`:                                "one function at a time",
		`while True: v["i"].setOperand(0, v["a"])`:                           "edits for each instruction",
		`g = lambda: g(); g()`:                                               "calls deep",
		`[0] * 1000000000`:                                                   "more than 1000000",
		`list(range(1 << 40))`:                                               "more than 1000000",
		`s = "a" * 100000; s.replace("a", s)`:                                "more than 1000000",
		`x = [[0]]; [x.append([x[-1], x[-1]]) for _ in range(80)]; str(x)`:   "more than 1000000",
		`x = ["a"]; [x.append(x[-1] + x[-1]) for _ in range(80)]`:            "more than 1000000",
		`x = [3]; [x.append(x[-1] * x[-1]) for _ in range(80)]`:              "more than 1000000",
		`x = [1]; [x.append((x[-1], x[-1])) for _ in range(80)]; {x[-1]: 0}`: "more than 1000000",
		`x = [1]; [x.append(tuple([x[-1]] * 2)) for _ in range(80)]`:         "more than 1000000",
	} {
		_, err := apply(t.Context(), journal(t, module), body)
		if err == nil || !strings.HasPrefix(err.Error(), "t.star:3:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q on line 3", body, err, want)
		}
	}
}

func TestRunawayScriptsAreStopped(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := apply(ctx, journal(t, module), "while True: pass"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an interrupt gave %v", err)
	}
	if testing.Short() {
		return
	}
	for body, want := range map[string]string{
		"while True: pass": "million steps",
		"kept = []\nwhile True: kept.append([0] * 900000)": "MiB in use",
	} {
		if _, err := apply(t.Context(), journal(t, module), body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestModelLICMKeepsWhatProgramsPrint(t *testing.T) {
	source, err := os.ReadFile(testenv.Root(t) + "/notebooks/assignments/licm/answers/model.star")
	if err != nil {
		t.Fatal(err)
	}
	output := func(j *ir.Journal) string {
		var out strings.Builder
		var options engine.Options
		options.Stdout = &out
		if _, err := checked.Run(t.Context(), j.Module(), engine.Call{}, options); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	moves := 0
	for seed := range uint64(testenv.Count("IRLAB_LOOPGEN", 10)) {
		j := journal(t, loopgen.Program(seed))
		want := output(j)
		for _, spec := range []passes.Spec{{Pass: "mem2reg"}, {Pass: "star:licm.star", Source: string(source)}} {
			run, err := passes.Apply(t.Context(), j, spec)
			if err != nil {
				t.Fatal(err)
			}
			if spec.Source != "" {
				moves += run.Moves()
			}
		}
		if output(j) != want {
			t.Errorf("program %d prints something else", seed)
		}
	}
	if moves == 0 {
		t.Error("nothing moved")
	}
}
