package prove

import (
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// A contract is what a call promises about its callee.
type contract struct {
	effects                                              analysis.Effects
	modes                                                []analysis.Mode // of each argument
	nounwind, willreturn, noreturn, nofree, speculatable bool
	others                                               []string
}

func (r *run) contractOf(call *ir.Instr, callee *ir.Func) contract {
	// A function of the module is treated as unknown only if its new version refines the old. Both
	// calls may then be taken for calls of the new one.
	if callee != nil && !callee.IsDeclaration() {
		callee = r.symbol(Target, callee).(*ir.Func)
	}
	lists := attributeLists(call, callee)
	has := func(attribute string) bool {
		return analysis.CallHas(call, attribute) || callee != nil && callee.Attrs.Fn.Has(attribute)
	}
	c := contract{effects: analysis.CallEffects(call), noreturn: has("noreturn"), speculatable: has("speculatable")}
	c.nounwind = has("nounwind") || !analysis.MayUnwind(call)
	c.willreturn = has("willreturn") || !analysis.MayNotReturn(call)
	c.nofree = has("nofree") || r.f.Attrs.Fn.Has("nofree") && r.funcs[Source].Attrs.Fn.Has("nofree")
	if callee != nil && len(call.More().Bundles) == 0 {
		declared := analysis.DeclaredEffects(callee.Attrs.Fn)
		c.effects = analysis.Effects{Args: c.effects.Args & declared.Args, Hidden: c.effects.Hidden & declared.Hidden, Other: c.effects.Other & declared.Other}
	}
	c.others = promisesIn(each(lists, func(l *ir.CallAttrs) ir.Attrs { return l.Fn }), memoryAttributes, flowAttributes)
	for _, promise := range promisesIn(each(lists, func(l *ir.CallAttrs) ir.Attrs { return l.Result }), valueAttributes, abiAttributes) {
		c.others = append(c.others, promise+" on its result")
	}
	for i := range call.Args() {
		allowed := allowedBy(func(a string) bool {
			return analysis.ArgHas(call, i, a) || callee != nil && callee.Attrs.Param(i).Has(a)
		})
		if OnlyReads(callee, i) {
			allowed &^= analysis.Writes
		}
		c.modes = append(c.modes, c.effects.Args&allowed)
		for _, promise := range promisesIn(each(lists, func(l *ir.CallAttrs) ir.Attrs { return l.Param(i) }), valueAttributes, abiAttributes, memoryAttributes) {
			c.others = append(c.others, fmt.Sprintf("%s on argument %d", promise, i+1))
		}
	}
	return c
}

// promisesMore names something that c promises and an earlier contract did not, or gives "".
// Whether the callee returns or throws is left out, since that is part of its outcome.
func (c contract) promisesMore(earlier contract) string {
	if earlier.effects.Hidden&^c.effects.Hidden != 0 || earlier.effects.Other&^c.effects.Other != 0 {
		return "less use of memory"
	}
	for i, mode := range c.modes {
		if i < len(earlier.modes) && earlier.modes[i]&^mode != 0 {
			return fmt.Sprint("less use of memory through argument ", i+1)
		}
	}
	for _, promise := range c.others {
		if !slices.Contains(earlier.others, promise) {
			return promise
		}
	}
	return ""
}
