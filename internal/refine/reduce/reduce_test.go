package reduce

import (
	"context"
	"errors"
	"strings"
	"testing"

	"irlab/internal/host"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
	"irlab/internal/ir/verify"
)

// holding is the test that a module's text has some words. It also wants every candidate to be valid.
func holding(t *testing.T, words ...string) func(context.Context, string) (Verdict, error) {
	return func(_ context.Context, text string) (Verdict, error) {
		m, err := asm.ParseString("candidate", text)
		if err == nil {
			err = verify.Check(m)
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		for _, word := range words {
			if !strings.Contains(text, word) {
				return Verdict{}, nil
			}
		}
		return Verdict{Fails: true}, nil
	}
}

func TestGeneratedProgramsComeDownToWhatIsNeeded(t *testing.T) {
	for seed := range uint64(3) {
		for _, needed := range [][]string{{"= icmp "}, {"store ", "= add "}} {
			result, err := Run(t.Context(), loopgen.Program(seed), "", Options{Test: holding(t, needed...)})
			if err != nil || result.Size.Instructions > len(needed)+3 || strings.Contains(result.Text, "undef,") || strings.Contains(result.Text, "poison") {
				t.Errorf("seed %d, %q: %v\n%s", seed, needed, err, result.Text)
			}
		}
	}
}

const program = `@divisor = global i32 4
define i32 @main() {
entry:
  %slot = alloca i32
  store i32 12, ptr %slot
  %d = load i32, ptr @divisor
  %n = load i32, ptr %slot
  %q = sdiv i32 %n, %d
  %big = icmp sgt i32 %q, 100
  br i1 %big, label %never, label %done
never:
  unreachable
done:
  ret i32 %q
}`

func TestGuard(t *testing.T) {
	parse := func(text string) *Guard {
		m, err := asm.ParseString("program", text)
		if err != nil {
			t.Fatal(err)
		}
		return NewGuard(t.Context(), host.Host{}, m)
	}
	for change, allowed := range map[[2]string]bool{
		{"i32 12", "i32 16"}:                true,
		{"global i32 4", "global i32 0"}:    false,
		{"store i32 12, ptr %slot", ""}:     false,
		{"sgt", "slt"}:                      false,
		{"ret i32 %q", "br label %done"}:    false,
		{"i32 @main()", "i32 @something()"}: true,
	} {
		m, err := asm.ParseString("candidate", strings.Replace(program, change[0], change[1], 1))
		if err != nil || parse(program).Allows(t.Context(), m) != allowed {
			t.Errorf("%q: allowed should be %v; %v", change, allowed, err)
		}
	}
}

func TestInterruptKeepsTheBest(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var saved Result
	result, err := Run(ctx, loopgen.Program(1), "", Options{Test: holding(t, "= icmp "), Improved: func(r Result) error {
		saved = r
		stop()
		return nil
	}})
	if !errors.Is(err, context.Canceled) || saved.Text == "" || result.Text != saved.Text {
		t.Errorf("got %v, and %d bytes where %d were saved", err, len(result.Text), len(saved.Text))
	}
}
