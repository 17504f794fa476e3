package ditype

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const inlinedSlot = `typedef struct { int low, high; } span;
void exchange(void *from, void *to, int n);
static void widen(span *s) { span got; char name[12]; exchange(s, &got, 2); exchange(name, name, 1); *s = got; }
int main(void) {
  span window = {4, 9};
  widen(&window);
  return window.high;
}`

func TestSlotsOfInlinedFunctions(t *testing.T) {
	for _, compiler := range []string{"clang-14", "clang-22"} {
		var got []string
		for _, al := range NewAnalysis(compile(t, compiler, inlinedSlot, "-O2", "-xc", "-"), nil).All() {
			if al.Type == nil {
				t.Fatalf("%s: a slot has no type: %v", compiler, al.Notes)
			}
			got = append(got, fmt.Sprint(al.Type.Declare(al.Name), " at ", al.Place.Line))
		}
		slices.Sort(got)
		if want := "char name[12] at 3, span got at 3, span window at 5"; strings.Join(got, ", ") != want {
			t.Errorf("%s: got %v, want %s", compiler, got, want)
		}
	}
}

func TestASlotIsCalledATemporaryOnlyOnEvidence(t *testing.T) {
	for flags, want := range map[string]string{"-gline-tables-only": "only lines", "-g0": "no debug info"} {
		f := compile(t, "clang-22", inlinedSlot, flags, "-xc", "-").Func("main")
		if got := undescribedSlot(f); !strings.Contains(got, want) {
			t.Errorf("%s: got %q", flags, got)
		}
	}
}
