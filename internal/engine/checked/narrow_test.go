package checked

import (
	"strings"
	"testing"

	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
)

const narrowLayout = "target datalayout = \"e-p:32:32-i64:64\"\n"

func TestLibraryOnNarrowTargets(t *testing.T) {
	const want = "1 1 text 1099511627776 7 9 2.5 0.25\napple fig pear 3\n12 red green 7\n1 0\n12 red green 45150\n1 -3 2\n71 0 GMT\n"
	for _, target := range []string{"x86_64-linux-gnu", "i386-linux-gnu", "wasm32-unknown-unknown", "riscv32-unknown-elf"} {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(target+level, func(t *testing.T) {
				enginetest.Slow(t)
				enginetest.Expect(t, Run, enginetest.Compile(t, "clang-22", enginetest.File(t, "narrow.c"), level, "--target="+target, "-nostdlibinc"), want)
			})
		}
	}
}

func TestNarrowPointers(t *testing.T) {
	const through = "%s = alloca ptr | store ptr %p, ptr %s | %q = load ptr, ptr %s | %t = load volatile i32, ptr %s | "
	// This uses up all 32 bits of address, so that they are handed out again.
	const churn = "br label %l | l: | %i = phi i32 [0, %0], [%n, %l] | %b = call ptr @malloc(i32 100000) | %a = ptrtoint ptr %b to i32 | " +
		"%c = inttoptr i32 %a to ptr | store i8 1, ptr %c | call void @free(ptr %c) | %n = add i32 %i, 1 | %m = icmp ult i32 %n, 45000 | br i1 %m, label %l, label %e | e: | "
	for body, want := range map[string]string{
		block + through + "store i32 5, ptr %q | %r = load i32, ptr %p":                                                               "i32 5",
		block + through + "%u = ptrtoint ptr %p to i32 | %r = sub i32 %t, %u":                                                         "i32 0",
		block + through + "call void @free(ptr %p) | %r = load i32, ptr %q":                                                           "use after free",
		block + "%e = getelementptr i8, ptr %p, i32 8 | store ptr %e, ptr @table | %q = load ptr, ptr @table | %r = load i32, ptr %q": "offset 8 of a heap block",
		"%p = call ptr @escape() | call ptr @escape() | " + through + "%r = load i32, ptr %q":                                         "%local in @escape",
		"%p = getelementptr i8, ptr @constant, i64 4294967296 | %r = load i32, ptr %p":                                                "i32 7",
		"%p = getelementptr i8, ptr null, i32 -4 | %r = ptrtoint ptr %p to i32":                                                       "i32 -4",
		"%p = getelementptr ptr, ptr null, i32 3 | %r = ptrtoint ptr %p to i32":                                                       "i32 12",
		"%s = alloca ptr | %p = load volatile ptr, ptr %s | %r = load i32, ptr %p":                                                    "uninitialised",
		block + through + "store i32 6, ptr %p | " + churn + "%k = inttoptr i32 %t to ptr | %r = load i32, ptr %k":                    "i32 6",
	} {
		if strings.Contains(body, churn) && testing.Short() {
			continue
		}
		m := enginetest.Parse(t, narrowLayout+prelude+"define i32 @f() {\n"+strings.ReplaceAll(body, " | ", "\n")+"\nret i32 %r\n}")
		result, err := Run(t.Context(), m, engine.Call{Func: m.Func("f")}, engine.Options{})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && result.String() != want {
			t.Errorf("%s\ngot %v, %v\nwant %s", body, result, err, want)
		}
	}
}

func TestTripleThatNamesNoMachine(t *testing.T) {
	enginetest.Expect(t, Run, "target triple = \"unknown-unknown-unknown\"\n"+program("call i32 (ptr, ...) @printf(ptr @format, i32 4)"), "4")
}
