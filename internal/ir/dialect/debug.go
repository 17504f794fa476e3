package dialect

import (
	"slices"
	"strings"

	"github.com/llir/llvm/asm/enum"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// StripDebugInfo removes the debug records and locations, and every use of a specialised node.
func (c *Copy) StripDebugInfo() {
	m, found := c.Module, false
	plain := func(a ir.Attachment) bool { return a.Node.Kind == "" }
	for g := range m.Symbols() {
		link := g.Link()
		link.Meta = filter(link.Meta, plain, &found)
		f, ok := g.(*ir.Func)
		if !ok {
			continue
		}
		for in := range f.Instrs() {
			in.Meta, in.Loc = filter(in.Meta, plain, &found), nil
			if in.Op == ir.OpDebug {
				c.journal.Erase(in)
			}
		}
		if strings.HasPrefix(f.Name(), "llvm.dbg.") {
			c.journal.EraseSymbol(f)
		}
	}
	m.Named = filter(m.Named, func(named ir.NamedNodes) bool {
		return !slices.ContainsFunc(named.Nodes, func(n *ir.Node) bool { return n.Kind != "" })
	}, &found)
	for _, n := range m.Nodes() {
		if n.Kind == "" {
			stripSpecialised(n)
		}
	}
	c.dropUnusedNodes()
	if found {
		c.Omit("debug info", "")
	}
}

func stripSpecialised(n *ir.Node) {
	n.Fields = slices.DeleteFunc(n.Fields, func(f ir.Field) bool {
		child, ok := f.Value.(*ir.Node)
		if ok && child.ID == ir.Inline && child.Kind == "" {
			stripSpecialised(child)
		}
		return ok && child.Kind != ""
	})
}

// filter returns the items that pass a test, and sets *dropped if any does not.
func filter[S ~[]T, T any](items S, keep func(T) bool, dropped *bool) S {
	kept := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
	*dropped = *dropped || len(kept) < len(items)
	return kept
}

// UsedNodes returns the nodes that can be reached from the code or from named metadata, inline
// ones included. Except along a cycle, each comes after those that it refers to.
func UsedNodes(m *ir.Module) []*ir.Node {
	type frame struct {
		node *ir.Node
		next int
	}
	var order []*ir.Node
	seen := map[*ir.Node]bool{}
	visit := func(root ir.Metadata) {
		for stack := []frame{{node: &ir.Node{Fields: []ir.Field{{Value: root}}}}}; ; {
			top := &stack[len(stack)-1]
			if top.next == len(top.node.Fields) {
				if len(stack) == 1 {
					return
				}
				order, stack = append(order, top.node), stack[:len(stack)-1]
				continue
			}
			child, _ := top.node.Fields[top.next].Value.(*ir.Node)
			top.next++
			if child != nil && !seen[child] {
				seen[child], stack = true, append(stack, frame{node: child})
			}
		}
	}
	for _, named := range m.Named {
		for _, n := range named.Nodes {
			visit(n)
		}
	}
	for g := range m.Symbols() {
		for _, a := range g.Link().Meta {
			visit(a.Node)
		}
		if f, ok := g.(*ir.Func); ok {
			for in := range f.Instrs() {
				visitMetadata(in, visit)
			}
		}
	}
	return order
}

func visitMetadata(in *ir.Instr, visit func(ir.Metadata)) {
	if in.Loc != nil {
		visit(in.Loc)
	}
	for _, a := range in.Meta {
		visit(a.Node)
	}
	for _, v := range in.Operands() {
		if meta, ok := v.(*ir.MetaValue); ok {
			visit(meta.Metadata)
		}
	}
	if in.Op == ir.OpDebug {
		for _, arg := range in.Debug().Args {
			visit(arg)
		}
	}
}

func (c *Copy) dropUnusedNodes() {
	used := map[*ir.Node]bool{}
	for _, n := range UsedNodes(c.Module) {
		used[n] = true
	}
	nodes := c.Module.Nodes()
	for _, n := range nodes {
		if next := nodes[len(nodes)-1].ID + 1; !used[n] {
			c.journal.Apply(ir.PlaceNode{Node: n, NextID: next})
		}
	}
}

// oldFields lists the fields that both LLVM 14 and llir/llvm know, for each kind of node.
var oldFields = map[string]string{
	"DIArgList": "", "DIExpression": "",
	"DIBasicType":   "tag name size align encoding flags",
	"DICommonBlock": "scope declaration name file line",
	"DICompileUnit": "language file producer isOptimized flags runtimeVersion splitDebugFilename emissionKind enums " +
		"retainedTypes globals imports macros dwoId splitDebugInlining debugInfoForProfiling nameTableKind rangesBaseAddress sysroot sdk",
	"DICompositeType": "tag name scope file line baseType size align offset flags elements runtimeLang vtableHolder " +
		"templateParams identifier discriminator dataLocation associated allocated rank annotations",
	"DIDerivedType":              "tag name scope file line baseType size align offset flags extraData dwarfAddressSpace annotations",
	"DIEnumerator":               "name value isUnsigned",
	"DIFile":                     "filename directory checksumkind checksum source",
	"DIGlobalVariable":           "name scope linkageName file line type isLocal isDefinition templateParams declaration align annotations",
	"DIGlobalVariableExpression": "var expr",
	"DIImportedEntity":           "tag scope entity file line name elements",
	"DILabel":                    "scope name file line",
	"DILexicalBlock":             "scope file line column",
	"DILexicalBlockFile":         "scope file discriminator",
	"DILocalVariable":            "scope name arg file line type flags align annotations",
	"DILocation":                 "line column scope inlinedAt isImplicitCode",
	"DIMacro":                    "type line name value",
	"DIMacroFile":                "type line file nodes",
	"DIModule":                   "scope name configMacros includePath apinotes file line isDecl",
	"DINamespace":                "scope name exportSymbols",
	"DIObjCProperty":             "name file line setter getter attributes type",
	"DIStringType":               "tag name stringLength stringLengthExpression stringLocationExpression size align encoding",
	"DISubprogram": "scope name linkageName file line type isLocal isDefinition scopeLine containingType virtuality " +
		"virtualIndex thisAdjustment flags spFlags isOptimized unit templateParams declaration retainedNodes thrownTypes annotations",
	"DISubrange":               "count lowerBound upperBound stride",
	"DISubroutineType":         "flags cc types",
	"DITemplateTypeParameter":  "name type defaulted",
	"DITemplateValueParameter": "tag name type value defaulted",
	"GenericDINode":            "tag header operands",
}

// knows reports whether one of llir's parsers of keywords, which panic, takes a word.
func knows[T any](parse func(string) T, word string) (ok bool) {
	defer func() { ok = recover() == nil }()
	parse(word)
	return
}

// oldOperations are those that LLVM 14 allows in a DIExpression.
const oldOperations = " LLVM_fragment LLVM_convert LLVM_arg LLVM_tag_offset LLVM_entry_value LLVM_implicit_pointer constu consts " +
	"plus_uconst plus minus mul div mod or and xor shl shr shra deref deref_size xderef lit0 not dup over swap " +
	"push_object_address stack_value "

func isOldWord(word string) bool {
	switch prefix := func(p string) bool { return strings.HasPrefix(word, p) }; {
	case prefix("DW_OP_"):
		return strings.Contains(oldOperations, " "+word[len("DW_OP_"):]+" ")
	case prefix("DW_TAG_"):
		return knows(enum.DwarfTagFromString, word) && word != "DW_TAG_template_alias"
	case prefix("DW_ATE_"):
		return knows(enum.DwarfAttEncodingFromString, word)
	case prefix("DW_LANG_"):
		return knows(enum.DwarfLangFromString, word)
	case prefix("DW_CC_"):
		return knows(enum.DwarfCCFromString, word)
	case prefix("DIFlag"):
		return knows(enum.DIFlagFromString, word)
	case prefix("DISPFlag"):
		return knows(enum.DISPFlagFromString, word)
	}
	return word != "Apple" // a kind of name table
}

// debugSince has the kinds of node, fields and words that are known beyond those above, with the
// version that added each. Whatever is in neither place is taken to be newer than any older LLVM.
var debugSince = map[string]int{
	"DIGenericSubrange": 15, "DISubprogram.targetFuncName": 15,
	"DIAssignID": 16, "DW_LANG_C17": 16, "DW_LANG_C_plus_plus_17": 16, "DW_LANG_C_plus_plus_20": 16,
	"Apple": 17, "DW_OP_eq": 17, "DW_OP_ne": 17, "DW_OP_gt": 17, "DW_OP_ge": 17, "DW_OP_lt": 17, "DW_OP_le": 17,
	"DW_TAG_template_alias": 19, "DW_OP_LLVM_extract_bits_sext": 19, "DW_OP_LLVM_extract_bits_zext": 19,
	"DIBasicType.num_extra_inhabitants": 20, "DICompositeType.num_extra_inhabitants": 20, "DICompositeType.specification": 20,
	"DISubrangeType": 21, "DIFixedPointType": 21, "DICompositeType.enumKind": 21, "DICompositeType.bitStride": 21,
	"DILocation.atomGroup": 21, "DILocation.atomRank": 21, "DISubprogram.keyInstructions": 21,
	"DILabel.column": 21, "DILabel.isArtificial": 21, "DILabel.coroSuspendIdx": 21,
}

func (a *ager) hasNewer(name string) bool {
	since, ok := debugSince[name]
	return ok && a.version >= since
}

func (a *ager) hasWord(word string) bool { return isOldWord(word) || a.hasNewer(word) }

// ageMetadata leaves the metadata as the version would have it.
func (a *ager) ageMetadata() {
	for f := range a.Module.Definitions() {
		for in := range f.Instrs() {
			if a.version < 16 && in.Meta.Get("DIAssignID") != nil {
				in.Meta = in.Meta.Keep(func(kind string) bool { return kind != "DIAssignID" })
				a.Omit("debug info", "assignment tracking")
			}
			if in.Op == ir.OpDebug {
				a.ageRecord(in)
			}
		}
	}
	for g := range a.Module.Globals() {
		g.Meta = slices.DeleteFunc(g.Meta, func(each ir.Attachment) bool { return a.isNameless(each.Node) })
	}
	for _, flag := range a.Module.NamedNodes("llvm.module.flags") {
		if v, ok := flag.Fields[0].Value.(ir.MDValue); ok && a.version < 15 && asm.Operand(v.Value) == "8" {
			flag.Fields[0].Value = ir.MDValue{Value: ir.NewInt(ir.I32, 7)} // "take the least" was "take the greatest"
		}
	}
	for _, n := range UsedNodes(a.Module) {
		if !a.ageNode(n) {
			a.StripDebugInfo()
			return
		}
	}
	a.dropUnusedNodes()
}

// isNameless reports whether n describes a global with no name, as clang now does for string literals.
func (a *ager) isNameless(n *ir.Node) bool {
	nameless := a.version < 15 && n.Is("DIGlobalVariableExpression") && n.Child("var").Text("name") == ""
	if nameless {
		a.Omit("debug info", "string literals")
	}
	return nameless
}

func (a *ager) ageRecord(in *ir.Instr) {
	r := *in.Debug()
	if r.Kind == "assign" && a.version < 16 || r.Kind == "declare_value" {
		a.Omit("debug info", "assignment tracking")
		r.Kind, r.Args = "value", r.Args[:3:3]
	}
	if e := r.Expression(); e != nil && slices.ContainsFunc(e.Fields, func(f ir.Field) bool {
		word, _ := f.Value.(ir.MDWord)
		return !a.hasWord(string(word))
	}) {
		a.Omit("debug info", "values with newer expressions")
		r.Args = []ir.Metadata{&ir.Node{ID: ir.Inline}, r.Args[1], &ir.Node{ID: ir.Inline, Kind: "DIExpression"}}
	}
	if a.version < 19 || r.Intrinsic != nil {
		sig := ir.FuncOf(ir.Void, slices.Repeat([]*ir.Type{ir.MetadataType}, len(r.Args)), false)
		r.Intrinsic, _ = a.declare("llvm.dbg."+r.Kind, sig).(*ir.Func)
	}
	in.Extra = &ir.Extra{Debug: &r}
}

// ageNode drops the newer parts of a node, and reports whether what is left will do.
func (a *ager) ageNode(n *ir.Node) bool {
	if n.Kind == "" {
		if a.version < 19 && len(n.Fields) > 1 && n.Fields[0].Value == ir.Metadata(ir.MDString("branch_weights")) && n.Fields[1].Value == ir.Metadata(ir.MDString("expected")) {
			n.Fields = slices.Delete(n.Fields, 1, 2)
			a.Omit("metadata", "the origin of branch weights")
		}
		n.Fields = slices.DeleteFunc(n.Fields, func(f ir.Field) bool {
			child, _ := f.Value.(*ir.Node)
			return a.isNameless(child)
		})
		return true
	}
	names, ok := oldFields[n.Kind]
	if !ok && !a.hasNewer(n.Kind) {
		a.Omit("debug info", "all of it, for want of "+n.Kind)
		return false
	}
	n.Fields = slices.DeleteFunc(n.Fields, func(f ir.Field) bool {
		newer := f.Name != "" && !strings.Contains(" "+names+" ", " "+f.Name+" ") && !a.hasNewer(n.Kind) && !a.hasNewer(n.Kind+"."+f.Name)
		if newer {
			a.Omit("debug info", f.Name+":")
		}
		return newer
	})
	for i, f := range n.Fields {
		if word, ok := f.Value.(ir.MDWord); ok {
			if a.version < 18 && word == "DW_TAG_variable" && n.Is("DIDerivedType") {
				word = "DW_TAG_member" // a static member, as DWARF 4 has it
			}
			n.Fields[i].Value = a.ageWords(string(word))
			if n.Fields[i].Value == nil {
				a.Omit("debug info", "all of it, for want of "+string(word))
				return false
			}
		}
	}
	if retained := n.Child("retainedNodes"); a.version < 17 && retained != nil && len(retained.Fields) > 0 {
		dropped := false
		retained.Fields = filter(retained.Fields, func(f ir.Field) bool {
			child, _ := f.Value.(*ir.Node)
			return child.Is("DILocalVariable") || child.Is("DILabel")
		}, &dropped)
		if dropped {
			a.Omit("debug info", "imports and types inside functions")
		}
	}
	return !n.Is("DICompileUnit") || n.Get("language") != nil
}

// nearestWords has what LLVM 14 wrote in place of some newer words.
var nearestWords = map[string]string{
	"DW_LANG_C17": "DW_LANG_C11", "DW_LANG_C_plus_plus_17": "DW_LANG_C_plus_plus_14", "DW_LANG_C_plus_plus_20": "DW_LANG_C_plus_plus_14",
	"DW_TAG_template_alias": "DW_TAG_typedef", "Apple": "None",
}

// ageWords returns a field's word, or its flags, as the version knows them, or nil.
func (a *ager) ageWords(text string) ir.Metadata {
	var kept []string
	for word := range strings.SplitSeq(text, "|") {
		word = strings.TrimSpace(word)
		if a.hasWord(word) {
			kept = append(kept, word)
			continue
		}
		a.Omit("debug info", word)
		if nearestWords[word] != "" {
			return ir.MDWord(nearestWords[word])
		} else if !strings.Contains(word, "Flag") {
			return nil
		}
	}
	if kept == nil {
		return ir.MDWord("0")
	}
	return ir.MDWord(strings.Join(kept, " | "))
}
