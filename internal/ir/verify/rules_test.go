package verify_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

// A ruleCase is a line of testdata/rules, whose README gives the format.
type ruleCase struct{ place, verdict, line string }

func (c ruleCase) module() string {
	parts := strings.Split(c.line, " / ")
	body := slices.IndexFunc(parts, func(part string) bool { return part[0] == '{' })
	if body >= 0 {
		parts[body] = "define void @f(i32 %x, ptr %p, float %y, i1 %c) {\n" + parts[body][1:]
		parts = append(parts, "ret void", "}")
	}
	return strings.Join(parts, "\n") + "\n"
}

func ruleCases(t *testing.T) (cases []ruleCase) {
	files, err := filepath.Glob("testdata/rules/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			verdict, rest, found := strings.Cut(line, " ")
			if found {
				cases = append(cases, ruleCase{fmt.Sprintf("%s:%d", file, i+1), verdict, strings.TrimSpace(rest)})
			}
		}
	}
	return cases
}

// verdictOn returns ok, runs or no, and the reason.
func verdictOn(text string) (verdict, why string) {
	m, err := asm.ParseString("test.ll", text)
	if err == nil {
		err = verify.Check(m)
	}
	if err != nil {
		return "no", err.Error()
	}
	for _, f := range verify.Module(m) {
		if f.Severity == verify.Error {
			return "runs", f.String()
		}
	}
	return "ok", ""
}

func TestRules(t *testing.T) {
	for _, c := range ruleCases(t) {
		verdict, why := verdictOn(c.module())
		if verdict != c.verdict || strings.Contains(why, "%!") {
			t.Errorf("%s: got %s, want %s: %s\n%s", c.place, verdict, c.verdict, c.line, why)
		}
	}
}

// assembles reports whether an llvm-as takes a text, and what it says.
func assembles(t *testing.T, text, tool string, flags ...string) (bool, string) {
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), append(flags, "-disable-output", "-disable-symbolication")...)
	cmd.Stdin = strings.NewReader(text)
	out, err := cmd.CombinedOutput()
	return err == nil, string(out[:min(len(out), 300)])
}

func TestRulesAgreeWithLLVM(t *testing.T) {
	if testing.Short() {
		t.Skip("starts llvm-as for each rule")
	}
	for _, c := range ruleCases(t) {
		accepted, said := assembles(t, c.module(), "llvm-as-22")
		if accepted != (c.verdict == "ok") {
			t.Errorf("%s: llvm-as-22 does not agree with %s: %s\n%s", c.place, c.verdict, c.line, said)
		}
	}
}

func TestWhatOlderLLVMAcceptsStillRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("starts llvm-as for each rule")
	}
	for _, c := range ruleCases(t) {
		if c.verdict != "no" {
			continue
		}
		by14, _ := assembles(t, c.module(), "llvm-as-14", "-opaque-pointers")
		by19, _ := assembles(t, c.module(), "llvm-as-19")
		if by14 || by19 {
			t.Errorf("%s: accepted by 14: %v, by 19: %v: %s", c.place, by14, by19, c.line)
		}
	}
}
