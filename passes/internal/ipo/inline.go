package ipo

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/analysis/callgraph"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

const (
	countInlined = "Inline_Calls"
	countDeleted = "Inline_DeletedFunctions"

	optionThreshold = "threshold"
	optionNoinline  = "ignore-noinline"
	optionKeep      = "keep-functions"
)

// Sizes, in instructions. They bound the growth of the module, whatever its attributes ask for.
const (
	defaultThreshold = 50
	soleCallLimit    = 2000 // for a function that can go once its one call has
	callerLimit      = 100_000
)

// Inline is the pass inline.
var Inline = &pass.Pass{
	Name:             "inline",
	Summary:          "replace calls of small functions with their bodies, callees first",
	Counters:         []string{countInlined, countDeleted},
	CrossesFunctions: true,
	Options: []pass.Option{
		{Name: optionThreshold, Number: true, Help: "inline functions of up to N instructions (50)"},
		{Name: optionNoinline, Help: "also inline what is marked noinline, as clang marks every function at -O0"},
		{Name: optionKeep, Help: "keep internal functions whose last call has been inlined"},
	},
	Idle: "nothing calls a function that the module defines",
	Run: func(c *pass.Context) {
		n := newInliner(c)
		wanted := setOf(c.Funcs())
		if err := n.checkGrowth(wanted); err != nil {
			c.Fail(err)
		}
		for _, group := range n.groups {
			for _, f := range group {
				if wanted[f] {
					n.inlineInto(f)
				}
			}
		}
		if !c.Option(optionKeep) {
			n.deleteUnused()
		}
	},
	Explain: func(c *pass.Context, in *ir.Instr) []pass.Obstacle {
		switch f := in.Callee(); {
		case !in.IsCall():
			return nil
		case f == nil:
			return []pass.Obstacle{{Subject: in, Why: words.Say("%s does not name the function that it calls", in)}}
		case f.IsDeclaration():
			return []pass.Obstacle{{Subject: in, Why: words.Say("%s is only declared, so there is no body to inline", f)}}
		}
		o, ok := newInliner(c).decide(in)
		if ok {
			o.Why = words.Say("%s can be inlined: %s", in.Callee(), o.Why)
		}
		return []pass.Obstacle{o}
	},
}

type inliner struct {
	c        *pass.Context
	groups   [][]*ir.Func
	group    map[*ir.Func]int
	mentions map[ir.Value]int // how often each symbol is named, and each block's address taken
	bodies   map[*ir.Func]*body
	inlined  map[*ir.Func]bool
}

// A body is what deciding on a function, and copying it, needs to know.
type body struct {
	blocks   []*ir.Block // the reachable ones, in text order
	size     int
	obstacle words.Text
}

func newInliner(c *pass.Context) *inliner {
	n := &inliner{c: c, groups: callgraph.BottomUp(c.Module), mentions: map[ir.Value]int{}, bodies: map[*ir.Func]*body{}, inlined: map[*ir.Func]bool{}}
	n.group = groupsOf(n.groups)
	surgery.Mentions(c.Module, func(_ ir.GlobalValue, v ir.Value) { n.mentions[v]++ })
	for _, node := range c.Module.Nodes() {
		for _, field := range node.Fields {
			if md, ok := field.Value.(ir.MDValue); ok {
				n.mentions[md.Value]++
			}
		}
	}
	return n
}

func (n *inliner) bodyOf(f *ir.Func) *body {
	if n.bodies[f] != nil {
		return n.bodies[f]
	}
	dead := setOf(slices.Values(surgery.Unreachable(f)))
	b := &body{}
	for _, block := range f.Blocks() {
		if n.mentions[block] > 0 {
			b.obstacle = words.Say("the address of its block %s is taken", block)
		}
		if dead[block] {
			continue
		}
		b.blocks = append(b.blocks, block)
		for in := range block.Instrs() {
			if in.Op != ir.OpDebug && !analysis.IsLifetimeMarker(in) {
				b.size++
			}
			if why := tiedToFrame(in); why != "" {
				b.obstacle = words.Say("its %s %s", in, why)
			}
		}
	}
	n.bodies[f] = b
	return b
}

// tiedToFrame says why an instruction would not mean the same in another function, or gives "".
func tiedToFrame(in *ir.Instr) string {
	switch {
	case in.Op == ir.OpAlloca && !isStatic(in):
		return "takes stack space that only its return gives back"
	case in.Op == ir.OpIndirectBr || in.Op == ir.OpCallBr:
		return "jumps to an address"
	case in.IsPad() && in.Op != ir.OpLandingPad:
		return "is a Windows exception pad"
	case !in.IsCall():
		return ""
	case in.Flags.Has(ir.FlagMustTail):
		return "must stay a tail call"
	case analysis.ReturnsTwice(in):
		return "may return twice"
	case analysis.CallHas(in, "noduplicate"):
		return "must not be copied"
	}
	for _, name := range []string{"va_start", "returnaddress", "addressofreturnaddress", "frameaddress", "localescape", "gcroot"} {
		if in.CallsIntrinsic("llvm." + name) {
			return "refers to its own frame"
		}
	}
	return ""
}

func isStatic(alloca *ir.Instr) bool {
	return alloca.Block().Prev() == nil && !alloca.Flags.Has(ir.FlagInAlloca) && (len(alloca.Operands()) == 0 || ir.IsConstant(alloca.Operand(0)))
}

// mustAgree are the attributes that change what code means, so that both functions need the same.
var mustAgree = []string{
	"strictfp", "null_pointer_is_valid", "presplitcoroutine", "naked", "sanitize_address", "sanitize_memory", "sanitize_thread",
	`"target-cpu"`, `"target-features"`, `"denormal-fp-math"`, `"denormal-fp-math-f32"`, `"no-builtins"`,
}

// mismatch says why the body of a call's callee cannot stand in its place, or is the zero Text.
func mismatch(call *ir.Instr) words.Text {
	caller := call.Func()
	callee := call.Callee()
	switch {
	case callee.IsInterposable():
		return words.Say("the linker may replace its definition")
	case call.Elem != callee.Sig || call.CallAttrs().Conv != callee.Attrs.Conv:
		return words.Say("the call's type or convention is not the function's")
	case call.Op == ir.OpCallBr || call.Flags.Has(ir.FlagMustTail) || len(call.More().Bundles) > 0:
		return words.Say("the call is a callbr, is musttail or has operand bundles")
	case analysis.ReturnsTwice(call):
		return words.Say("it may return twice")
	case callee.GC != caller.GC:
		return words.Say("the two functions use different garbage collectors")
	case callee.Personality != nil && caller.Personality != nil && !ir.SameValue(callee.Personality, caller.Personality):
		return words.Say("the two functions have different personalities")
	case call.Op == ir.OpInvoke && unwindOf(call).FirstNonPhi().Op != ir.OpLandingPad:
		return words.Say("the call unwinds to a Windows exception pad")
	}
	for _, name := range mustAgree {
		theirs, has := callee.Attrs.Fn.Find(name)
		if ours, _ := caller.Attrs.Fn.Find(name); theirs != ours && (has || name[0] != '"') {
			return words.Say("the two functions differ in the attribute %s", name)
		}
	}
	for i := range call.Args() {
		for _, name := range []string{"inalloca", "preallocated", "swifterror"} {
			if analysis.ArgHas(call, i, name) {
				return words.Say("an argument is %s", name)
			}
		}
	}
	return words.Text{}
}

// decide says whether to inline a direct call of a definition, and why or why not.
func (n *inliner) decide(call *ir.Instr) (o pass.Obstacle, ok bool) {
	caller := call.Func()
	callee := call.Callee()
	no := func(why, cure words.Text) (pass.Obstacle, bool) {
		return pass.Obstacle{Subject: call, Why: words.Say("%s is not inlined into %s: %s", callee, caller, why), Cure: cure}, false
	}
	if n.group[callee] == n.group[caller] {
		return no(words.Say("the call is recursive"), words.Text{})
	}
	b := n.bodyOf(callee)
	threshold := n.c.Number(optionThreshold, defaultThreshold)
	o.Subject = call
	switch why := mismatch(call); {
	case !why.IsZero():
		return no(why, words.Text{})
	case !b.obstacle.IsZero():
		return no(b.obstacle, words.Text{})
	case n.c.Skips(callee) != nil:
		return no(n.c.Skips(callee).Why, n.c.Skips(callee).Cure)
	case analysis.CallHas(call, "noinline") && !n.c.Option(optionNoinline):
		return no(words.Say("it is marked noinline, as clang marks every function at -O0"), words.Say("run inline<%s>", optionNoinline))
	case n.bodyOf(caller).size+b.size > callerLimit:
		return no(words.Say("the caller would have more than %d instructions", callerLimit), words.Text{})
	case analysis.CallHas(call, "alwaysinline"):
		o.Why = words.Say("it is marked alwaysinline")
	case b.size <= threshold:
		o.Why = words.Say("it has %s, and the threshold is %d", words.Count(b.size, "instruction"), threshold)
	case callee.IsLocal() && n.mentions[callee] == 1 && b.size <= soleCallLimit:
		o.Why = words.Say("it is internal and this is its only use, so the module does not grow")
	default:
		return no(words.Say("it has %d instructions, and the threshold is %d", b.size, threshold), words.Say("run inline<%s=%d>", optionThreshold, b.size))
	}
	return o, true
}

// inlineInto leaves alone the calls that inlining brings in: their own function has decided on them.
func (n *inliner) inlineInto(f *ir.Func) {
	var calls []*ir.Instr
	for _, b := range n.bodyOf(f).blocks {
		// Last first, so that splitting a block never moves an instruction twice.
		for in := b.Last(); in != nil; in = in.Prev() {
			if callee := in.Callee(); callee != nil && !callee.IsDeclaration() {
				calls = append(calls, in)
			}
		}
	}
	e := surgery.New(n.c.Journal, f)
	for _, call := range calls {
		o, ok := n.decide(call)
		if !ok {
			n.c.Blocked(o)
			continue
		}
		callee := call.Callee()
		from := call.Block()
		n.c.Step(f, words.Say("inline %s into %s", callee, f))
		made := expand(e, call, n.bodyOf(callee).blocks)
		surgery.MentionsIn(callee, func(v ir.Value) { n.mentions[v]++ })
		n.mentions[callee]--
		n.bodies[f].size += n.bodyOf(callee).size
		n.inlined[callee] = true
		n.c.Count(countInlined, 1)
		n.c.Moved(pass.Move{Kind: "inline", What: words.Whole(call), From: from, Why: o.Why, Instrs: append([]*ir.Instr{call}, made...)})
	}
	delete(n.bodies, f)
}

// deleteUnused removes the inlined functions that nothing names any more, callers first.
func (n *inliner) deleteUnused() {
	members := map[string]int{}
	for g := range n.c.Module.Symbols() {
		members[g.Link().Comdat]++
	}
	for _, group := range slices.Backward(n.groups) {
		for _, f := range group {
			discardable := f.IsLocal() || f.Keywords.Has("linkonce_odr") || f.Keywords.Has("available_externally")
			if !n.inlined[f] || n.mentions[f] > 0 || !discardable || f.Comdat != "" && members[f.Comdat] > 1 {
				continue
			}
			n.c.Step(f, words.Say("delete %s", f))
			surgery.MentionsIn(f, func(v ir.Value) { n.mentions[v]-- })
			n.c.Journal.EraseSymbol(f)
			n.c.Count(countDeleted, 1)
			n.c.Moved(pass.Move{Kind: "delete", What: words.Say("%s", f), Why: words.Say("its last call has been inlined, and no other module needs this copy")})
		}
	}
}
