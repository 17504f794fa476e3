package commands

import (
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
)

func aliasCommand() *command {
	return &command{
		name: "alias", group: groupLook, usage: "POINTER POINTER [in @f]", minArgs: 2, maxArgs: 4, complete: completeValues,
		flags:   []flag{{name: "size", value: "N", help: "ask about so many bytes at each pointer"}, jsonFlag},
		summary: "say whether two pointers can lead to the same bytes, and why",
		help: "The answer is `no`, `may`, `partial` or `must`, and is the one that the passes get. " +
			"A pointer stands for the bytes of the widest load or store through it or, if there is none, for one byte. " +
			"A load or store, such as `loop:3`, stands for the bytes that it accesses, with its `!tbaa`.",
		example: "alias @total @last\nalias %slot @total in @main",
		run:     alias,
	}
}

type aliasReport struct {
	Function string           `json:"function"`
	Result   string           `json:"result"`
	Why      string           `json:"why"`
	Pointers []locationReport `json:"pointers"`
}

type locationReport struct {
	Pointer string   `json:"pointer"`
	Size    int64    `json:"size"` // -1 if it is not known
	Targets []string `json:"targets"`
}

func alias(c *call) error {
	args, f, err := c.aliasWords()
	if err != nil {
		return err
	}
	subjects, f, err := c.aliasSubjects(args, f)
	if err != nil {
		return err
	}
	if err := passes.CanAnalyse(f); err != nil {
		return err
	}
	pointers := analysis.NewPointers(f)
	r := aliasReport{Function: f.Name()}
	var locations []analysis.Location
	for i, v := range subjects {
		l, err := c.locationOf(pointers, v, args[i])
		if err != nil {
			return err
		}
		locations = append(locations, l)
		r.Pointers = append(r.Pointers, newLocationReport(pointers, l))
	}
	may, why := pointers.Alias(locations[0], locations[1])
	r.Why = why.String()
	r.Result = aliasResult(pointers, locations, may)
	return report(c, r, aliasView(pointers, locations, r))
}

// aliasWords returns the two names, and the function if one is named too.
func (c *call) aliasWords() (args []arg, f *ir.Func, err error) {
	if len(c.args) == 2 {
		return c.args, nil, nil // the first may be a global, and is not the function to look in
	}
	args, f, err = c.takeFunction(c.args)
	if err == nil && len(args) != 2 {
		err = c.usageError(c.args[2], "alias compares two pointers")
	}
	return args, f, err
}

// aliasSubjects finds the two values, and the function in which to ask. f may be nil.
func (c *call) aliasSubjects(args []arg, f *ir.Func) ([]ir.Named, *ir.Func, error) {
	// A name that several functions have is settled by the other one.
	if second, err := c.thing(args[1:], f); f == nil && err == nil {
		if local, ok := second.(ir.Local); ok && args[0].text[0] != '@' {
			if _, err := c.thing(args[:1], local.Func()); err == nil {
				f = local.Func()
			}
		}
	}
	var subjects []ir.Named
	for i := range args {
		v, err := c.thing(args[i:i+1], f)
		if err != nil {
			return nil, nil, err
		}
		if local, ok := v.(ir.Local); ok {
			if f != nil && local.Func() != f {
				return nil, nil, args[i].errorf("%s is in %s, and alias compares the pointers of one function, %s", args[i].text, ir.Ref(local.Func()), ir.Ref(f))
			}
			f = local.Func()
		}
		subjects = append(subjects, v)
	}
	if f != nil {
		return subjects, f, nil
	}
	funcs, err := c.functions(nil)
	if err != nil {
		return nil, nil, err
	}
	return subjects, funcs[0], nil
}

func (c *call) locationOf(pointers *analysis.Pointers, v ir.Named, word arg) (analysis.Location, error) {
	l := analysis.Location{Ptr: v, Size: 1}
	in, _ := v.(*ir.Instr)
	switch {
	case v.Type().IsPtr():
		for access := range pointers.Func.Instrs() {
			if access.Address() == ir.Value(v) {
				l.Size = max(l.Size, pointers.LocationOf(access).Size)
			}
		}
	case in != nil && in.Address() != nil:
		l = pointers.LocationOf(in)
	default:
		return l, word.errorf("%s is not a pointer, a load or a store", word.text)
	}
	if size, ok := c.flag("size"); ok {
		n, err := size.count()
		if err == nil && int64(n) > 1<<40 {
			err = size.errorf("no object has that many bytes")
		}
		l.Size = int64(n)
		return l, err
	}
	return l, nil
}

func aliasResult(pointers *analysis.Pointers, both []analysis.Location, may bool) string {
	distance, known := pointers.PlaceOf(both[0].Ptr).Distance(pointers.PlaceOf(both[1].Ptr))
	switch {
	case !may:
		return "no"
	case known && distance == 0:
		return "must"
	case known && both[0].Size >= 0 && both[1].Size >= 0:
		return "partial"
	}
	return "may"
}

func offsetText(t analysis.Target) string {
	if !t.Exact {
		return "at an unknown offset"
	}
	return fmt.Sprintf("at offset %d", t.Offset)
}

func newLocationReport(pointers *analysis.Pointers, l analysis.Location) locationReport {
	r := locationReport{Pointer: words.Say("%s", l.Ptr).String(), Size: l.Size, Targets: []string{}}
	for _, t := range pointers.Targets(l.Ptr) {
		r.Targets = append(r.Targets, t.Describe().String()+" "+offsetText(t))
	}
	return r
}

// aliasView gives the verdict, and draws each pointer with an arrow to each object that it may point into.
func aliasView(pointers *analysis.Pointers, both []analysis.Location, r aliasReport) view.View {
	graph := view.Graph{Title: r.Result + " alias"}
	var twin view.Group
	for _, p := range r.Pointers {
		extent := "any bytes"
		if p.Size >= 0 {
			extent = words.Count(int(p.Size), "byte")
		}
		graph.Nodes = append(graph.Nodes, view.Node{Title: p.Pointer, Role: extent})
		for _, target := range p.Targets {
			twin = append(twin, view.Textf(view.Note, "  %s, for %s: %s", p.Pointer, extent, target))
		}
	}
	var bases []ir.Value
	for i, l := range both {
		for _, t := range pointers.Targets(l.Ptr) {
			if !slices.Contains(bases, t.Base) {
				bases = append(bases, t.Base)
				graph.Nodes = append(graph.Nodes, view.Node{Title: t.Describe().String()})
			}
			graph.Edges = append(graph.Edges, view.Edge{From: i, To: len(both) + slices.Index(bases, t.Base), Label: offsetText(t)})
		}
	}
	return view.Group{view.Textf(view.Plain, "%s alias: %s", r.Result, r.Why), view.Picture{Figure: graph, Twin: twin}}
}
