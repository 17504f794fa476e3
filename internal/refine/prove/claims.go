package prove

import (
	"fmt"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// A claim is something that one version takes for granted about some values, and whose meaning is
// not modelled. The target may make a claim only if the source makes it about equal values.
type claim struct {
	violation
	about []term
	// onAnyPath says that the source backs the claim even on a path where it does not make it.
	onAnyPath bool
}

// claim makes a claim that does no harm where the values are not used, so that the code may be speculated.
func (r *run) claim(what string, about []term) {
	r.claims = append(r.claims, claim{violation{when: r.reach, at: r.at, why: what}, about, true})
}

// claimIf makes a claim that the target may make only on the inputs on which the source does.
func (r *run) claimIf(condition term, what string, about []term) {
	r.claims = append(r.claims, claim{violation{when: r.And(r.reach, condition), at: r.at, why: what}, about, false})
}

// claimAttributes deals with the promises of a callee whose body is run in place.
func (r *run) claimAttributes(call *ir.Instr, args []value) {
	lists := attributeLists(call, call.Callee())
	promises := promisesIn(each(lists, func(l *ir.CallAttrs) ir.Attrs { return l.Fn }), flowAttributes)
	promises = append(promises, promisesIn(each(lists, func(l *ir.CallAttrs) ir.Attrs { return l.Result }), valueAttributes, abiAttributes)...)
	var about []term
	for i, arg := range args {
		for _, promise := range promisesIn(each(lists, func(l *ir.CallAttrs) ir.Attrs { return l.Param(i) }), valueAttributes, abiAttributes) {
			promises = append(promises, fmt.Sprintf("%s on argument %d", promise, i+1))
		}
		if analysis.ArgHas(call, i, "noalias") {
			r.doubtIf(r.True, "it calls a function with a noalias parameter")
		}
		about = append(about, each(arg, func(l lane) term { return l.bits })...)
	}
	for _, promise := range promises {
		r.claimIf(r.True, promise+" of "+ir.Ref(call.Callee()), about)
	}
}

// claimLessMemory deals with a call of a known function that promises less use of memory than the function makes.
func (r *run) claimLessMemory(call *ir.Instr) {
	attrs := call.CallAttrs()
	promised := analysis.DeclaredEffects(attrs.Fn)
	declared := analysis.DeclaredEffects(call.Callee().Attrs.Fn)
	promisesLess := declared.Args&^promised.Args != 0
	for i := range call.Args() {
		promisesLess = promisesLess || allowedBy(call.Callee().Attrs.Param(i).Has)&^allowedBy(attrs.Param(i).Has) != 0
	}
	if promisesLess {
		r.claimIf(r.True, "attributes about memory on a call of "+ir.Ref(call.Callee())+" {"+attributesOf(attrs), nil)
	}
}
