package llvm

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/host"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFindChoosesTheNewest(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in programs are shell scripts")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv(Clang.Setting, "")
	if _, err := Find(host.Host{}, Clang); err == nil || !strings.Contains(err.Error(), "install") {
		t.Errorf("with no clang: %v", err)
	}
	for _, step := range []struct{ add, version, want string }{
		{"clang-9", "9", "clang-9"},
		{"clang-19", "19", "clang-19"},
		{"clang-format-30", "30", "clang-19"},
		{"clang", "21", "clang"},
		{"clang-22", "22", "clang-22"},
	} {
		write(t, filepath.Join(dir, step.add), "#!/bin/sh\necho clang version "+step.version+".1.0\n")
		if got, err := Find(host.Host{}, Clang); err != nil || filepath.Base(got) != step.want {
			t.Errorf("after adding %s: found %s, %v; want %s", step.add, got, err, step.want)
		}
	}
	t.Setenv(Clang.Setting, "clang-9")
	if got, _ := Find(host.Host{}, Clang); filepath.Base(got) != "clang-9" {
		t.Errorf("the setting was ignored: found %s", got)
	}
	t.Setenv(Clang.Setting, "clang-8")
	if _, err := Find(host.Host{}, Clang); err == nil || !strings.Contains(err.Error(), Clang.Setting) {
		t.Errorf("with a wrong setting: %v", err)
	}
}

func TestLoadC(t *testing.T) {
	for _, clang := range []string{"clang-14", "clang-19", "clang-22"} {
		t.Run(clang, func(t *testing.T) {
			t.Setenv(Clang.Setting, testenv.Tool(t, clang))
			t.Chdir(t.TempDir())
			path := write(t, "-été 1.c", "#include <stdlib.h>\nint f(char *s) { int total = N; return total + atoi(s); }\n")
			src, err := Load(t.Context(), host.Host{}, path, []string{"-DN=41"})
			if err != nil {
				t.Fatal(err)
			}
			for _, want := range []string{"%total = alloca", "store i32 41", "DILocalVariable", "call i32 @atoi"} {
				if !strings.Contains(src.Text, want) {
					t.Errorf("the IR lacks %q", want)
				}
			}
			for _, unwanted := range []string{"optnone", "noinline", "lifetime", "tbaa"} {
				if strings.Contains(src.Text, unwanted) {
					t.Errorf("the IR has %q", unwanted)
				}
			}
			if src, err = Load(t.Context(), host.Host{}, path, []string{"-DN=1", "-O2"}); err != nil || strings.Contains(src.Text, "alloca") {
				t.Errorf("-O2 did not optimise: %v", err)
			}
			if _, err = Load(t.Context(), host.Host{}, path, nil); err == nil || !strings.Contains(err.Error(), "undeclared identifier 'N'") {
				t.Errorf("clang's message was lost: %v", err)
			}
		})
	}
}

func TestLoadBitcode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.bc")
	testenv.Output(t, "define i32 @f(i32 %named) {\n%x = add i32 %named, 0\nret i32 %x\n}", "opt-19", "-o", path)
	onlyClang := t.TempDir()
	if err := os.Symlink(testenv.Tool(t, "clang-19"), filepath.Join(onlyClang, "clang-19")); err != nil {
		t.Skip(err)
	}
	for _, dirs := range []string{os.Getenv("PATH"), onlyClang} {
		t.Setenv("PATH", dirs)
		if src, err := Load(t.Context(), host.Host{}, path, nil); err != nil || !strings.Contains(src.Text, "add i32 %named, 0") {
			t.Errorf("with PATH=%s: %v", dirs, err)
		}
	}
}
