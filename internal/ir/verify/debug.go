package verify

import (
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file has the rules about debug info that an edit to the code can break. LLVM answers a
// breach by dropping all the debug info with a warning, so these are warnings too.

// subprogram checks the function's own debug info, and returns it if it is sound.
func (c *checker) subprogram() *ir.Node {
	switch n := c.fn.Meta.Get("dbg"); {
	case n == nil || n.Kind == asm.Undefined:
	case !n.Is("DISubprogram") || !n.Distinct:
		c.warnAt(c.fn.Origin, DebugInfo, "the !dbg of %s must be a distinct DISubprogram, and %s is not", c.fn, n)
	default:
		return n
	}
	return nil
}

// follow returns the end of a chain of nodes, or nil if it is a cycle. next gives nil at the end.
func follow(cache *map[*ir.Node]*ir.Node, n *ir.Node, next func(*ir.Node) *ir.Node) *ir.Node {
	var path []*ir.Node
	end := n
	for end != nil {
		if known, ok := (*cache)[end]; ok {
			end = known
			break
		}
		after := next(end)
		if after == nil {
			break
		}
		remember(cache, end, nil)
		path, end = append(path, end), after
	}
	for _, passed := range path {
		(*cache)[passed] = end
	}
	return end
}

// subprogramOf returns the DISubprogram around a location or variable, or nil.
func (c *checker) subprogramOf(n *ir.Node) *ir.Node {
	end := follow(&c.subprograms, n.Child("scope"), func(scope *ir.Node) *ir.Node {
		if scope.Is("DISubprogram") {
			return nil
		}
		return scope.Child("scope")
	})
	if !end.Is("DISubprogram") {
		return nil
	}
	return end
}

func (c *bodyChecker) debugInfo(in *ir.Instr) {
	switch loc := in.Loc; {
	case loc == nil && in.Op == ir.OpDebug:
		c.warnIn(in, -1, DebugInfo, "this debug record has no location")
	case loc == nil:
		callee := in.Callee()
		if c.debug != nil && callee != nil && !callee.IsDeclaration() && !callee.IsInterposable() && callee.Meta.Get("dbg").Is("DISubprogram") {
			c.warnIn(in, -1, DebugInfo, "this call has no !dbg location, and needs one since both %s and %s have debug info", c.fn, callee)
		}
	case loc.Kind == asm.Undefined:
		c.undefinedNode(in, loc)
	case !loc.Is("DILocation"):
		c.warnIn(in, -1, DebugInfo, "the !dbg of an instruction must be a DILocation, and %s is not", loc)
	default:
		if loc.ID == ir.Inline {
			c.node(loc, loc)
		}
		c.location(in, loc)
		if in.Op == ir.OpDebug {
			c.record(in)
		}
	}
	if loop := in.Meta.Get("llvm.loop"); loop != nil {
		for _, n := range loop.Children() {
			if n.Is("DILocation") {
				c.location(in, n)
			}
		}
	}
}

// location checks that a location is in this function, or is inlined into it.
func (c *bodyChecker) location(in *ir.Instr, loc *ir.Node) {
	if c.debug == nil || loc == c.lastLocation {
		return
	}
	c.lastLocation = loc
	outer := loc
	if at := loc.Child("inlinedAt"); at != nil {
		outer = follow(&c.outermost, at, func(n *ir.Node) *ir.Node { return n.Child("inlinedAt") })
	}
	if c.subprogramOf(outer) != c.debug {
		c.warnIn(in, -1, DebugInfo, "the location %s is not in %s, which is the DISubprogram of %s", loc, c.debug, c.fn)
	}
}

func (c *bodyChecker) record(in *ir.Instr) {
	r := in.Debug()
	subject, kind := r.Variable(), "DILocalVariable"
	if r.Kind == "label" {
		subject, _ = r.Args[0].(*ir.Node)
		kind = "DILabel"
	}
	switch {
	case subject.Is(asm.Undefined):
		c.undefinedNode(in, subject)
	case !subject.Is(kind):
		c.warnIn(in, -1, DebugInfo, "this debug record needs a %s", kind)
	case r.Kind != "label" && !r.Expression().Is("DIExpression"):
		c.warnIn(in, -1, DebugInfo, "this debug record needs a DIExpression")
	case c.subprogramOf(subject) != c.subprogramOf(in.Loc):
		c.warnIn(in, -1, DebugInfo, "%s and the location %s belong to different functions", subject, in.Loc)
	}
	expression := r.Expression()
	if expression.Is("DIExpression") && expression.ID == ir.Inline && len(expression.Fields) > 0 {
		c.node(expression, expression)
	}
	if c.firstRecord == nil {
		c.firstRecord = r
	} else if (r.Intrinsic == nil) != (c.firstRecord.Intrinsic == nil) {
		c.errorIn(in, -1, Metadata, "a module has either #dbg records or calls to llvm.dbg intrinsics, and %s has both", c.fn)
	}
}

// compileUnits checks that each function has a DISubprogram of its own, in a listed unit.
func (c *checker) compileUnits(funcs []*ir.Func) {
	listed := map[*ir.Node]bool{}
	for _, unit := range c.module.NamedNodes("llvm.dbg.cu") {
		listed[unit] = true
	}
	owners := map[*ir.Node]*ir.Func{}
	for _, f := range funcs {
		n := f.Meta.Get("dbg")
		if f.IsDeclaration() || !n.Is("DISubprogram") {
			continue
		}
		c.fn = f
		if owners[n] != nil {
			c.warnAt(f.Origin, DebugInfo, "%s and %s share the DISubprogram %s", owners[n], f, n)
		} else if !listed[n.Child("unit")] {
			c.warnAt(f.Origin, DebugInfo, "the DISubprogram of %s has no unit that is listed in !llvm.dbg.cu", f)
		}
		owners[n] = f
	}
}
