package commands

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/ir/asm"
	"irlab/internal/view"
)

const dividesInMemory = `define i32 @f(i32 %a) {
entry:
  %slot = alloca i32
  store i32 %a, ptr %slot
  %d = load i32, ptr %slot
  %q = sdiv i32 8, %d
  ret i32 %q
}
declare i32 @getchar()
define i32 @reads() {
  %c = call i32 @getchar()
  %n = add i32 %c, 1
  %q = sdiv i32 8, %n
  ret i32 %q
}
`

// A typist works in a terminal, in a folder of their own, and goes on after an error.
type typist struct {
	t   *testing.T
	lab *Lab
	log strings.Builder
}

func newTypist(t *testing.T) *typist {
	example, err := os.ReadFile("testdata/example.ll")
	if err != nil {
		t.Fatal(err)
	}
	u := &typist{t: t, lab: New(Options{MaxSteps: 1000})}
	u.lab.Dir = t.TempDir()
	u.write("example.ll", string(example))
	u.write("divides.ll", dividesInMemory)
	u.write("g.ll", "@g = global i32 1")
	u.write("part.irl", "@part = global i32 1\ncheckpoint one\n@whole = global i32 2\n")
	return u
}

func (u *typist) write(name, text string) {
	if err := os.WriteFile(filepath.Join(u.lab.Dir, name), []byte(text), 0o666); err != nil {
		u.t.Fatal(err)
	}
}

// enter types some commands. "CHANGE" stands for editing the files elsewhere, and "^C " before a command interrupts it.
func (u *typist) enter(texts ...string) (notes string) {
	for _, text := range texts {
		fmt.Fprintln(&u.log, text)
		if text == "CHANGE" {
			u.write("divides.ll", strings.ReplaceAll(dividesInMemory, "8", "9"))
			u.write("part.irl", "nonsense")
			continue
		}
		ctx := u.t.Context()
		text, isInterrupted := strings.CutPrefix(text, "^C ")
		if isInterrupted {
			ctx = &cancelledLater{Context: ctx, calls: 2}
		}
		for _, e := range Split(&diag.Source{Name: "command", Text: text}).Entries {
			err := u.lab.Play(ctx, e, Console{Stdin: strings.NewReader("a"), Note: func(v view.View) { notes += view.String(v) }})
			if err != nil && (strings.Contains(err.Error(), "internal error") || strings.HasPrefix(text, "save out")) {
				u.t.Fatalf("%v\nafter:\n%s", err, &u.log)
			}
		}
	}
	return notes
}

// A cancelledLater is cancelled once it has been asked a few times.
type cancelledLater struct {
	context.Context
	calls int
}

func (c *cancelledLater) Err() error {
	c.calls--
	if c.calls < 0 {
		return context.Canceled
	}
	return nil
}

// saveAndReplay returns the text of the file, once that has been seen to build the module.
func (u *typist) saveAndReplay(name string) string {
	u.t.Helper()
	u.enter("save " + name)
	path := filepath.Join(u.lab.Dir, name)
	file, err := os.ReadFile(path)
	if err != nil {
		u.t.Fatal(err)
	}
	other := New(Options{})
	err = other.PlayAll(u.t.Context(), &diag.Source{Name: "replay", Text: "source " + quote(path)}, Console{})
	if err != nil {
		u.t.Fatalf("%v\nin:\n%s\nafter:\n%s", err, file, &u.log)
	}
	if got, want := asm.Module(other.session.Module()), asm.Module(u.lab.session.Module()); got != want {
		u.t.Fatalf("the file builds\n%s\nand not:\n%s\nIt is:\n%s\nafter:\n%s", got, want, file, &u.log)
	}
	return string(file)
}

func TestSavedCommands(t *testing.T) {
	for name, c := range map[string]struct{ typed, want string }{
		"back in a run that faulted": {"open divides.ll|pass mem2reg|run @f(0)|back",
			"open divides.ll\npass mem2reg\nrun @f(0)\n;! division by zero\nback\n"},
		"a fault that nobody looked at": {"open divides.ll|run @f(0)|nonsense|pass mem2reg|show", "open divides.ll\npass mem2reg\nshow\n"},
		"a run that needs its input":    {"open divides.ll|run @reads()", "open divides.ll\n; left out, since it needs the input that was typed:\n; run @reads()\n"},
		"a sourced file that has since changed": {"source part.irl|CHANGE|restore one",
			"@part = global i32 1\ncheckpoint one\n@whole = global i32 2\nrestore one\n"},
		"an opened file that has been saved over": {"open g.ll|rename @g @h|save g.ll",
			"; These commands made the module, but would not make it again:\n; open g.ll\n; rename @g @h\n@h = global i32 1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newTypist(t)
			u.enter(strings.Split(c.typed, "|")...)
			if got := u.saveAndReplay("out.irl"); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestASavedFileAlwaysBuildsTheModule(t *testing.T) {
	troubles := []string{
		"open divides.ll", "run @f(0)", "run @reads()", "debug @f(1)", "debug @work(1, 2, 3)", "next", "continue", "back", "back", "debug --end", "print %d",
		"source part.irl", "CHANGE", "save example.ll", "save work.session", "open work.session", "^C pass mem2reg,licm", "^C run @work(1, 2, 3)",
		"profile @f(0)", "cfg --heat", "goal step licm", "allocator", "engine checked", "break %d",
	}
	for seed := range uint64(testenv.Count("IRLAB_SEEDS", 60)) {
		r := rand.New(rand.NewPCG(seed, 3))
		u := newTypist(t)
		u.enter("open example.ll")
		for range 30 {
			if r.IntN(2) == 0 {
				u.enter(troubles[r.IntN(len(troubles))])
			} else {
				u.enter(randomCommand(r))
			}
		}
		u.saveAndReplay([]string{"out.irl", "out.ipynb"}[seed%2])
	}
}
