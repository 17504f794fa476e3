package session

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/passes"
	"irlab/passes/bridge"
)

// openWithChangedPass opens a sample as a release would in which licm has become another pass.
func openWithChangedPass(t *testing.T, file []byte) *Session {
	t.Helper()
	s := New()
	if err := s.Decode("", file); err != nil {
		t.Fatal(err)
	}
	s.InProgress().job.spec.Options = []string{"no-load-sink"}
	return s
}

func do(t *testing.T, s *Session, change func() error) {
	t.Helper()
	if err := s.Do("command", change); err != nil {
		t.Fatal(err)
	}
}

func instr(s *Session, name string) *ir.Instr {
	return s.Module().Func("work").Lookup(name).(*ir.Instr)
}

func TestASavedPassNeedNotRepeatItself(t *testing.T) {
	// The sample has two stops: a step, and a move that hoists %k.
	format1, err := os.ReadFile("testdata/v1_stepped.session")
	if err != nil {
		t.Fatal(err)
	}
	s := New()
	if err := s.Decode("", format1); err != nil {
		t.Fatal(err)
	}
	do(t, s, func() error {
		s.recoverLostStops(t.Context())
		return nil
	})
	format2, err := s.Encode()
	if err != nil {
		t.Fatal(err)
	}

	for version, file := range map[int][]byte{1: format1, 2: format2} {
		s := openWithChangedPass(t, file)
		saved := asm.Module(s.Module())
		steps := s.Biography(t.Context(), instr(s, "l")).Steps
		if len(steps) != 1 || version == 2 && !strings.Contains(steps[0].Moves[0].Why, "used only after the loop") {
			t.Errorf("format %d tells of %%l: %+v", version, steps)
		}
		for instr(s, "k").Block().Name() == "entry" {
			do(t, s, func() error {
				_, err := s.Back(t.Context())
				return err
			})
		}
		if instr(s, "l").Block().Name() != "done" || s.InProgress().Steps != 1 {
			t.Errorf("format %d went back to step %d:\n%s", version, s.InProgress().Steps, s)
		}
		do(t, s, func() error {
			_, _, err := s.Advance(t.Context(), passes.ToEnd, bridge.Options{})
			return err
		})
		p := s.InProgress()
		if s.String() != saved || p.Steps != 2 || p.Counters()[0].Value != 2 {
			t.Errorf("format %d went on to step %d, with %v:\n%s", version, p.Steps, p.Counters(), s)
		}

		// What took over can be saved in its turn, and taken back to the very start.
		again, err := s.Encode()
		if err != nil {
			t.Fatal(err)
		}
		s = openWithChangedPass(t, again)
		for s.InProgress().Steps > 0 {
			do(t, s, func() error {
				_, err := s.Back(t.Context())
				return err
			})
		}
		if _, err := s.Verify(); err != nil || instr(s, "l").Block().Name() != "loop" {
			t.Errorf("format %d went back to (error %v):\n%s", version, err, s)
		}
	}
}

func TestSavedStepsKeepTheirNumbers(t *testing.T) {
	open := func() *Session {
		m, err := asm.ParseString("numbered.ll", `define i32 @f(i32 %0, i1 %1) {
  %3 = alloca i32
  %4 = alloca i32
  store i32 %0, ptr %3
  store i32 1, ptr %4
  br label %5
5:
  %6 = load i32, ptr %3
  %7 = load i32, ptr %4
  %8 = mul i32 %6, %7
  br i1 %1, label %5, label %9
9:
  ret i32 %8
}`)
		if err != nil {
			t.Fatal(err)
		}
		s := New()
		do(t, s, func() error {
			s.Replace(m)
			if err := s.StartPass(passes.Spec{Pass: "mem2reg"}); err != nil {
				return err
			}
			_, _, err := s.Advance(t.Context(), passes.ToEnd, bridge.Options{})
			return err
		})
		return s
	}
	file, err := open().Encode()
	if err != nil {
		t.Fatal(err)
	}
	reopened := New()
	if err := reopened.Decode("", file); err != nil {
		t.Fatal(err)
	}
	tell := func(s *Session) (told string) {
		for _, step := range s.Retell(nil, s.InProgress(), 10, nil) {
			told += fmt.Sprintln(*step)
		}
		return told
	}
	if got, want := tell(reopened), tell(open()); got != want || !strings.Contains(want, "%3") {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
