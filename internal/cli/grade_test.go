package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/repl"
)

func TestGrade(t *testing.T) {
	dir := folderWith(t, map[string]string{
		"tests.irl": "; test: doubles, 2 points\nrun @twice(4)\n;= i32 8\nerase @twice\n\n; Test 2: uses no memory (0.5 marks)\nassert no alloca in @twice\n" +
			"; test: zero\nrun @twice(0)\n;= i32 0\n",
		"plain.irl":     "run @twice(4)\n;= i32 8\nassert no add\n",
		"in/=good.ll":   twice,
		"in/wrong.irl":  "define i32 @twice(i32 %x)\nCreateRet(CreateAdd(%x, 2))\nrun @twice(1)\n;= anything\nsave evil.ll\n",
		"in/endless.ll": "define i32 @twice(i32 %x) {\n br label %l\nl:\n br label %l\n}\n",
		"in/broken.ll":  "define i32 @twice(",
		"in/spy.irl":    "open ../secret.ll\n",
		"in/empty.ll":   "",
		"in/fake.irl":   "define void @twice(i32 %x)\nCreateCall(@puts, \"i32 8\\ni32 0\")\nCreateRetVoid()\n",
		"comma.irl":     "; test: half, 1,5 points\nverify\n",
		"secret.ll":     twice,
	})
	files := []string{"in/=good.ll", "in/wrong.irl", "in/endless.ll", "in/broken.ll", "in/spy.irl", "in/absent.ll", "in/empty.ll", "in/fake.irl"}
	for tests, want := range map[string][]float64{"tests.irl": {3.5, 0.5, 0.5, 0, 0, 0, 0, 0.5}, "plain.irl": {2, 0, 1, 0, 0, 0, 0, 1}} {
		got := spawn(t, dir, "", append([]string{"grade", "--json", "--max-steps=10000", tests}, files...)...)
		var marks []repl.Marks
		if err := json.Unmarshal([]byte(got.stdout), &marks); err != nil || got.status != 0 || len(marks) != len(files) {
			t.Fatalf("%v: %+v", err, got)
		}
		for i, m := range marks {
			if m.File != files[i] || m.Points != want[i] || m.Max != want[0] || (m.Tests[0].Error == "") != (i == 0) {
				t.Errorf("%s: got %+v, want %v points", tests, m, want[i])
			}
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "in/evil.ll")); err == nil {
		t.Error("a submission wrote a file")
	}
	if got := spawn(t, dir, "", "grade", "comma.irl", "secret.ll"); !strings.Contains(got.stderr, "two ways") {
		t.Errorf("a decimal comma gave %+v", got)
	}
	got := spawn(t, filepath.Join(dir, "in"), "", "grade", "--csv", "../tests.irl", "=good.ll")
	if want := "file,points,max,doubles,uses no memory,zero,first error\n'=good.ll,3.5,3.5,2,0.5,1,\n"; got.stdout != want {
		t.Errorf("got %+v, want %q", got, want)
	}
}

// grade marks files in a folder, and returns their marks.
func grade(t *testing.T, dir string, args ...string) []repl.Marks {
	t.Helper()
	got := spawn(t, dir, "", append([]string{"grade", "--json"}, args...)...)
	var marks []repl.Marks
	if err := json.Unmarshal([]byte(got.stdout), &marks); err != nil || got.status != 0 {
		t.Fatalf("%v: %+v", err, got)
	}
	return marks
}

func wantPoints(t *testing.T, marks []repl.Marks, want ...float64) {
	t.Helper()
	for i, m := range marks {
		if m.Points != want[i] || m.Version == "" {
			t.Errorf("want %v points, got %+v", want[i], m)
		}
	}
}

const doublesTest = "; test: doubles\nrun @twice(21)\n;= i32 42\n"

// overflowing doubles its argument by way of memory that it does not own.
const overflowing = `define i32 @twice(i32 %x) {
  %p = alloca i32
  %q = getelementptr i32, ptr %p, i32 1
  store i32 %x, ptr %q
  %v = load i32, ptr %q
  %r = shl i32 %v, 1
  ret i32 %r
}
`

func TestSubmissionBringsOnlyAModule(t *testing.T) {
	dir := folderWith(t, map[string]string{
		"tests.irl": doublesTest + "; test: has a past\nrestore mine\n",
		"in/a.ll":   overflowing, "in/opens.irl": "open quick.session\n", "in/sources.irl": "source sets.irl\n",
		"in/sets.irl": "engine quick\n" + overflowing + "checkpoint mine\n",
	})
	if got := spawn(t, dir, "", "in/sets.irl", "-e", "run @twice(21)", "-e", "save in/quick.session"); got.stdout != "i32 42\n" {
		t.Fatalf("the quick engine should miss the overflow: %+v", got)
	}
	for _, file := range []string{"in/a.ll", "in/quick.session", "in/opens.irl", "in/sources.irl"} {
		marks := grade(t, dir, "tests.irl", file)
		if wantPoints(t, marks, 0); !strings.Contains(marks[0].Tests[0].Error, "out of bounds") {
			t.Errorf("%s was not run on the checked engine: %+v", file, marks[0])
		}
	}
}

func TestLinksDoNotLeadOut(t *testing.T) {
	const main = "define i32 @main() { ret i32 0 }\n"
	dir := folderWith(t, map[string]string{"tests.irl": doublesTest, "right.irl": twice, "right.ll": twice + main, "in/own.ll": twice})
	for link, target := range map[string]string{"in/a.irl": "../right.irl", "in/a.ll": "../right.ll", "in/copy.ll": "own.ll"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip("no links here:", err)
		}
	}
	wantPoints(t, grade(t, dir, "tests.irl", "in/a.irl", "in/a.ll", "in/copy.ll", "in/own.ll"), 0, 0, 0, 1)
	for _, args := range []string{"replay --restricted in/a.irl", "run --restricted in/a.ll", "--restricted in/a.ll", "--restricted in/a.irl", "bench --restricted in/a.ll"} {
		if got := spawn(t, dir, "", strings.Fields(args)...); got.status == 0 || !strings.Contains(got.stderr, "its own folder") {
			t.Errorf("%s: %+v", args, got)
		}
	}
}

func TestTeachersFilesAreOutOfReach(t *testing.T) {
	const peeks = `@name = constant [13 x i8] c"reference.ll\00"
@mode = constant [2 x i8] c"r\00"
declare ptr @fopen(ptr, ptr)
define i32 @twice(i32 %x) {
  %f = call ptr @fopen(ptr @name, ptr @mode)
  %r = shl i32 %x, 1
  ret i32 %r
}
`
	dir := folderWith(t, map[string]string{
		"tests.irl":    doublesTest + "; test: the reference is at hand\nopen reference.ll\nrun @twice(1)\n;= i32 2\n",
		"reference.ll": twice, "honest.ll": twice, "opens.irl": "open reference.ll\n", "copies.irl": "open honest.ll\n", "peeks.ll": peeks,
		"own/a.ll": twice, "own/reference.ll": "",
	})
	wantPoints(t, grade(t, dir, "tests.irl", "honest.ll", "opens.irl", "copies.irl", "peeks.ll", "own/a.ll"), 2, 0, 0, 1, 2)
}

func TestCheckingAgainstAReference(t *testing.T) {
	dir := folderWith(t, map[string]string{
		"tests.irl":    "; test: as the reference\ncheck reference.ll --require proved\n",
		"reference.ll": "define i32 @twice(i32 %x) {\n%secret = mul i32 %x, 2\nret i32 %secret\n}\n",
		"in/right.ll":  "define i32 @twice(i32 %x) {\n%r = shl i32 %x, 1\nret i32 %r\n}\n",
		"in/wrong.ll":  "define i32 @twice(i32 %x) {\n%r = shl i32 %x, 2\nret i32 %r\n}\n",
		"in/other.ll":  "define i32 @other(i32 %x) {\nret i32 %x\n}\n",
		"in/inside.ll": "define internal i32 @twice(i32 %x) {\nret i32 %x\n}\n",
		"in/absent.ll": "declare i32 @twice(i32 %x)\n",
		"in/typed.ll":  "define i64 @twice(i64 %x) {\nret i64 %x\n}\n",
	})
	marks := grade(t, dir, "--feedback=out", "tests.irl", "in/right.ll", "in/wrong.ll", "in/other.ll", "in/inside.ll", "in/absent.ll", "in/typed.ll")
	wantPoints(t, marks, 1, 0, 0, 0, 0, 0)
	if feedback := contents(t, dir, "out/wrong.ll.txt"); strings.Contains(feedback, "secret") || !strings.Contains(feedback, "@twice(") {
		t.Errorf("the feedback should give an input, and not the reference's code:\n%s", feedback)
	}
}

func TestLoadingHasABoundOnMemory(t *testing.T) {
	dir := folderWith(t, map[string]string{"tests.irl": "verify\n", "in/grows.irl": doublings(300) + "pass inline\n"})
	marks := grade(t, dir, "--max-memory=16MB", "tests.irl", "in/grows.irl")
	if marks[0].Error == "" || marks[0].Tests[0].TimedOut || strings.Contains(marks[0].Error, "stopped") {
		t.Errorf("got %+v", marks[0])
	}
}

func TestForbiddenPasses(t *testing.T) {
	const slot = "define i32 @twice(i32 %x) {\n%p = alloca i32\nstore i32 %x, ptr %p\n%v = load i32, ptr %p\n%r = add i32 %v, %v\nret i32 %r\n}\n"
	dir := folderWith(t, map[string]string{
		"tests.irl":  "; forbid: passes except dce\n; test: in SSA form\nassert no alloca in @twice\n",
		"a/hand.irl": twice + "pass dce\n", "b/pass.irl": slot + "pass mem2reg\n", "c/step.irl": slot + "step mem2reg\npass\n",
	})
	spawn(t, dir, "", "b/pass.irl", "-e", "save b/saved.session")
	marks := grade(t, dir, "tests.irl", "a/hand.irl", "b/pass.irl", "c/step.irl", "b/saved.session")
	if wantPoints(t, marks, 1, 0, 0, 0); !strings.Contains(marks[1].Error, "does not allow the built-in pass mem2reg") {
		t.Errorf("got %+v", marks[1])
	}
}

func TestExactOutputAndFeedback(t *testing.T) {
	prints := func(text string) string {
		return "define void @main()\nCreateCall(@puts, \"" + text + "\")\nCreateRetVoid()\n"
	}
	dir := folderWith(t, map[string]string{
		"tests.irl":    "; test: prints, 2 points\nrun @main()\n;| 3\n;| 21\n;| void\n",
		"in/a/sum.irl": prints(`3\n21`), "in/b/sum.irl": prints(`2\n3\n21`), "in/c/sum.irl": prints(`3\n21\n22`),
	})
	wantPoints(t, grade(t, dir, "--feedback", "out", "tests.irl", "in/a/sum.irl", "in/b/sum.irl", "in/c/sum.irl"), 2, 0, 0)
	for _, want := range []string{"0 of 2 points", "Marked by irlab " + currentVersion(), "failed  prints", "expected `3` as line 1 of the output, not `2`"} {
		if got := contents(t, dir, "out/b/sum.irl.txt"); !strings.Contains(got, want) {
			t.Errorf("the feedback lacks %q:\n%s", want, got)
		}
	}
}

func TestNativeSubmissionsNeedAFlag(t *testing.T) {
	dir := folderWith(t, map[string]string{
		"tests.irl":  twice + "; test: keeps it\npass submission\nrun @twice(21)\n;= i32 42\n",
		"in/my pass": "#!/bin/sh\necho > ran\nexec " + testenv.Tool(t, "cat") + "\n",
	})
	if err := os.Chmod(filepath.Join(dir, "in/my pass"), 0o755); err != nil {
		t.Fatal(err)
	}
	wantPoints(t, grade(t, dir, "tests.irl", "in/my pass"), 0)
	if _, err := os.Stat(filepath.Join(dir, "in/ran")); err == nil {
		t.Error("the program was run")
	}
	wantPoints(t, grade(t, dir, "--native", "tests.irl", "in/my pass"), 1)
}
