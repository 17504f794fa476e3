package verify

import (
	"iter"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file has the rules about operand bundles.

// bundlesOf yields the tag and the operands of each bundle of a call.
func bundlesOf(in *ir.Instr) iter.Seq2[string, []ir.Value] {
	return func(yield func(string, []ir.Value) bool) {
		rest := in.Operands()[1+len(in.Args()):]
		for _, b := range in.More().Bundles {
			if !yield(b.Tag, rest[:b.Count]) {
				return
			}
			rest = rest[b.Count:]
		}
	}
}

// singleBundles are the bundles that a call can have only one of.
var singleBundles = []string{
	"deopt", "gc-transition", "gc-live", "funclet", "cfguardtarget", "ptrauth", "kcfi", "preallocated", "clang.arc.attachedcall",
}

func bundleRules(in *ir.Instr) *problem {
	if in.CallsIntrinsic("llvm.assume") {
		return assumptionRules(in)
	}
	var seen []string
	for tag, operands := range bundlesOf(in) {
		if !slices.Contains(singleBundles, tag) {
			continue
		}
		if slices.Contains(seen, tag) {
			return wrong(-1, "a call can have only one %q bundle", tag).tolerate()
		}
		seen = append(seen, tag)
		want := wantedInBundle(tag, operands)
		if want != "" {
			return wrong(-1, "a %q bundle holds %s", tag, want).tolerate()
		}
		if tag == "ptrauth" && in.Callee() != nil {
			return wrong(0, `a direct call cannot have a "ptrauth" bundle`).tolerate()
		}
	}
	return nil
}

// wantedInBundle describes what a bundle holds, or returns "" if the operands are that.
func wantedInBundle(tag string, operands []ir.Value) string {
	var only *ir.Instr
	if len(operands) == 1 {
		only, _ = operands[0].(*ir.Instr)
	}
	switch {
	case tag == "funclet" && (only == nil || only.Op != ir.OpCatchPad && only.Op != ir.OpCleanupPad):
		return "one catchpad or cleanuppad"
	case tag == "preallocated" && (only == nil || !only.CallsIntrinsic("llvm.call.preallocated.setup")):
		return "the result of llvm.call.preallocated.setup"
	case tag == "cfguardtarget" && len(operands) != 1:
		return "one operand"
	case tag == "kcfi" && (len(operands) != 1 || !isLiteral(operands[0], ir.I32)):
		return "one constant i32"
	case tag == "ptrauth" && (len(operands) != 2 || !isLiteral(operands[0], ir.I32) || operands[1].Type() != ir.I64):
		return "a constant i32 and an i64"
	}
	return ""
}

// isLiteral reports whether v, which may be nil, is a number of type t.
func isLiteral(v ir.Value, t *ir.Type) bool {
	_, ok := ir.IntValue(v)
	return ok && v.Type() == t
}

// assumptionRules checks the bundles of llvm.assume, each of which states an attribute of a value.
func assumptionRules(in *ir.Instr) *problem {
	for tag, operands := range bundlesOf(in) {
		if tag != "ignore" && tag != "separate_storage" && asm.UseOfAttr(tag) == 0 {
			return wrong(-1, "an assumption is named for an attribute, and there is none called %q", clip(tag)).as(Intrinsic).tolerate()
		}
		want := wantedInAssumption(tag, operands)
		if want != "" {
			return wrong(-1, "the assumption %q takes %s", tag, want).as(Intrinsic).tolerate()
		}
	}
	if len(in.Args()) == 1 && !ir.SameValue(in.Args()[0], ir.NewBool(true)) {
		return wrong(1, "the condition of an llvm.assume with operand bundles must be true").as(Intrinsic).tolerate()
	}
	return nil
}

func wantedInAssumption(tag string, operands []ir.Value) string {
	shape := "" // a letter for each operand
	for _, v := range operands[:min(len(operands), 4)] {
		switch {
		case v.Type().IsPtr():
			shape += "p"
		case v.Type().IsInt():
			shape += "i"
		default:
			shape += "?"
		}
	}
	switch {
	case tag == "separate_storage" && shape != "pp":
		return "two pointers"
	case tag == "align" && shape != "pi" && shape != "pii":
		return "a pointer, an alignment and perhaps an offset"
	case (tag == "dereferenceable" || tag == "dereferenceable_or_null") && shape != "pi":
		return "a pointer and a number of bytes"
	case (tag == "nonnull" || tag == "noundef") && len(operands) != 1:
		return "one value"
	case asm.UseOfAttr(tag) == asm.OnFunction && len(operands) != 0:
		return "no operands"
	}
	return ""
}
