package kernel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDataDir(t *testing.T) {
	for _, c := range []struct {
		goos  string
		where Location
		env   string
		want  string
	}{
		{"linux", Location{}, "", "/h/.local/share/jupyter"},
		{"linux", Location{}, "XDG_DATA_HOME=/x", "/x/jupyter"},
		{"linux", Location{}, "XDG_DATA_HOME=/x JUPYTER_DATA_DIR=/d", "/d"},
		{"darwin", Location{}, "", "/h/Library/Jupyter"},
		{"darwin", Location{}, "JUPYTER_PLATFORM_DIRS=1", "/h/Library/Application Support/Jupyter"},
		{"windows", Location{}, "APPDATA=/a", "/a/jupyter"},
		{"linux", Location{Prefix: "/p"}, "JUPYTER_DATA_DIR=/d", "/p/share/jupyter"},
		{"linux", Location{SysPrefix: true}, "CONDA_PREFIX=/c", "/c/share/jupyter"},
		{"linux", Location{SysPrefix: true}, "CONDA_PREFIX=/c VIRTUAL_ENV=/v", "/v/share/jupyter"},
		{"linux", Location{SysPrefix: true}, "", "name the folder with --prefix"},
		{"linux", Location{"/p", true}, "", "not both"},
	} {
		for name := range strings.FieldsSeq("XDG_DATA_HOME JUPYTER_DATA_DIR JUPYTER_PLATFORM_DIRS APPDATA CONDA_PREFIX VIRTUAL_ENV PATH") {
			t.Setenv(name, "")
		}
		for setting := range strings.FieldsSeq("HOME=/h USERPROFILE=/h " + c.env) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
		}
		got, err := c.where.dataDir(c.goos)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && filepath.ToSlash(got) != c.want {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
}

func TestInstallWritesAKernelspec(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "née prefix")
	for range 2 {
		dir, err := Install(Location{Prefix: prefix})
		if err != nil || dir != filepath.Join(prefix, "share", "jupyter", "kernels", "irlab") {
			t.Fatal(dir, err)
		}
		text, err := os.ReadFile(filepath.Join(dir, "kernel.json"))
		for _, want := range []string{filepath.Base(os.Args[0]), `"{connection_file}"`, `"interrupt_mode": "message"`} {
			if !strings.Contains(string(text), want) {
				t.Errorf("no %s in %s (%v)", want, text, err)
			}
		}
	}
}
