package host

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o600), os.Chmod(path, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", filepath.Base(path), got, err, want)
	}
}

func TestSaveKeepsAPersonsText(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	path := filepath.Join(t.TempDir(), "lesson.irl")
	save := func(text, wantBackup string) {
		t.Helper()
		savedHere.Clear() // as for a new process
		backup, err := Host{}.Save(path, Bytes([]byte(text)))
		if err != nil || backup != wantBackup {
			t.Fatalf("saving %q gave the backup %q and %v, want %q", text, backup, err, wantBackup)
		}
		wantText(t, path, text)
	}
	save("first", "")
	save("second", "")

	write(t, path, "edited")
	save("edited", "") // and it is still the person's
	save("third", path+".bak")
	save("fourth", "")

	write(t, path, "edited again")
	save("fifth", path+".2.bak")
	wantText(t, path+".bak", "edited")
	wantText(t, path+".2.bak", "edited again")
	if info, err := os.Stat(path + ".bak"); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the backup of a private file is not private: %v, %v", info, err)
	}
}

func TestFailedSaveChangesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.ll")
	write(t, path, "mine")
	_, err := Host{}.Save(path, func(io.Writer) error { return io.ErrShortWrite })
	if entries, _ := os.ReadDir(dir); !errors.Is(err, io.ErrShortWrite) || len(entries) != 1 {
		t.Errorf("got %v, and %d files", err, len(entries))
	}
	wantText(t, path, "mine")
}

func TestConfined(t *testing.T) {
	outer := t.TempDir()
	in := func(name string) string { return filepath.Join(outer, "in", name) }
	write(t, in("../answers"), "42")
	write(t, in("sub/own"), "7")
	write(t, in("tests"), "hidden")
	for link, target := range map[string]string{"out": "../answers", "up": "..", "near": "sub/own", "peek": "tests"} {
		if err := os.Symlink(target, in(link)); err != nil {
			t.Skip("no links here:", err)
		}
	}
	h := Host{}.Confined(in(""), in("tests"))
	for name, want := range map[string]error{
		"sub/own": nil, "near": nil, "absent": fs.ErrNotExist,
		"../answers": ErrOutside, "../absent": ErrOutside, "out": ErrOutside, "up/answers": ErrOutside, "tests": ErrOutside, "peek": ErrOutside,
	} {
		if _, err := h.ReadFile(in(name)); !errors.Is(err, want) {
			t.Errorf("reading %s gave %v, want %v", name, err, want)
		}
	}
	if _, err := h.Confined(outer).ReadFile(in("../answers")); !errors.Is(err, ErrOutside) {
		t.Errorf("confining again widened the view: %v", err)
	}
	_, saving := h.Save(in("new"), Bytes(nil))
	_, _, scratch := h.TempDir("x")
	for _, err := range []error{saving, scratch, h.Files().Remove(in("sub/own")), h.Command(t.Context(), "go", "version").Run()} {
		if _, refused := errors.AsType[Refusal](err); !refused {
			t.Errorf("got %v, want a refusal", err)
		}
	}
	if h.Getenv("PATH") != "" {
		t.Error("the environment is visible")
	}
}

func TestPollingStopsWorkThatFillsMemory(t *testing.T) {
	const room = 32 << 20
	ctx := Host{}.WithMemory(HeapInUse() + room).Polling(t.Context())
	var kept [][]byte
	for ctx.Err() == nil && len(kept) < 20_000 {
		kept = append(kept, make([]byte, 64<<10))
	}
	if _, stopped := errors.AsType[OutOfMemory](ctx.Err()); !stopped || len(kept)*64<<10 < room/2 {
		t.Errorf("after %d blocks: %v", len(kept), ctx.Err())
	}
}
