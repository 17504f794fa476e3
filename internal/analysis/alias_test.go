package analysis

import (
	"slices"
	"strings"
	"testing"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
)

const pointerZoo = `
@g = global [4 x i32] zeroinitializer
@h = global i32 0
@weak = weak global i32 0
@same = alias i32, ptr @h
declare void @keep(ptr)
declare void @look(ptr captures(none))
declare ptr @malloc(i64)
define void @f(ptr %p, ptr %q, ptr noalias %r, i32 %i, i1 %c) {
entry:
  %a = alloca [4 x i32]
  %b = alloca i32
  %e = alloca i32
  %m = call ptr @malloc(i64 4)
  %loaded = load ptr, ptr %p
  %a1 = getelementptr i32, ptr %a, i64 1
  %a2 = getelementptr i32, ptr %a, i64 2
  %a6 = getelementptr i8, ptr %a, i64 6
  %either = select i1 %c, ptr %a, ptr %a2
  %orB = select i1 %c, ptr %p, ptr %b
  %j = add nsw i32 %i, 1
  %k = add i32 %i, 1
  %pi = getelementptr i32, ptr %p, i32 %i
  %pj = getelementptr i32, ptr %p, i32 %j
  %pk = getelementptr i32, ptr %p, i32 %k
  %g0 = getelementptr i8, ptr @g, i64 0
  %h = getelementptr i8, ptr @h, i64 0
  %same = getelementptr i8, ptr @same, i64 0
  %weak = getelementptr i8, ptr @weak, i64 0
  call void @look(ptr %b)
  br label %loop
loop:
  %walk = phi ptr [ %a, %entry ], [ %on, %loop ]
  %on = getelementptr i32, ptr %walk, i64 1
  br i1 %c, label %loop, label %done
done:
  call void @keep(ptr %e)
  ret void
}`

func TestAlias(t *testing.T) {
	f := parseFunc(t, pointerZoo)
	p := NewPointers(f)
	for _, c := range []struct {
		a, b string
		size int64 // of b; a is 4 bytes
		may  bool
		why  string
	}{
		{"p", "q", 4, true, "may point to the same bytes"},
		{"p", "r", 4, false, "does not escape"},
		{"a", "b", 4, false, "different objects"},
		{"m", "g0", 4, false, "different objects"},
		{"a1", "a2", 4, false, "4 bytes apart"},
		{"a1", "a6", 1, true, "bytes 4 to 7"},
		{"a1", "a", 8, true, "bytes 0 to 7"},
		{"a1", "either", 4, false, "apart"},
		{"a2", "either", 4, true, "bytes 8 to 11"},
		{"b", "orB", 4, true, "bytes 0 to 3"},
		{"b", "loaded", 4, false, "does not escape"},
		{"e", "loaded", 4, true, "escapes at `call void @keep(ptr %e)`"},
		{"e", "p", 4, false, "this call's own"},
		{"a2", "on", 4, true, "not both constant"},
		{"b", "on", 4, false, "different objects"},
		{"pi", "pj", 4, false, "4 bytes apart"},
		{"pi", "pk", 4, true, "not both constant"},
		{"h", "same", 4, true, "bytes 0 to 3"},
		{"h", "p", 8, false, "smaller than the access"},
		{"weak", "p", 8, true, "may point into the global @weak"},
	} {
		may, why := p.Alias(Location{Ptr: f.Lookup(c.a), Size: 4}, Location{Ptr: f.Lookup(c.b), Size: c.size})
		if may != c.may || !strings.Contains(why.String(), c.why) {
			t.Errorf("%%%s and %%%s: got %v, %q; want %v, %q", c.a, c.b, may, why, c.may, c.why)
		}
	}
}

func TestDeclaredEffects(t *testing.T) {
	for attrs, want := range map[string]Effects{
		"":                                  anything,
		"readnone":                          {},
		"readonly argmemonly":               {Args: Reads},
		"inaccessiblememonly writeonly":     {Hidden: Writes},
		"memory(read, argmem: readwrite)":   {both, Reads, Reads},
		"memory(write, argmem: none)":       {0, Writes, Writes},
		"memory(errnomem: write)":           {Other: Writes},
		`"readnone" "memory"="none" nofree`: anything,
	} {
		if got := DeclaredEffects(parseFunc(t, "declare void @f() "+attrs).Attrs.Fn); got != want {
			t.Errorf("%s: got %+v, want %+v", attrs, got, want)
		}
	}
}

// TestAccessSetMissesNothing compares the set's indexes with trying every pair.
func TestAccessSetMissesNothing(t *testing.T) {
	for seed := range uint64(60) {
		m, err := asm.ParseString("generated.ll", loopgen.Program(seed))
		if err != nil {
			t.Fatal(err)
		}
		for f := range m.Definitions() {
			p := NewPointers(f)
			var all []member
			for in := range f.Instrs() {
				for _, a := range p.Accesses(in) {
					if a.Ptr != nil {
						all = append(all, member{in, a.Location})
					}
				}
			}
			for some := range slices.Chunk(all, 5) {
				set := p.NewAccessSet()
				for _, each := range some {
					set.Add(each.in, each.Location)
				}
				for _, query := range all {
					want := slices.ContainsFunc(some, func(each member) bool {
						may, _ := p.Alias(query.Location, each.Location)
						return may && each.in != query.in
					})
					if got, _ := set.Overlapping(query.Location, func(in *ir.Instr) bool { return in == query.in }); (got != nil) != want {
						t.Fatalf("seed %d, %s: overlap should be %v", seed, asm.Brief(query.in), want)
					}
				}
			}
		}
	}
}
