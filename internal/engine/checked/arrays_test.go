package checked

import (
	"testing"

	"irlab/internal/engine/enginetest"
)

func TestArrays(t *testing.T) { enginetest.Arrays(t, Run) }
