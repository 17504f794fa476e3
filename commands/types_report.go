package commands

import (
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/view"
)

// This file has the JSON of `types`, and the reasoning that `why` shows. A type is its ID among Types.

type typesReport struct {
	Allocations []allocationRow    `json:"allocations"`
	Types       []ditype.TypeEntry `json:"types"`
}

type allocationRow struct {
	Storage        ditype.Storage `json:"storage"`
	Value          string         `json:"value"`
	Function       string         `json:"function,omitempty"`
	File           string         `json:"file,omitempty"`
	Line           int            `json:"line,omitempty"`
	SourceFunction string         `json:"source_function,omitempty"`
	Name           string         `json:"name,omitempty"`
	Declaration    string         `json:"declaration,omitempty"`
	Type           int            `json:"type,omitempty"`
	Candidates     []candidateRow `json:"candidates,omitempty"`
	Allocator      string         `json:"allocator,omitempty"`
	Bytes          *int64         `json:"bytes,omitempty"`
	BytesFormula   string         `json:"bytes_formula,omitempty"`
	Count          *int64         `json:"count,omitempty"`
	CountFormula   string         `json:"count_formula,omitempty"`
	Offset         int64          `json:"offset,omitempty"`
	Bounds         []string       `json:"bounds,omitempty"`
	Warnings       []string       `json:"warnings,omitempty"`
	Notes          []string       `json:"notes,omitempty"`
}

type candidateRow struct {
	Name        string    `json:"name,omitempty"`
	Declaration string    `json:"declaration"`
	Type        int       `json:"type,omitempty"`
	Steps       []stepRow `json:"steps,omitempty"`
}

type stepRow struct {
	Code string `json:"code"`
	Says string `json:"says"`
}

type valueTypesReport struct {
	Value      string             `json:"value,omitempty"`
	Candidates []candidateRow     `json:"candidates"`
	Types      []ditype.TypeEntry `json:"types"`
}

type retainedReport struct {
	Units []unitRow          `json:"units"`
	Types []ditype.TypeEntry `json:"types"`
}

type unitRow struct {
	Name     string `json:"name"`
	Retained []int  `json:"retained"`
}

func newTypesReport(tb *ditype.Table, list []*ditype.Allocation) typesReport {
	catalog, rows := tb.NewCatalog(), make([]allocationRow, len(list))
	for i, al := range list {
		row := allocationRow{
			Storage: al.Storage, File: al.Place.File, Line: al.Place.Line, SourceFunction: al.Place.Function, Name: al.Name,
			Type: catalog.ID(al.Type), Allocator: al.Allocator, Offset: al.Offset, Bounds: al.Bounds, Warnings: al.Warnings, Notes: al.Notes,
		}
		in, isInstr := al.Value.(*ir.Instr)
		if isInstr {
			row.Function = in.Func().Name()
		}
		if isInstr && in.Type() == ir.Void {
			row.Value = placeOf(in)
		} else {
			row.Value = asm.Operand(al.Value)
		}
		if al.Type != nil {
			row.Declaration = declarationOf(al)
		}
		if len(al.Candidates) > 1 {
			row.Candidates = candidateRows(catalog, al.Candidates)
		}
		row.Bytes, row.BytesFormula = splitAmount(al.Bytes)
		row.Count, row.CountFormula = splitAmount(al.Count)
		rows[i] = row
	}
	return typesReport{rows, catalog.Entries()}
}

func splitAmount(a ditype.Amount) (number *int64, formula string) {
	if a.Constant {
		return &a.N, ""
	}
	return nil, a.Text
}

func candidateRows(catalog *ditype.Catalog, candidates []ditype.Candidate) []candidateRow {
	rows := make([]candidateRow, len(candidates))
	for i, c := range candidates {
		rows[i] = candidateRow{Name: c.Name, Declaration: c.Type.String(), Type: catalog.ID(c.Type)}
	}
	return rows
}

// codeOf returns the line that defines a value, or a constant as it is written.
func codeOf(v ir.Value) string {
	if in, ok := v.(*ir.Instr); ok {
		return asm.Brief(in)
	} else if g, ok := v.(*ir.Global); ok {
		return ir.Ref(g)
	}
	return asm.Value(v)
}

// stepLines shows a link in a chain of reasoning: the code, and under it what that shows.
func stepLines(code, says string) []view.Line {
	return []view.Line{{Text: "  " + code}, {Text: "    ; " + says}}
}

// allocationReasons is what `why --json` says of an allocation.
type allocationReasons struct {
	Declaration string         `json:"declaration"`
	Candidates  []candidateRow `json:"candidates"`
	Warnings    []string       `json:"warnings,omitempty"`
	Notes       []string       `json:"notes,omitempty"`
}

// whyAllocation explains the type of an allocation. It returns nil and nil if v is none, or if the
// module has no debug information.
func whyAllocation(c *call, v ir.Value) (*allocationReasons, view.View) {
	if c.needDebugInfo() != nil {
		return nil, nil
	}
	a := c.sourceTypes()
	al := a.Of(v)
	if al == nil {
		return nil, nil
	}
	data := &allocationReasons{declarationOf(al), []candidateRow{}, al.Warnings, al.Notes}
	var shown view.Group
	candidates := a.Reasons(al)
	if len(candidates) != 1 {
		shown = append(shown, view.Textf(view.Plain, "its type in the source is %s", strings.Replace(data.Declaration, "?", "not known", 1)))
	}
	for _, candidate := range candidates {
		row := candidateRow{Name: candidate.Name, Declaration: candidate.Type.String()}
		listing := view.Listing{Title: "its type in the source is " + row.Declaration}
		if len(candidates) > 1 {
			listing.Title = "it may be " + row.Declaration
		}
		if al.Storage == ditype.Heap && (len(candidate.Steps) == 0 || candidate.Steps[0].At != v) {
			row.Steps = []stepRow{{codeOf(v), ditype.SourceName(al.Allocator) + " makes the block"}}
		}
		for _, step := range candidate.Steps {
			row.Steps = append(row.Steps, stepRow{codeOf(step.At), step.Says.String()})
		}
		for _, step := range row.Steps {
			listing.Lines = append(listing.Lines, stepLines(step.Code, step.Says)...)
		}
		data.Candidates = append(data.Candidates, row)
		shown = append(shown, listing)
	}
	if element := al.Element(); al.Count.Text != "" && al.Bytes.Text != "" && al.Storage == ditype.Heap && element != nil {
		shown = append(shown, view.Textf(view.Plain, "%s bytes hold %s of `%s`, which takes %d", al.Bytes.Text, al.Count.Text, element, element.Size))
	}
	return data, append(shown, allocationRemarks(al))
}
