package asm

import (
	"slices"
	"strings"

	"irlab/internal/ir"
)

// moduleLine reads an entity that is not a type, a global, a function or a numbered node.
func (r *reader) moduleLine(e entity) {
	first := r.tok
	r.next()
	switch {
	case e.head == tComdat:
		r.comdat(first)
	case e.head == tMeta:
		r.namedNodes(first.text)
	case e.head == tSummary:
		r.expect('=')
		r.take(tLabel, "the kind of a summary entry")
		if !r.accept(tInt) {
			r.parenthesized()
		}
		r.props.Trailer = append(r.props.Trailer, r.text[e.start:r.prevEnd])
	case e.word == "source_filename":
		r.expect('=')
		r.props.SourceFile = r.string()
	case e.word == "target":
		r.target()
	case e.word == "module":
		r.expectWord("asm")
		r.props.Asm = append(r.props.Asm, r.string())
	case e.word == "attributes":
		r.groupDefinition()
	case e.word == "deplibs": // has no meaning
		r.expect('=')
		r.expect('[')
		for i := 0; r.more(i, ']'); i++ {
			r.string()
		}
	default:
		r.useListOrder()
	}
}

// useListOrder skips the rest of a directive that orders a use list inside LLVM, which has no
// bearing on what a module means.
func (p *parser) useListOrder() {
	for p.tok.kind != ',' || p.peek().kind != '{' {
		if p.tok.kind == tEOF || p.tok.newline {
			panic(p.expected("the order of the uses"))
		}
		if p.tok.kind == '(' || p.tok.kind == '{' || p.tok.kind == '[' {
			p.tok.end, _ = skipBrackets(p.text, p.tok.end)
		}
		p.next()
	}
	p.next()
	p.next()
	for i := 0; p.more(i, '}'); i++ {
		p.uint("an index", 32)
	}
}

func (r *reader) target() {
	triple := r.acceptWord("triple")
	if !triple && !r.acceptWord("datalayout") {
		panic(r.expected("'triple' or 'datalayout'"))
	}
	r.expect('=')
	t := r.tok
	if triple {
		r.props.Triple = r.string()
		return
	}
	r.props.DataLayout = r.string()
	r.dataLayout = t.text
	if _, err := ir.ParseLayout(t.text); err != nil {
		panic(r.errorAt(t, "%s", shorten(err.Error())))
	}
}

func (r *reader) comdat(name token) {
	r.checkName(name)
	r.expect('=')
	r.expectWord("comdat")
	selection := r.tok.text
	if !slices.Contains([]string{"any", "exactmatch", "largest", "nodeduplicate", "noduplicates", "samesize"}, selection) {
		panic(r.expected("any, exactmatch, largest, nodeduplicate or samesize"))
	}
	r.next()
	if selection == "noduplicates" { // its name before LLVM 13
		selection = "nodeduplicate"
	}
	if r.comdats[name.text] {
		panic(r.errorAt(name, "%s is defined twice", r.spelling(name)))
	}
	r.comdats[name.text] = true
	r.props.Comdats = append(r.props.Comdats, ir.Comdat{Name: name.text, Selection: selection})
}

// namedNodes reads "= !{...}". As in LLVM, a second line with the same name adds to the first.
func (r *reader) namedNodes(name string) {
	at, ok := r.named[name]
	if !ok {
		at = len(r.props.Named)
		r.named[name] = at
		r.props.Named = append(r.props.Named, ir.NamedNodes{Name: name})
	}
	r.expect('=')
	r.expect('!')
	r.expect('{')
	for i, named := 0, &r.props.Named[at]; r.more(i, '}'); i++ {
		if r.tok.kind != tNode && r.tok.text != "DIExpression" && r.base == nil {
			panic(r.expected("a numbered node, such as !0"))
		}
		named.Nodes = append(named.Nodes, r.node())
	}
}

func (r *reader) groupDefinition() {
	id := r.take(tGroup, "the number of an attribute group, such as #0").number
	r.expect('=')
	r.expect('{')
	attrs := r.attrs(inGroup)
	if len(attrs) == 0 && r.tok.kind == '}' && r.base == nil && r.groups[id] == nil {
		panic(r.errorAt(r.tok, "an attribute group cannot be empty").WithHint("remove the line"))
	}
	r.expect('}')
	if g := r.groups[id]; g != nil {
		g.Attrs = append(g.Attrs, attrs...)
		return
	}
	r.groups[id] = &ir.AttrGroup{ID: id, Attrs: attrs}
	r.props.Groups = append(r.props.Groups, r.groups[id])
}

func isLinkageWord(word string) bool {
	switch word {
	case "private", "internal", "available_externally", "linkonce", "weak", "common", "appending", "extern_weak",
		"linkonce_odr", "weak_odr", "external", "dso_local", "dso_preemptable", "default", "hidden", "protected",
		"dllimport", "dllexport", "thread_local", "unnamed_addr", "local_unnamed_addr", "externally_initialized":
		return true
	}
	return false
}

// keywordRank gives the place of a linkage keyword in the order that LLVM requires.
func keywordRank(word string) int {
	switch word {
	case "dso_local", "dso_preemptable":
		return 1
	case "default", "hidden", "protected":
		return 2
	case "dllimport", "dllexport":
		return 3
	case "thread_local":
		return 4
	case "unnamed_addr", "local_unnamed_addr":
		return 5
	case "externally_initialized":
		return 6
	}
	return 0
}

// The ranks of the keywords that can stand in each place.
var (
	beforeVariable = []int{0, 1, 2, 3, 4, 5, 6}
	afterAddrSpace = []int{6}
	beforeFunction = []int{0, 1, 2, 3}
	afterFunction  = []int{5}
)

func (p *parser) keywords(l *ir.Linkage, ranks []int) {
	for p.tok.kind == tWord && isLinkageWord(p.tok.text) {
		a := ir.Attr{Name: p.tok.text}
		if !slices.Contains(ranks, keywordRank(a.Name)) {
			panic(p.errorAt(p.tok, "%s cannot stand here", a.Name).WithHint("%s", placeOfKeyword(a.Name)))
		}
		if n := len(l.Keywords); n > 0 && keywordRank(l.Keywords[n-1].Name) >= keywordRank(a.Name) {
			e := p.errorAt(p.tok, "%s cannot follow %s", a.Name, l.Keywords[n-1].Name)
			panic(e.WithHint("the order is: one linkage, dso_local, visibility, DLL storage, thread_local, unnamed_addr"))
		}
		p.next()
		if a.Name == "thread_local" && p.tok.kind == '(' {
			start := p.tok.start
			a.Form, a.Arg = ir.AttrParens, p.parenthesized()
			if a.Arg != "localdynamic" && a.Arg != "initialexec" && a.Arg != "localexec" {
				panic(p.errorFrom(start, "expected localdynamic, initialexec or localexec"))
			}
		}
		l.Keywords = append(l.Keywords, a)
	}
}

func placeOfKeyword(word string) string {
	switch word {
	case "thread_local", "externally_initialized":
		return "only a variable can be that, as in @g = " + word + " global i32 0"
	case "unnamed_addr", "local_unnamed_addr":
		return "it follows a function's parameters, and comes before a variable's addrspace"
	}
	return "it comes directly after define, declare or ="
}

// global reads a variable, alias or ifunc.
func (p *parser) global(g *ir.Global) {
	p.next()
	p.expect('=')
	p.keywords(&g.Linkage, beforeVariable)
	addrSpace := p.addrSpace()
	p.keywords(&g.Linkage, afterAddrSpace)
	switch {
	case p.acceptWord("global"):
	case p.acceptWord("constant"):
		g.Constant = true
	case p.acceptWord("alias"):
		g.Kind = ir.Alias
	case p.acceptWord("ifunc"):
		g.Kind = ir.IFunc
	default:
		panic(p.expected("'global' or 'constant'").WithHint("a variable is written: %s = global i32 0", shorten(ir.Ref(g))))
	}
	g.AddrSpace = addrSpace
	delete(p.unread, g)
	g.ValueType = p.typ()
	switch {
	case g.Kind != ir.Variable:
		p.expect(',')
		g.Init = p.aliasee()
		g.AddrSpace = g.Init.Type().AddrSpace
	case !g.Keywords.Has("external") && !g.Keywords.Has("extern_weak"):
		if p.tok.kind == ',' || p.tok.kind == tEOF || p.tok.newline && (p.peek().kind == '=' || isTopLevelWord(p.tok.text)) {
			panic(p.errorFrom(p.prevEnd, "%s has no initial value", shorten(ir.Ref(g))).
				WithHint("add one, such as zeroinitializer, or write 'external global' if it is defined elsewhere"))
		}
		g.Init = p.constant(g.ValueType)
	}
	for p.accept(',') {
		switch {
		case p.tok.kind == tMeta:
			g.Meta = append(g.Meta, p.attachment())
		case p.placement(g):
		case p.tok.kind == tWord && (strings.Contains(p.tok.text, "sanitize") || p.tok.text == "code_model"):
			g.Placement = append(g.Placement, p.placementAttr())
		default:
			panic(p.expected("align, section, comdat or a metadata attachment"))
		}
	}
	if p.tok.kind == tGroup || p.tok.kind == tString {
		g.Attrs = p.attrs(onFunction)
	}
}

// aliasee reads what an alias stands for, where an expression has no type before it.
func (p *parser) aliasee() ir.Value {
	if p.tok.kind == tWord && ir.OpcodeByName(p.tok.text) != ir.OpInvalid {
		return p.constantExpr(ir.OpcodeByName(p.tok.text))
	}
	return p.typedConstant()
}

// placement reads a marker that both functions and variables can have, if one is next.
func (p *parser) placement(g ir.GlobalValue) bool {
	switch l := g.Link(); {
	case p.acceptWord("align"):
		l.Align = p.alignment()
	case p.acceptWord("comdat"):
		l.Comdat = g.Name()
		if p.accept('(') {
			l.Comdat = p.take(tComdat, "the name of a comdat, such as $f").text
			p.expect(')')
		}
	case p.isWord("section"), p.isWord("partition"):
		l.Placement = append(l.Placement, p.placementAttr())
	default:
		return false
	}
	return true
}

func (p *parser) placementAttr() ir.Attr {
	a := ir.Attr{Name: p.tok.text}
	p.next()
	if !strings.Contains(a.Name, "sanitize") {
		a.Form, a.Arg = ir.AttrQuoted, p.string()
	}
	return a
}

// header reads from "define" or "declare" up to the body, and returns the tokens that name the
// parameters; that of an unnamed parameter is not a tLocal.
func (p *parser) header(f *ir.Func) []token {
	define := p.isWord("define")
	p.next()
	for !define && p.tok.kind == tMeta {
		f.Meta = append(f.Meta, p.attachment())
	}
	p.keywords(&f.Linkage, beforeFunction)
	f.Attrs.Conv = p.convention()
	f.Attrs.Result = p.attrs(onResult)
	result := p.resultType()
	if p.tok.kind == tWord || p.tok.kind == tLocal {
		panic(p.expected("the function's name").WithHint("it starts with @: @%s", shorten(p.tok.text)))
	}
	p.take(tGlobal, "the function's name, such as @f")
	params := p.parameters(f, result, define)
	p.keywords(&f.Linkage, afterFunction)
	f.AddrSpace = p.addrSpace()
	delete(p.unread, f)
	f.Attrs.Fn = p.attrs(onFunction) // shared, and with no room to append in place
	for p.acceptWord("align") {      // among the attributes, it counts as one of them
		f.Align = p.alignArgument()
		f.Attrs.Fn = append(f.Attrs.Fn, p.attrs(onFunction)...)
	}
	for last := -1; ; {
		last = p.headerClause(last)
		switch {
		case p.placement(f):
		case p.acceptWord("gc"):
			f.GC = p.string()
		case p.acceptWord("prefix"):
			f.Prefix = p.typedConstant()
		case p.acceptWord("prologue"):
			f.Prologue = p.typedConstant()
		case p.acceptWord("personality"):
			f.Personality = p.typedConstant()
		case define && p.tok.kind == tMeta && p.peek().kind != '=':
			f.Meta = append(f.Meta, p.attachment())
		default:
			return params
		}
	}
}

// headerClauses are what can follow a function's attributes, in the order that LLVM requires.
var headerClauses = []string{"section", "partition", "comdat", "align", "gc", "prefix", "prologue", "personality"}

// headerClause checks that what comes next in a header can follow the clause with the index last,
// and returns its own index.
func (p *parser) headerClause(last int) int {
	const order = "the order is: attributes, section, partition, comdat, align, gc, prefix, prologue, personality, metadata"
	if p.tok.kind == tMeta {
		return len(headerClauses)
	}
	if last >= 0 && !p.tok.newline && p.atAttr(onFunction) {
		panic(p.errorAt(p.tok, "an attribute cannot stand here").WithHint(order))
	}
	index := slices.IndexFunc(headerClauses, p.isWord)
	if index >= 0 && index <= last {
		panic(p.errorAt(p.tok, "%s cannot stand here", p.tok.text).WithHint(order))
	}
	return index
}

func (p *parser) parameters(f *ir.Func, result *ir.Type, define bool) []token {
	var tokens []token
	var names []string
	variadic := false
	types := p.typeList.mark()
	attrs := p.params.mark()
	place := onDeclaredParam
	if define {
		place = onDefinedParam
	}
	p.expect('(')
	for i := 0; p.more(i, ')'); i++ {
		variadic = p.accept(tDots)
		if variadic {
			p.expect(')')
			break
		}
		p.typeList.push(p.paramType())
		p.params.push(p.attrs(place))
		t := p.tok
		if t.kind == tWord {
			panic(p.expected("a parameter's name").WithHint("it starts with %%: %%%s", p.spelling(t)))
		}
		tokens = append(tokens, t)
		names = append(names, "")
		if p.accept(tLocal) && t.number < 0 {
			names[i] = t.text
		}
	}
	f.Attrs.Params = p.paramAttrs(attrs)
	f.SetSignature(ir.FuncOf(result, p.typeList.drop(types), variadic), names...)
	return tokens
}

// paramAttrs pops the attributes of a list of parameters, less the empty ones at its end.
func (p *parser) paramAttrs(mark int) []ir.Attrs {
	lists := p.params.drop(mark)
	for len(lists) > 0 && lists[len(lists)-1] == nil {
		lists = lists[:len(lists)-1]
	}
	return p.params.keep(lists)
}

// WithKeyword adds a word such as dso_local to a global's keywords, in the place that LLVM requires.
func WithKeyword(keywords ir.Attrs, word string) ir.Attrs {
	all := append(slices.Clone(keywords), ir.Attr{Name: word})
	slices.SortStableFunc(all, func(a, b ir.Attr) int { return keywordRank(a.Name) - keywordRank(b.Name) })
	return all
}
