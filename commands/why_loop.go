package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/words"
	"irlab/passes"
	"irlab/passes/bridge"
)

// This file has irlab's own reading of why LLVM leaves a loop as it is. LLVM says nothing at all
// about some of the commonest causes.

// loopVerdicts says whether a loop is vectorised and unrolled, and what may be in the way if it is
// not. old is the loop as the pipeline is given it, and now as it is; either may be nil.
func loopVerdicts(old, now *analysis.Loop, remarks []bridge.Remark, trace *bridge.Trace) []passes.Reason {
	passed := func(pass, word string) bool {
		return slices.ContainsFunc(remarks, func(r bridge.Remark) bool {
			return r.Kind == "passed" && r.Pass == pass && strings.Contains(r.Text, word)
		})
	}
	missed := slices.ContainsFunc(remarks, func(r bridge.Remark) bool { return r.Pass == "loop-vectorize" && r.Text == "loop not vectorized" })
	switch {
	case passed("loop-vectorize", "vectorized") && missed:
		return []passes.Reason{{Why: "LLVM has several loops at this place, such as copies of this one, and vectorises only some"}}
	case passed("loop-vectorize", "vectorized"):
		return []passes.Reason{{Why: "it is vectorised"}}
	case passed("loop-unroll", "completely unrolled"):
		return []passes.Reason{{Why: "it is unrolled completely, so no loop is left to vectorise"}}
	case passed("loop-delete", ""):
		return []passes.Reason{{Why: "it is deleted, so no loop is left to vectorise or unroll"}}
	}
	given := cmp.Or(old, now)
	latest := cmp.Or(now, old)
	if given.Header.Func().Attrs.Fn.Has("optnone") {
		return []passes.Reason{{Why: "its function is marked optnone, so LLVM leaves it alone", Cure: "compile with -Xclang -disable-O0-optnone, or `open` the C file itself"}}
	}
	// The vectoriser has a word for every innermost loop that reaches it.
	silent := !slices.ContainsFunc(remarks, func(r bridge.Remark) bool { return r.Pass == "loop-vectorize" })
	if silent && len(latest.Children) == 0 && len(given.Children) > 0 {
		latest = given // its inner loops were unrolled only after the vectoriser had run
	}
	if silent && trace.Ran("LoopVectorizePass") && len(latest.Children) == 0 {
		return []passes.Reason{{
			Why:     "irlab cannot tell what becomes of it",
			Details: []string{"the vectoriser says nothing of a loop at this place, so an earlier pass may have removed it"},
			Cure:    "--all shows every pass that changes it",
		}}
	}
	vector := passes.Reason{Why: "it is not vectorised"}
	if trace.Ran("LoopVectorizePass") {
		vectorObstacles(&vector, given, latest)
		addStatedObstacles(&vector, remarks)
	} else {
		vector.Details = []string{"the pipeline does not run loop-vectorize"}
		vector.Cure = "add --pass " + usualPipeline + " to ask a whole one"
	}
	unroll := passes.Reason{Why: "it is not unrolled"}
	switch {
	case passed("loop-unroll", "unrolled"):
		unroll.Why = "it is unrolled in part"
	case passed("loop-vectorize", "interleaved"):
		unroll.Why = "it is interleaved, which is the vectoriser's own way to unroll"
	case trace.Ran("LoopUnrollPass", "LoopFullUnrollPass"):
		unrollObstacles(&unroll, given, latest)
	default:
		unroll.Details = []string{"the pipeline does not run loop-unroll"}
	}
	return []passes.Reason{vector, unroll}
}

// hintValue reports whether a loop has a hint such as llvm.loop.unroll.disable, and gives its number.
func hintValue(loop *analysis.Loop, name string) (value int64, ok bool) {
	for _, hint := range bridge.LoopHints(loop) {
		if len(hint.Fields) == 0 || hint.Fields[0].Value != ir.MDString(name) {
			continue
		}
		if number, isNumber := hint.Fields[len(hint.Fields)-1].Value.(ir.MDValue); isNumber {
			value, _ = ir.IntValue(number.Value)
		}
		return value, true
	}
	return 0, false
}

func loopInstrs(loop *analysis.Loop) (instrs []*ir.Instr) {
	for _, b := range loop.Blocks() {
		instrs = append(instrs, realInstrs(b)...)
	}
	return instrs
}

// sharedObstacles are those to both vectorising and unrolling.
func sharedObstacles(r *passes.Reason, given *analysis.Loop) {
	f := given.Header.Func()
	if f.Attrs.Fn.Has("optsize") || f.Attrs.Fn.Has("minsize") {
		r.Details = append(r.Details, "its function is optimised for size")
	}
	if f.Module().Triple == "" {
		r.Details = append(r.Details, "the module names no target, so LLVM knows of no vector registers and no costs")
		r.Cure = `add the line: target triple = "x86_64-unknown-linux-gnu"`
	}
}

func vectorObstacles(r *passes.Reason, given, latest *analysis.Loop) {
	add := func(format string, args ...any) { r.Details = append(r.Details, fmt.Sprintf(format, args...)) }
	enabled, saysSo := hintValue(given, "llvm.loop.vectorize.enable")
	width, _ := hintValue(given, "llvm.loop.vectorize.width")
	if saysSo && enabled == 0 || width == 1 {
		add("its !llvm.loop turns vectorising off")
	}
	if _, done := hintValue(given, "llvm.loop.isvectorized"); done {
		add("its !llvm.loop says that the vectoriser has already been at it")
	}
	if len(latest.Children) > 0 {
		add("it has the loop %s inside it, and only innermost loops are vectorised", ir.Ref(latest.Children[0].Header))
		return
	}
	sharedObstacles(r, given)
	if exits := len(latest.ExitEdges()); exits > 1 {
		add("it has %d exits, so its trip count may not be known when it begins", exits)
	}
	for _, in := range loopInstrs(latest) {
		if callee := in.Callee(); in.IsCall() && !callee.IsIntrinsic() && (callee == nil || callee.IsDeclaration()) {
			add("it has a call, for which LLVM may know no vector form: %s", asm.Brief(in))
			break
		}
	}
	pointers := analysis.NewPointers(latest.Header.Func())
	for _, in := range loopInstrs(latest) {
		if in.Op != ir.OpLoad {
			continue
		}
		if cure := pointers.StrictAliasingCure(latest, in); !cure.IsZero() {
			add("a store in it may change what this reads: %s", asm.Brief(in))
			r.Cure = cure.String()
			break
		}
	}
}

// addStatedObstacles adds the cure for a reason that LLVM has given.
func addStatedObstacles(r *passes.Reason, remarks []bridge.Remark) {
	for _, remark := range remarks {
		switch {
		case remark.Pass != "loop-vectorize":
		case strings.Contains(remark.Text, "reorder floating-point"):
			r.Cure = "open the file with -ffast-math, if the floats may be added up in another order"
		case strings.Contains(remark.Text, "reorder memory"), strings.Contains(remark.Text, "array bounds"):
			r.Cure = cmp.Or(r.Cure, "mark the pointers restrict, if they do not overlap")
		}
	}
}

func unrollObstacles(r *passes.Reason, given, latest *analysis.Loop) {
	if _, off := hintValue(given, "llvm.loop.unroll.disable"); off {
		r.Details = append(r.Details, "its !llvm.loop has llvm.loop.unroll.disable, which clang adds at -O1 and with -fno-unroll-loops")
		r.Cure = "compile with -funroll-loops, or take away the pragma"
		return
	}
	sharedObstacles(r, given)
	body := words.Count(len(loopInstrs(latest)), "instruction")
	if trips := latest.TripCount(); trips.Count != nil {
		r.Details = append(r.Details, fmt.Sprintf("it makes %v trips of %s, which may be past the threshold; opt's -unroll-threshold=N sets that", trips.Count, body))
	} else {
		r.Details = append(r.Details, "irlab finds no constant trip count; without one, unrolling needs a small loop with no calls, whose count is known when it begins")
	}
}
