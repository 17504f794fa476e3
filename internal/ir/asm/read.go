package asm

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/parallel"
	"irlab/internal/ir"
)

// ParseString reads a module from text; name is what errors call it.
func ParseString(name, text string) (*ir.Module, error) {
	return Parse(&diag.Source{Name: name, Text: text})
}

// Parse reads a module.
func Parse(src *diag.Source) (*ir.Module, error) {
	r := newReader(&unit{src: src})
	if err := r.read(); err != nil {
		if other := notIR(src); other != nil {
			return nil, other
		}
		return nil, r.noteCut(err)
	}
	m := ir.NewModule()
	m.ModuleProps = r.props
	m.ID = moduleID(src.Text)
	m.Groups = append(m.Groups, r.undefinedGroups()...)
	for _, t := range r.structs {
		m.AppendType(t.typ)
	}
	for _, d := range r.definitions {
		m.Append(d.value)
	}
	for _, name := range slices.Sorted(maps.Keys(r.implied)) {
		m.Append(r.implied[name])
	}
	m.ReserveNodes(len(r.outline.nodes))
	for _, span := range r.outline.nodes {
		m.AppendNode(r.nodes.get(span.id))
	}
	return m, nil
}

func moduleID(text string) string {
	line, ok := strings.CutPrefix(text[:lineEnd(text, 0)], "; ModuleID = '")
	if !ok {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSpace(line), "'")
}

// A reader reads all the entities of a text.
type reader struct {
	*parser
	outline     outline
	props       ir.ModuleProps
	structs     []structDef
	definitions []*definition
	comdats     map[string]bool
	named       map[string]int // where each name is in props.Named
}

// A definition is a function or global as the text gives it.
type definition struct {
	entity
	value  ir.GlobalValue
	target ir.GlobalValue // what the name stands for: value, or the global that it is to replace
	params []token
	bodyAt int // where the body starts, or 0
}

func newReader(u *unit) *reader {
	u.types, u.symbols = map[key]*ir.Type{}, map[key]ir.GlobalValue{}
	u.groups, u.unread = map[int]*ir.AttrGroup{}, map[ir.GlobalValue]bool{}
	u.implied = map[string]*ir.Func{}
	u.assumed = map[ir.GlobalValue]token{}
	u.abbreviated = map[*ir.Type]int{}
	return &reader{parser: u.newParser(), outline: split(u.src.Text), comdats: map[string]bool{}, named: map[string]int{}}
}

func (r *reader) read() error {
	err := r.try(r.readHeads)
	if err == nil {
		err = r.readBulk()
	}
	if err == nil {
		err = r.try(func() { r.resolve(r.bodyOf()) })
	}
	return err
}

// noteCut adds to an error at the very end of a file that the file may have been cut off.
func (r *reader) noteCut(err error) error {
	e, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return err
	}
	r.seek(e.Pos.Offset + e.Length)
	inLastLine := lineEnd(r.text, e.Pos.Offset) == len(r.text)
	switch {
	case errors.Is(err, ErrIncomplete), inLastLine && r.outline.unclosed:
		e.Notes = append(e.Notes, "the file ends in the middle of a definition: it seems to be cut off")
		return incomplete{e}
	case inLastLine && (r.tok.kind == tEOF || r.peek().kind == tEOF):
		e.Notes = append(e.Notes, "the file ends in this line, so it may have been cut off")
	}
	return err
}

func (r *reader) bodyOf() func(*ir.Func) *ir.Func {
	replaced := map[ir.GlobalValue]*ir.Func{}
	for _, d := range r.definitions {
		if f, ok := d.value.(*ir.Func); ok && d.target != d.value && d.bodyAt > 0 {
			replaced[d.target] = f
		}
	}
	return func(f *ir.Func) *ir.Func {
		if replacement := replaced[f]; replacement != nil {
			return replacement
		}
		return f
	}
}

func (u *unit) undefinedGroups() []*ir.AttrGroup {
	return slices.SortedFunc(maps.Values(u.emptyGroups), func(a, b *ir.AttrGroup) int { return a.ID - b.ID })
}

// readHeads reads everything but function bodies and numbered nodes.
func (r *reader) readHeads() {
	r.seek(0)
	r.finish(r.outline.first(len(r.text)))
	for _, e := range r.outline.entities {
		switch {
		case e.head == tLocal:
			r.declareType(e)
		case e.head == tGlobal || e.word == "define" || e.word == "declare":
			r.declareSymbol(e)
		}
	}
	r.declareNodes()
	r.each(func(e entity) bool { return e.head == tLocal }, r.typeDefinition)
	r.checkStructs()
	r.each(func(e entity) bool {
		return e.head != tLocal && e.head != tGlobal && e.word != "define" && e.word != "declare"
	}, r.moduleLine)
	r.layout = r.targetLayout()
	for _, d := range r.definitions {
		r.seek(d.start)
		assumed := d.value.Type()
		switch v := d.value.(type) {
		case *ir.Global:
			r.global(v)
			r.finish(d.end)
		case *ir.Func:
			d.params = r.header(v)
			if d.word == "declare" {
				r.finishDeclaration(d)
				break
			}
			d.bodyAt = r.tok.start
			if r.tok.kind != '{' {
				panic(r.expected("'{' and the function's body"))
			}
		}
		if use, ok := r.assumed[d.value]; ok && d.value.Type() != assumed {
			panic(r.wrongType(use, d.value.Type(), assumed))
		}
		delete(r.unread, d.value)
		r.checkComdat(d)
	}
	r.unread = nil
}

func (r *reader) finishDeclaration(d *definition) {
	if r.tok.kind == '{' {
		panic(r.errorAt(r.tok, "a declaration has no body").WithHint("write define instead of declare"))
	}
	r.finish(d.end)
	if len(d.params) > 1 { // the names mean nothing, but must differ
		r.beginBody(d.value.(*ir.Func), d.params)
		r.body = nil
	}
}

func (r *reader) checkComdat(d *definition) {
	if name := d.value.Link().Comdat; name != "" && !r.comdats[name] && r.base == nil {
		r.lacks(d.name, func() *diag.Error {
			ref := ir.AppendName([]byte("$"), name)
			return r.errorAt(d.name, "the comdat %s is used but never defined", ref).WithHint("add the line: %s = comdat any", ref)
		})
	}
}

func (r *reader) targetLayout() *ir.Layout {
	if r.base != nil && r.props.DataLayout == "" {
		return r.base.Layout()
	}
	layout, _ := ir.ParseLayout(r.props.DataLayout) // checked when it was read
	return layout
}

func (r *reader) each(match func(entity) bool, read func(entity)) {
	for _, e := range r.outline.entities {
		if match(e) {
			r.seek(e.start)
			read(e)
			r.finish(e.end)
		}
	}
}

// finish checks that an entity was read exactly to its end.
func (p *parser) finish(end int) {
	switch {
	case p.prevEnd > end:
		p.seek(end)
		panic(p.errorAt(p.tok, "the definition before this one is unfinished"))
	case p.tok.start < end:
		panic(p.notTopLevel())
	}
}

func (r *reader) definedTwice(t token, first int) *diag.Error {
	e := r.errorAt(t, "%s is defined twice", r.spelling(t))
	e.Notes = []string{"the first definition is at " + r.src.At(first).String()}
	return e
}

func (r *reader) declareSymbol(e entity) {
	d := &definition{entity: e}
	if e.name.kind != tGlobal {
		r.seek(e.start)
		r.header(ir.NewFunc("", nil))
		panic(r.errorFrom(e.start, "this function has no name"))
	}
	k := e.name.key()
	if r.symbols[k] != nil {
		first := r.definitions[slices.IndexFunc(r.definitions, func(d *definition) bool { return d.name.key() == k })]
		err := r.definedTwice(e.name, first.name.start)
		if first.word == "declare" && e.word == "define" {
			err.Hint = "unlike C, IR needs no declaration of a function that the module defines: remove it"
		}
		panic(err)
	}
	if k.name == "" {
		panic(r.errorAt(e.name, "a name cannot be empty"))
	}
	r.checkName(e.name)
	if e.head == tGlobal {
		d.value = ir.NewGlobal(k.name, ir.GlobalProps{})
	} else {
		d.value = ir.NewFunc(k.name, nil)
	}
	if k.numbered {
		d.value.Sym().MarkNumbered()
	}
	d.value.Sym().Origin = r.src.At(e.start)
	d.target = r.baseSymbol(e.name)
	if d.target == nil {
		d.target = d.value
	}
	r.symbols[k], r.unread[d.value] = d.target, true
	r.definitions = append(r.definitions, d)
}

func (r *reader) declareNodes() {
	spans := r.outline.nodes
	r.nodes.dense = make([]*ir.Node, 2*len(spans))
	slab := make([]ir.Node, len(spans))
	for i, span := range spans {
		if r.nodes.get(span.id) != nil {
			r.seek(span.start)
			panic(r.definedTwice(r.tok, spans[slices.IndexFunc(spans, func(s nodeSpan) bool { return s.id == span.id })].start))
		}
		slab[i].ID = span.id
		r.nodes.set(span.id, &slab[i])
	}
	if r.base != nil {
		r.placeNodes()
	}
}

// nodesPerJob is how many numbered nodes are read or written as one piece of work.
const nodesPerJob = 1024

// parallelFrom is the length of the shortest text that is worth several goroutines.
const parallelFrom = 64 << 10

// readBulk reads the function bodies and numbered nodes.
func (r *reader) readBulk() error {
	var jobs []func(p *parser)
	for _, d := range r.definitions {
		if d.bodyAt > 0 {
			jobs = append(jobs, func(p *parser) {
				p.seek(d.bodyAt)
				p.functionBody(d.value.(*ir.Func), d.params)
				p.finish(d.end)
			})
		}
	}
	for spans := range slices.Chunk(r.outline.nodes, nodesPerJob) {
		jobs = append(jobs, func(p *parser) {
			for _, span := range spans {
				p.seek(span.start)
				p.nodeDefinition()
				p.finish(span.end)
			}
		})
	}
	errs := make([]error, len(jobs))
	workers := parallel.Workers(r.scope == nil && len(r.text) >= parallelFrom) // a Scope edits the module
	parallel.Each(len(jobs), workers, func(p *parser, i int) bool {
		p.unit = r.unit
		p.text = r.text
		p.typedPtr = r.typedPtr
		errs[i] = p.try(func() { jobs[i](p) })
		return errs[i] == nil
	})
	return cmp.Or(errs...)
}
