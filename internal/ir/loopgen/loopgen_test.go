package loopgen

import (
	"strings"
	"testing"

	"irlab/internal/base/testenv"
)

func TestProgramsAreValidAndRun(t *testing.T) {
	for seed := range uint64(5) {
		text := Program(seed)
		if text != Program(seed) {
			t.Fatalf("seed %d gave two different programs", seed)
		}
		if lines := strings.Count(testenv.Output(t, text, "lli-19", "-O0"), "\n"); lines != 5*functions {
			t.Errorf("seed %d printed %d lines, want %d", seed, lines, 5*functions)
		}
	}
}
