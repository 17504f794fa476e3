package pointer_test

import (
	"testing"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/pointer"
)

func TestWalkingBack(t *testing.T) {
	m, err := asm.ParseString("test.ll", `
@g = global [4 x i32] zeroinitializer
@third = alias i32, getelementptr (i32, ptr @g, i64 2)
@replaceable = weak alias i32, ptr @g
define void @f(ptr %p, i64 %i, i1 %c) {
  %aliased = getelementptr i8, ptr @third, i64 1
  %weak = getelementptr i8, ptr @replaceable, i64 1
  %row = getelementptr [2 x i32], ptr %p, i64 %i
  %cell = getelementptr i32, ptr %row, i64 1
  %either = select i1 %c, ptr %cell, ptr @g
  %after = getelementptr i16, ptr %either, i64 3
  ret void
dead:
  %x = getelementptr i8, ptr %z, i64 1
  %y = getelementptr i8, ptr %x, i64 1
  %z = getelementptr i8, ptr %y, i64 1
  %tail = getelementptr i8, ptr %z, i64 1
  ret void
}`)
	if err != nil {
		t.Fatal(err)
	}
	f := m.Func("f")
	for _, c := range []struct {
		name, base, start string
		offset            int64
	}{
		{"aliased", "@g", "@g", 9},
		{"weak", "@replaceable", "@replaceable", 1},
		{"cell", "%p", "%row", 4},
		{"after", "%either", "%either", 6},
	} {
		v := f.Lookup(c.name)
		start, offset := pointer.Split(m.Layout(), v)
		if base := asm.Operand(pointer.Base(v)); base != c.base || asm.Operand(start) != c.start || offset != c.offset {
			t.Errorf("%%%s has the base %s, and is %s + %d", c.name, base, asm.Operand(start), offset)
		}
	}
	if end := pointer.Base(f.Lookup("tail")).(*ir.Instr); end.Block().Name() != "dead" {
		t.Errorf("the walk round a cycle ended at %s", ir.Ref(end))
	}
}
