package analysis

import (
	"fmt"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir/asm"
)

// typeTree has char, int, float, a second copy of int, two structs, and a tree of another language.
const typeTree = `
!0 = !{!"C"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"int", !1, i64 0}
!5 = !{!"Inner", !2, i64 0, !2, i64 4, !3, i64 8}
!6 = !{!"Outer", !2, i64 0, !5, i64 4, !1, i64 16}
!7 = !{!"Fortran"}
!8 = !{!"real", !7, i64 0}
`

func TestTagsAreReadAsLLVMReadsThem(t *testing.T) {
	tags := []string{
		"!1, !1, i64 0", "!2, !2, i64 0", "!3, !3, i64 0", "!4, !4, i64 0", "!8, !8, i64 0",
		"!5, !2, i64 0", "!5, !2, i64 4", "!5, !3, i64 8",
		"!6, !2, i64 0", "!6, !2, i64 4", "!6, !2, i64 8", "!6, !3, i64 12", "!6, !1, i64 16",
	}
	// Each function's second load is redundant exactly if the two tags are apart.
	var text strings.Builder
	for i, a := range tags {
		for k, b := range tags {
			fmt.Fprintf(&text, "define i8 @f%d.%d(ptr %%p, ptr %%q) {\nstore i8 1, ptr %%p, !tbaa !{%s}\n", i, k, a)
			fmt.Fprintf(&text, "store i8 2, ptr %%q, !tbaa !{%s}\n%%x = load i8, ptr %%p, !tbaa !{%s}\nret i8 %%x\n}\n", b, a)
		}
	}
	ours, err := asm.ParseString("ours.ll", text.String()+typeTree)
	if err != nil {
		t.Fatal(err)
	}
	theirs, err := asm.ParseString("theirs.ll", testenv.Output(t, text.String()+typeTree, "opt-19", "-S", "-passes=gvn"))
	if err != nil {
		t.Fatal(err)
	}
	for f := range ours.Definitions() {
		p := NewPointers(f)
		first := f.Entry().First()
		may, _ := p.Alias(p.LocationOf(first), p.LocationOf(first.Next()))
		if want := theirs.Func(f.Name()).Lookup("x") != nil; may != want {
			t.Errorf("%s: may alias is %v, and for LLVM %v", f.Name(), may, want)
		}
	}
}
