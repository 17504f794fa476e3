package ir

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
)

// dump describes a function, and checks its use lists, order and names against a plain reading of it.
func dump(t *testing.T, f *Func) string {
	t.Helper()
	var b strings.Builder
	uses := map[Local][]Use{}
	for in := range f.Instrs() {
		fmt.Fprint(&b, "\n", Ref(in.Block()), " ", Ref(in))
		for i, v := range in.Operands() {
			uses[v.(Local)] = append(uses[v.(Local)], Use{in, i})
			fmt.Fprint(&b, " ", Ref(v.(Local)))
		}
		if next := in.Next(); next != nil && (!in.Before(next) || next.Prev() != in) {
			t.Fatalf("%s is out of order", Ref(in))
		}
	}
	for v := range f.Locals() {
		if got := SortedUses(v); !slices.Equal(got, uses[v]) {
			t.Fatalf("%s has the uses %v, want %v", Ref(v), got, uses[v])
		}
		if v.Name() != "" && f.Lookup(v.Name()) != v {
			t.Fatalf("%s is not found by its name", Ref(v))
		}
	}
	return b.String() + "\n" + f.FreshName("x")
}

func TestJournalRestoresExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	f := NewFunc("f", FuncOf(Void, []*Type{I32}, false), "x")
	f.Append(NewBlock("a"))
	f.Append(NewBlock(""))
	j := NewJournal(NewModule())
	j.AddSymbol(f)
	j.Commit()
	var states []string
	var changes []Change
	for range 400 {
		states = append(states, dump(t, f))
		instrs := slices.Collect(f.Instrs())
		fresh := NewInstr(OpPhi, I32, f.Params()[0]).WithName([]string{"", "x", "x1"}[r.IntN(3)])
		if len(instrs) < 3 {
			j.Insert(fresh, f.Blocks()[r.IntN(2)], nil)
		} else {
			in, other := instrs[r.IntN(len(instrs))], instrs[r.IntN(len(instrs))]
			[]func(){
				func() { j.InsertBefore(fresh, in) },
				func() { j.InsertBefore(fresh, instrs[1]) },
				func() { j.Move(in, other.Block(), other) },
				func() { j.AppendOperands(in, other, other) },
				func() { j.RemoveOperands(in, 0, min(1, len(in.Operands()))) },
				func() { j.ReplaceUses(in, other) },
				func() { j.ReplaceUses(in, f.Params()[0]); j.Erase(in) },
				func() { j.Rename(in, "x") },
				func() { j.MoveBlock(in.Block(), nil) },
			}[r.IntN(9)]()
		}
		changes = append(changes, j.Commit())
	}
	final := dump(t, f)
	for i, change := range slices.Backward(changes) {
		if j.Revert(change); dump(t, f) != states[i] {
			t.Fatalf("taking back change %d gave\n%s\nwant\n%s", i, dump(t, f), states[i])
		}
	}
	if j.Revert(j.Commit()); dump(t, f) != final {
		t.Error("making all the changes again gave another function")
	}
}

func TestOrderSurvivesManyInsertionsAtOnePlace(t *testing.T) {
	f := NewFunc("f", FuncOf(Void, nil, false))
	f.Append(NewBlock("a"))
	j := NewJournal(NewModule())
	j.Insert(NewInstr(OpFence, Void), f.Entry(), nil)
	for range 100 {
		j.Insert(NewInstr(OpFence, Void), f.Entry(), f.Entry().First().Next())
	}
	dump(t, f)
}

func TestPredicates(t *testing.T) {
	for p, want := range map[Predicate][2]Predicate{
		IntSLT: {IntSGE, IntSGT}, IntULE: {IntUGT, IntUGE}, IntEQ: {IntNE, IntEQ},
		FloatOLT: {FloatUGE, FloatOGT}, FloatUGE: {FloatOLT, FloatULE}, FloatONE: {FloatUEQ, FloatONE}, FloatORD: {FloatUNO, FloatORD},
	} {
		if got := [2]Predicate{p.Inverse(), p.Swapped()}; got != want {
			t.Errorf("%s: the inverse and the swap are %v, want %v", p, got, want)
		}
	}
}

func randomType(r *rand.Rand, depth int) *Type {
	scalars := []*Type{I1, I8, I16, Int(24), I32, Int(48), I64, Int(65), Int(128), Int(300), Half, Float, Double, X86FP80, FP128, Ptr, PtrIn(270)}
	switch kind := r.IntN(5); {
	case depth > 0 && kind == 0:
		return ArrayOf(r.Uint64N(4), randomType(r, depth-1))
	case depth > 0 && kind < 3:
		fields := make([]*Type, r.IntN(4))
		for i := range fields {
			fields[i] = randomType(r, depth-1)
		}
		return StructOf(r.IntN(4) == 0, fields...)
	case kind == 3:
		return VectorOf(1+r.Uint64N(5), scalars[r.IntN(len(scalars))], false)
	}
	return scalars[r.IntN(len(scalars))]
}

func TestLayoutAgreesWithLLVM(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, spec := range []string{HostLayout, "e-m:o-i64:64-i128:128-n32:64-S128", "e-m:e-p:32:32-f64:32:64-f80:32-n8:16:32-S128", "E-a:32-v128:64"} {
		layout, err := ParseLayout(spec)
		if err != nil {
			t.Fatal(err)
		}
		module := fmt.Sprintf("target datalayout = %q\n", spec)
		var types []*Type
		for i := range 200 {
			types = append(types, randomType(r, 3))
			module += fmt.Sprintf("define [2 x i32] @f%d() {\n%%s = ptrtoint ptr getelementptr (%[2]s, ptr null, i32 1) to i32\n"+
				"%%a = ptrtoint ptr getelementptr ({ i8, %[2]s }, ptr null, i32 0, i32 1) to i32\n"+
				"%%x = insertvalue [2 x i32] poison, i32 %%s, 0\n%%y = insertvalue [2 x i32] %%x, i32 %%a, 1\nret [2 x i32] %%y\n}\n", i, types[i])
		}
		answers := strings.Split(testenv.Output(t, module, "opt-19", "-S", "-passes=instcombine"), "ret [2 x i32] ")[1:]
		for i, typ := range types {
			if want := fmt.Sprintf("[i32 %d, i32 %d]", layout.Size(typ), layout.Align(typ)); !strings.HasPrefix(answers[i], want) {
				t.Errorf("%s in %s: our size and alignment are %s, and LLVM's %.20s", typ, spec, want, answers[i])
			}
		}
	}
}
