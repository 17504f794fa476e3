package libc

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"irlab/internal/host"
)

func wantFault(t *testing.T, kind FaultKind, text string, run func()) {
	t.Helper()
	err := caught(run)
	if f, ok := errors.AsType[*Fault](err); !ok || f.Kind != kind || !strings.Contains(f.Message, text) {
		t.Errorf("got %v, want a fault %q with %q", err, kind, text)
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRestricted(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "work")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(outer, "answers"), "42")
	writeFile(t, filepath.Join(dir, "input"), "7")
	l := newLib(t, Options{Dir: dir, Host: host.Host{}.Confined(dir), Env: []string{"HOME=/home"}})
	for _, name := range []string{"input", "./input", filepath.Join(dir, "input")} {
		if c := l.call("fgetc", ptr(l.call("fopen", str(name), str("r")))); c.Lo != '7' {
			t.Errorf("%s begins with %d", name, c.Lo)
		}
	}
	if f := l.call("fopen", str("missing"), str("r")); f.Lo != 0 || l.errno() != enoent {
		t.Errorf("a missing file gives %#x and errno %d", f.Lo, l.errno())
	}
	outside := []string{"../answers", filepath.Join(outer, "answers")}
	if os.Symlink("../answers", filepath.Join(dir, "link")) == nil {
		outside = append(outside, "link")
	}
	for _, name := range outside {
		wantFault(t, Refused, "outside", func() { l.call("fopen", str(name), str("r")) })
	}
	for _, tr := range []trial{
		{"fopen", []arg{str("input"), str("r+")}}, {"fopen", []arg{str("new"), str("w")}}, {"tmpfile", nil},
		{"remove", []arg{str("input")}}, {"rename", []arg{str("input"), str("new")}},
		{"open", []arg{str("input"), i32(0x200)}},
	} {
		wantFault(t, Refused, "may not change", func() { l.call(tr.name, tr.args...) })
	}
	if l.call("getenv", str("HOME")).Lo != 0 {
		t.Error("the environment is visible")
	}
	before := l.gate.now()
	if l.call("sleep", i32(3600)); l.gate.now().Sub(before) < time.Hour {
		t.Error("sleep did not move the clock")
	}
}

func TestRewindRepeatsAnswersButNotEffects(t *testing.T) {
	dir := t.TempDir()
	var out strings.Builder
	first := newLib(t, Options{Stdin: strings.NewReader("xy"), Stdout: &out, Dir: dir, Record: true})
	run := func(l *Lib, pause, further bool) (seen []Value) {
		seen = append(seen, l.call("getchar"), l.call("clock"))
		l.call("printf", str("one "))
		if pause && l.FlushStdout() != nil {
			t.Fatal("cannot flush")
		}
		log := ptr(l.call("fopen", str("log"), str("a")))
		l.call("fputs", str("a"), log)
		l.call("fflush", log)
		l.call("printf", str("two "))
		if further {
			l.call("fputs", str("b"), log)
			l.call("fclose", log)
			l.call("putchar", i32(asInt(l.call("getchar"))))
		}
		if err := l.FlushStdout(); err != nil {
			t.Fatal(err)
		}
		return seen
	}
	before := run(first, true, false)
	first.gate.Rewind()
	after := run(New(first.target, &testMachine{}, first.gate), false, true)
	log, _ := os.ReadFile(filepath.Join(dir, "log"))
	if before[0] != after[0] || before[1] != after[1] || out.String() != "one two y" || string(log) != "ab" {
		t.Errorf("saw %v then %v, printed %q, wrote %q", before, after, &out, log)
	}
}

func TestLongRecordingIsDropped(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	g := newLib(t, Options{Stdin: bytes.NewReader(make([]byte, maxTape+10)), Record: true}).gate
	for range maxTape >> 20 {
		if !g.CanRewind() {
			t.Fatal("gave up early")
		}
		g.read(0, 1<<20)
	}
	if a := g.read(0, 100); g.CanRewind() || g.tape != nil || a.n != 10 {
		t.Errorf("kept %d answers, and read %d bytes", len(g.tape), a.n)
	}
}

func TestOutputLimit(t *testing.T) {
	var out strings.Builder
	l := newLib(t, Options{Stdout: &out, MaxOutput: 10})
	l.call("puts", str("123456"))
	wantFault(t, OutputLimit, "10 bytes", func() { l.call("puts", str("789012")) })
	if err := l.Flush(); err != nil || out.String() != "123456\n789" {
		t.Errorf("printed %q, %v", &out, err)
	}
	wantFault(t, OutputLimit, "one call", func() { l.call("printf", str("%2000000000d"), i32(1)) })
}

func TestInteractiveOutputKeepsItsOrder(t *testing.T) {
	for interactive, want := range map[bool]string{true: "a!b\nc", false: "!ab\nc"} {
		var out strings.Builder
		l := newLib(t, Options{Stdout: &out, Stderr: &out, Interactive: interactive})
		l.call("printf", str("a"))
		l.call("fputs", str("!"), ptr(word(l.load(l.Global("stderr"), 8))))
		l.call("printf", str("b\nc"))
		if err := l.Flush(); err != nil || out.String() != want {
			t.Errorf("printed %q, %v; want %q", &out, err, want)
		}
	}
}

func TestMisuse(t *testing.T) {
	l := newLib(t, Options{})
	wantFault(t, MissingArgument, "printf's %s: variadic argument 2", func() { l.call("printf", str("%d %s"), i32(1)) })
	wantFault(t, MistypedArgument, "read as double, but was passed as i32", func() { l.call("printf", str("%5.1f"), i32(1)) })
	wantFault(t, MistypedArgument, "read as ptr, but was passed as i32", func() { l.call("sscanf", str("1"), str("%d"), i32(1)) })
	wantFault(t, BadCall, "null FILE", func() { l.call("fclose", ptr(Value{})) })
	wantFault(t, BadCall, "div(1, 0)", func() { l.call("div", i32(1), i32(0)) })
	wantFault(t, Aborted, "a.c:3: f: Assertion `x' failed.", func() { l.call("__assert_fail", str("x"), str("a.c"), i32(3), str("f")) })
	file := ptr(l.call("tmpfile"))
	l.call("fclose", file)
	wantFault(t, BadCall, "closed already", func() { l.call("fclose", file) })
	s := l.newString("", "abcdef")
	wantFault(t, BadCall, "overlap", func() { l.call("strcpy", ptr(word(s)), ptr(word(s+2))) })
	for _, name := range []string{"strlen", "atoi", "atof", "puts", "strdup"} {
		if caught(func() { l.call(name, arg{kind: Ptr, object: []byte("123")}) }) == nil {
			t.Errorf("%s accepts a string with no end", name)
		}
	}
}

func TestForgiving(t *testing.T) {
	l := newLib(t, Options{})
	l.Forgiving = true
	s := l.newString("", "........")
	l.call("sprintf", ptr(word(s)), str("ab%d"), i64(1<<32|7))
	if l.call("strcpy", ptr(word(s)), ptr(word(s+1))); l.text(s) != "b7" {
		t.Errorf("got %q", l.text(s))
	}
	wantFault(t, MistypedArgument, "double", func() { l.call("printf", str("%d"), f64(1)) })
}

func TestBind(t *testing.T) {
	l := newLib(t, Options{})
	for _, c := range []struct {
		name   string
		result Kind
		args   []Kind
		err    string
	}{
		{"srand48", I32, []Kind{I32}, ""},
		{"lrand48", I32, nil, ""},
		{"sqrt", F64, []Kind{I32}, "passes i32 as argument 1"},
		{"drand48", I32, nil, "expects it to return i32"},
		{"strcmp", I32, []Kind{Ptr}, "passes 1 of its 2"},
	} {
		_, err := l.target.Lookup(c.name).Bind(c.result, c.args)
		if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.err)
		}
	}
	for _, name := range Names() {
		if f := l.target.Lookup(name); f == nil || f.run == nil {
			t.Errorf("%s has no body", name)
		}
	}
}
