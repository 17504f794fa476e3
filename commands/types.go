package commands

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/view"
)

func typesCommand() *command {
	return &command{
		name: "types", group: groupLook, usage: "[@f | @g | %v | !N | TYPE]", maxArgs: many,
		flags: []flag{
			{name: "heap", help: "list only heap blocks"},
			{name: "yaml", help: "print one document for each allocation, in llvm-dimeta's schema"},
			{name: "node", help: "show the debug nodes of the variable and of its type"},
			{name: "retained", help: "list the types that each compile unit retains"},
			jsonFlag,
		},
		complete: completeAny(completeValues, completeSourceTypes),
		summary:  "list each global, stack slot and heap block with its type in the source",
		help: "The module must have been compiled with -g. A heap block gets the type of the pointer that receives it, " +
			"the number of its elements, and a warning if its size does not fit; `why` shows the reasoning. " +
			"`types @f` lists one function. `types %v` and `types @g` describe one allocation, or the type of any other value. " +
			"`types !N` and `types struct packet` show a definition.",
		example: "types\n;! compile with -g",
		run:     types,
	}
}

func (c *call) sourceTypes() *ditype.Analysis {
	a := ditype.NewAnalysis(c.module(), c.registeredAllocators())
	a.Source = c.sourceLines()
	return a
}

func completeSourceTypes(l *Lab, word string, _ []string) []string {
	if word == "" || strings.ContainsAny(word[:1], "%@!-") {
		return nil
	}
	return slices.Sorted(ditype.NewTable(l.session.Module()).Names())
}

// needDebugInfo fails unless the module describes its variables and types.
func (c *call) needDebugInfo() error {
	units := c.module().NamedNodes("llvm.dbg.cu")
	isReduced := func(unit *ir.Node) bool {
		return unit.Get("emissionKind") != nil && unit.Text("emissionKind") != "FullDebug"
	}
	switch {
	case len(units) == 0:
		return c.name().errorf("the module has no debug information, which is where source types are; compile with -g")
	case !slices.ContainsFunc(units, func(unit *ir.Node) bool { return !isReduced(unit) }):
		return c.name().errorf("the module's debug information has lines but no types; compile with -g")
	}
	return nil
}

func types(c *call) error {
	if c.has("yaml") && c.has("json") {
		return c.name().errorf("give --yaml or --json, not both")
	}
	if err := c.needDebugInfo(); err != nil {
		return err
	}
	a := c.sourceTypes()
	switch {
	case c.has("retained") && len(c.args) > 0:
		return c.usageError(c.args[0], "--retained lists every compile unit, and takes no name")
	case c.has("retained"):
		return c.showRetained(a.Table)
	case len(c.args) == 0:
		return c.showAllocations(a, a.All(), false)
	}
	thing, err := c.thing(c.args, nil)
	if err != nil {
		if strings.ContainsAny(c.args[0].text[:1], "%@") || ir.OpcodeByName(c.args[0].text) != ir.OpInvalid {
			return err
		}
		t, err := c.sourceType(a.Table, joinArgs(c.args))
		if err != nil {
			return err
		}
		return c.showType(a.Table, "", []ditype.Candidate{{Type: t}})
	}
	return c.typesOfThing(a, thing)
}

func (c *call) typesOfThing(a *ditype.Analysis, thing ir.Named) error {
	whole := joinArgs(c.args)
	if al := a.Of(thing); al != nil {
		return c.showAllocations(a, []*ditype.Allocation{al}, true)
	}
	var candidates []ditype.Candidate
	switch v := thing.(type) {
	case *ir.Func:
		if !v.IsDeclaration() {
			return c.showAllocations(a, a.In(v), false)
		}
		if n := v.Meta.Get("dbg"); n != nil {
			candidates = []ditype.Candidate{{Type: a.Table.Of(n), Name: n.Text("name")}}
		}
	case *ir.Block:
		return whole.errorf("%s is a block, and has no type in the source", ir.Ref(v))
	case ir.Local:
		candidates = a.TypesOf(v)
	}
	if len(candidates) > 0 {
		if in, ok := thing.(*ir.Instr); ok && in.Callee() != nil && in.Type().IsPtr() {
			c.note("%s is not known to allocate; if it does, say so: allocator %[1]s", ir.Ref(in.Callee()))
		}
		return c.showType(a.Table, whole.text, candidates)
	}
	err := whole.errorf("%s is no allocation, and the debug information gives it no type", whole.text)
	if in, ok := thing.(*ir.Instr); ok && in.Callee() != nil {
		return err.WithHint("if %s allocates memory, say so: allocator %[1]s", ir.Ref(in.Callee()))
	}
	return err
}

// sourceType returns the type that a name from the source, or a debug node such as !12, stands for.
func (c *call) sourceType(tb *ditype.Table, name arg) (*ditype.Type, error) {
	if digits, isNode := strings.CutPrefix(name.text, "!"); isNode {
		id, err := strconv.Atoi(digits)
		if err != nil || c.module().Node(id) == nil {
			return nil, name.errorf("the module has no node %s", name.text)
		}
		if t := tb.Of(c.module().Node(id)); t.Kind != ditype.Unknown {
			return t, nil
		}
		return nil, name.errorf("%s describes no type, variable or function", name.text)
	}
	text := strings.Join(strings.Fields(name.value()), " ")
	found := tb.Lookup(text)
	switch len(found) {
	case 0:
		err := name.errorf("the debug information has no type named %s", text)
		err.Notes = []string{"a compiler leaves out the types that nothing uses, unless given -fno-eliminate-unused-debug-types"}
		return nil, err.Suggest("", text[strings.LastIndexAny(text, " :")+1:], tb.Names())
	case 1:
		return found[0], nil
	}
	err := name.errorf("%d types are named %s", len(found), text).WithHint("give its name in full, or its node as listed")
	for _, t := range found[:min(len(found), maxListed)] {
		if line := t.Node.SourceLine(); t.Node != nil {
			err.Notes = append(err.Notes, fmt.Sprintf("!%d  %s  (%s:%d)", t.Node.ID, t, line.File, line.Line))
		}
	}
	return nil, err
}

func (c *call) showYAML(text string, err error) error {
	if err != nil {
		return c.name().errorf("%v", err).WithHint("narrow it to a function, or use --json, which describes each record once")
	}
	c.show(view.Raw{Text: text})
	return nil
}

func (c *call) showAllocations(a *ditype.Analysis, list []*ditype.Allocation, inDetail bool) error {
	total := len(list)
	if !inDetail {
		list = slices.DeleteFunc(list, func(al *ditype.Allocation) bool {
			return al.Storage != ditype.Heap && (c.has("heap") || al.Type == nil)
		})
	}
	switch {
	case c.has("yaml"):
		for _, al := range list {
			if al.Type == nil {
				c.note("%s has no document: %s", valueName(al.Value), strings.Join(al.Notes, "; "))
			}
		}
		return c.showYAML(a.YAML(list))
	case c.has("json"):
		return report(c, newTypesReport(a.Table, list), nil)
	case c.has("node"):
		c.show(allocationNodes(list))
	case inDetail:
		c.show(allocationDetail(a.Table, list[0]))
	case len(list) == 0:
		c.show(view.Textf(view.Note, "no allocations"))
	default:
		c.show(allocationTable(list))
	}
	if left := total - len(list); left > 0 && !c.has("heap") && !c.has("node") {
		c.show(view.Textf(view.Note, "Not listed: %d that no source variable stands behind, such as temporaries.", left))
	}
	return nil
}

// valueName returns words that name a global or an instruction to any command.
func valueName(v ir.Value) string {
	in, ok := v.(*ir.Instr)
	switch {
	case !ok:
		return asm.Operand(v)
	case in.Type() == ir.Void:
		return ir.Ref(in.Func()) + ":" + placeOf(in)
	}
	return ir.Ref(in.Func()) + ":" + ir.Ref(in)
}

func sourcePlace(p ditype.Place) string {
	switch {
	case p.File == "":
		return ""
	case p.Line == 0:
		return filepath.Base(p.File)
	}
	return filepath.Base(p.File) + ":" + strconv.Itoa(p.Line)
}

// declarationOf spells an allocation's type: a variable with its name, a block as its pointer.
func declarationOf(al *ditype.Allocation) string {
	switch {
	case al.Type == nil:
		return "?"
	case al.Storage != ditype.Heap:
		return al.Type.Declare(al.Name)
	case len(al.Candidates) > 1:
		var spellings []string
		for _, candidate := range al.Candidates {
			spellings = append(spellings, candidate.Type.Telling().String())
		}
		return strings.Join(spellings, " or ")
	}
	return al.Type.Telling().String()
}

// remarkOn says in a few words who allocates a block, for whom, and how much.
func remarkOn(al *ditype.Allocation) string {
	var parts []string
	if al.Storage == ditype.Heap && al.Name != "" {
		parts = append(parts, al.Name+" = "+ditype.SourceName(al.Allocator))
	} else if al.Storage == ditype.Heap {
		parts = append(parts, ditype.SourceName(al.Allocator))
	}
	switch {
	case al.Count.Text == "1":
		parts = append(parts, "1 element")
	case al.Count.Text != "":
		parts = append(parts, al.Count.Text+" elements")
	case al.Storage == ditype.Heap && al.Bytes.Text != "":
		parts = append(parts, al.Bytes.Text+" bytes")
	}
	return strings.Join(parts, ", ")
}

func allocationTable(list []*ditype.Allocation) view.View {
	// One long template instance would otherwise widen every row.
	const widestName, widestType = 32, 72
	table := view.Table{Header: []string{"place", "storage", "value", "type", ""}, Rows: make([][]string, 0, len(list))}
	var remarks view.Group
	for _, al := range list {
		name, place := valueName(al.Value), sourcePlace(al.Place)
		if function, local, ok := strings.Cut(name, ":%"); len(function) > widestName && ok {
			name = function[:widestName] + "...:%" + local
		} else if len(function) > widestName {
			name = name[:widestName] + "..."
		}
		declaration := declarationOf(al)
		if len(declaration) > widestType {
			declaration = foldArguments(declaration)
		}
		table.Rows = append(table.Rows, []string{place, string(al.Storage), name, declaration, remarkOn(al)})
		if place == "" {
			place = name
		}
		for _, warning := range al.Warnings {
			remarks = append(remarks, view.Textf(view.Warning, "%s: warning: %s", place, warning))
		}
		if al.Storage == ditype.Heap && al.Element() == nil {
			remarks = append(remarks, view.Textf(view.Note, "%s: note: %s", place, strings.Join(al.Notes, "; ")))
		}
	}
	return append(view.Group{table}, remarks...)
}

// foldArguments writes template arguments as <...>.
func foldArguments(declaration string) string {
	var b strings.Builder
	depth := 0
	for _, r := range declaration {
		switch {
		case r == '<':
			depth++
			if depth == 1 {
				b.WriteString("<...>")
			}
		case r == '>' && depth > 0:
			depth--
		case depth == 0:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func allocationDetail(tb *ditype.Table, al *ditype.Allocation) view.View {
	var facts view.Table
	add := func(key, value string) {
		if value != "" {
			facts.Rows = append(facts.Rows, []string{key, value})
		}
	}
	add("value", valueName(al.Value))
	add("storage", string(al.Storage))
	if al.Place.Function != "" {
		add("place", sourcePlace(al.Place)+" in "+al.Place.Function)
	} else {
		add("place", sourcePlace(al.Place))
	}
	add("type", declarationOf(al))
	if al.Storage == ditype.Heap {
		add("allocator", ditype.SourceName(al.Allocator))
		add("receiver", al.Name)
	}
	add("bounds", strings.Join(al.Bounds, ", "))
	add("elements", al.Count.Text)
	add("bytes", al.Bytes.Text)
	return view.Group{facts, allocationRemarks(al), definitions(tb, al.Type)}
}

func allocationRemarks(al *ditype.Allocation) view.View {
	var remarks view.Group
	for _, warning := range al.Warnings {
		remarks = append(remarks, view.Textf(view.Warning, "warning: %s", warning))
	}
	for _, note := range al.Notes {
		remarks = append(remarks, view.Textf(view.Note, "note: %s", note))
	}
	return remarks
}

// definitions shows the typedefs on the way from t to its innermost type, and that type's definition.
func definitions(tb *ditype.Table, t *ditype.Type) view.View {
	var listing view.Listing
	for ; t != nil && t.Kind != ditype.Function; t = t.Elem {
		for _, line := range tb.Complete(t).Definition() {
			listing.Lines = append(listing.Lines, view.Line{Text: line, Source: true})
		}
		if t.Kind == ditype.Enum {
			break
		}
	}
	if len(listing.Lines) == 0 {
		return nil
	}
	return listing
}

func allocationNodes(list []*ditype.Allocation) view.View {
	var all view.Group
	for _, al := range list {
		nodes := typeNodes(al.Type)
		if al.Variable != nil {
			nodes = slices.Insert(nodes, 0, view.Line{Text: asm.Node(al.Variable)})
		}
		all = append(all, view.Listing{Title: valueName(al.Value) + ": " + declarationOf(al), Lines: nodes})
	}
	return all
}

// typeNodes lists the debug nodes from t inward, as far as a record or a basic type.
func typeNodes(t *ditype.Type) (lines []view.Line) {
	for ; t != nil; t = t.Elem {
		if t.Node != nil {
			lines = append(lines, view.Line{Text: asm.Node(t.Node)})
		}
	}
	return lines
}

// showType answers for a type, or for a value that is no allocation; subject is "" for the former.
func (c *call) showType(tb *ditype.Table, subject string, candidates []ditype.Candidate) error {
	switch {
	case c.has("yaml"):
		var list []*ditype.Type
		for _, candidate := range candidates {
			list = append(list, candidate.Type)
		}
		return c.showYAML(tb.TypesYAML(list))
	case c.has("json"):
		catalog := tb.NewCatalog()
		return report(c, valueTypesReport{subject, candidateRows(catalog, candidates), catalog.Entries()}, nil)
	}
	for _, candidate := range candidates {
		t := candidate.Type
		switch {
		case subject == "":
			c.show(view.Textf(view.Plain, "%s", t))
		case t.Kind == ditype.Function:
			c.show(view.Textf(view.Plain, "%s is %s", subject, t.Declare(candidate.Name)))
		default:
			c.show(view.Textf(view.Plain, "%s is %s, of type %s", subject, candidate.Name, t))
		}
		if c.has("node") {
			c.show(view.Listing{Lines: typeNodes(t)})
		} else {
			c.show(definitions(tb, t))
		}
	}
	return nil
}

func (c *call) showRetained(tb *ditype.Table) error {
	units := tb.Units()
	if c.has("yaml") {
		return c.showYAML(tb.UnitsYAML(units))
	}
	catalog := tb.NewCatalog()
	var data retainedReport
	var tree view.Tree
	for _, unit := range units {
		row := unitRow{unit.Name, []int{}}
		root := view.TreeNode{Label: unit.Name}
		for _, t := range unit.Retained {
			row.Retained = append(row.Retained, catalog.ID(t))
			root.Children = append(root.Children, view.TreeNode{Label: t.String(), Note: nodeName(t)})
		}
		if len(unit.Retained) == 0 {
			root.Note = "retains no types"
		}
		data.Units = append(data.Units, row)
		tree.Roots = append(tree.Roots, root)
	}
	data.Types = catalog.Entries()
	return report(c, data, tree)
}

func nodeName(t *ditype.Type) string {
	if t.Node == nil || t.Node.ID == ir.Inline {
		return ""
	}
	return "!" + strconv.Itoa(t.Node.ID)
}
