package sem_test

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// The test that holds irlab's engines to sem, run on LLVM's own code generator, holds sem to LLVM.
func TestAgainstLLI(t *testing.T) {
	enginetest.Slow(t)
	path := testenv.Tool(t, "lli-22")
	run := func(ctx context.Context, m *ir.Module, _ engine.Call, options engine.Options) (*engine.Result, error) {
		var stderr strings.Builder
		lli := exec.CommandContext(ctx, path, "-O0")
		lli.Stdin = strings.NewReader(asm.Module(m))
		lli.Stdout = options.Stdout
		lli.Stderr = &stderr
		err := lli.Run()
		if err != nil {
			err = fmt.Errorf("%w: %.600s", err, stderr.String())
		}
		return &engine.Result{}, err
	}
	enginetest.Operations(t, run, lliLacks)
}

// lliLacks reports whether LLVM 22's back end for x86 has no code for an instruction, or wrong code.
func lliLacks(typ, instr string) bool {
	has := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(instr) }
	switch t := ir.TypeByKeyword(typ); {
	case has(`llvm\.uavg`): // the worked example
		return true
	case t.IsInt():
		return t.Bits >= 64 && has(`div\.fix`) || t.Bits > 64 && has(`umul\.fix\.sat|clmul`) || t.Bits > 128 && has(`tofp`)
	case t == ir.Half:
		return has(`llvm\.(ll?r|modf)`)
	case t.Bits > 64:
		return has(`llvm\.llr|m(in|ax)imum|reduce\.fm(in|ax)`) // the last takes the lanes in another order, which a signaling NaN shows
	}
	return has(`llvm\.llr`)
}
