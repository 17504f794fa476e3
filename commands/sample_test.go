package commands

import "testing"

// The sample was saved by the first release, in the middle of a pass. It must never be written again.
func TestSessionOfVersion1Opens(t *testing.T) {
	lab := New(Options{})
	play(t, lab, "v1", `open ../session/testdata/v1.session
stats
;= LICM_Basic = 1
;= LICM_LoadHoist = 0
assert %ab in entry
run @work(2, 5, 4)
;= i32 83
show @odd
;= @odd = global { i128, x86_fp80, %pair, ptr } { i128 -1, x86_fp80 0xK3FFF8000000000000000, %pair zeroinitializer, ptr getelementptr (i8, ptr @total, i64 1) }
allocator
;= grab the result registered
redo
assert %s in entry
back
back
assert %ab in loop
pass licm
stats
;= LICM_Basic = 2
;= LICM_StoreSink = 1
restore building
show %j
;= %j = phi i32 [ 0, %entry ], [ %later, %again ]
%later = CreateAdd(%j, two)
CreateBr(again)
verify
undo 2
undo
restore first
show
;= %pair = type { i8 }`)
	if done, _ := lab.session.History(); done[0].Text() != "%pair = type { i8 }" || lab.session.Engine != "quick" {
		t.Errorf("history begins with %q, and the engine is %q", done[0].Text(), lab.session.Engine)
	}
}
