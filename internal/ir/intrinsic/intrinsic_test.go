package intrinsic

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir"
)

func TestInfer(t *testing.T) {
	for _, c := range []struct {
		name string
		args []*ir.Type
		want string
	}{
		{"llvm.sqrt", []*ir.Type{ir.Float}, "llvm.sqrt.f32 float (float)"},
		{"llvm.sqrt.f32", []*ir.Type{nil}, "llvm.sqrt.f32 float (float)"},
		{"llvm.smax", []*ir.Type{nil, ir.I8}, "llvm.smax.i8 i8 (i8, i8)"},
		{"llvm.memcpy", []*ir.Type{ir.Ptr, ir.Ptr, nil, nil}, "llvm.memcpy.p0.p0.i64 void (ptr, ptr, i64, i1)"},
		{"llvm.sadd.with.overflow.v2i32", []*ir.Type{nil, nil}, "llvm.sadd.with.overflow.v2i32 { <2 x i32>, <2 x i1> } (<2 x i32>, <2 x i32>)"},
	} {
		sig, name := Lookup(c.name).Infer(c.name, c.args)
		if got := fmt.Sprint(name, " ", sig); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
	if Lookup("llvm.memcpy.element.unordered.atomic.p0.p0.i64") != nil {
		t.Error("a longer name was taken for llvm.memcpy")
	}
	if _, ok := Lookup("llvm.sqrt.f64").Accepts(ir.FuncOf(ir.Double, []*ir.Type{ir.Float}, false)); ok {
		t.Error("llvm.sqrt accepted a result that differs from its operand")
	}
}

// No intrinsic may be promised more than LLVM promises.
func TestAttributesAgreeWithLLVM(t *testing.T) {
	var module strings.Builder
	declared := map[string]*Info{}
	for _, name := range slices.Sorted(Names()) {
		info := Lookup(name)
		if strings.HasPrefix(name, "llvm.dbg.") || strings.HasPrefix(name, "llvm.masked.") || strings.HasPrefix(name, "llvm.lifetime.") {
			continue // LLVM 22 rewrites these as it reads them
		}
		var o overloads
		for _, pattern := range info.forms[0].types {
			for _, t := range []*ir.Type{ir.I64, ir.Double, ir.Ptr, ir.StructOf(false, ir.Double, ir.I32), ir.VectorOf(2, ir.Double, false)} {
				o.bind(pattern, t)
			}
		}
		sig, full := o.signature(info, info.forms[0])
		if sig == nil || Lookup(full) != info {
			continue
		}
		result, params, _ := strings.Cut(sig.String(), " (")
		fmt.Fprintf(&module, "declare %s @%s(%s\n", result, full, params)
		declared[full] = info
	}
	lines := strings.Split(testenv.Output(t, module.String(), "opt-22", "-S"), "\n")
	checked := 0
	for i, line := range lines {
		_, rest, _ := strings.Cut(line, "@")
		name, _, _ := strings.Cut(rest, "(")
		if info := declared[name]; info != nil {
			checked++
			for _, a := range info.Fn {
				if !strings.Contains(lines[i-1], a.Name) || !strings.Contains(lines[i-1], a.Arg) {
					t.Errorf("%s: we claim %s %s, but LLVM says %q", name, a.Name, a.Arg, lines[i-1])
				}
			}
		}
	}
	if checked != len(declared) || checked < 100 {
		t.Errorf("LLVM printed %d of %d intrinsics under our names", checked, len(declared))
	}
}
