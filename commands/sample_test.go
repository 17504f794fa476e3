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

// These samples were saved by the first release too, and those of format 2 when that was new.
func TestSavedPassesGoBackAndOn(t *testing.T) {
	for sample, text := range map[string]string{
		"v1_passes": `history
;= 4 rename %sq %square (undone)
why %sq
;= hoist %sq = mul i32 %a, %a (%loop -> %entry)
why %dead
;= ; %dead has been deleted
why %s
;= ; %s has been deleted
back
assert %sq in loop
pass
assert %sq in entry
run @sum(3, 2)
;= i32 12
restore start
assert 2 alloca
restore promoted
assert no alloca`,
		"v1_stepped": `back
assert %k in loop
assert %ab in entry
back
assert %ab in loop
pass
stats
;= LICM_Basic = 2`,
		"v1_whole": `assert %k in loop
back
assert %ab in loop
undo
step
assert %k in entry`,
		"v1_half_step": `assert 1 phi
pass
assert 2 phi
assert no alloca
run @sum(3, 2)
;= i32 12`,
		"v2": `break
;= breakpoint 1 at @sum:loop if %n > 2
why %sq
;= hoist %sq = mul i32 %a, %a (%loop -> %entry)
;= %a does not change in the loop, and it cannot trap
why %dead
;= ; %dead has been deleted
stats
;= LICM_Basic = 1
redo
assert %square in entry
undo
back
assert %sq in loop
pass
run @sum(3, 2)
;= i32 12
restore start
assert 2 alloca
show @odd
;= @odd = global { i128, x86_fp80 } { i128 -1, x86_fp80 0xK3FFF8000000000000000 }`,
	} {
		play(t, New(Options{}), sample, "open ../session/testdata/"+sample+".session\n"+text)
	}
}
