package commands

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/match"
	"irlab/internal/view"
)

func showCommand() *command {
	return &command{
		name: "show", group: groupLook, usage: "[THING]", maxArgs: many,
		flags: []flag{
			{name: "source", help: "put the lines of the original program between the instructions"},
			{name: "beside", help: "put those lines to the right of the instructions, and leave out the debug info"},
			typedFlag, allFlag, jsonFlag,
		},
		complete: completeAny(completeValues, completeBlocks, completeTypes),
		summary:  "print the module, or a function, block, value, type or metadata node",
		help:     "With no argument it is the whole module. In a terminal or notebook long output is cut short; a script gets all of it. " + selectorHelp,
		example:  "show\nshow @work\nshow --typed @work\nshow loop\nshow %k",
		run:      show,
	}
}

type showReport struct {
	IR string `json:"ir"`
}

func show(c *call) error {
	listing, err := c.listing()
	if err != nil {
		return err
	}
	if c.has("json") {
		return report(c, showReport{view.String(listing)}, nil)
	}
	if code, ok := listing.(view.Listing); ok && len(code.Lines) > 0 {
		advice := "--all shows them, `functions` lists the functions, and `show @f` shows one"
		shown := c.cutListings([]view.Listing{c.withSourceNames(code)}, advice)
		listing = shown
		if len(shown) == 1 {
			listing = shown[0]
		}
	}
	c.show(listing)
	return nil
}

func (c *call) listing() (view.View, error) {
	if c.has("typed") {
		return c.typedListing()
	}
	m := c.module()
	if len(c.args) == 0 {
		if c.has("source") || c.has("beside") {
			return c.sourceListings()
		}
		text := asm.Module(m)
		if strings.TrimSpace(text) == "" {
			c.confirm("the module is empty; `help` says how to begin")
		}
		return view.Code(text), nil
	}
	if id, err := strconv.Atoi(strings.TrimPrefix(c.args[0].text, "!")); err == nil && c.args[0].text[0] == '!' {
		if m.Node(id) == nil {
			return nil, c.args[0].errorf("the module has no metadata node !%d", id)
		}
		return view.Code(asm.Node(m.Node(id))), nil
	}
	thing, err := c.thing(c.args, nil)
	if err != nil {
		name, number := builder.DecodeName(c.args[0].text)
		if t := m.LookupType(name, number >= 0); t != nil && len(c.args) == 1 {
			return view.Code(t.String() + " = type " + string(t.AppendBody(nil))), nil
		}
		return nil, err
	}
	switch v := thing.(type) {
	case *ir.Global:
		return view.Code(asm.Global(v)), nil
	case *ir.Func:
		return c.code(asm.Lines(v)), nil
	case *ir.Block:
		return c.code(slices.DeleteFunc(asm.Lines(v.Func()), func(l asm.Line) bool { return l.Block != v })), nil
	case *ir.Instr:
		return c.code([]asm.Line{{Text: asm.Instr(v), Instr: v}}), nil
	}
	return view.Code(fmt.Sprintf("%s ; a parameter of %s", asm.Value(thing), ir.Ref(thing.(ir.Local).Func()))), nil
}

func (c *call) sourceListings() (view.View, error) {
	var lines []asm.Line
	for f := range c.module().Definitions() {
		lines = append(lines, asm.Lines(f)...)
	}
	return c.code(lines), nil
}

// code makes a listing of a function's lines, with their source if that was asked for.
func (c *call) code(lines []asm.Line) view.Listing {
	var listing view.Listing
	sources := sourceFinder{Lab: c.Lab, files: map[string][]string{}}
	beside := c.has("beside")
	withSource := beside || c.has("source")
	last := ""
	for _, l := range lines {
		isRecord := l.Instr != nil && l.Instr.Op == ir.OpDebug
		source := ""
		if withSource && l.Instr != nil && !isRecord {
			source = sources.lineOf(l.Instr)
		}
		if source == last {
			source = ""
		}
		last = cmp.Or(source, last)
		switch {
		case beside && isRecord:
		case beside:
			listing.Lines = append(listing.Lines, view.Line{Text: match.WithoutDebugInfo(l.Text), Note: source})
		case source != "":
			listing.Lines = append(listing.Lines, view.Line{Text: "; " + source, Source: true})
			fallthrough
		default:
			listing.Lines = append(listing.Lines, view.Lines(l.Text+"\n")...)
		}
	}
	if withSource && last == "" {
		c.note("this code has no source lines; compile with -g, or `open` the .c file itself")
	}
	for _, path := range sources.missing {
		c.note("cannot read %s, so only its line numbers are shown", path)
	}
	return listing
}

// A sourceFinder reads the files that debug locations name, each once.
type sourceFinder struct {
	*Lab
	files   map[string][]string
	missing []string
}

// lineOf returns "FILE:LINE  TEXT" for the line that an instruction was compiled from, or "".
func (s *sourceFinder) lineOf(in *ir.Instr) string {
	at := in.Loc.SourceLine()
	if at.Line == 0 {
		if pos := in.Origin; pos.IsValid() && filepath.Ext(pos.Source.Name) == ".sil" {
			return fmt.Sprintf("%s:%d  %s", filepath.Base(pos.Source.Name), pos.Line(), strings.TrimSpace(pos.LineText()))
		}
		return ""
	}
	path := at.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(at.Directory, path)
	}
	lines, known := s.files[path]
	if !known {
		lines = s.read(path, in.Origin)
		s.files[path] = lines
	}
	place := fmt.Sprintf("%s:%d", filepath.Base(at.File), at.Line)
	if at.Line < 0 || at.Line > len(lines) {
		return place
	}
	return place + "  " + strings.TrimSpace(lines[at.Line-1])
}

// read returns the lines of a source file, which may have moved along with the IR that came from it.
func (s *sourceFinder) read(path string, origin diag.Pos) []string {
	candidates := []string{s.resolve(path)}
	if origin.IsValid() {
		candidates = append(candidates, filepath.Join(filepath.Dir(origin.Source.Name), filepath.Base(path)))
	}
	for _, candidate := range candidates {
		if lines := engine.SourceLines(s.Host, candidate); lines != nil {
			return lines
		}
	}
	s.missing = append(s.missing, path)
	return nil
}
