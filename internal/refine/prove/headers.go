package prove

import (
	"slices"
	"strings"

	"irlab/internal/ir"
)

// These are the attributes of a function, and of its parameters, that promises.go holds its body to.
var (
	functionAttributes  = wordSet(`nofree nosync norecurse mustprogress`)
	parameterAttributes = wordSet(`nofree returned nocapture captures`)
)

// compareHeaders refuses a target whose first line promises something new that is not modelled.
func (p *problem) compareHeaders() {
	source, target := p.funcs[Source], p.funcs[Target]
	if source.Sig.String() != target.Sig.String() || source.Attrs.Conv != target.Attrs.Conv {
		refuse("its type or calling convention has changed")
	}
	if floatMode(source.Attrs.Fn) != floatMode(target.Attrs.Fn) {
		refuse("its mode of floating point has changed")
	}
	if makesNoPoison(target) && !makesNoPoison(source) {
		refuse("the new attribute nocreateundeforpoison is not modelled")
	}
	if parallelLoops(target) > parallelLoops(source) {
		refuse("the new promise that a loop's accesses are parallel is not modelled")
	}
	compare := func(before, after ir.Attrs, sets ...map[string]bool) {
		if abiIn(before) != abiIn(after) {
			refuse("the way in which a value is passed has changed")
		}
		kept := promisesIn([]ir.Attrs{before}, sets...)
		for _, promise := range promisesIn([]ir.Attrs{after}, sets...) {
			if !slices.Contains(kept, promise) {
				refuse("the new attribute %s is not modelled", promise)
			}
		}
	}
	compare(source.Attrs.Fn, target.Attrs.Fn, memoryAttributes, flowAttributes, functionAttributes)
	compare(source.Attrs.Result, target.Attrs.Result, valueAttributes)
	for i, param := range target.Params() {
		compare(source.Attrs.Param(i), param.Attrs(), valueAttributes, memoryAttributes, parameterAttributes)
		if captures := capturesOf(param); captures != "" && captures != "none" && captures != capturesOf(source.Params()[i]) && p.escapes(param) {
			refuse("the new attribute captures(%s) is not modelled", captures)
		}
	}
	before, _ := source.Attrs.Fn.Find("memory")
	after, _ := target.Attrs.Fn.Find("memory")
	if before.Arg != after.Arg && (strings.Contains(after.Arg, "errnomem: r") || strings.Contains(after.Arg, "errnomem: w") || strings.Contains(after.Arg, "target_mem0: r")) {
		refuse("the new attribute memory(%s) is not modelled", after.Arg)
	}
	needUsualRules(source)
	needUsualRules(target)
}

// needUsualRules refuses a function with an attribute that changes what its instructions mean.
func needUsualRules(f *ir.Func) {
	for _, name := range []string{"null_pointer_is_valid", "naked", "presplitcoroutine"} {
		if f.Attrs.Fn.Has(name) {
			refuse("the attribute %s is not modelled", name)
		}
	}
}

// makesNoPoison reports whether a definition has a promise that, on a declared intrinsic, is only a hint.
func makesNoPoison(f *ir.Func) bool {
	return !f.IsDeclaration() && f.Attrs.Fn.Has("nocreateundeforpoison")
}

// parallelLoops counts the branches that promise that the trips of their loop do not depend on each other.
func parallelLoops(f *ir.Func) (n int) {
	for in := range f.Instrs() {
		if hasLoopProperty(in, "llvm.loop.parallel_accesses") {
			n++
		}
	}
	return n
}
