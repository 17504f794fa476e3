package native

import (
	"debug/elf"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/host"
)

const increment = "define i32 @f(i32 %n) {\n %r = add i32 %n, 1\n ret i32 %r\n}\n"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func freshCache(t *testing.T) *Cache {
	needLibrary(t)
	t.Setenv("IRLAB_CACHE", t.TempDir())
	c, err := OpenCache(host.Host{})
	check(t, err)
	return c
}

func runF(t *testing.T, text string, n int64, want string) {
	t.Helper()
	m := enginetest.Parse(t, text)
	if result, err := Run(t.Context(), m, callOf(m, "f", n), engine.Options{}); err != nil || result.Value.Text() != want {
		t.Errorf("got %+v, %v; want %s", result, err, want)
	}
}

func entries(t *testing.T, c *Cache, want int) []Entry {
	t.Helper()
	list, err := c.List()
	if err != nil || len(list) != want {
		t.Fatalf("the cache has %+v, %v; want %d entries", list, err, want)
	}
	return list
}

func TestCacheKeepsOneObjectForTheSameCode(t *testing.T) {
	c := freshCache(t)
	runF(t, increment, 1, "2")
	first := entries(t, c, 1)[0]
	file, err := elf.Open(first.Path)
	check(t, err)
	if file.Type != elf.ET_DYN || file.Section(".debug_line") == nil || first.Code != "@f of test.ll" {
		t.Errorf("%+v is of type %v", first, file.Type)
	}
	check(t, file.Close())

	path := os.Getenv("PATH")
	t.Setenv("PATH", "") // so that nothing can be assembled
	runF(t, increment+"define void @unused() {\n ret void\n}", 5, "6")
	entries(t, c, 1)
	t.Setenv("PATH", path)
	runF(t, strings.Replace(increment, ", 1", ", 2", 1), 5, "7")
	entries(t, c, 2)

	other := filepath.Join(c.Dir, "notes.txt")
	check(t, os.WriteFile(other, nil, 0o666))
	if n, err := c.Clear(); n != 2 || err != nil {
		t.Errorf("cleared %d: %v", n, err)
	}
	if left, _ := os.ReadDir(c.Dir); len(left) != 1 {
		t.Errorf("left: %v", left)
	}
}

func TestDamagedEntriesAreCompiledAgain(t *testing.T) {
	c := freshCache(t)
	runF(t, increment, 1, "2")
	for _, damage := range []func([]byte) []byte{
		func(data []byte) []byte { return nil },
		func(data []byte) []byte { return data[:len(data)/2] },
		func(data []byte) []byte { data[4200]++; return data },
	} {
		paths, _ := filepath.Glob(filepath.Join(c.Dir, "*"))
		for _, path := range paths {
			data, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, damage(data), 0))
		}
		before := entries(t, c, 1)[0]
		if runF(t, increment, 1, "2"); !before.Damaged || entries(t, c, 1)[0].Damaged {
			t.Errorf("damage was not found, or not repaired: %+v", before)
		}
	}
}

func TestUnusedEntriesAreDropped(t *testing.T) {
	c := freshCache(t)
	age := func(path string, by time.Duration) { check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-by))) }
	runF(t, increment, 1, "2")
	path := entries(t, c, 1)[0].Path
	age(path, MaxAge+time.Hour)
	runF(t, increment, 1, "2") // which counts as a use
	entries(t, c, 1)

	large := filepath.Join(c.Dir, strings.Repeat("0", 32)+objectSuffix)
	check(t, os.WriteFile(large, nil, 0o666))
	check(t, os.Truncate(large, MaxBytes))
	age(large, time.Minute)
	if left := entries(t, c, 1)[0]; left.Path != path {
		t.Errorf("%s was kept", left.Path)
	}
	age(path, MaxAge+time.Hour)
	entries(t, c, 0)
}

func TestRunsShareTheCache(t *testing.T) {
	c := freshCache(t)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			runF(t, increment, 1, "2")
			if _, err := c.Clear(); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
}

func TestRunsWithoutACache(t *testing.T) {
	needLibrary(t)
	t.Setenv("IRLAB_CACHE", os.DevNull)
	runF(t, increment, 1, "2")
}
