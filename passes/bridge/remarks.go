package bridge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/match"
)

// A Remark is something that one of LLVM's passes has said about its work, in its own words.
type Remark struct {
	Kind string `json:"kind"` // passed, missed or analysis
	Pass string `json:"pass"`
	Func string `json:"function"` // the name of the one that it was working on
	Text string `json:"text"`
	Place

	// The vectoriser places a reason at the instruction that is in its way, which may have been inlined
	// from anywhere. Loop is where the loop starts that it was working on. For other remarks it is Place.
	Loop Place `json:"-"`
}

// A Place is what a remark is about.
type Place struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`

	// A module with no debug info has no lines. The place is then a value of the pipeline's input:
	// the name of its function, and its index in that function's snapshot.
	HomeFunc string `json:"-"`
	Value    int    `json:"-"`
}

// remarkRecord is the form of LLVM's YAML remarks.
type remarkRecord struct {
	Pass     string `yaml:"Pass"`
	Name     string `yaml:"Name"`
	Function string `yaml:"Function"`
	DebugLoc struct {
		File   string `yaml:"File"`
		Line   int    `yaml:"Line"`
		Column int    `yaml:"Column"`
	} `yaml:"DebugLoc"`
	Args []yaml.Node `yaml:"Args"` // each is a piece of the text under some key, and perhaps a location
}

// Remarks returns all that the pipeline's passes say, in order and without repeats.
func (p *Program) Remarks(ctx context.Context) ([]Remark, error) {
	if p.remarks != nil {
		return p.remarks, nil
	}
	m, err := p.Input()
	if err != nil {
		return nil, err
	}
	numbered := len(m.NamedNodes("llvm.dbg.cu")) == 0
	if numbered {
		numberValues(m)
	} else {
		placeLoops(m)
	}
	speaker, err := Prepare(m, p.name, p.options)
	if err != nil {
		return nil, err
	}
	output, err := speaker.run(ctx, nil, speaker.with("-disable-output", "-pass-remarks-output=-")...)
	if err != nil {
		return nil, speaker.explain(ctx, err)
	}
	remarks, err := parseRemarks(output)
	for i := 0; numbered && i < len(remarks); i++ {
		r := &remarks[i]
		r.Place = Place{HomeFunc: r.File, Value: r.Line - 1}
		r.Loop = Place{HomeFunc: r.Loop.File, Value: r.Loop.Line - 1}
	}
	p.remarks = remarks
	return remarks, err
}

func parseRemarks(text []byte) ([]Remark, error) {
	remarks := []Remark{}
	open := 0 // how many of the latest remarks are the vectoriser's, about a loop that it is not done with
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		var record remarkRecord
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return withoutRepeats(remarks), nil
		}
		if err == nil {
			err = document.Decode(&record)
		}
		if err != nil {
			return nil, errorf("cannot read opt's remarks: %v", err)
		}
		at := Place{File: record.DebugLoc.File, Line: record.DebugLoc.Line, Column: record.DebugLoc.Column}
		r := Remark{Kind: remarkKind(document.Content[0].Tag), Pass: record.Pass, Func: record.Function, Place: at, Loop: at}
		for _, arg := range record.Args {
			if len(arg.Content) > 1 && !slices.Contains(unspokenKeys, arg.Content[0].Value) {
				r.Text += arg.Content[1].Value
			}
		}
		switch {
		case r.Pass != "loop-vectorize" || r.Kind == "passed":
			open = 0
		case record.Name == "MissedDetails": // its last word on a loop that it gives up
			for i := len(remarks) - open; i < len(remarks); i++ {
				if remarks[i].Func == r.Func && remarks[i].Kind == "analysis" {
					remarks[i].Loop = at
				}
			}
			open = 0
		case r.Kind == "analysis" && !isLastWord(record.Name):
			open++
		default:
			open = 0
		}
		remarks = append(remarks, r)
	}
}

// unspokenKeys are those of the arguments that LLVM records for tools, and leaves out of a remark's text.
var unspokenKeys = []string{"FromBlock", "ToBlock"}

// isLastWord reports whether the vectoriser's analysis remark with a name can end what it says of a loop.
func isLastWord(name string) bool {
	return name == "AllDisabled" || strings.HasPrefix(name, "Interleaving") || strings.HasSuffix(name, "Beneficial")
}

func withoutRepeats(remarks []Remark) []Remark {
	seen := map[Remark]bool{}
	return slices.DeleteFunc(remarks, func(r Remark) bool {
		repeats := seen[r]
		seen[r] = true
		return repeats
	})
}

// remarkKind turns a tag such as !Missed or !AnalysisAliasing into one of the three kinds.
func remarkKind(tag string) string {
	switch {
	case tag == "!Passed":
		return "passed"
	case strings.HasPrefix(tag, "!Analysis"):
		return "analysis"
	}
	return "missed"
}

// numberValues gives a module debug info in which each function is a file of its own name, and each
// value is on the line after its index. A remark's place then says which value it is about.
func numberValues(m *ir.Module) {
	j := ir.NewJournal(m)
	field := func(name string, value ir.Metadata) ir.Field { return ir.Field{Name: name, Value: value} }
	newFile := func(name string) *ir.Node {
		return j.NewNode("DIFile", false, field("filename", ir.MDString(name)), field("directory", ir.MDString("")))
	}
	unit := j.NewNode("DICompileUnit", true, field("language", ir.MDWord("DW_LANG_C99")), field("file", newFile("module")),
		field("emissionKind", ir.MDWord("LineTablesOnly")))
	signature := j.NewNode("DISubroutineType", false, field("types", j.NewNode("", false)))
	for f := range m.Definitions() {
		scope := j.NewNode("DISubprogram", true, field("name", ir.MDString(f.Name())), field("file", newFile(f.Name())),
			field("type", signature), field("spFlags", ir.MDWord("DISPFlagDefinition")), field("unit", unit))
		f.Meta = append(slices.Clip(f.Meta.Keep(func(kind string) bool { return kind != "dbg" })), ir.Attachment{Kind: "dbg", Node: scope})
		loops := analysis.NewCFG(f).Loops()
		for i, local := range match.Locals(f) {
			at := j.NewNode("DILocation", false, field("line", ir.MDWord(strconv.Itoa(i+1))), field("scope", scope))
			switch local := local.(type) {
			case *ir.Instr:
				local.Loc = at
			case *ir.Block:
				if loop := loops.Of(local); loop != nil && loop.Header == local {
					placeLoop(j, loop, at)
				}
			}
		}
	}
	number := func(n int64) ir.Field { return field("", ir.MDValue{Value: ir.NewInt(ir.I32, n)}) }
	flags := m.NamedNodes("llvm.module.flags")
	const versionFlag = ir.MDString("Debug Info Version")
	if !slices.ContainsFunc(flags, func(n *ir.Node) bool { return n.Fields[1].Value == versionFlag }) {
		flags = append(slices.Clip(flags), j.NewNode("", false, number(2), field("", versionFlag), number(3)))
	}
	m.Named = slices.DeleteFunc(m.Named, func(n ir.NamedNodes) bool { return n.Name == "llvm.module.flags" || n.Name == "llvm.dbg.cu" })
	m.Named = append(m.Named, ir.NamedNodes{Name: "llvm.module.flags", Nodes: flags}, ir.NamedNodes{Name: "llvm.dbg.cu", Nodes: []*ir.Node{unit}})
}

// LoopHints returns the members of a loop's !llvm.loop.
func LoopHints(loop *analysis.Loop) []*ir.Node {
	return loop.Latches[0].Last().Meta.Get("llvm.loop").Children()
}

// LoopStart returns where LLVM says that a loop is, as Loop::getStartLoc does. It is nil without debug info.
func LoopStart(loop *analysis.Loop) *ir.Node {
	if i := slices.IndexFunc(LoopHints(loop), isLocation); i >= 0 {
		return LoopHints(loop)[i]
	}
	if preheader := loop.Preheader(); preheader != nil && preheader.Last().Loc != nil {
		return preheader.Last().Loc
	}
	return loop.Header.Last().Loc
}

func isLocation(n *ir.Node) bool { return n.Is("DILocation") }

// placeLoops fixes the place of each loop whose hints have none, as rustc's do not. LLVM would
// otherwise place it at whatever branch leads to it in the end, often one from an inlined iterator.
func placeLoops(m *ir.Module) {
	j := ir.NewJournal(m)
	for f := range m.Definitions() {
		for _, loop := range analysis.NewCFG(f).Loops().All {
			start := LoopStart(loop)
			if start != nil && !slices.ContainsFunc(LoopHints(loop), isLocation) {
				placeLoop(j, loop, start)
			}
		}
	}
}

// placeLoop puts a location among a loop's hints, where LLVM looks for it first.
func placeLoop(j *ir.Journal, loop *analysis.Loop, at *ir.Node) {
	id := j.NewNode("", true)
	id.Fields = []ir.Field{{Value: id}, {Value: at}}
	if old := loop.Latches[0].Last().Meta.Get("llvm.loop"); old != nil && len(old.Fields) > 0 {
		id.Fields = append(id.Fields, old.Fields[1:]...)
	}
	for _, latch := range loop.Latches {
		others := latch.Last().Meta.Keep(func(kind string) bool { return kind != "llvm.loop" })
		latch.Last().Meta = append(others, ir.Attachment{Kind: "llvm.loop", Node: id})
	}
}
