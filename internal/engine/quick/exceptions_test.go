package quick

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
)

// expectRefusal runs a program that prints before it does anything else. It must be refused with nothing printed.
func expectRefusal(t *testing.T, text, says string) {
	t.Helper()
	var out strings.Builder
	var options engine.Options
	options.Stdout = &out
	_, err := Run(t.Context(), enginetest.Parse(t, text), engine.Call{}, options)
	fault, ok := errors.AsType[*engine.Fault](err)
	if !ok || fault.Kind != engine.Unsupported || !strings.Contains(fault.Message, says) {
		t.Errorf("got %v, want a refusal", err)
	}
	if out.Len() > 0 {
		t.Errorf("the program started, and printed %q", out.String())
	}
}

const programWithPad = `
@text = constant [8 x i8] c"started\00"
@never = global i1 false
@_ZTIi = external constant ptr
declare i32 @puts(ptr)
declare i32 @__gxx_personality_v0(...)
declare ptr @_Znwm(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare void @__cxa_rethrow()
define void @work() {
  %c = load i1, ptr @never
  br i1 %c, label %rare, label %done
rare:
  RARE
  br label %done
done:
  ret void
}
define i32 @main() personality ptr @__gxx_personality_v0 {
  call i32 @puts(ptr @text)
  invoke void @work() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } CLAUSE
  HANDLER
done:
  ret i32 0
}`

func TestOnlyProgramsThatMayCatchAreRefused(t *testing.T) {
	const (
		throws    = "call void @__cxa_throw(ptr null, ptr @_ZTIi, ptr null)"
		allocates = "call ptr @_Znwm(i64 8)"
		goesOn    = "br label %done"
		rethrows  = "call void @__cxa_rethrow()\nunreachable"
		resumes   = "resume { ptr, i32 } %e"
	)
	for _, c := range []struct {
		name, rare, clause, handler string
		refused                     bool
	}{
		{"a handler for a type", throws, "catch ptr @_ZTIi", goesOn, true},
		{"a catch-all, and the program throws", throws, "catch ptr null", goesOn, true},
		{"a catch-all, and the library may throw", allocates, "catch ptr null", goesOn, true},
		{"a catch-all, and nothing throws", "", "catch ptr null", goesOn, false},
		{"a catch-all that throws the library's exception again", allocates, "catch ptr null", rethrows, false},
		{"a catch-all that throws the program's exception again", throws, "catch ptr null", rethrows, false},
		{"a cleanup", throws, "cleanup", resumes, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			text := strings.NewReplacer("RARE", c.rare, "CLAUSE", c.clause, "HANDLER", c.handler).Replace(programWithPad)
			if c.refused {
				expectRefusal(t, text, "catches exceptions")
			} else {
				enginetest.Expect(t, Run, text, "started\n")
			}
		})
	}
}

func TestWhatNeedsAnotherEngineIsRefusedBeforeTheStart(t *testing.T) {
	const declarations = `
declare i32 @fesetround(i32)
declare i32 @llvm.eh.sjlj.setjmp(ptr)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)`
	const addUpward = `call double @llvm.experimental.constrained.fadd.f64(double 1.0, double 0.1, metadata !"round.upward", metadata !"fpexcept.ignore")`
	for rare, says := range map[string]string{
		"call i32 @fesetround(i32 1024)":           "rounding mode",
		"call i32 @llvm.eh.sjlj.setjmp(ptr @text)": "__builtin_setjmp",
		addUpward: "rounds in another way",
	} {
		text := strings.NewReplacer("RARE", rare, "CLAUSE", "cleanup", "HANDLER", "unreachable").Replace(programWithPad)
		expectRefusal(t, text+declarations, says)
	}
}

// libstdc++'s headers have catch-all handlers of their own, which the optimiser copies into the user's functions.
func TestHandlersOfTheStandardHeadersAreNotTheProgramsOwn(t *testing.T) {
	enginetest.Slow(t)
	const source = `
#include <cstdio>
#include <map>
#include <string>
#include <vector>
int main() {
  std::puts("started");
  std::map<std::string, std::vector<std::string>> groups;
  groups["a"].resize(2);
  if (groups.empty()) throw 1;
#ifdef CATCH
  try { groups.at("b"); } catch (...) { std::puts("caught"); }
#endif
}`
	path := filepath.Join(t.TempDir(), "groups.cpp")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, level := range []string{"-O0", "-O2"} {
		enginetest.Expect(t, Run, enginetest.Compile(t, "clang++-19", path, level), "started\n")
		expectRefusal(t, enginetest.Compile(t, "clang++-19", path, level, "-DCATCH"), "catches exceptions")
	}
}
