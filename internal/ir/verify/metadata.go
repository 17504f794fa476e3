package verify

import (
	"math"
	"math/big"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file has the rules about the metadata that is attached to instructions.

// attachments checks the metadata on an instruction, other than its location.
func (c *bodyChecker) attachments(in *ir.Instr) {
	for _, a := range in.Meta {
		if isMissing(a.Node) {
			c.undefinedNode(in, a.Node)
			continue
		}
		c.reportIn(in, c.attachmentRules(in, a))
	}
}

// isMissing reports whether pasted code refers to n and has not defined it.
func isMissing(n *ir.Node) bool { return n.Is(asm.Undefined) }

// undefinedNode warns once in each function, since pasted code tends to lack all of its metadata.
func (c *bodyChecker) undefinedNode(in *ir.Instr, n *ir.Node) {
	if !c.lacksNodes {
		c.lacksNodes = true
		c.warnIn(in, -1, Metadata, "%s is used but never defined; attachments of undefined metadata are left out", n)
	}
}

// attachmentRules tolerates a fault in the kinds of metadata that LLVM 10 took on trust.
func (c *checker) attachmentRules(in *ir.Instr, a ir.Attachment) *problem {
	bad := func(text string) *problem {
		if text == "" {
			return nil
		}
		return wrong(-1, "!%s %s", a.Kind, text).as(Metadata)
	}
	p := bad(c.promiseProblem(in, a))
	if p != nil {
		return p
	}
	p = bad(placeProblem(in, a.Kind))
	if p == nil && !c.goodAttachments[a] {
		p = bad(formProblem(a))
		remember(&c.goodAttachments, a, p == nil)
	}
	if p == nil && a.Kind == "prof" {
		p = bad(profileProblem(in, a.Node))
	}
	return p.tolerate()
}

// promiseProblem checks the metadata that promises something about a value or an access.
func (c *checker) promiseProblem(in *ir.Instr, a ir.Attachment) string {
	n := a.Node
	switch a.Kind {
	case "range":
		if in.Op != ir.OpLoad && !in.IsCall() {
			return "is only for loads and calls"
		}
		return rangeProblem(n, in.Type().Scalar(), false)
	case "nonnull":
		if in.Op != ir.OpLoad || !in.Type().IsPtr() {
			return "is only for a load of a pointer"
		}
	case "align":
		if in.Op != ir.OpLoad || !in.Type().IsPtr() {
			return "is only for a load of a pointer"
		}
		align := onlyI64(n)
		if align == nil || !isPowerOfTwo(align.Lo) || align.Lo > 1<<32 {
			return "needs one i64 that is a power of two, at most 4294967296"
		}
	case "dereferenceable", "dereferenceable_or_null":
		if in.Op != ir.OpLoad && in.Op != ir.OpIntToPtr || !in.Type().IsPtr() {
			return "is only for a load of a pointer, or an inttoptr"
		}
		if onlyI64(n) == nil {
			return "needs one i64, the number of bytes"
		}
	case "fpmath":
		if !holdsFloats(in.Type()) {
			return "is only for floating-point results"
		}
		if !isAccuracy(n) {
			return "needs one float above zero, the error allowed in units of the last place"
		}
	case "tbaa":
		if in.Address() == nil && in.Op != ir.OpCall {
			return "is only for instructions that access memory"
		}
	case "DIAssignID":
		if !n.Is("DIAssignID") {
			return "needs a DIAssignID node"
		}
	}
	return ""
}

// placeProblem checks that an instruction can have a kind of metadata.
func placeProblem(in *ir.Instr, kind string) string {
	switch kind {
	case "invariant.group":
		if in.Op != ir.OpLoad && in.Op != ir.OpStore {
			return "is only for loads and stores"
		}
	case "noalias.addrspace":
		if in.Address() == nil && in.Op != ir.OpCall {
			return "is only for instructions that access memory"
		}
	case "mmra":
		if in.Address() == nil && in.Op != ir.OpFence && !in.IsCall() {
			return "is only for instructions that access memory"
		}
	case "nofree":
		if in.Op != ir.OpIntToPtr || !in.Type().IsPtr() {
			return "is only for an inttoptr"
		}
	case "captures":
		if in.Op != ir.OpStore || !in.AccessType().IsPtr() {
			return "is only for a store of a pointer"
		}
	case "memprof", "callsite", "callee_type", "alloc_token":
		if !in.IsCall() {
			return "is only for calls"
		}
	}
	return ""
}

// formProblem checks what a node must be like, whichever instruction it is attached to.
func formProblem(a ir.Attachment) string {
	n := a.Node
	switch a.Kind {
	case "tbaa":
		return accessTagProblem(n)
	case "alias.scope", "noalias":
		return scopeListProblem(n)
	case "nonnull", "nofree":
		if len(n.Fields) > 0 {
			return "needs an empty node, !{}"
		}
	case "noalias.addrspace":
		return rangeProblem(n, ir.I32, false)
	case "llvm.access.group":
		if !isAccessGroup(n) && !all(n.Fields, func(m ir.Metadata) bool { return isAccessGroup(asNode(m)) }) {
			return "needs a distinct !{}, or a list of them"
		}
	case "annotation":
		if len(n.Fields) == 0 || !all(n.Fields, isStringOrStrings) {
			return "needs one or more strings, or lists of strings"
		}
	case "captures":
		isComponent := func(m ir.Metadata) bool { return slices.Contains(captureComponents, asText(m)) }
		if len(n.Fields) == 0 || !all(n.Fields, isComponent) {
			return "needs one or more of the strings address, address_is_null, provenance and read_provenance"
		}
	case "callsite":
		if !isCallStack(n) {
			return "needs one or more integers"
		}
	case "memprof":
		if len(n.Fields) == 0 || !all(n.Fields, isAllocationProfile) {
			return `needs one or more nodes of the form !{CALL STACK, !"kind"}`
		}
	case "mmra":
		if !isPairOfStrings(n) && !all(n.Fields, isPairOfStrings) {
			return "needs a pair of strings, or a list of such pairs"
		}
	case "alloc_token":
		if len(n.Fields) != 2 || !isString(member(n, 0)) || asInt(member(n, 1)) == nil {
			return "needs a string and an integer"
		}
	}
	return ""
}

func onlyI64(n *ir.Node) *ir.Const {
	k := asInt(member(n, 0))
	if k == nil || k.Typ != ir.I64 || len(n.Fields) != 1 {
		return nil
	}
	return k
}

func isAccuracy(n *ir.Node) bool {
	k, _ := asValue(member(n, 0)).(*ir.Const)
	if k == nil || k.Kind != ir.ConstFloat || k.Typ != ir.Float || len(n.Fields) != 1 {
		return false
	}
	accuracy := math.Float32frombits(uint32(k.Lo))
	return accuracy > 0 && accuracy <= math.MaxFloat32
}

func isAccessGroup(n *ir.Node) bool {
	return n != nil && (isMissing(n) || n.Distinct && len(n.Fields) == 0)
}

func isStringOrStrings(m ir.Metadata) bool {
	return isString(m) || asNode(m) != nil && all(asNode(m).Fields, isString)
}

func isPairOfStrings(m ir.Metadata) bool {
	n := asNode(m)
	return n != nil && len(n.Fields) == 2 && all(n.Fields, isString)
}

func isCallStack(n *ir.Node) bool {
	return n != nil && len(n.Fields) > 0 && all(n.Fields, func(m ir.Metadata) bool { return asInt(m) != nil })
}

func isAllocationProfile(m ir.Metadata) bool {
	n := asNode(m)
	return isCallStack(asNode(member(n, 0))) && isString(member(n, 1))
}

// rangeProblem checks a list of half-open ranges of a type. They are in signed order, with gaps between.
func rangeProblem(n *ir.Node, t *ir.Type, mayBeFull bool) string {
	if len(n.Fields) == 0 || len(n.Fields)%2 != 0 {
		return "needs pairs of bounds"
	}
	var bounds []*big.Int
	for _, f := range n.Fields {
		bound := asInt(f.Value)
		if bound == nil || bound.Typ != t {
			return phrase("needs integer bounds of the type %s", t)
		}
		bounds = append(bounds, bound.Signed())
	}
	for i := 0; i < len(bounds); i += 2 {
		low, high := bounds[i], bounds[i+1]
		isFull := mayBeFull && len(bounds) == 2 && low.Cmp(big.NewInt(-1)) == 0
		if low.Cmp(high) == 0 && !isFull {
			return "needs bounds that differ"
		}
	}
	if len(bounds) == 2 {
		return ""
	}
	// Only the last range can wrap around, and then it must stop short of the first.
	last := len(bounds) - 1
	wraps := bounds[last].Cmp(bounds[last-1]) < 0
	for i := 1; i < last; i++ {
		if bounds[i].Cmp(bounds[i-1]) <= 0 || wraps && bounds[last].Cmp(bounds[0]) >= 0 {
			return "needs ranges in rising signed order, which neither overlap nor touch"
		}
	}
	return ""
}

// profileProblem checks !prof on an instruction.
func profileProblem(in *ir.Instr, n *ir.Node) string {
	switch asText(member(n, 0)) {
	case "branch_weights":
		return weightsProblem(in, n)
	case "VP":
		if !in.IsCall() || len(n.Fields) < 3 || len(n.Fields)%2 == 0 {
			return "of the kind VP is for calls, and has a kind, a total and pairs of numbers"
		}
	case "unknown":
		if len(n.Fields) != 2 || asText(member(n, 1)) == "" {
			return "of the kind unknown needs the name of a pass"
		}
	default:
		return `must begin with !"branch_weights" or !"VP"`
	}
	return ""
}

func weightsProblem(in *ir.Instr, n *ir.Node) string {
	weights := n.Fields[1:]
	if isString(member(n, 1)) { // says where they come from
		weights = weights[1:]
	}
	edges := 0
	for range in.Succs() {
		edges++
	}
	switch {
	case in.Op == ir.OpSelect:
		edges = 2
	case in.Op == ir.OpCall || in.Op == ir.OpInvoke && len(weights) == 1:
		edges = 1
	case edges == 0:
		return "has branch weights, but this is no branch, select or call"
	}
	switch {
	case len(weights) != edges:
		return phrase("has %s for %s", count(len(weights), "branch weight"), count(edges, "edge"))
	case !all(weights, func(m ir.Metadata) bool { return asInt(m) != nil }):
		return "needs integers as its branch weights"
	}
	return ""
}
