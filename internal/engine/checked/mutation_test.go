package checked

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir/asm"
)

// A module is run without being verified, so whatever can be read must end in a result or a fault.
// IRLAB_MUTANTS sets how many damaged modules are tried.
func TestDamagedModulesDoNotPanic(t *testing.T) {
	enginetest.Slow(t)
	paths, _ := filepath.Glob(enginetest.File(t, "reports/*.ll"))
	paths = append(paths, enginetest.File(t, "vectors.ll"))
	var texts []string
	for _, typ := range []string{"i8", "i128", "x86_fp80"} {
		text, cases := enginetest.Cases(t, typ)
		text += "define i32 @main() {\n"
		for _, c := range cases {
			var args []string
			for _, param := range c.Func.Sig.Fields {
				args = append(args, param.String()+" zeroinitializer")
			}
			if !strings.Contains(c.Text, "div") && !strings.Contains(c.Text, "rem") {
				text += fmt.Sprintf("call %s @%s(%s)\n", c.Func.Result(), c.Func.Name(), strings.Join(args, ", "))
			}
		}
		texts = append(texts, text+"ret i32 0\n}")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	count := testenv.Count("IRLAB_MUTANTS", 1000)
	token, places := regexp.MustCompile(`[%@]?[\w.]+`), make([][][]int, len(texts))
	for i, text := range texts {
		places[i] = token.FindAllStringIndex(text, -1)
	}
	types := strings.Fields("i1 i8 i32 i64 i128 ptr float double x86_fp80 {} {i8,ptr} void")
	r, ran := rand.New(rand.NewPCG(7, 8)), 0
	for range count {
		i := r.IntN(len(texts))
		text, tokens := texts[i], places[i]
		at, from := tokens[r.IntN(len(tokens))], tokens[r.IntN(len(tokens))]
		with := text[from[0]:from[1]]
		if r.IntN(2) == 0 {
			with = types[r.IntN(len(types))]
		}
		if r.IntN(2) == 0 {
			text = text[:at[0]] + with + text[at[1]:]
		} else {
			text = strings.ReplaceAll(text, text[at[0]:at[1]], with)
		}
		m, err := asm.ParseString("damaged.ll", text)
		if err != nil {
			continue
		}
		ran++
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					t.Fatalf("%v\n%s\n%s", cause, debug.Stack(), text)
				}
			}()
			if _, err := Run(t.Context(), m, engine.Call{}, engine.Options{MaxSteps: 3000}); err != nil {
				_ = err.Error()
			}
		}()
	}
	if ran < count/20 {
		t.Errorf("only %d of %d could be read", ran, count)
	}
}
