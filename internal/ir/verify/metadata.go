package verify

import (
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// attachments checks the metadata on an instruction, other than its location.
func (c *bodyChecker) attachments(in *ir.Instr) {
	for _, a := range in.Meta {
		if a.Node.Kind == asm.Undefined {
			c.undefinedNode(in, a.Node)
		} else if problem := c.attachmentProblem(in, a); problem != "" {
			c.errorIn(in, -1, Metadata, "!%s %s", a.Kind, problem)
		}
	}
}

// undefinedNode warns once in each function, since pasted code tends to lack all of its metadata.
func (c *bodyChecker) undefinedNode(in *ir.Instr, n *ir.Node) {
	if !c.lacksNodes {
		c.lacksNodes = true
		c.warnIn(in, -1, Metadata, "%s is used but never defined; attachments of undefined metadata are left out", n)
	}
}

func (c *bodyChecker) attachmentProblem(in *ir.Instr, a ir.Attachment) string {
	switch a.Kind {
	case "range":
		if in.Op != ir.OpLoad && !in.IsCall() {
			return "is only for loads and calls"
		}
		return rangeProblem(a.Node, in.Type().Scalar())
	case "nonnull", "align", "dereferenceable", "dereferenceable_or_null":
		if in.Op != ir.OpLoad && (in.Op != ir.OpIntToPtr || !strings.HasPrefix(a.Kind, "deref")) || !in.Type().IsPtr() {
			return "is only for a load of a pointer"
		}
	case "fpmath":
		if !holdsFloats(in.Type()) {
			return "is only for floating-point results"
		}
	case "tbaa":
		if in.Address() == nil && !in.IsCall() {
			return "is only for instructions that access memory"
		}
		return accessTagProblem(a.Node)
	case "prof":
		return weightsProblem(in, a.Node)
	case "DIAssignID":
		if !a.Node.Is("DIAssignID") {
			return "needs a DIAssignID node"
		}
	}
	return ""
}

// accessTagProblem checks the outline of a !tbaa tag. One that begins with a name is of the oldest form, which LLVM upgrades.
func accessTagProblem(n *ir.Node) string {
	if len(n.Fields) == 0 {
		return "needs an access tag, not an empty node"
	}
	if _, isNode := n.Fields[0].Value.(*ir.Node); !isNode || len(n.Fields) < 3 {
		return ""
	}
	_, hasType := n.Fields[1].Value.(*ir.Node)
	if offset, _ := n.Fields[2].Value.(ir.MDValue); !hasType || offset.Value == nil || !offset.Value.Type().IsInt() {
		return "needs a tag of the form !{BASE TYPE, ACCESS TYPE, i64 OFFSET}"
	}
	return ""
}

func rangeProblem(n *ir.Node, t *ir.Type) string {
	if len(n.Fields) == 0 || len(n.Fields)%2 != 0 {
		return "needs pairs of bounds"
	}
	for i, f := range n.Fields {
		bound, ok := f.Value.(ir.MDValue)
		if !ok || bound.Value.Type() != t || !t.IsInt() {
			return phrase("needs integer bounds of the instruction's type, %s", t)
		}
		if i%2 == 1 && ir.SameValue(bound.Value, n.Fields[i-1].Value.(ir.MDValue).Value) {
			return "needs bounds that differ"
		}
	}
	return ""
}

func weightsProblem(in *ir.Instr, n *ir.Node) string {
	if len(n.Fields) == 0 || n.Fields[0].Value != ir.Metadata(ir.MDString("branch_weights")) {
		return ""
	}
	weights, edges := 0, 0
	for _, f := range n.Fields {
		if _, ok := f.Value.(ir.MDValue); ok {
			weights++
		}
	}
	for range in.Succs() {
		edges++
	}
	switch {
	case in.Op == ir.OpSelect:
		edges = 2
	case in.Op == ir.OpCall || in.Op == ir.OpInvoke && weights == 1:
		edges = 1
	}
	if weights != edges {
		return phrase("has %s for %s", count(weights, "branch weight"), count(edges, "edge"))
	}
	return ""
}

// moduleMetadata checks the module flags, and the debug info that ties functions together.
func (c *checker) moduleMetadata(funcs []*ir.Func) {
	keys := map[ir.MDString]bool{}
	for _, flag := range c.module.NamedNodes("llvm.module.flags") {
		if flag.Kind == asm.Undefined {
			continue
		}
		const require = 3 // the one behaviour that may repeat a key
		behaviour, key := moduleFlag(flag)
		switch {
		case behaviour < 1 || behaviour > 8 || key == "":
			c.errorAt(diag.Pos{}, Metadata, `the module flag %s is not of the form !{i32 BEHAVIOUR, !"name", VALUE}`, flag)
		case keys[key] && behaviour != require:
			c.errorAt(diag.Pos{}, Metadata, "there are two module flags named %q", clip(string(key)))
		}
		keys[key] = keys[key] || behaviour != require
	}
	if len(c.module.NamedNodes("llvm.dbg.cu")) > 0 && !keys["Debug Info Version"] {
		c.warnAt(diag.Pos{}, DebugInfo, "the module has debug info but does not give its version, so LLVM drops all of it").
			WithHint(`list !{i32 2, !"Debug Info Version", i32 3} in !llvm.module.flags`)
	}
	c.compileUnits(funcs)
	c.fn = nil
	c.nodes()
}

func moduleFlag(n *ir.Node) (behaviour int64, key ir.MDString) {
	if len(n.Fields) == 3 {
		v, _ := n.Fields[0].Value.(ir.MDValue)
		behaviour, _ = ir.IntValue(v.Value)
		key, _ = n.Fields[1].Value.(ir.MDString)
	}
	return behaviour, key
}
