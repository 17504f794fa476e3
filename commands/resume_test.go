package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"irlab/internal/base/diag"
	"irlab/internal/host"
	"irlab/internal/ir/asm"
	"irlab/internal/view"
)

// openTerminal types some commands in a Lab that saves as it goes.
func openTerminal(t *testing.T, lab *Lab, dir, text string) *Autosave {
	t.Helper()
	a := lab.NewAutosave(dir)
	for _, e := range Split(&diag.Source{Name: "command", Text: text}).Entries {
		_ = lab.Play(t.Context(), e, Console{}) // a terminal goes on after an error
		if err := a.Record(e); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

// kill does to an Autosave what the end of its process would.
func kill(t *testing.T, a *Autosave) {
	t.Helper()
	if a.log.Close() != nil || a.lock.Close() != nil {
		t.Fatal("cannot close the files")
	}
}

func quit(t *testing.T, a *Autosave) {
	t.Helper()
	if err := a.Close(); err != nil {
		t.Fatal(err)
	}
}

func resumed(t *testing.T, dir string, number int, want string) *Lab {
	t.Helper()
	lab := New(Options{})
	summary, err := lab.Resume(t.Context(), dir, number)
	if err != nil {
		t.Fatal(err)
	}
	if got := asm.Module(lab.session.Module()); !strings.Contains(got, want) {
		t.Fatalf("session %d has\n%s\nand no %s\n%s", number, got, want, summary)
	}
	return lab
}

func TestResumeReachesEverySession(t *testing.T) {
	dir := t.TempDir()
	old := openTerminal(t, New(Options{}), dir, "@old = global i32 0")
	kill(t, old)
	longAgo := time.Now().Add(-100 * time.Hour)
	if err := os.Chtimes(old.path, longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	kill(t, openTerminal(t, New(Options{}), dir, "@x = global i32 0\n@killed = global i32 0"))
	for range 7 {
		quit(t, openTerminal(t, New(Options{}), dir, "@closed = global i32 0"))
	}
	live := openTerminal(t, New(Options{}), dir, "@live = global i32 0")
	defer quit(t, live)

	list, err := ListSessions(host.Host{}, dir)
	if err != nil {
		t.Fatal(err)
	}
	if text := view.String(list); strings.Count(text, "cut short") != 2 || strings.Count(text, "still open") != 1 {
		t.Errorf("the list is\n%s", text)
	}
	resumed(t, dir, 2, "@old")
	resumed(t, dir, 10, "@live")

	// Once a terminal has gone on with the one that was killed, the other is next in line.
	quit(t, openTerminal(t, resumed(t, dir, 0, "@killed"), dir, ""))
	quit(t, openTerminal(t, resumed(t, dir, 0, "@old"), dir, "@more = global i32 0"))
	resumed(t, dir, 0, "@more")
}

func TestALiveSessionIsNotResumedByDefault(t *testing.T) {
	dir := t.TempDir()
	defer quit(t, openTerminal(t, New(Options{}), dir, "@live = global i32 0"))
	if _, err := New(Options{}).Resume(t.Context(), dir, 0); err == nil || !strings.Contains(err.Error(), "still open") {
		t.Errorf("got %v", err)
	}
}

func TestAResumedSessionIsTheOneThatWasKilled(t *testing.T) {
	u := newTypist(t)
	dir := t.TempDir()
	kill(t, openTerminal(t, u.lab, dir, "open divides.ll\npass mem2reg\nrun @f(0)\nback\nbreak @f if %a > 1\nrun @f(0)\nback\nrename @f @g"))
	lab := resumed(t, dir, 0, "@g(i32 %a) {\nentry:\n  %q = sdiv i32 8, %a")
	play(t, lab, "resumed", "break\n;= breakpoint 1 at @f if %a > 1")
	lab.Dir = u.lab.Dir
	u.lab = lab
	if file := u.saveAndReplay("out.irl"); !strings.HasPrefix(file, "open divides.ll") {
		t.Errorf("the commands were not kept:\n%s", file)
	}
}

// The sample was left by the first release, which was killed. It must never be written again.
func TestAutosaveOfVersion1Resumes(t *testing.T) {
	data, err := os.ReadFile("../session/testdata/v1.autosave")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "old.autosave"), data, 0o666); err != nil {
		t.Fatal(err)
	}
	play(t, resumed(t, dir, 0, "@extra = global i8 1"), "resumed", "assert %sum2 in loop\nrestore one\nback\nassert %ab in loop")
}
