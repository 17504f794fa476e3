package commands

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/session"
)

// Holes in these lines are filled with names that the module may or may not have.
var randomCommands = []string{
	"%V = CreateAdd(%V, %V)", "CreateMul(%V, 3)", "%V = CreateICmpSLT(%V, 4)", "%V = load i32, ptr @total", "CreateStore(%V, @total)",
	"%V = CreateAlloca(i32)", "%V = CreatePHI(i32)", "AddIncoming(%V, %V, B)", "%V = phi i32 [ %V, %B ]",
	"CreateBr(B)", "CreateCondBr(%V, B, B)", "CreateRet(%V)", "CreateSwitch(%V, B)", "AddCase(1, B)", `CreateCall(@printf, "%d", %V)`,
	"SetInsertPoint(B)", "SetInsertPoint(%V)", "SetInsertPoint(@work)", "B:", "auto h = CreateNeg(%V);", "CreateNot(h)",
	"IRBuilder<> side(B);", "side.CreateNeg(%V);", "Builder->CreateNeg(%V);", "B->insertInto(@F);", "auto it = @F->arg_begin();", "h = it++;",
	"@total->setInitializer(3);", "@F->setLinkage(InternalLinkage);", "%V->setAlignment(8);",
	"define i32 @F(i32 %a, i32 %b, i32 %n)", "define i32 @F() {\n  ret i32 0, !note !0\n}\n!0 = !{i32 1}", "declare void @F(ptr)",
	"@total = global i32 9", "%T = type { i32, ptr }", "%T = type { i8 }", "attributes #0 = { nounwind }", `target triple = "x86_64-pc-linux-gnu"`,
	"erase %V", "erase B", "erase B:1", "erase br in B", "erase @F", "erase store @total", "replace %V %V", "replace %V 1", "replace %V = CreateSub(%V, 2)",
	"replace @scale @last", "rename %V %V", "rename B B", "rename @F @F",
	"pass mem2reg", "pass licm", "step licm", "step", "step --move", "back", "pass simplifycfg,dce", "pass inline", "pass sccp,cse", "pass loop-rotate",
	"undo", "undo", "redo", "checkpoint C", "restore C", "reset", "open example.ll", "open example.ll",
	"show", "diff", "cfg", "dom", "loops", "verify", "uses %V", "why %V", "stats", "run @work(1, 2, 3)", "history", "types", "origin",
}

func randomCommand(r *rand.Rand) string {
	holes := map[rune][]string{
		'V': {"a", "b", "n", "i", "ab", "k", "sum", "more", "next", "x", "y", "0", "1"},
		'B': {"entry", "loop", "done", "side"},
		'F': {"work", "main", "f"},
		'C': {"one", "two"},
	}
	var b strings.Builder
	text := randomCommands[r.IntN(len(randomCommands))]
	for i, c := range text {
		if names := holes[c]; names != nil && (i+1 == len(text) || !ir.IsNameByte(text[i+1])) && (i == 0 || !ir.IsNameByte(text[i-1])) {
			b.WriteString(names[r.IntN(len(names))])
		} else {
			b.WriteRune(c)
		}
	}
	return b.String()
}

// visibleState describes all that a user can see of a session's state.
func visibleState(lab *Lab) string {
	return asm.Module(lab.session.Module()) + lab.Prompt()
}

// try runs a command that may fail, but must not crash or, if it fails, change anything.
func try(t *testing.T, lab *Lab, text string, log *strings.Builder) (answers string) {
	t.Helper()
	fmt.Fprintln(log, text)
	for _, e := range Split(&diag.Source{Name: "command", Text: text}).Entries {
		before, mark := visibleState(lab), lab.session.Mark()
		output, err := lab.Capture(t.Context(), e, Console{})
		answers += fmt.Sprintln(output, err)
		if err != nil && strings.Contains(err.Error(), "internal error") {
			t.Fatalf("%v\nafter:\n%s", err, log)
		}
		if err != nil && (visibleState(lab) != before || !lab.session.Mark().SameState(mark)) {
			t.Fatalf("a failed command changed the session: %v\nafter:\n%s", err, log)
		}
	}
	return answers
}

func TestAnyCommandsCanBeUndoneAndSaved(t *testing.T) {
	dir := newTestLab(t, "testdata").Dir
	for seed := range uint64(testenv.Count("IRLAB_SEEDS", 150)) {
		r := rand.New(rand.NewPCG(seed, 0))
		lab := New(Options{MaxSteps: 1000})
		lab.Dir = dir
		var log strings.Builder
		seen := map[*session.Entry]string{lab.session.Head(): visibleState(lab)}
		for i := range 60 {
			text := randomCommand(r)
			if i < 2 {
				text = []string{"open example.ll", "SetInsertPoint(%k)"}[i]
			}
			try(t, lab, text, &log)
			if was, ok := seen[lab.session.Head()]; ok && was != visibleState(lab) {
				t.Fatalf("seed %d: the same history entry has another module:\n%s\nnow:\n%s\nafter:\n%s", seed, was, visibleState(lab), &log)
			}
			seen[lab.session.Head()] = visibleState(lab)
		}

		lab.session.CloseRun() // a debug run is not saved
		file, err := lab.session.Encode()
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		reopened := New(lab.Options)
		reopened.Dir = dir
		if err := reopened.session.Decode("", file); err != nil {
			t.Fatalf("seed %d: %v\nafter:\n%s", seed, err, &log)
		}
		// The two must now answer alike, to the start of history and back.
		texts := []string{"redo", "step --move", "back", randomCommand(r), "restore one", "step"}
		done, _ := lab.session.History()
		for _, move := range []string{"undo", "redo"} {
			for range len(done) + len(texts) {
				texts = append(texts, move)
			}
		}
		for _, text := range texts {
			if a, b := try(t, lab, text, &log), try(t, reopened, text, &strings.Builder{}); a != b {
				t.Fatalf("seed %d: the reopened session answers\n%s\nand not:\n%s\nafter:\n%s", seed, b, a, &log)
			}
			if was, ok := seen[lab.session.Head()]; ok && was != visibleState(lab) {
				t.Fatalf("seed %d: %s did not restore the module:\n%s\nbut gave:\n%s\nafter:\n%s", seed, text, was, visibleState(lab), &log)
			}
			if visibleState(lab) != visibleState(reopened) {
				t.Fatalf("seed %d: the reopened session has\n%s\nand not:\n%s\nafter:\n%s", seed, visibleState(reopened), visibleState(lab), &log)
			}
		}
	}
}

func FuzzCommands(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 50 {
		f.Add(randomCommand(r) + "\n" + randomCommand(r))
	}
	for _, name := range []string{"every_call", "mistakes", "cpp", "front_end"} {
		src, err := host.Host{}.ReadText("testdata/build/" + name + ".irl")
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(src.Text) {
			if line[0] != ';' {
				f.Add(line)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		lab := New(Options{Host: host.Host{}.Confined("testdata"), MaxSteps: 1000, MaxMemory: 1 << 20})
		lab.Dir = "testdata"
		play(t, lab, "start", "open example.ll\n%pair = type { i32, double }\nSetInsertPoint(%k)")
		try(t, lab, text, &strings.Builder{})
		lab.Complete(text)
		lab.Inspect(text, len(text)/2)
	})
}
