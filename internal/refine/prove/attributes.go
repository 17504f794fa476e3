package prove

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// Every attribute is of one of four kinds. A hint changes no behaviour. Some are modelled, here or
// in sem. Those of the ABI must be the same in both versions. Any other, known or not, is taken for
// a promise that the target may keep or drop, but not gain.

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	hints = wordSet(`alwaysinline builtin cold hot inlinehint minsize nobuiltin noduplicate noimplicitfloat noinline nomerge nonlazybind
		noprofile skipprofile noredzone optdebug optnone optsize ssp sspreq sspstrong uwtable alignstack immarg convergent
		nocreateundeforpoison vscale_range allocptr allocalign`)
	valueAttributes  = wordSet(`noundef nonnull align range nofpclass dereferenceable dereferenceable_or_null`)
	memoryAttributes = wordSet(`memory readnone readonly writeonly argmemonly inaccessiblememonly inaccessiblemem_or_argmemonly`)
	flowAttributes   = wordSet(`nounwind willreturn noreturn`)
	abiAttributes    = wordSet(`zeroext signext noext inreg byval byref sret nest swiftself swiftasync swifterror inalloca preallocated elementtype`)
)

func attributeText(a ir.Attr) string {
	switch {
	case a.Name == "nocapture":
		return "captures(none)"
	case a.Type != nil:
		return fmt.Sprintf("%s(%s)", a.Name, a.Type)
	case a.Arg != "":
		return fmt.Sprintf("%s(%s)", a.Name, a.Arg)
	}
	return a.Name
}

// promisesIn returns the attributes in some lists that are neither hints nor in any of the sets.
func promisesIn(lists []ir.Attrs, sets ...map[string]bool) (promises []string) {
	for _, list := range lists {
		for a := range list.All() {
			isKnown := hints[a.Name] || slices.ContainsFunc(sets, func(set map[string]bool) bool { return set[a.Name] })
			if !isKnown && a.Form != ir.AttrKey && a.Form != ir.AttrKeyValue {
				promises = append(promises, attributeText(a))
			}
		}
	}
	slices.Sort(promises)
	return slices.Compact(promises)
}

func abiIn(lists ...ir.Attrs) string {
	var found []string
	for _, list := range lists {
		for a := range list.All() {
			if abiAttributes[a.Name] {
				found = append(found, attributeText(a))
			}
		}
	}
	slices.Sort(found)
	return fmt.Sprint(slices.Compact(found))
}

// abiOf describes how argument i of a call is passed, or for -1 its result.
func abiOf(call *ir.Instr, i int) string {
	return abiIn(each(attributeLists(call, call.Callee()), func(attrs *ir.CallAttrs) ir.Attrs {
		if i < 0 {
			return attrs.Result
		}
		return attrs.Param(i)
	})...)
}

func attributeLists(call *ir.Instr, callee *ir.Func) []*ir.CallAttrs {
	if callee == nil {
		return []*ir.CallAttrs{call.CallAttrs()}
	}
	return []*ir.CallAttrs{call.CallAttrs(), &callee.Attrs}
}

func mayKeep(call *ir.Instr, i int) bool {
	captures, _ := call.ArgAttr(i, "captures")
	return !OnlyReads(call.Callee(), i) && captures.Arg != "none" && !analysis.ArgHas(call, i, "nocapture") && !analysis.ArgHas(call, i, "byval")
}

// allowedBy returns the ways of accessing memory that the attributes of a parameter leave.
func allowedBy(has func(attribute string) bool) analysis.Mode {
	mode := analysis.Reads | analysis.Writes
	if has("readonly") || has("readnone") {
		mode &^= analysis.Writes
	}
	if has("writeonly") || has("readnone") {
		mode &^= analysis.Reads
	}
	return mode
}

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

// A brokenPromise is something that a function's attributes rule out. The Reference is not always
// firm that it is undefined behaviour, so it excuses nothing in the source. In the target it is a
// fault unless the source breaks the same promise.
type brokenPromise struct {
	violation
	key string
}

func (r *run) breakIf(key string, condition term, why string, isCertain bool) {
	when := r.And(r.reach, condition)
	if when != r.False {
		r.broken = append(r.broken, brokenPromise{violation{when, r.at, why, !isCertain}, key})
	}
}

func (r *run) isBasedOn(pointer lane, p *ir.Param) term {
	return r.Eq(r.parameterOf(pointer.provenance), r.Int(provenanceWidth-blockWidth, int64(p.Index()+1)))
}

var verbs = map[analysis.Mode]string{analysis.Reads: "reads", analysis.Writes: "writes"}

// touch holds an access through a pointer to the attributes of the function. If it is not definite, a callee only may make it.
func (r *run) touch(pointer lane, when term, modes analysis.Mode, isDefinite bool) {
	block := r.blockOf(pointer.provenance)
	effects := analysis.DeclaredEffects(r.f.Attrs.Fn)
	for _, mode := range []analysis.Mode{analysis.Reads, analysis.Writes} {
		forbid := func(condition term, what, attribute string) {
			why := fmt.Sprintf("it %s %s, though %s promises that the function does not", verbs[mode], what, attribute)
			if mode == analysis.Writes && isDefinite {
				r.undefinedIf(r.And(when, condition), why)
			} else {
				r.breakIf(verbs[mode]+what, r.And(when, condition), why, isDefinite || r.isToBlame())
			}
		}
		if modes&mode == 0 {
			continue
		}
		if effects.Args&effects.Other&mode == 0 {
			isSeen := r.Not(r.isOneOf(block, isOwn))
			if mode == analysis.Reads || !isDefinite {
				isSeen = r.And(isSeen, r.Not(r.isOneOf(block, func(o *object) bool { return o.readOnly })))
			}
			isArgument := r.IsNonZero(r.parameterOf(pointer.provenance))
			forbid(r.All(isSeen, r.Bool(effects.Args&mode == 0), isArgument), "through an argument", "memory(...)")
			forbid(r.All(isSeen, r.Bool(effects.Other&mode == 0), r.Not(isArgument)), "memory that is no argument's", "memory(...)")
		}
		for _, p := range r.f.Params() {
			if allowedBy(p.Attrs().Has)&mode == 0 {
				forbid(r.isBasedOn(pointer, p), fmt.Sprint("through parameter ", p.Index()+1), "its attribute")
			}
		}
	}
}

func (r *run) touchHidden(modes analysis.Mode, isCertain bool) {
	if modes&^analysis.DeclaredEffects(r.f.Attrs.Fn).Hidden != 0 {
		r.breakIf("hidden", r.True, "the call uses hidden memory, though memory(...) promises that the function does not", isCertain)
	}
}

// capturesOf returns what a parameter's attributes say of the copies that are kept, or "" if they say nothing.
func capturesOf(p *ir.Param) string {
	if p.Attrs().Has("nocapture") {
		return "none"
	}
	captures, _ := p.Attrs().Find("captures")
	return captures.Arg
}

// capture holds a pointer that is stored, returned or passed on to the attributes of the parameters.
func (r *run) capture(pointer lane, when term, verb string) {
	for _, p := range r.f.Params() {
		if pointer.provenance != nil && capturesOf(p) == "none" {
			why := fmt.Sprintf("it %s a pointer that is based on %s, though that is marked captures(none)", verb, ir.Ref(p))
			isCertain := verb != "compares" && (verb != "passes on" || isPlainlyUnknown(r.at))
			// Poison tells nothing of a pointer, but the source is given the benefit of the doubt.
			tells := r.Or(r.Not(pointer.poison), r.Bool(r.side == Source && isCertain))
			r.breakIf(fmt.Sprint("captures ", p.Index(), verb == "compares"), r.All(when, tells, r.isBasedOn(pointer, p)), why, isCertain)
		}
	}
}

// captureByStore is capture for a pointer that is stored in a block. In one of the function's own
// that does not escape, it is safe unless a call is given that block, and so may copy it out.
func (r *run) captureByStore(pointer lane, block term) {
	r.capture(pointer, r.isSeenByCaller(block), "stores")
	isLent := func(o *object) bool {
		return !o.isPublic() && o.made[r.side] != nil && hasUse(o.made[r.side], lendsToCallee)
	}
	for i, p := range r.f.Params() {
		isGained := capturesOf(p) == "none" && capturesOf(r.funcs[Source].Params()[i]) != "none"
		if isGained && pointer.provenance != nil {
			why := fmt.Sprintf("a callee may copy %s out of memory, though that is marked captures(none)", ir.Ref(p))
			r.breakIf("lends", r.And(r.isBasedOn(pointer, p), r.isOneOf(block, isLent)), why, false)
		}
	}
}

// compared holds a comparison of two pointers to the same attributes. It tells something of an
// address, unless both are based on one parameter. LLVM has not always counted that as a capture.
func (r *run) compared(x, y lane) {
	areApart := r.Ne(r.parameterOf(x.provenance), r.parameterOf(y.provenance))
	r.capture(x, areApart, "compares")
	r.capture(y, areApart, "compares")
}

// isToBlame reports whether what the call in hand may do counts as what it does. The world may pick
// a callee that makes the target break a promise, or one that lets the source keep it.
func (r *run) isToBlame() bool { return r.side == Target && isPlainlyUnknown(r.at) }

func (r *run) mayFree(when term, pointers []lane, isCertain bool) {
	if r.f.Attrs.Fn.Has("nofree") {
		r.breakIf("nofree", when, "memory may be freed, though the function is marked nofree", isCertain)
	}
	for _, p := range r.f.Params() {
		for _, pointer := range pointers {
			if pointer.provenance != nil && p.Attrs().Has("nofree") {
				r.breakIf(fmt.Sprint("nofree ", p.Index()), r.And(when, r.isBasedOn(pointer, p)), ir.Ref(p)+" may be freed, though it is marked nofree", isCertain)
			}
		}
	}
}

func (r *run) synchronise(isCertain bool) {
	if r.f.Attrs.Fn.Has("nosync") {
		r.breakIf("nosync", r.True, "it may synchronise with another thread, though the function is marked nosync", isCertain)
	}
}

// holdToFunction holds what a callee may do to the attributes of the function that calls it.
func (r *run) holdToFunction(v *event) {
	isCertain := r.isToBlame()
	r.touchHidden(v.effects.Hidden, isCertain)
	if v.effects.Other&^analysis.DeclaredEffects(r.f.Attrs.Fn).Other != 0 {
		r.breakIf("other", r.True, "the callee may use memory in a way that the function's memory(...) rules out", isCertain)
	}
	for i, arg := range v.args {
		for _, l := range arg {
			if l.provenance != nil {
				r.touch(l, r.True, v.modes[i], false)
				r.capture(l, r.Bool(mayKeep(v.at, i)), "passes on")
			}
		}
	}
	if v.effects.Any()&analysis.Writes != 0 && !slices.Contains(v.others, "nofree") && !analysis.CallHas(v.at, "nofree") {
		r.mayFree(r.True, slices.Concat(v.args...), isCertain)
	}
	r.holdToKeptParameters(v)
	if v.effects.Any() != 0 && !slices.Contains(v.others, "nosync") && !analysis.CallHas(v.at, "nosync") {
		r.synchronise(false)
	}
	isLeaf := v.at.Callee().IsIntrinsic() || slices.Contains(v.others, "norecurse") || slices.Contains(v.others, "nocallback")
	if r.f.Attrs.Fn.Has("norecurse") && (!isLeaf || v.at.Callee() == r.f) {
		r.breakIf("norecurse", r.True, "the callee may call the function again, though that is marked norecurse", false)
	}
}

// holdToKeptParameters deals with a callee that may have come by a parameter earlier, or through memory.
func (r *run) holdToKeptParameters(v *event) {
	declared := analysis.DeclaredEffects(r.f.Attrs.Fn)
	for i, p := range r.f.Params() {
		forbidden := v.effects.Other &^ (declared.Args & allowedBy(p.Attrs().Has))
		mayFree := p.Attrs().Has("nofree") && v.effects.Other&analysis.Writes != 0 && !v.nofree
		if !p.Type().Scalar().IsPtr() || forbidden == 0 && !mayFree || !hasUse(p, keepsDuringCall) {
			continue
		}
		why := fmt.Sprintf("the callee may have a copy of %s, and use it in a way that the function's attributes rule out", ir.Ref(p))
		for _, mode := range []analysis.Mode{analysis.Reads, analysis.Writes} {
			r.breakIf(fmt.Sprint("kept ", i, verbs[mode]), r.Bool(forbidden&mode != 0), why, false)
		}
		r.breakIf(fmt.Sprint("kept ", i, "frees"), r.Bool(mayFree), why, false)
	}
}

// holdSpecialAccess holds a volatile or atomic access, or a fence, to the function's memory(...). As
// in LLVM, a volatile access uses hidden memory, an ordered one counts as a write, and a fence uses all memory.
func (r *run) holdSpecialAccess(in *ir.Instr) {
	const both = analysis.Reads | analysis.Writes
	declared := analysis.DeclaredEffects(r.f.Attrs.Fn)
	const why = "a volatile or atomic operation has effects that the function's memory(...) rules out"
	r.breakIf("volatile", r.Bool(in.Flags.Has(ir.FlagVolatile) && declared.Hidden != both), why, false)
	r.breakIf("fence", r.Bool(in.Op == ir.OpFence && declared.Args&declared.Other != both), why, false)
	r.breakIf("ordered", r.Bool(in.Ordering > ir.Unordered && (declared.Args|declared.Other)&analysis.Writes == 0), why, false)
}

// These are the attributes of a function, and of its parameters, that this file holds its body to.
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

// remarks are the kinds of metadata that change no behaviour.
var remarks = wordSet(`dbg DIAssignID prof unpredictable annotation nontemporal nosanitize srcloc heapallocsite pcsections`)

// A typedAccess is a load or store of the source's that has metadata about aliasing.
type typedAccess struct {
	in    *ir.Instr
	reach term
	place
	size uint64
}

// mostTyped bounds the earlier accesses with which each is compared.
const mostTyped = 48

// noteMetadata deals with the metadata on an access that sem does not know.
func (r *run) noteMetadata(in *ir.Instr, pointer lane, size uint64) {
	isTyped := false
	for _, m := range in.Meta {
		about := []term{pointer.bits}
		switch {
		case remarks[m.Kind], valueAttributes[m.Kind], m.Kind == "callees":
			continue
		case m.Kind == "tbaa", m.Kind == "alias.scope", m.Kind == "noalias":
			isTyped = true
		default:
			r.doubtIf(r.True, "it has the metadata !"+m.Kind)
		}
		if strings.HasPrefix(m.Kind, "invariant") && size > 0 { // the claim is about what is there, too
			about = append(about, r.Bool(in.Op == ir.OpLoad), r.read(r.memory, r.placeOf(pointer), int(size), 1).bits)
		}
		r.claimIf(r.True, "!"+m.Kind+" "+nodeText(m.Node, map[*ir.Node]int{}), about)
	}
	if !isTyped || r.side != Source || size == 0 {
		return
	}
	now := typedAccess{in, r.reach, r.placeOf(pointer), size}
	if len(r.typed) > mostTyped {
		r.doubtIf(r.True, "it has metadata about aliasing")
	}
	for _, old := range r.typed[max(len(r.typed)-mostTyped, 0):] {
		if in.Op == ir.OpLoad && old.in.Op == ir.OpLoad {
			continue
		}
		overlap := r.All(old.reach, r.Eq(now.block, old.block),
			r.Or(r.Ult(r.Sub(now.offset, old.offset), r.bytes(old.size)), r.Ult(r.Sub(old.offset, now.offset), r.bytes(size))))
		tag, oldTag := in.Meta.Get("tbaa"), old.in.Meta.Get("tbaa")
		isScoped := in.Meta.Get("noalias") != nil || old.in.Meta.Get("noalias") != nil
		if haveUnrelatedTypes(tag, oldTag) {
			r.undefinedIf(overlap, "one place is accessed as two types")
		} else if isScoped || tag != nil && oldTag != nil && tag != oldTag && !isChar(tag) && !isChar(oldTag) {
			r.doubtIf(overlap, "its metadata about aliasing may rule out the inputs on which they differ")
		}
	}
	r.typed = append(r.typed, now)
}

// claimMetadata deals with the metadata that sem does not know, such as !fpmath, on an instruction that is no access.
func (r *run) claimMetadata(in *ir.Instr, result value) {
	if in.Op == ir.OpLoad || in.Op == ir.OpStore {
		return
	}
	for _, m := range in.Meta {
		if !remarks[m.Kind] && !valueAttributes[m.Kind] && m.Kind != "callees" {
			what := fmt.Sprint("!", m.Kind, " ", nodeText(m.Node, map[*ir.Node]int{}), in.Op)
			r.claim(what, each(result, func(l lane) term { return l.bits }))
		}
	}
}

// compareScopes refuses a target in which !noalias may speak of more trips of a loop than it did. It
// speaks only of the accesses since the last declaration of its scope.
func (p *problem) compareScopes() {
	var depths [2]int
	isUsed := false
	for side, f := range p.funcs {
		for in := range f.Instrs() {
			isUsed = isUsed || Side(side) == Target && in.Meta.Get("noalias") != nil
			if in.CallsIntrinsic("llvm.experimental.noalias.scope.decl") {
				depths[side] += 1 + p.depth(in)
			}
		}
	}
	if isUsed && depths[Target] < depths[Source] {
		refuse("the declaration of a noalias scope has gone or has left a loop, which is not modelled")
	}
}

// typeChain returns the type that a !tbaa tag accesses and its ancestors, or nil if it is no scalar type.
func typeChain(tag *ir.Node) (chain []*ir.Node) {
	parts := tag.Children()
	if len(parts) != 2 {
		return nil
	}
	for t := parts[1]; len(chain) < 32; t = t.Children()[0] {
		chain = append(chain, t)
		if _, isNamed := t.Fields[0].Value.(ir.MDString); !isNamed || len(t.Children()) > 1 {
			return nil
		}
		if len(t.Children()) == 0 {
			return chain
		}
	}
	return nil
}

func isChar(tag *ir.Node) bool { return len(typeChain(tag)) == 2 }

// haveUnrelatedTypes reports whether two !tbaa tags are of one tree, and neither's type is an ancestor of the other's.
func haveUnrelatedTypes(x, y *ir.Node) bool {
	a, b := typeChain(x), typeChain(y)
	return a != nil && b != nil && a[len(a)-1] == b[len(b)-1] && !slices.Contains(a, b[0]) && !slices.Contains(b, a[0])
}

// nodeText spells out a node in a way that does not depend on its module's numbering.
func nodeText(n *ir.Node, seen map[*ir.Node]int) string {
	if n == nil || seen[n] != 0 {
		return fmt.Sprint("^", seen[n])
	}
	seen[n] = len(seen) + 1
	return "{" + strings.Join(each(n.Fields, func(field ir.Field) string {
		switch m := field.Value.(type) {
		case *ir.Node:
			return nodeText(m, seen)
		case ir.MDValue:
			return asm.Value(m.Value)
		}
		return fmt.Sprintf("%q", field.Value)
	}), ", ") + "}"
}
