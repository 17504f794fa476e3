package prove

import (
	"fmt"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/sem/library"
)

// SameVariable reports whether two versions of a global have the same size and start with the same contents.
func SameVariable(g, other *ir.Global, layout *ir.Layout) bool {
	describe := func(g *ir.Global) string {
		text := fmt.Sprint(g.Kind, g.Constant, layout.Size(g.ValueType), g.IsInterposable(), g.Keywords.Has("thread_local"))
		if g.Init != nil {
			text += asm.Value(g.Init)
		}
		return text
	}
	return describe(g) == describe(other)
}

// SameCode reports whether two versions of a function say the same, apart from debug information and hints.
func SameCode(f, other *ir.Func) bool { return slices.Equal(meaningOf(f), meaningOf(other)) }

func meaningOf(f *ir.Func) []string {
	lines := []string{f.Sig.String(), attributesOf(&f.Attrs), fmt.Sprint(f.IsInterposable(), makesNoPoison(f), parallelLoops(f))}
	if f.Personality != nil {
		lines = append(lines, asm.Operand(f.Personality))
	}
	for _, p := range f.Params() {
		lines = append(lines, ir.Ref(p))
	}
	for _, b := range f.Blocks() {
		lines = append(lines, ir.Ref(b))
		for in := range b.Instrs() {
			if in.Op == ir.OpDebug {
				continue
			}
			lines = append(lines, asm.Brief(in), fmt.Sprint(in.Align, in.Flags))
			if in.IsCall() {
				lines = append(lines, fmt.Sprint(library.Called(in) != nil))
				for _, attrs := range attributeLists(in, in.Callee()) {
					lines = append(lines, attributesOf(attrs))
				}
			}
			for _, m := range in.Meta {
				switch {
				case m.Kind == "llvm.loop":
					lines = append(lines, fmt.Sprint(promisesProgress(in)))
				case !remarks[m.Kind]:
					lines = append(lines, m.Kind+nodeText(m.Node, map[*ir.Node]int{}))
				}
			}
		}
	}
	return lines
}

func attributesOf(attrs *ir.CallAttrs) string {
	text := fmt.Sprint(attrs.Conv, promisesIn([]ir.Attrs{attrs.Fn}), promisesIn([]ir.Attrs{attrs.Result}), floatMode(attrs.Fn))
	for i, param := range attrs.Params {
		if promises := promisesIn([]ir.Attrs{param}); len(promises) > 0 {
			text += fmt.Sprint(i, promises)
		}
	}
	return text
}
