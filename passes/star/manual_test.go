package star

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestManualHasEveryName(t *testing.T) {
	manual, err := os.ReadFile("../../docs/starlark.md")
	if err != nil {
		t.Fatal(err)
	}
	names := slices.Concat(
		slices.Collect(maps.Keys(functions())), slices.Collect(maps.Keys(valueMembers())),
		slices.Collect(maps.Keys(instrMembers())), slices.Collect(maps.Keys(blockMembers())),
		slices.Collect(maps.Keys(funcMembers())), slices.Collect(maps.Keys(loopMembers())), slices.Collect(maps.Keys(typeMembers())),
	)
	for _, name := range names {
		if !regexp.MustCompile("[`.]" + name + "[`(]").Match(manual) {
			t.Errorf("docs/starlark.md does not have %s", name)
		}
	}
}
