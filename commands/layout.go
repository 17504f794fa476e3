package commands

import (
	"fmt"
	"strconv"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/view"
)

func layoutCommand() *command {
	return &command{
		name: "layout", group: groupLook, usage: "TYPE", minArgs: 1, maxArgs: many, flags: []flag{jsonFlag},
		complete: completeAny(completeSourceTypes, completeTypes, completeValues),
		summary:  "show where each member of a struct, class or union lies, and the padding between",
		help: "TYPE is a name from the source (`struct packet`, `std::vector<int>`, a typedef), a debug node (`!12`), " +
			"an allocation or a pointer (`%v`, `@g`), or an IR type (`%struct.packet`). Only the last works without -g. " +
			"Each row names the field of the IR struct that holds it. An offset such as 4:3 is bit 3 of byte 4.",
		example: "layout { i8, i32, i16 }",
		run:     layout,
	}
}

func layout(c *call) error {
	a, name := c.sourceTypes(), joinArgs(c.args)
	t, err := c.layoutSubject(a, name)
	if err != nil {
		return err
	}
	switch record := a.Complete(t.Underlying()); {
	case record.Incomplete:
		return name.errorf("%s is only declared in the debug information, so its members are not known", t).
			WithHint("if this file sees its definition, compile with -fstandalone-debug")
	case !record.IsRecord():
		data := layoutReport{Type: t.String(), Size: t.Size, Align: a.Align(t), Rows: []layoutRow{}}
		return report(c, data, view.Group{view.Textf(view.Plain, "%s", data.title()), definitions(a.Table, t)})
	}
	l := a.Layout(t)
	data := newLayoutReport(l)
	text := view.Group{data.table(l)}
	if l.Struct != nil {
		text = append(text, view.Code(data.Struct))
	} else if t.Node != nil {
		l.Notes = append(l.Notes, "No IR struct in this module stands for it: the code reaches its members by byte offset, or not at all.")
	}
	var notes view.Group
	for _, note := range l.Notes {
		notes = append(notes, view.Textf(view.Note, "%s", note))
	}
	return report(c, data, view.Group{view.Picture{Figure: newLayoutFigure(l, c.module().Layout(), data.title())}, text, notes})
}

// layoutSubject returns the type that a name stands for. For a value it is the record that the value
// holds or points to, if there is one.
func (c *call) layoutSubject(a *ditype.Analysis, name arg) (*ditype.Type, error) {
	irType, end, typeErr := asm.ParseType(name.pos.Source, name.pos.Offset, c.module())
	isIR := typeErr == nil && end >= name.end()
	switch first := name.text[0]; {
	case isIR && (irType.Named || irType.IsAggregate() || len(a.Lookup(name.text)) == 0):
		if records := a.ForStruct(irType); irType.Named && len(records) == 1 {
			return records[0], nil
		} else if !irType.IsSized() {
			return nil, name.errorf("%s has no size", irType)
		}
		return a.FromIR(irType), nil
	case first == '{' || first == '[' || first == '<':
		if typeErr == nil {
			typeErr = name.errorf("expected one type")
		}
		return nil, typeErr
	}
	if err := c.needDebugInfo(); err != nil {
		if s := c.module().LookupType(strings.Join(strings.Fields(name.text), "."), false); s != nil {
			return nil, name.errorf("the module has no debug information; compile with -g").WithHint("`layout %s` shows the IR struct", s)
		}
		return nil, err
	}
	if !strings.ContainsAny(name.text[:1], "%@") {
		return c.sourceType(a.Table, name)
	}
	v, err := c.thing(c.args, nil)
	if err != nil {
		return nil, err
	}
	var t *ditype.Type
	if al := a.Of(v); al != nil {
		t = al.Element()
	} else if local, ok := v.(ir.Local); ok {
		if candidates := a.TypesOf(local); len(candidates) == 1 {
			t = candidates[0].Type
		}
	}
	if t == nil {
		return nil, name.errorf("%s has no one type in the source", name.text).WithHint("`types %s` says what is known", name.text)
	}
	for inner := t; inner != nil && inner.Kind != ditype.Function; inner = inner.Elem {
		if inner.Underlying().IsRecord() {
			return inner.Unqualified(), nil
		}
	}
	return t, nil
}

type layoutReport struct {
	Type        string      `json:"type"`
	Size        uint64      `json:"size"`
	Align       uint64      `json:"align,omitempty"`
	PaddingBits uint64      `json:"padding_bits"`
	Struct      string      `json:"ir_struct,omitempty"`
	Rows        []layoutRow `json:"rows"`
	Notes       []string    `json:"notes,omitempty"`
}

type layoutRow struct {
	Kind      ditype.RowKind `json:"kind"`
	Depth     int            `json:"depth"`
	Name      string         `json:"name,omitempty"`
	Type      string         `json:"type,omitempty"`
	Offset    uint64         `json:"offset"`
	Size      uint64         `json:"size"`
	BitOffset uint64         `json:"bit_offset"`
	BitSize   uint64         `json:"bit_size"`
	Field     *int           `json:"ir_field,omitempty"`
	// PaddingBits is the padding inside the elements of an array.
	PaddingBits uint64 `json:"padding_bits,omitempty"`
}

func newLayoutReport(l *ditype.Layout) layoutReport {
	data := layoutReport{Type: l.Type.String(), Size: l.Size, Align: l.Align, PaddingBits: l.Padding, Rows: []layoutRow{}, Notes: l.Notes}
	if l.Struct != nil {
		data.Struct = string(l.Struct.AppendBody([]byte(l.Struct.String() + " = type ")))
	}
	for _, r := range l.Rows {
		row := layoutRow{Kind: r.Kind, Depth: r.Depth, Name: r.Name, Offset: r.Start / 8, Size: (r.Start%8 + r.Bits + 7) / 8, BitOffset: r.Start, BitSize: r.Bits, PaddingBits: r.Padding}
		if r.Type != nil {
			row.Type = r.Type.String()
		}
		if r.Field >= 0 {
			row.Field = &r.Field
		}
		data.Rows = append(data.Rows, row)
	}
	return data
}

func (r layoutReport) title() string {
	title := r.Type + ": " + bitsAndBytes(r.Size*8)
	if r.Align != 0 {
		title += fmt.Sprint(", aligned to ", r.Align)
	}
	if r.PaddingBits > 0 {
		title += ", with " + bitsAndBytes(r.PaddingBits) + " of padding"
	}
	return title
}

func bitsAndBytes(bits uint64) string {
	some := func(n uint64, unit string) string {
		if n == 1 {
			return "1 " + unit
		}
		return fmt.Sprintf("%d %ss", n, unit)
	}
	switch {
	case bits%8 == 0:
		return some(bits/8, "byte")
	case bits < 8:
		return some(bits, "bit")
	}
	return some(bits/8, "byte") + " and " + some(bits%8, "bit")
}

func (r layoutReport) table(l *ditype.Layout) view.Table {
	table := view.Table{Title: r.title(), Header: []string{"offset", "size", "member"}}
	if l.Struct != nil {
		table.Header = append(table.Header, "IR field")
	}
	for _, row := range l.Rows {
		offset := strconv.FormatUint(row.Start/8, 10)
		size := strconv.FormatUint(row.Bits/8, 10)
		if row.Kind == ditype.BitFieldRow || row.Start%8 != 0 || row.Bits%8 != 0 {
			offset = fmt.Sprintf("%d:%d", row.Start/8, row.Start%8)
			size = fmt.Sprintf("%d bit", row.Bits)
		}
		member := strings.Repeat("  ", row.Depth) + rowLabel(row)
		if row.Padding > 0 {
			member += " (with " + bitsAndBytes(row.Padding) + " of padding)"
		}
		cells := []string{offset, size, member}
		if row.Field >= 0 && row.Depth == 0 {
			cells = append(cells, fmt.Sprintf("%d: %s", row.Field, l.Struct.Fields[row.Field]))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

func rowLabel(r ditype.Row) string {
	switch r.Kind {
	case ditype.PaddingRow, ditype.VtableRow:
		return "(" + string(r.Kind) + ")"
	case ditype.BaseRow, ditype.VirtualBaseRow:
		if r.Bits == 0 && !r.Type.Underlying().Incomplete {
			return "empty " + string(r.Kind) + " " + r.Type.Telling().String()
		}
		return string(r.Kind) + " " + r.Type.Telling().String()
	case ditype.BitFieldRow:
		return ditype.Member{Name: r.Name, Type: r.Type, Bits: r.Bits}.Declare()
	}
	if r.Type.Node == nil && r.Type.Language != ditype.Fortran {
		return r.Name + ": " + r.Type.String() // a field of an IR struct
	}
	return r.Type.Telling().Declare(r.Name)
}
