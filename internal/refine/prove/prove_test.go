package prove_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
	"irlab/internal/refine/prove"
	"irlab/internal/refine/smt"
)

const prelude = `
@g = global i32 0
@type = external constant ptr
@short = external global [1 x i32]
declare void @use(i32)
declare i32 @spin(i32) memory(none) nounwind
declare i32 @abs(i32)
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @hidden() memory(inaccessiblemem: readwrite) nounwind willreturn
declare i32 @peek(ptr captures(none)) memory(argmem: read) nounwind willreturn
declare i32 @personality(...)
declare i32 @llvm.eh.typeid.for.p0(ptr)
declare i8 @llvm.vector.reduce.xor.v3i8(<3 x i8>)
declare i32 @llvm.smax.i32(i32, i32)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.parallel_accesses", !2}
!2 = distinct !{}
!3 = !{!4}
!4 = distinct !{!4, !5}
!5 = distinct !{!5}
declare void @llvm.experimental.noalias.scope.decl(metadata)
define i8 @low() null_pointer_is_valid {
  %v = load i8, ptr null
  ret i8 %v
}
`

// function makes @f of its header and its lines, which ";" separates.
func function(t *testing.T, text string) *ir.Func {
	t.Helper()
	lines := strings.ReplaceAll(strings.Replace(text, ";", " personality ptr @personality {\n", 1), ";", "\n")
	m, err := asm.ParseString("pair", prelude+"define "+lines+"\n}\n")
	if err == nil {
		err = verify.Check(m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m.Func("f")
}

func outcomeOf(t *testing.T, source, target string) prove.Result {
	t.Helper()
	options := prove.Options{Solver: smt.Builtin, Budget: &smt.Budget{Steps: 2_000_000}, Unroll: 2, Suspected: true}
	result, err := prove.Functions(t.Context(), function(t, source), function(t, target), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// loop puts a body between what comes before and after a loop of %n trips.
func loop(before, body, after string) string {
	return before + "; br label %start; start:; br label %loop; loop:; %i = phi i32 [ 0, %start ], [ %next, %latch ]; " + body +
		"; br label %latch; latch:; %next = add i32 %i, 1; %go = icmp slt i32 %next, %n; br i1 %go, label %loop, label %done; done:; " + after
}

const (
	invokes  = "invoke void @use(i32 1) to label %fine unwind label %pad; fine:; ret void; pad:; %e = landingpad { ptr, i32 } "
	resumes  = "; resume { ptr, i32 } %e"
	declares = "call void @llvm.experimental.noalias.scope.decl(metadata !3); "
	scoped   = "%v = load i32, ptr %p, !alias.scope !3; store i32 %v, ptr @g, !noalias !3"
	lateTrip = "%late = icmp eq i32 %i, 1000; br i1 %late, label %then, label %latch; then:; "
)

// TestWrongPairsAreNotProved has pairs that a careless model would prove.
func TestWrongPairsAreNotProved(t *testing.T) {
	for name, pair := range map[string][2]string{
		"two lanes of undef need not agree": {
			"i8 @f(); ret i8 0",
			"i8 @f(); %r = call i8 @llvm.vector.reduce.xor.v3i8(<3 x i8> <i8 undef, i8 0, i8 undef>); ret i8 %r"},
		"nor need two copies of one lane": {
			"i8 @f(); ret i8 0",
			"i8 @f(); %v = shufflevector <2 x i8> <i8 undef, i8 0>, <2 x i8> poison, <3 x i32> <i32 0, i32 1, i32 0>; %r = call i8 @llvm.vector.reduce.xor.v3i8(<3 x i8> %v); ret i8 %r"},
		"a pure call sees an alloca that only the original has": {
			"i32 @f(); %s = alloca i32; store i32 1, ptr %s; %a = call i32 @peek(ptr %s); store i32 2, ptr %s; %b = call i32 @peek(ptr %s); %r = sub i32 %a, %b; ret i32 %r",
			"i32 @f(); ret i32 0"},
		"a volatile load sees a store": {
			"i32 @f(); store i32 1, ptr @g; %v = load volatile i32, ptr @g; store i32 2, ptr @g; ret i32 %v",
			"i32 @f(); %v = load volatile i32, ptr @g; store i32 2, ptr @g; ret i32 %v"},
		"a choice that hangs excuses no other": {
			"i32 @f(); %x = freeze i8 poison; %c = icmp eq i8 %x, 77; br i1 %c, label %hang, label %end; hang:; br label %hang; end:; ret i32 1",
			"i32 @f(); ret i32 2"},
		"an endless recursion does not return": {
			"void @f(); call void @f(); ret void",
			"void @f() willreturn nounwind memory(none); ret void"},
		"a flag moves to another addition": {
			"float @f(float %a, float %b); %x = fadd reassoc float %a, %a; %y = fadd float %x, %b; ret float %y",
			"float @f(float %a, float %b); %x = fadd reassoc float %a, %a; %y = fadd reassoc float %x, %b; ret float %y"},
		"an intrinsic returns": {
			"i32 @f(i32 %a); %r = call i32 @llvm.smax.i32(i32 %a, i32 0); ret i32 %r",
			"i32 @f(i32 %a); %r = call i32 @llvm.smax.i32(i32 %a, i32 0) noreturn; ret i32 %r"},
		"memcpy writes": {
			"void @f(ptr %p); call void @llvm.memcpy.p0.p0.i64(ptr @g, ptr %p, i64 4, i1 false); ret void",
			"void @f(ptr %p); call void @llvm.memcpy.p0.p0.i64(ptr @g, ptr %p, i64 4, i1 false) memory(read); ret void"},
		"a cleanup is lost": {
			"void @f(); " + invokes + "cleanup; store i32 1, ptr @g" + resumes,
			"void @f(); call void @use(i32 1); ret void"},
		"an exception is swallowed": {
			"void @f(); call void @use(i32 1); ret void",
			"void @f(); " + invokes + "catch ptr null; ret void"},
		"a handler takes more types": {
			"void @f(); " + invokes + "catch ptr @type; ret void",
			"void @f(); " + invokes + "catch ptr null; ret void"},
		"an exception leaves a function that is nounwind": {
			"void @f(); " + invokes + "cleanup" + resumes,
			"void @f() nounwind; " + invokes + "cleanup" + resumes},
		"a store on a late trip is lost": {
			"void @f(i32 %n)" + loop("", lateTrip+"store i32 1, ptr @g", "ret void"),
			"void @f(i32 %n)" + loop("", lateTrip+"add i32 0, 0", "ret void")},
		"a load is hoisted past a store on a late trip": {
			"i32 @f(i32 %n, ptr %p)" + loop("", "%v = load i32, ptr @g; "+lateTrip+"store i32 1, ptr %p", "ret i32 %v"),
			"i32 @f(i32 %n, ptr %p)" + loop("; %v = load i32, ptr @g", lateTrip+"store i32 1, ptr %p", "ret i32 %v")},
		"a division of a late trip is hoisted": {
			"void @f(i32 %n, i32 %d)" + loop("", lateTrip+"%q = udiv i32 1, %d", "ret void"),
			"void @f(i32 %n, i32 %d)" + loop("; %q = udiv i32 1, %d", lateTrip+"add i32 0, 0", "ret void")},
		"a store is sunk past a volatile load": {
			"void @f(i32 %n)" + loop("", "store i32 %i, ptr @g; load volatile i32, ptr @g", "ret void"),
			"void @f(i32 %n)" + loop("", "load volatile i32, ptr @g", "store i32 %i, ptr @g; ret void")},
		"a store is sunk past a call that may throw": {
			"void @f(i32 %n, ptr noalias %p)" + loop("", "store i32 %i, ptr %p; call void @use(i32 0)", "ret void"),
			"void @f(i32 %n, ptr noalias %p)" + loop("", "call void @use(i32 0)", "store i32 %i, ptr %p; ret void")},
		"a freeze is sunk into a loop": {
			"void @f(i32 %n, i32 %a)" + loop("; %x = freeze i32 %a", "call void @use(i32 %x)", "ret void"),
			"void @f(i32 %n, i32 %a)" + loop("", "%x = freeze i32 %a; call void @use(i32 %x)", "ret void")},
		"a declared variable may be larger than it says": {
			"i32 @f(); %v = load i32, ptr getelementptr (i8, ptr @short, i64 4); ret i32 %v",
			"i32 @f(); ret i32 7"},
		"a block may take the place of one that was freed": {
			"i1 @f(); %p = call ptr @malloc(i64 4); %q = call ptr @malloc(i64 4); %c = icmp eq ptr %p, %q; call void @free(ptr %p); ret i1 %c",
			"i1 @f(); %p = call ptr @malloc(i64 4); call void @free(ptr %p); %q = call ptr @malloc(i64 4); %c = icmp eq ptr %p, %q; ret i1 %c"},
		"metadata from one path holds on no other": {
			"i32 @f(i1 %c, ptr %p); br i1 %c, label %a, label %b; a:; %x = load i32, ptr %p, !invariant.load !{}; ret i32 %x; b:; %y = load i32, ptr %p; ret i32 %y",
			"i32 @f(i1 %c, ptr %p); %x = load i32, ptr %p, !invariant.load !{}; ret i32 %x"},
		"nor after a store": {
			"i32 @f(ptr %p); load i32, ptr %p, !invariant.group !{}; store i32 2, ptr %p; %y = load i32, ptr %p; ret i32 %y",
			"i32 @f(ptr %p); load i32, ptr %p, !invariant.group !{}; store i32 2, ptr %p; %y = load i32, ptr %p, !invariant.group !{}; ret i32 %y"},
		"a function of the library is the program's own": {
			`i32 @f() "no-builtins"; %r = call i32 @abs(i32 -1); ret i32 %r`,
			`i32 @f() "no-builtins"; ret i32 1`},
		"a longjmp shows a store through noalias": {
			"void @f(ptr noalias %p); store i32 1, ptr %p; call void @use(i32 0) nounwind; store i32 2, ptr %p; ret void",
			"void @f(ptr noalias %p); call void @use(i32 0) nounwind; store i32 2, ptr %p; ret void"},
		"a loop is promised to be parallel": {
			"void @f(i32 %n)" + loop("", "store i32 %i, ptr @g, !llvm.access.group !2", "ret void"),
			"void @f(i32 %n)" + strings.Replace(loop("", "store i32 %i, ptr @g, !llvm.access.group !2", "ret void"), "label %done", "label %done, !llvm.loop !0", 1)},
		"a scope of one trip becomes that of all": {
			"void @f(i32 %n, ptr %p)" + loop("", declares+scoped, "ret void"),
			"void @f(i32 %n, ptr %p)" + loop("; "+declares, scoped, "ret void")},
		"a division loses its accuracy": {
			"float @f(float %a, float %b); %q = fdiv float %a, %b; ret float %q",
			"float @f(float %a, float %b); %q = fdiv float %a, %b, !fpmath !{float 2.5}; ret float %q"},
		"a callee may read at null": {
			"i8 @f(); %v = call i8 @low(); ret i8 %v",
			"i8 @f(); ret i8 1"},
		"a loop is promised to end": {
			"void @f(i32 %n)" + loop("", "add i32 0, 0", "ret void"),
			"void @f(i32 %n) mustprogress; br label %loop; loop:; br label %loop"},
	} {
		t.Run(name, func(t *testing.T) {
			if result := outcomeOf(t, pair[0], pair[1]); result.Outcome == prove.Proved {
				t.Errorf("it is proved: %+v", result)
			}
		})
	}
}

// TestWrongAttributesAreNotProved gives a body attributes that it does not keep to.
func TestWrongAttributesAreNotProved(t *testing.T) {
	for _, c := range []struct{ parameter, function, body string }{
		{"readonly", "", "store ptr %p, ptr %out; call void @use(i32 0)"},
		{"nofree", "", "store ptr %p, ptr %out; call void @use(i32 0)"},
		{"captures(none)", "", "store ptr %p, ptr %out"},
		{"captures(none)", "", "%s = alloca ptr; store ptr %p, ptr %s; call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %s, i64 8, i1 false)"},
		{"writeonly", "", "atomicrmw add ptr %p, i32 1 monotonic"},
		{"", "mustprogress", "call i32 @spin(i32 0)"},
		{"", "willreturn", "store volatile i32 0, ptr %p"},
		{"", "memory(argmem: read)", "load volatile i32, ptr %p"},
		{"", "memory(argmem: read)", "load atomic i32, ptr %p seq_cst, align 4"},
		{"", "memory(none)", "fence seq_cst"},
		{"", "nocreateundeforpoison", "store i32 poison, ptr %p"},
		{"", `"no-nans-fp-math"="true"`, "%x = load float, ptr %p; %y = fadd float %x, %x; store float %y, ptr %p"},
	} {
		source := "void @f(ptr %p, ptr noalias %out); " + c.body + "; ret void"
		target := "void @f(ptr " + c.parameter + " %p, ptr noalias %out) " + c.function + "; " + c.body + "; ret void"
		if outcomeOf(t, source, target).Outcome == prove.Proved {
			t.Errorf("it is proved: %s", target)
		}
		if result := outcomeOf(t, target, target); result.Outcome != prove.Proved {
			t.Errorf("it is not proved to refine itself: %s: %+v", target, result)
		}
	}
}

func TestRightPairsAreProved(t *testing.T) {
	for name, pair := range map[string][2]string{
		"a cleanup that does nothing": {
			"void @f(); " + invokes + "cleanup" + resumes,
			"void @f(); call void @use(i32 1); ret void"},
		"a handler that only one type reaches": {
			"void @f(); " + invokes + "catch ptr @type; %s = extractvalue { ptr, i32 } %e, 1; %id = call i32 @llvm.eh.typeid.for.p0(ptr @type); %d = sub i32 %s, %id; store i32 %d, ptr @g; ret void",
			"void @f(); " + invokes + "catch ptr @type; store i32 0, ptr @g; ret void"},
		"a store to another place passes a volatile load": {
			"i32 @f(ptr noalias %p); store i32 1, ptr %p; %v = load volatile i32, ptr @g; ret i32 %v",
			"i32 @f(ptr noalias %p); %v = load volatile i32, ptr @g; store i32 1, ptr %p; ret i32 %v"},
		"a hoist by hand, with new names": {
			"void @f(i32 %n, i32 %a)" + loop("", "%x = mul nsw i32 %a, 6; %y = add i32 %x, %i; call void @use(i32 %y)", "ret void"),
			"void @f(i32 %n, i32 %a)" + strings.NewReplacer("%i", "%k", "loop", "top").Replace(
				loop("; %twice = shl i32 %a, 1; %six = mul i32 %twice, 3", "%sum = add i32 %i, %six; call void @use(i32 %sum)", "ret void"))},
		"a load hoisted past a call that cannot write it": {
			"void @f(i32 %n, ptr noalias %p)" + loop("", "%v = load i32, ptr %p; store i32 %v, ptr @g; call void @hidden()", "ret void"),
			"void @f(i32 %n, ptr noalias %p)" + loop("; %v = load i32, ptr %p", "store i32 %v, ptr @g; call void @hidden()", "ret void")},
	} {
		t.Run(name, func(t *testing.T) {
			if result := outcomeOf(t, pair[0], pair[1]); result.Outcome != prove.Proved {
				t.Errorf("got %+v", result)
			}
		})
	}
}

// A division against its multiplication is beyond any SAT solver.
const (
	divides    = "i32 @f(i32 %a); %q = udiv i32 %a, 10; ret i32 %q"
	multiplies = "i32 @f(i32 %a); %w = zext i32 %a to i64; %m = mul i64 %w, 3435973837; %s = lshr i64 %m, 35; %q = trunc i64 %s to i32; ret i32 %q"
)

func TestTheBudgetEndsAProof(t *testing.T) {
	options := prove.Options{Solver: smt.Builtin, Budget: &smt.Budget{Steps: 200_000}}
	result, err := prove.Functions(t.Context(), function(t, divides), function(t, multiplies), options)
	if err != nil || result.Outcome != prove.Unproved || !result.Stronger {
		t.Errorf("got %+v, %v", result, err)
	}
}

// A stopping is a context that ends once it has been asked often enough. Like a browser's, it never says so unasked.
type stopping struct {
	context.Context
	polls int
	cause error
}

func (s *stopping) Err() error {
	s.polls--
	if s.polls < 0 {
		return s.cause
	}
	return nil
}

func TestAPollEndsAProof(t *testing.T) {
	for _, cause := range []error{context.Canceled, host.OutOfMemory{}} {
		for _, polls := range []int{0, 1, 3, 20} {
			options := prove.Options{Solver: smt.Builtin, Budget: &smt.Budget{Steps: 1 << 60}}
			_, err := prove.Functions(&stopping{t.Context(), polls, cause}, function(t, divides), function(t, multiplies), options)
			if !errors.Is(err, cause) {
				t.Errorf("after %d polls: got %v, want %v", polls, err, cause)
			}
		}
	}
}
