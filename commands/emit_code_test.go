package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine/native"
)

func nativeLab(t *testing.T) *Lab {
	if native.Available() != nil {
		testenv.Missing(t, "libgccjit")
	}
	testenv.Tool(t, "as") // libgccjit runs it
	t.Setenv("IRLAB_CACHE", t.TempDir())
	return newTestLab(t, "testdata")
}

func TestEmitMachineCode(t *testing.T) {
	lab := nativeLab(t)
	const own = "int mine;\n"
	if err := os.WriteFile(filepath.Join(lab.Dir, "work.h"), []byte(own), 0o666); err != nil {
		t.Fatal(err)
	}
	play(t, lab, "test", `emit exe -o program
;! needs a @main
open example.ll
emit asm
;= work:
emit exe -o program
emit so -o libwork.so
rename @work @labour
emit so -o libwork.so
emit obj -o work.o
;= note: work.h was not made by irlab, so it is left as it is; `+"`emit header -o FILE`"+` writes the header elsewhere
declare void @elsewhere()
define void @g() {
  call void @elsewhere()
  ret void
}
emit exe -o program
;! @elsewhere is defined neither in the module nor in the C library
`)
	testenv.Output(t, "", filepath.Join(lab.Dir, "program"))
	for name, want := range map[string]string{"work.h": own, "libwork.h": "int32_t labour("} {
		if text, err := os.ReadFile(filepath.Join(lab.Dir, name)); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s has %q, %v; want %q", name, text, err, want)
		}
	}
}

func TestNativeSessionOutlivesACrash(t *testing.T) {
	lab := nativeLab(t)
	play(t, lab, "cell 1", `engine native
define i32 @get(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
run @get(null)
;! in @get at cell 1:3
run @get("abc")
;= i32 6513249
cache clear --json
;= "removed": 2
cache --json
;= "entries": []
`)
	lab.Host = lab.Host.Confined(lab.Dir)
	play(t, lab, "test", "run @get(null)\n;! restricted\nemit asm\n;! restricted\ncache clear\n;! restricted\nemit c++ -o x.cpp\n;! restricted\n")
}
