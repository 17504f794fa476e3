package prove

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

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
