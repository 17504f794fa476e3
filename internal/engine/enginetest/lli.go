package enginetest

import (
	"context"
	osexec "os/exec"
	"strings"
	"testing"
	"time"

	"irlab/internal/base/testenv"
)

func lliWithin(t *testing.T, text string) (output string, finished bool) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	lli := osexec.CommandContext(ctx, testenv.Tool(t, "lli-19"), "-O0")
	lli.Stdin = strings.NewReader(text)
	out, err := lli.Output()
	if err != nil && ctx.Err() == nil {
		t.Fatalf("lli: %v", err)
	}
	return string(out), err == nil
}
