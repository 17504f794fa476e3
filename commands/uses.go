package commands

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/view"
)

func usesCommand() *command {
	return &command{
		name: "uses", group: groupLook, usage: "THING", minArgs: 1, maxArgs: many, flags: []flag{dotFlag, jsonFlag},
		complete: completeAny(completeValues, completeBlocks),
		summary:  "show where a value, block or global is defined, and what uses it",
		help:     "Debug records are not uses. A notebook also draws the operands that the definition is made from.",
		example:  "uses %ab\nuses @total",
		run:      uses,
	}
}

type usesReport struct {
	Value      string   `json:"value"`
	Definition useRow   `json:"definition"`
	Uses       []useRow `json:"uses"`
}

// A useRow is an instruction with its place, or the definition of something else.
type useRow struct {
	Function string `json:"function,omitempty"`
	Block    string `json:"block,omitempty"`
	Code     string `json:"code"`

	place string
}

func describe(v ir.Named) useRow {
	switch v := v.(type) {
	case *ir.Instr:
		return useRow{v.Func().Name(), blockName(v.Block()), asm.Brief(v), ir.Ref(v.Func()) + ":" + blockName(v.Block())}
	case *ir.Block:
		return useRow{v.Func().Name(), blockName(v), blockName(v) + ":", "block of " + ir.Ref(v.Func())}
	case *ir.Param:
		return useRow{Function: v.Func().Name(), Code: asm.Value(v), place: "parameter of " + ir.Ref(v.Func())}
	case *ir.Func:
		return useRow{Code: asm.Header(v), place: "function"}
	case *ir.Global:
		return useRow{Code: view.Shorten(asm.Global(v), 200), place: "global"}
	}
	return useRow{Code: asm.Value(v), place: "not yet defined"}
}

func (r useRow) node(role string) view.Node {
	return view.Node{Title: r.place, Role: role, Lines: []view.Line{{Text: r.Code}}}
}

func uses(c *call) error {
	thing, err := c.thing(c.args, nil)
	if err != nil {
		return err
	}
	data, graph, tree := c.defUse(thing)
	if c.has("dot") {
		return report(c, data, graph.DOT())
	}
	return report(c, data, view.Picture{Figure: graph, Twin: tree})
}

// defUse describes a value's definition and uses, as data, as a picture and as text.
func (l *Lab) defUse(v ir.Named) (usesReport, view.Graph, view.Tree) {
	data := usesReport{Value: ir.Ref(v), Definition: describe(v), Uses: []useRow{}}
	var instrs []*ir.Instr
	var globals []ir.GlobalValue
	if local, ok := v.(ir.Local); ok {
		instrs = usersOf(local)
	} else {
		instrs, globals = l.session.Module().UsersOf(v.(ir.GlobalValue))
	}
	for _, g := range globals {
		data.Uses = append(data.Uses, describe(g))
	}
	for _, in := range instrs {
		if in.Op != ir.OpDebug {
			data.Uses = append(data.Uses, describe(in))
		}
	}

	graph := view.Graph{Title: "definition and uses of " + data.Value}
	var operands []ir.Named
	if in, ok := v.(*ir.Instr); ok {
		for _, operand := range in.Operands() {
			if named, ok := operand.(ir.Named); ok && named.Type() != ir.Label && !slices.Contains(operands, named) {
				operands = append(operands, named)
			}
		}
	}
	for i, operand := range operands {
		graph.Nodes = append(graph.Nodes, describe(operand).node("operand"))
		graph.Edges = append(graph.Edges, view.Edge{From: i, To: len(operands)})
	}
	graph.Nodes = append(graph.Nodes, data.Definition.node("definition"))
	graph.Nodes[len(operands)].Lines[0].Mark = view.Current
	root := view.TreeNode{Label: data.Definition.Code, Code: true, Note: data.Definition.place}
	for _, use := range data.Uses {
		graph.Edges = append(graph.Edges, view.Edge{From: len(operands), To: len(graph.Nodes)})
		graph.Nodes = append(graph.Nodes, use.node("use"))
		root.Children = append(root.Children, view.TreeNode{Label: use.Code, Code: true, Note: use.place})
	}
	if len(data.Uses) == 0 {
		root.Children = []view.TreeNode{{Label: "no uses", Tone: view.Note}}
	}
	return data, graph, view.Tree{Roots: []view.TreeNode{root}}
}
