package cpp

import (
	"context"
	"errors"
	"fmt"
	"os"
	osexec "os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir"
)

// viaCompiler returns an engine that emits C++, builds it with g++ and runs the program.
func viaCompiler(t *testing.T, flags ...string) engine.Engine {
	enginetest.Slow(t)
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the test programs are for x86-64 Linux")
	}
	compiler, dir := testenv.Tool(t, "g++"), t.TempDir()
	return func(ctx context.Context, m *ir.Module, _ engine.Call, options engine.Options) (*engine.Result, error) {
		result := &engine.Result{}
		text, err := Source(m)
		if err != nil {
			return result, err
		}
		source, program := filepath.Join(dir, "module.cpp"), filepath.Join(dir, "module")
		if err := os.WriteFile(source, []byte(text), 0o666); err != nil {
			return result, err
		}
		out, err := osexec.CommandContext(ctx, compiler, append(flags, source, "-o", program)...).CombinedOutput()
		if err != nil || len(out) > 0 {
			return result, fmt.Errorf("g++ says:\n%.2000s", out)
		}
		ctx, cancel := context.WithTimeout(ctx, time.Minute) // what was compiled wrongly may never end
		defer cancel()
		cmd := osexec.CommandContext(ctx, program)
		cmd.Stdin, cmd.Stdout = options.Stdin, options.Stdout
		if exit, ok := errors.AsType[*osexec.ExitError](cmd.Run()); ok {
			result.Status = exit.ExitCode()
		}
		return result, nil
	}
}

func TestReports(t *testing.T) { enginetest.Reports(t, viaCompiler(t)) }

func TestOperationsAgreeWithSem(t *testing.T) {
	enginetest.Operations(t, viaCompiler(t), enginetest.TooWide)
}

func TestLanguage(t *testing.T) { enginetest.Language(t, viaCompiler(t), "x86_64-pc-linux-gnu") }

func TestCsmith(t *testing.T) { enginetest.Csmith(t, viaCompiler(t, "-w")) }

func TestArraysAtEveryLevel(t *testing.T) {
	for _, level := range []string{"-O2", "-O3"} {
		t.Run("g++"+level, func(t *testing.T) { enginetest.Arrays(t, viaCompiler(t, level)) })
	}
}

func TestNamesAreKept(t *testing.T) {
	text, err := Source(enginetest.Parse(t, `
@total = global i32 3
define i32 @work(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, -1
  store i32 %next, ptr @total
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"u32 total = 3;", "u32 work(u32 n) {", "loop: {", "next = i - 1;", "total = next;", "bool more = i32(next) < i32(n);", "if (more) { i = next; goto loop; }"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if strings.Contains(text, "namespace ir") {
		t.Error("support code is emitted, though none is used")
	}
}
