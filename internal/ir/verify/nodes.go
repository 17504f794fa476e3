package verify

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"irlab/internal/base/diag"
	"irlab/internal/base/parallel"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file checks the fields of debug nodes.

// nodeFields lists the fields that each kind of node has in any of LLVM 10 to 22. ! marks one that
// must be written, and !! one that cannot be null either. After a colon is what it holds: n a number,
// s a string, b true or false, w one of its wordFields, or a key of nodeClasses or of constantFamilies.
var nodeFields = map[string]string{
	"DILocation":    "line:n column:n !!scope:local inlinedAt:location isImplicitCode:b atomGroup:n atomRank:n",
	"DIAssignID":    "",
	"GenericDINode": "!tag:DW_TAG_ header:s operands",
	"DIFile":        "!filename:s !directory:s checksumkind:CSK_ checksum:s source:s",
	"DICompileUnit": `language:DW_LANG_ sourceLanguageName:DW_LNAME_ sourceLanguageVersion:n !!file:file producer:s isOptimized:b flags:s
		runtimeVersion:n splitDebugFilename:s emissionKind:w enums:tuple retainedTypes:tuple globals:tuple imports:tuple macros:tuple dwoId:n
		splitDebugInlining:b debugInfoForProfiling:b nameTableKind:w rangesBaseAddress:b sysroot:s sdk:s`,

	"DISubrange":        "count lowerBound upperBound stride",
	"DIGenericSubrange": "count lowerBound upperBound stride",
	"DIEnumerator":      "!name:s !value isUnsigned:b",
	"DIBasicType":       "tag:DW_TAG_ name:s size align:n encoding:DW_ATE_ flags:DIFlag num_extra_inhabitants:n dataSize:n",
	"DIFixedPointType":  "tag:DW_TAG_ name:s size align:n encoding:DW_ATE_ flags:DIFlag kind factor numerator denominator",
	"DIStringType":      "tag:DW_TAG_ name:s stringLength stringLengthExpression stringLocationExpression size align:n encoding:DW_ATE_",
	"DISubrangeType":    "name:s file:file line:n scope:scope baseType:type size align:n flags:DIFlag lowerBound upperBound stride bias",
	"DISubroutineType":  "flags:DIFlag cc:DW_CC_ !types:tuple",
	"DIDerivedType": `!tag:DW_TAG_ name:s file:file line:n scope:scope !baseType:type size align:n offset flags:DIFlag extraData dwarfAddressSpace:n
		annotations ptrAuthKey:n ptrAuthIsAddressDiscriminated:b ptrAuthExtraDiscriminator:n ptrAuthIsaPointer:b ptrAuthAuthenticatesNullValues:b`,
	"DICompositeType": `!tag:DW_TAG_ name:s file:file line:n scope:scope baseType:type size align:n offset flags:DIFlag elements:tuple
		runtimeLang:DW_LANG_ vtableHolder:type templateParams:tuple identifier:s discriminator dataLocation associated allocated rank
		annotations num_extra_inhabitants:n specification enumKind bitStride`,

	"DISubprogram": `scope:scope name:s linkageName:s file:file line:n type:signature isLocal:b isDefinition:b scopeLine:n containingType:type
		virtuality:DW_VIRTUALITY_ virtualIndex:n thisAdjustment flags:DIFlag spFlags:DISPFlag isOptimized:b unit:unit templateParams:tuple declaration retainedNodes:tuple
		thrownTypes:tuple annotations targetFuncName:s keyInstructions:b`,
	"DILexicalBlock":     "!!scope:local file:file line:n column:n",
	"DILexicalBlockFile": "!!scope:local file:file !discriminator:n",
	"DICommonBlock":      "!scope:scope declaration name:s file:file line:n",
	"DINamespace":        "!scope:scope name:s exportSymbols:b",
	"DIModule":           "!scope !name:s configMacros:s includePath:s apinotes:s sysroot:s isysroot:s file:file line:n isDecl:b",

	"DIGlobalVariable": `name:s scope:scope linkageName:s file:file line:n type:type isLocal:b isDefinition:b templateParams:tuple
		declaration align:n annotations`,
	"DIGlobalVariableExpression": "!var !expr",
	"DILocalVariable":            "!!scope:local name:s arg:n file:file line:n type:type flags:DIFlag align:n annotations",
	"DILabel":                    "!!scope:local !name:s !file:file !line:n column:n isArtificial:b coroSuspendIdx:n",

	"DITemplateTypeParameter":  "name:s !type:type defaulted:b",
	"DITemplateValueParameter": "tag:DW_TAG_ name:s type:type defaulted:b !value",
	"DIMacro":                  "!type:DW_MACINFO_ line:n !name:s value:s",
	"DIMacroFile":              "type:DW_MACINFO_ line:n !file:file nodes:tuple",
	"DIObjCProperty":           "name:s file:file line:n setter:s getter:s attributes:n type:type",
	"DIImportedEntity":         "!tag:DW_TAG_ !scope:scope entity file line:n name:s elements",
}

// A nodeClass is the kinds of node that a field may lead to.
type nodeClass struct {
	what  string
	kinds []string
}

var (
	typeKinds   = strings.Fields("DIDerivedType DICompositeType DIBasicType DISubroutineType DIStringType DISubrangeType DIFixedPointType")
	localScopes = strings.Fields("DISubprogram DILexicalBlock DILexicalBlockFile")
	nodeClasses = map[string]*nodeClass{
		"type":      {"a type", typeKinds},
		"local":     {"a DISubprogram or a block in one", localScopes},
		"scope":     {"a scope", slices.Concat(localScopes, typeKinds, strings.Fields("DIFile DICompileUnit DINamespace DIModule DICommonBlock"))},
		"file":      {"a DIFile", []string{"DIFile"}},
		"unit":      {"a DICompileUnit", []string{"DICompileUnit"}},
		"location":  {"a DILocation", []string{"DILocation"}},
		"signature": {"a DISubroutineType", []string{"DISubroutineType"}},
		"tuple":     {"a list, !{...}", []string{""}},
	}
)

type fieldRule struct {
	name, holds string
	class       *nodeClass
	marks       int // 1 if it is required, 2 if it cannot be null either
}

var fieldRules = sync.OnceValue(func() map[string][]fieldRule {
	all := map[string][]fieldRule{}
	for kind, fields := range nodeFields {
		all[kind] = nil
		for field := range strings.FieldsSeq(fields) {
			name, holds, _ := strings.Cut(strings.TrimLeft(field, "!"), ":")
			all[kind] = append(all[kind], fieldRule{name, holds, nodeClasses[holds], strings.Count(field, "!")})
		}
	}
	return all
})

// nodes checks every numbered node, and those written inside it.
func (c *checker) nodes() {
	const share = 4096
	chunks := slices.Collect(slices.Chunk(c.module.Nodes(), share))
	found := make([][]Finding, len(chunks))
	parallel.Each(len(chunks), parallel.Workers(len(chunks) > 1), func(own *checker, i int) bool {
		own.findings = nil
		for _, n := range chunks[i] {
			own.node(n, n)
		}
		found[i] = own.findings
		return true
	})
	c.findings = append(c.findings, slices.Concat(found...)...)
}

// node checks n, which is outer or is written inside it.
func (c *checker) node(n, outer *ir.Node) {
	before := len(c.findings)
	if rules, known := fieldRules()[n.Kind]; known {
		c.fields(n, rules)
		c.fieldCombinations(n)
	} else if n.Kind == "DIExpression" {
		c.expression(n)
	} else if n.Kind == "DIArgList" {
		c.reportAt(diag.Pos{}, wrong(-1, "a DIArgList can stand only in a debug record").as(Metadata).tolerate())
	} else if n.Kind != "" && n.Kind != asm.Undefined {
		c.unknown("node", n.Kind, append(slices.Collect(maps.Keys(nodeFields)), "DIExpression"))
	}
	for _, f := range c.findings[before:] {
		note((*reported)(f.Err), "in %s", clip(asm.Node(outer)))
	}
	for _, f := range n.Fields {
		if inner, ok := f.Value.(*ir.Node); ok && inner.ID == ir.Inline {
			c.node(inner, outer)
		}
	}
}

// unknown reports a name that is a typo if it is close to a known one, and may otherwise be a newer LLVM's.
func (c *checker) unknown(what, name string, known []string) {
	near := diag.Nearest(name, slices.Values(known))
	if near != "" && max(len(near)-len(name), len(name)-len(near)) <= 1 {
		c.errorAt(diag.Pos{}, Metadata, "debug info has no %s %s", what, clip(name)).WithHint("did you mean %s?", near)
		return
	}
	c.reportAt(diag.Pos{}, wrong(-1, "LLVM 10 to 22 have no such %s as %s", what, clip(name)).as(Metadata).tolerate())
}

func (c *checker) fields(n *ir.Node, rules []fieldRule) {
	var seen uint64
	for _, f := range n.Fields {
		switch i := slices.IndexFunc(rules, func(r fieldRule) bool { return r.name == f.Name }); {
		case f.Name == "":
			c.errorAt(diag.Pos{}, Metadata, "each field of a %s is written NAME: VALUE", n.Kind)
			return
		case i < 0:
			var names []string
			for _, r := range rules {
				names = append(names, r.name)
			}
			c.unknown("field", f.Name, names)
		case seen&(1<<i) != 0:
			c.errorAt(diag.Pos{}, Metadata, "%s has the field %s twice", n, f.Name)
		default:
			seen |= 1 << i
			c.field(n, &rules[i], f.Value)
		}
	}
	for i := range rules {
		if rules[i].marks > 0 && seen&(1<<i) == 0 {
			c.errorAt(diag.Pos{}, Metadata, "%s lacks the field %s, which every %s needs", n, rules[i].name, n.Kind)
		}
	}
	if !n.Distinct && (n.Kind == "DICompileUnit" || n.Kind == "DIAssignID" || n.Kind == "DISubprogram" && isDefinition(n)) {
		c.errorAt(diag.Pos{}, Metadata, "%s must be distinct", n).WithHint("write distinct !%s(...)", n.Kind)
	}
}

// isDefinition reports whether a DISubprogram describes a body, as it does unless it says otherwise.
func isDefinition(subprogram *ir.Node) bool {
	if subprogram.Get("spFlags") == nil {
		return subprogram.Text("isDefinition") != "false"
	}
	return strings.Contains(subprogram.Text("spFlags"), "DISPFlagDefinition")
}

func (c *checker) field(n *ir.Node, rule *fieldRule, value ir.Metadata) {
	word, _ := value.(ir.MDWord)
	want := ""
	switch {
	case value == nil && rule.marks == 2:
		c.errorAt(diag.Pos{}, Metadata, "the %s of %s cannot be null", rule.name, n)
	case rule.class != nil:
		child := asNode(value)
		if child == nil && value != nil && !strings.HasPrefix(string(word), "!") && asValue(value) == nil {
			want = "a node"
		} else if child != nil && !slices.Contains(rule.class.kinds, child.Kind) {
			c.wrongChild(n, rule, child)
		}
	case rule.holds == "n":
		limit := fieldLimit(n.Kind, rule.name)
		if !isNumber(string(word)) {
			want = "a number, 0 or more"
		} else if len(word) > 4 && limit != 0 && number(string(word)) > limit {
			want = phrase("at most %d", limit)
		}
	case rule.holds == "s" && !isString(value):
		want = "a string in quotes"
	case rule.holds == "b" && word != "true" && word != "false":
		want = "true or false"
	case rule.holds == "w" && !isNumber(string(word)) && !slices.Contains(wordFields[rule.name], string(word)):
		want = "one of " + strings.Join(wordFields[rule.name], ", ")
	case len(rule.holds) > 1:
		c.constantName(n, rule.name, rule.holds, word)
	}
	if want != "" {
		c.errorAt(diag.Pos{}, Metadata, "the %s of %s must be %s", rule.name, n, want)
	}
}

func (c *checker) wrongChild(n *ir.Node, rule *fieldRule, child *ir.Node) {
	if _, known := nodeFields[child.Kind]; known {
		c.warnAt(diag.Pos{}, DebugInfo, "the %s of %s must be %s, and %s is a %s", rule.name, n, rule.class.what, child, child.Kind)
	} else if child.Kind == "" {
		c.warnAt(diag.Pos{}, DebugInfo, "the %s of %s must be %s, and %s is a list", rule.name, n, rule.class.what, child)
	}
}
